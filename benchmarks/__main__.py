"""Time dsdlkit beside its peers, on inputs made from a seed. Prints Markdown."""

import argparse
import compileall
import shutil
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

from benchmarks import tables
from benchmarks.measure import CHECKOUT
from benchmarks.race import RaceError, Result, race_families
from benchmarks.rows import SECTIONS
from benchmarks.workshop import Workshop

_PAGE = CHECKOUT / "docs" / "performance.md"
_REAL = CHECKOUT.parent / "shared" / "data"
_NAMES = [name for rows in SECTIONS.values() for name in rows]


def main(arguments: list[str] | None = None) -> int:
    args, started = _parse(arguments), time.monotonic()
    # An installed wheel has its bytecode, and a checkout may not.
    for package in ("src", "generator", "generated", "benchmarks"):
        compileall.compile_dir(CHECKOUT / package, quiet=1)
    sdk_python = args.sdk_python and args.sdk_python.absolute()
    real = args.real.absolute() if args.real.is_dir() else None
    workshop = Workshop(args.work.absolute(), args.seed, args.scale, sdk_python, real)
    try:
        sections, failures = _run(workshop, args.rows or ["*"], args.seconds)
    finally:
        if not args.keep_inputs:
            shutil.rmtree(workshop.inputs, ignore_errors=True)
    results = tables.markdown(sections, args.seed, args.scale, time.monotonic() - started)
    print(results)
    if failures:
        print(f"failed: {' '.join(failures)}", file=sys.stderr)
    elif args.page:
        tables.write_into(_PAGE, results)
    return 1 if failures else 0


def _run(
    workshop: Workshop, patterns: list[str], seconds: float
) -> tuple[dict[str, dict[str, dict[str, Result]]], list[str]]:
    sections: dict[str, dict[str, dict[str, Result]]] = {}
    failures = []
    for heading, rows in SECTIONS.items():
        for name in rows:
            if not any(fnmatch(name, pattern) for pattern in patterns):
                continue
            try:
                result = race_families(rows[name], workshop, seconds)
            except RaceError as error:
                print(f"{name}: {error}", file=sys.stderr)
                failures.append(name)
            else:
                print(*tables.lines_of(name, result), sep="\n", file=sys.stderr)
                sections.setdefault(heading, {})[name] = result
    return sections, failures


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, epilog=f"rows: {' '.join(_NAMES)}"
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="a name or a pattern such as 'update-*'")
    add("--scale", type=float, default=1, help="multiplies the number of samples")
    add("--seed", type=int, default=0, help="tune on another seed than the default, 0")
    add("--seconds", type=float, default=3, help="repeat a row while it fits in this time")
    add("--work", type=Path, default=CHECKOUT / "build" / "benchmarks", metavar="DIR")
    add("--keep-inputs", action="store_true", help="leave them in DIR/inputs for the next run")
    add("--real", type=Path, default=_REAL, metavar="DIR", help="real samples, if there are any")
    add("--sdk-python", type=Path, metavar="FILE", help="default: install the SDK in DIR/sdk")
    add("--page", action="store_true", help="also replace the tables in docs/performance.md")
    args = parser.parse_args(arguments)
    for pattern in args.rows:
        if not any(fnmatch(name, pattern) for name in _NAMES):
            parser.error(f"no row matches {pattern}; --help lists them")
    if args.page and args.rows:
        parser.error("--page needs a run of every row")
    if (args.page or args.real != _REAL) and not args.real.is_dir():
        parser.error(f"there are no real samples in {args.real}")
    return args


if __name__ == "__main__":
    sys.exit(main())
