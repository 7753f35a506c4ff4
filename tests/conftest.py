import pytest
from hypothesis import HealthCheck, settings

from tests.browser import BROWSERS, launched
from tests.support import SHARED

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=2000)
settings.load_profile("seeded")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with launched(request.param) as running:
        yield running


@pytest.fixture
def shared():
    """The reference material beside the checkout, whose terms keep it out of the project."""
    if not SHARED.is_dir():
        pytest.skip("the reference material is not beside this checkout")
    return SHARED
