"""Runs Zensical on a site's sources, and puts the result in place."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from dsdlkit.errors import DsdlkitError, UsageError
from dsdlkit.outputs import staged_folder
from dsdlkit.site.sources import Sources, theme_text

_THEME = Path(__file__).with_name("theme")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_MANIFEST = ".dsdlkit-site"
# Both need to know the address that the site will have.
_UNUSABLE = ("404.html", "sitemap.xml", "sitemap.xml.gz")


def build_site(sources: Sources, output: Path) -> int:
    """Create the site, or replace an earlier one. Returns the number of pages."""
    _refuse_foreign_files(output)
    with staged_folder(output, overwrite=True) as staged, TemporaryDirectory() as scratch:
        built = _run_engine(sources, Path(scratch))
        shutil.copytree(
            built, staged, ignore=shutil.ignore_patterns(*_UNUSABLE), dirs_exist_ok=True
        )
        names = sorted(_files_in(staged))
        (staged / _MANIFEST).write_text("\n".join(names) + "\n", encoding="utf-8")
        _refuse_foreign_files(output)
    return sum(name.endswith(".html") for name in names)


def _files_in(folder: Path) -> set[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in files if path.name != ".DS_Store"}


def _refuse_foreign_files(output: Path) -> None:
    manifest = output / _MANIFEST
    if manifest.is_file():
        ours = manifest.read_text(encoding="utf-8", errors="replace").split("\n")
        foreign = min(_files_in(output) - {_MANIFEST, *ours}, default=None)
    else:
        foreign = next((path.name for path in output.glob("*")), None)
    if foreign is not None:
        raise UsageError(
            f"this folder holds `{foreign}`, which `dsdlkit docs` did not write",
            file=output,
            hint="name a new or empty folder",
        )


def _run_engine(sources: Sources, project: Path) -> Path:
    shutil.copytree(_THEME, project / "theme")
    for name, content in sources.files.items():
        path = project / "docs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    (project / "mkdocs.yml").write_text(yaml.safe_dump(_configuration(sources), sort_keys=False))
    # In a process of its own, since the engine prints, and keeps its configuration in globals.
    command = [sys.executable, "-P", "-X", "utf8", "-m", "zensical", "build", "--strict"]
    run = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8")
    if run.returncode:
        said = " ".join(_COLOUR.sub("", run.stdout + run.stderr).split())
        raise DsdlkitError(f"the docs engine failed: {said[:1000]}")
    return project / "site"


def _configuration(sources: Sources) -> dict[str, Any]:
    configuration: dict[str, Any] = yaml.safe_load((_THEME.parent / "zensical.yaml").read_bytes())
    return configuration | {"site_name": theme_text(sources.title), "nav": sources.menu}
