"""Fuzz the type expression parser: `python fuzz/type_expressions.py -max_total_time=300`.

Any text is either refused with one of our errors, or parses to what its own spelling parses to.
"""

import math
import sys

import atheris

with atheris.instrument_imports(include=["dsdlkit"]):
    from dsdlkit.errors import LimitError
    from dsdlkit.language.expressions import Expression, ExpressionError, Variable, parse_type


def spelled(value: object) -> str:
    match value:
        case Expression(name, arguments):
            parts = (f"{key}=" * (key is not None) + spelled(each) for key, each in arguments)
            return f"{name}[{', '.join(parts)}]" if arguments else name
        case Variable(name):
            return f"${name}"
        case tuple():
            return f"[{', '.join(map(spelled, value))}]"
        case str():
            return f"'{value}'" if '"' in value else f'"{value}"'
        case float() if math.isinf(value):
            return "1e999" if value > 0 else "-1e999"
    return repr(value)


def parse(data: bytes) -> None:
    try:
        expression = parse_type(data.decode(errors="ignore"))
    except (ExpressionError, LimitError):
        return
    assert parse_type(spelled(expression)) == expression


if __name__ == "__main__":
    atheris.Setup(sys.argv, parse)
    atheris.Fuzz()
