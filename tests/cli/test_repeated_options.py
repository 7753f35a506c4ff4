"""No command drops the first of two values."""

import re

import pytest

from dsdlkit.cli.main import COMMANDS, build_parser
from tests.support import EXAMPLES, run

MAY_BE_REPEATED = {"-p", "--select", "--ignore"}


def options_of_one_value():
    """Read from each command's usage line."""
    for command in COMMANDS:
        usage = " ".join(run(command, "--help").out.partition("\n\n")[0].split())
        for option, value in re.findall(r"(?<![\w-])(--?[a-z][\w-]*) ([A-Z{][^ \]]*)", usage):
            if option not in MAY_BE_REPEATED and f"{option} {value} [{value}" not in usage:
                yield command, option


def two_values(command, option):
    """An option with choices lists them when it is given another. `--help` runs nothing."""
    complaint = run(command, option, "1", "--help").err.partition("choose from")[2]
    return re.findall(r"[\w-]+", complaint)[:2] or ["1", "2"]


@pytest.mark.parametrize(("command", "option"), list(options_of_one_value()))
def test_two_values_are_a_usage_error(command, option):
    first, second = two_values(command, option)
    outcome = run(command, option, first, option, second, "--help")
    assert outcome.status == 2
    assert f"given twice, as `{first}` and as `{second}`" in outcome.err


@pytest.mark.parametrize("words", [["-j1", "--jobs=2"], ["--format=text", "--form", "json"]])
def test_another_spelling_or_the_default_value_is_no_way_round(words):
    outcome = run("validate", EXAMPLES / "semantic", *words)
    assert (outcome.status, outcome.out) == (2, "") and "given twice" in outcome.err


def test_the_same_value_twice_and_options_that_collect_are_fine():
    parser = build_parser()
    for jobs in ("1", "2"):
        words = ["-j", jobs, "--jobs", jobs, "--classes", "a", "--classes", "b"]
        args = parser.parse_args(["evaluate", "semantic", "truth", "found", *words])
        assert (args.jobs, args.only) == (int(jobs), ["a", "b"])
