import shutil

import pytest

from tests.browser import chromium
from tests.site.support import build
from tests.support import ROOT


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The specification's site, two folders below the root that tests serve."""
    return build(tmp_path_factory.mktemp("www") / "project" / "docs")


@pytest.fixture
def schemas(tmp_path):
    return shutil.copytree(ROOT / "schemas", tmp_path / "schemas")
