"""`[tool.dsdlkit]` in the nearest `pyproject.toml`."""

from pathlib import Path

from dsdlkit.errors import DsdlkitError, UsageError
from dsdlkit.findings import rule_named
from dsdlkit.storage import read_text
from dsdlkit.text import suggest

_KEYS = ("select", "ignore")


def selected_codes(
    select: list[str] | None, ignore: list[str] | None
) -> tuple[list[str], list[str]]:
    """Each option replaces its setting, and a code that `--select` names is never ignored."""
    settings = _settings()
    if ignore is None:
        ignore = [code for code in settings.get("ignore", []) if code not in (select or [])]
    return settings.get("select", []) if select is None else select, ignore


def _settings() -> dict[str, list[str]]:
    # From the working folder up, never from a dataset's: a stranger may not silence the rules.
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (file := folder / "pyproject.toml").is_file():
            try:
                text = read_text(file)
                if "dsdlkit" in text and (settings := _table(text)) is not None:
                    return settings
            except DsdlkitError as error:
                raise UsageError(error.message, file=file, hint=error.hint) from None
    return {}


def _table(text: str) -> dict[str, list[str]] | None:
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
    for key, codes in table.items():
        if key not in _KEYS:
            hint = suggest(key, _KEYS) or "it takes `select` and `ignore`"
            raise UsageError(f"[tool.dsdlkit] has no setting `{key}`", hint=hint)
        if not isinstance(codes, list):
            raise UsageError(f"`{key}` under [tool.dsdlkit] must be a list of codes")
        for code in codes:
            rule_named(str(code))
    return table
