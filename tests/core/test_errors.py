import pickle

import pytest

from dsdlkit import limits
from dsdlkit.errors import DataError, LimitError, UsageError, require_extra


class OwnArgumentsError(DataError):
    def __init__(self, code, *, index):
        super().__init__(f"{code} at {index}", file="a.json", line=2, column=7, hint="mend it")
        self.index = index


def test_an_error_survives_pickling_whatever_its_arguments():
    error = pickle.loads(pickle.dumps(OwnArgumentsError("bad", index=4)))
    assert (type(error), error.index, error.exit_status) == (OwnArgumentsError, 4, 1)
    assert str(error) == "a.json:2:7: bad at 4 (mend it)"


def test_a_missing_extra_names_the_package_and_the_extra():
    assert require_extra("pickle", "remote") is pickle
    with pytest.raises(UsageError, match=r"package no_such_package,.*\[remote\]"):
        require_extra("no_such_package.part", "remote")


@pytest.mark.parametrize(
    "limit",
    [each for each in vars(limits).values() if isinstance(each, limits.Limit)],
    ids=lambda limit: limit.variable,
)
def test_a_limit_is_raised_by_the_variable_that_it_names(limit, monkeypatch):
    limit.check(limit.default, "it")
    with pytest.raises(LimitError, match=f"{limit.default:,}.*{limit.variable}"):
        limit.check(limit.default + 1, "it")
    monkeypatch.setenv(limit.variable, str(limit.default + 1))
    limit.check(limit.default + 1, "it")
    monkeypatch.setenv(limit.variable, "lots")
    with pytest.raises(UsageError, match=f"{limit.variable} must be a whole number"):
        limit.check(1, "it")
