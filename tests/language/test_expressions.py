import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdlkit.errors import LimitError
from dsdlkit.language.expressions import Expression, ExpressionError, Variable, parse_type

names = st.sampled_from(["List", "Int", "交通灯", "3d-box", "auto-drive", "a.b"])
leaves = st.one_of(
    names.map(Expression),
    names.map(Variable),
    st.booleans(),
    st.integers(-99, 99),
    st.text("%Y-m, []=$", max_size=6),
)


def applied(values):
    arguments = st.lists(st.tuples(st.none() | names, values), min_size=1, max_size=3)
    return st.builds(Expression, names, arguments.map(tuple))


values = st.recursive(
    leaves, lambda inner: applied(inner) | st.lists(inner, min_size=1, max_size=3).map(tuple)
)


def spelled(value, gap):
    match value:
        case Expression(name, ()):
            return name
        case Expression(name, arguments):
            parts = (
                f"{key}{gap}={gap}" * bool(key) + spelled(each, gap) for key, each in arguments
            )
            return f"{name}{gap}[{gap}{f'{gap},{gap}'.join(parts)}{gap}]"
        case Variable(name):
            return f"${name}"
        case tuple():
            return f"[{','.join(spelled(each, gap) for each in value)}]"
    return f'"{value}"' if isinstance(value, str) else str(value)


@given(applied(values), st.sampled_from(["", " ", "  "]))
def test_what_is_spelled_out_parses_back(expression, gap):
    assert parse_type(spelled(expression, gap)) == expression


@pytest.mark.parametrize(
    "text",
    [
        "",
        "List[",
        "List[]",
        "List[Int,]",
        "List[Int]]",
        "List Int",
        "List[=Int]",
        "$x",
        "A['b]",
        "3",
    ],
)
def test_malformed(text):
    with pytest.raises(ExpressionError):
        parse_type(text)


def test_the_mapping_form_means_the_same():
    written = {"$type": "List", "etype": {"$type": "Date", "fmt": "%Y %m"}, "ordered": True}
    assert parse_type(written) == parse_type('List[etype=Date[fmt="%Y %m"], ordered=True]')


def test_endless_nesting_is_refused():
    with pytest.raises(LimitError, match="DSDLKIT_MAX_TYPE_DEPTH"):
        parse_type("List[" * 100_000)
