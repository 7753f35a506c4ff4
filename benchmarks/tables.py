"""Results as Markdown, and their place in the manual."""

import platform
import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

from benchmarks.measure import cores
from benchmarks.race import Peer, Result, Timing
from benchmarks.workshop import CONVERTERS, SDK

_START, _END = (
    "<!-- results: written by `python -m benchmarks --page` -->",
    "<!-- end of results -->",
)
_PACKAGES = (
    *("dsdlkit", "numpy", "Pillow", "PyYAML", "msgspec", "hotcoco", "vernier", "pycocotools"),
    *("cityscapesScripts", "orjson", "jsonschema-rs", "opencv-python-headless"),
)
_COLUMNS = ("Row", "Job", "dsdlkit", "Peer", "Peer's time", "Ratio", "Goal", "Scenes")

_ByFamily = Mapping[str, Result]


def markdown(
    sections: Mapping[str, Mapping[str, _ByFamily]], seed: int, scale: float, seconds: float
) -> str:
    lines = [_setting(seed, scale, seconds)]
    for heading, results in sections.items():
        lines += ["", f"### {heading}", "", _line(*_COLUMNS), _line(*["---"] * len(_COLUMNS))]
        for name, result in results.items():
            lines += lines_of(name, result)
    return "\n".join(lines)


def lines_of(name: str, results: _ByFamily) -> Iterator[str]:
    """One line for each peer, on the first family of scenes. The last cell has every family."""
    result = next(iter(results.values()))
    ours = [f"`{name}`", result.job.title, _cost(result.ours)]
    families = ", ".join(
        f"{family} {f'{_rounded(each.lead)}×' if each.peers else _duration(each.ours.seconds)}"
        for family, each in results.items()
        if family
    )
    if not result.peers:
        yield _line(*ours, "", "", "", "", families)
    for peer, timing in zip(result.job.peers, result.peers, strict=True):
        ratio = timing.seconds / result.ours.seconds
        cost = _cost(timing)
        if peer.part:
            cost = f"{_duration(timing.seconds)}, scaled from {peer.part.share:.0%}"
        yield _line(*ours, peer.name, cost, *_verdict(peer, ratio), families)
        ours, families = ["", "", ""], ""


def write_into(page: Path, results: str) -> None:
    before, _, rest = page.read_text("utf-8").partition(_START)
    page.write_text(f"{before}{_START}\n\n{results}\n\n{rest[rest.index(_END) :]}", "utf-8")


def _verdict(peer: Peer, ratio: float) -> tuple[str, str]:
    speed = f"{_rounded(ratio)}×"
    if peer.goal is None:
        return speed, ""
    outcome = "met" if ratio >= peer.goal else "**missed**"
    if peer.goal >= 1:
        return speed, f"{peer.goal:g}×: {outcome}"
    return f"{_rounded(1 / ratio)}× the time", f"at most {1 / peer.goal:g}×: {outcome}"


def _cost(timing: Timing) -> str:
    return f"{_duration(timing.seconds)}, {timing.peak_bytes / 1e6:,.0f} MB"


def _duration(seconds: float) -> str:
    return f"{_rounded(seconds * 1000)} ms" if seconds < 0.1 else f"{_rounded(seconds)} s"


def _rounded(number: float) -> str:
    return f"{number:.{2 if number < 10 else 1 if number < 100 else 0}f}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _setting(seed: int, scale: float, seconds: float) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return (
        f"Machine: {cores()} cores of {model[1] if model else platform.machine()}, Linux, "
        f"Python {platform.python_version()}. Seed {seed}, scale {scale:g}. "
        f"The run took {seconds / 60:.0f} minutes.\n\n"
        f"Versions: {versions}. The official SDK's environment: `{' '.join(SDK)}`. "
        f"That of the other converters: `{' '.join(CONVERTERS)}`."
    )
