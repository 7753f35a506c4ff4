"""Options that several commands share, and their defaults under `[tool.dsdlkit]`.

An argument is stored under the name of the library's keyword for it, and so is passed on as it is.
"""

import argparse
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

from dsdlkit.cli.terminal import progress_bar
from dsdlkit.errors import DsdlkitError, UsageError
from dsdlkit.findings import rule_named
from dsdlkit.formats.registry import FORMATS, ReadOptions
from dsdlkit.model.tasks import TASKS
from dsdlkit.parallel import Workers
from dsdlkit.storage import read_text
from dsdlkit.text import suggest

_KEYS = ("select", "ignore", "schemas")
_NOT_GIVEN = "\0"
_TASK_OF_ANY_FORMAT = "what to read another format as (default: all that it holds)"
_READ_OPTIONS = {field.name for field in fields(ReadOptions)} - {"follow_links"}
_NOT_FOR_THE_LIBRARY = {"run", "_first_values", "printed_as"}


def keywords_from(args: argparse.Namespace, but: Collection[str] = ()) -> dict[str, Any]:
    """The arguments as the library takes them, with `options` and `workers` put together."""
    given = {
        name: getattr(args, name) for name in vars(args).keys() - _NOT_FOR_THE_LIBRARY - {*but}
    }
    options = ReadOptions(**{name: given.pop(name) for name in _READ_OPTIONS & given.keys()})
    workers = Workers(given.pop("jobs"), given.pop("scheduler", None), progress_bar())
    return given | {"options": options, "workers": workers}


def add_task(parser: argparse.ArgumentParser, purpose: str = _TASK_OF_ANY_FORMAT) -> None:
    parser.add_argument("--task", choices=TASKS, help=purpose)


def add_format(parser: "argparse._ActionsContainer", forms: Collection[str]) -> None:
    purpose = "how to print (default: text)"
    parser.add_argument("--format", dest="printed_as", choices=forms, default="text", help=purpose)


def add_schemas(parser: argparse.ArgumentParser, otherwise: Path | None = None) -> None:
    def folder(text: str) -> Path | None:
        if not text:
            raise argparse.ArgumentTypeError("expected a folder, not empty text")
        return _settings().get("schemas", otherwise) if text == _NOT_GIVEN else Path(text)

    parser.add_argument(
        "--schemas",
        default=_NOT_GIVEN,  # argparse converts a default that is text, and only if it needs it.
        type=folder,
        metavar="DIR",
        help="your own schemas, or a folder of them for each version (default: `schemas` under "
        f"[tool.dsdlkit] in pyproject.toml, else {otherwise or 'the standard ones'})",
    )


def add_import_dirs(parser: argparse.ArgumentParser) -> None:
    """Where definitions come from: `import_dirs` and `schemas`."""
    add_schemas(parser)
    parser.add_argument(
        "-p",
        "--import-dir",
        dest="import_dirs",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="look here first for imported libraries; may be repeated",
    )


def add_dsdl_options(parser: argparse.ArgumentParser) -> None:
    """What it takes to read a DSDL dataset, and what one may leave unsaid about its maps."""
    add_import_dirs(parser)
    parser.add_argument(
        "--media-root",
        metavar="DIR",
        help="folder or URL that media paths start from (default: the dataset file's folder)",
    )
    parser.add_argument(
        "--void",
        type=void_value,
        metavar="VALUE",
        help="label-map value that is never scored, or `none` "
        "(default: the dataset's, else 255 below 255 classes)",
    )
    for field in ("image", "label map", "instance map"):
        purpose = f"the {field} to use, if samples have several"
        parser.add_argument(f"--{field.replace(' ', '-')}", metavar="FIELD", help=purpose)
    parser.add_argument(
        "--binary", action="store_true", help="255 in a label map is the only class"
    )


def void_value(text: str) -> int | str:
    if text != "none" and not text.removeprefix("-").isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number or `none`, not {text!r}")
    return text if text == "none" else int(text)


def add_workers(parser: argparse.ArgumentParser, *, cluster: bool = True) -> None:
    parser.add_argument(
        "-j", "--jobs", type=positive, metavar="N", help="workers to use (default: every core)"
    )
    if cluster:
        parser.add_argument(
            "--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address"
        )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def add_source_options(parser: argparse.ArgumentParser, *, every_split: bool = False) -> None:
    """Adds `format`, `split`, and the fields of `ReadOptions`."""
    parser.add_argument(
        "--from",
        dest="format",
        choices=FORMATS,
        metavar="FORMAT",
        help="%(choices)s (default: the one that fits)",
    )
    parser.add_argument(
        "--split",
        metavar="NAME",
        help="(default: all)" if every_split else "needed where there are several",
    )
    add_dsdl_options(parser)
    parser.add_argument(
        "--things",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="the countable classes (default: all but those that the dataset calls stuff)",
    )
    parser.add_argument(
        "--box-only",
        choices=("skip", "fill"),
        help="leave out the objects that have a box and no mask, or take the box as their mask",
    )
    parser.add_argument(
        "--crowds",
        choices=("keep", "objects"),
        help="whether COCO's `iscrowd` marks crowds or, as in CVAT, objects drawn with a brush",
    )
    masks = parser.add_argument_group("with --from masks or voc")
    masks.add_argument(
        "--class-list",
        metavar="FILE",
        help="a file, or names as in background,road,car (default: classes.txt or the like)",
    )
    masks.add_argument("--masks", metavar="DIR", help="the folder of masks, if not masks/")
    masks.add_argument(
        "--first-index", type=int, metavar="N", help="the value of the class list's first line"
    )
    masks.add_argument(
        "--palette-indices",
        action="store_true",
        help="palette masks hold their indices, whatever their colours suggest",
    )


def selected_codes(
    select: list[str] | None, ignore: list[str] | None
) -> tuple[list[str], list[str]]:
    """Each option replaces its setting, and a code that `--select` names is never ignored."""
    settings = _settings()
    if ignore is None:
        ignore = [code for code in settings.get("ignore", []) if code not in (select or [])]
    return settings.get("select", []) if select is None else select, ignore


def _settings() -> dict[str, Any]:
    # From the working folder up, never from a dataset's: a stranger may not silence the rules.
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (file := folder / "pyproject.toml").is_file():
            try:
                text = read_text(file)
                if "dsdlkit" in text and (settings := _table(text)) is not None:
                    if "schemas" in settings:
                        top = folder if folder != Path.cwd() else Path()
                        settings["schemas"] = top / settings["schemas"]
                    return settings
            except DsdlkitError as error:
                raise UsageError(error.message, file=file, hint=error.hint) from None
    return {}


def _table(text: str) -> dict[str, Any] | None:
    import tomllib

    try:
        tools = tomllib.loads(text).get("tool")
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"this is not valid TOML: {error}") from None
    table = tools.get("dsdlkit") if isinstance(tools, dict) else None
    if table is None:
        return None
    if not isinstance(table, dict):
        raise UsageError("`tool.dsdlkit` must be a table", hint="start it with [tool.dsdlkit]")
    for key, value in table.items():
        if key not in _KEYS:
            hint = suggest(key, _KEYS) or "it takes `select`, `ignore` and `schemas`"
            raise UsageError(f"[tool.dsdlkit] has no setting `{key}`", hint=hint)
        kind, what = (
            (str, "the path of a folder") if key == "schemas" else (list, "a list of codes")
        )
        if not isinstance(value, kind) or value == "":
            raise UsageError(f"`{key}` under [tool.dsdlkit] must be {what}")
        for code in value if isinstance(value, list) else ():
            rule_named(str(code))
    return table
