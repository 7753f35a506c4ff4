"""Run dsdlkit and its peers in turns, and refuse to report times if their answers differ."""

import math
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from benchmarks.measure import measure
from benchmarks.sides import Answer, Side
from benchmarks.workshop import Workshop

_MOST_ROUNDS = 9
_TOLERANCE = 1e-9


class RaceError(Exception):
    """A side failed, or gave another answer than it should."""


class Part(NamedTuple):
    """What a slow peer is given instead of the whole job."""

    share: float
    ours: Side
    """dsdlkit on the same part, for the answer."""


@dataclass(frozen=True)
class Peer:
    name: str
    side: Side
    goal: float | None = None
    """The least that its time divided by ours should be."""
    part: Part | None = None
    same_job: bool = True
    """False for a yardstick, which has no answer in common with ours."""


@dataclass(frozen=True)
class Job:
    title: str
    ours: Side
    peers: Sequence[Peer] = ()
    expected: Answer = field(default_factory=dict)
    """What is known of the answer from the way the input was made."""
    least_rounds: int = 2
    families: Sequence[str] = ()
    """The families of scenes that it can run on, where that makes a difference."""


Row = Callable[[Workshop], Job]
"""Makes a job's inputs."""


class Timing(NamedTuple):
    seconds: float
    peak_bytes: int


class Result(NamedTuple):
    job: Job
    ours: Timing
    peers: list[Timing]
    rounds: int

    @property
    def lead(self) -> float:
        """The fastest peer's time divided by ours, or else just our speed."""
        return min((peer.seconds for peer in self.peers), default=1) / self.ours.seconds


def race_families(row: Row, shop: Workshop, seconds: float) -> dict[str, Result]:
    """A result for each family of scenes that the row runs on, the worst first."""
    job = row(shop)
    jobs = {family: row(replace(shop, family=family)) for family in job.families}
    return _race_each(jobs or {"": job}, seconds)


def race(job: Job, seconds: float) -> Result:
    return _race_each({"": job}, seconds)[""]


def _race_each(jobs: dict[str, Job], seconds: float) -> dict[str, Result]:
    """All get a round. Whichever is then the worst gets more, as many as fit in `seconds`."""
    races, started = {name: _rounds(job) for name, job in jobs.items()}, time.perf_counter()
    results = {name: next(rounds) for name, rounds in races.items()}
    while True:
        results = dict(sorted(results.items(), key=lambda pair: pair[1].lead))
        name, worst = next(iter(results.items()))
        rounds = sum(each.rounds for each in results.values())
        is_late = (time.perf_counter() - started) * (1 + 1 / rounds) > seconds
        if worst.rounds >= (worst.job.least_rounds if is_late else _MOST_ROUNDS):
            return results
        results[name] = next(races[name])


def _rounds(job: Job) -> Iterator[Result]:
    """After each round: the memory of the first, and each side's best time so far."""
    on_part = {peer.name: _run(peer.part.ours, False)[1] for peer in job.peers if peer.part}
    rounds: list[list[Timing]] = []
    while True:
        is_first = not rounds
        timing, answer = _run(job.ours, is_first)
        if job.expected:
            require_agreement(answer, job.expected, "the input's maker")
        rounds.append([timing])
        for peer in job.peers:
            timing, theirs = _run(peer.side, is_first, peer.part.share if peer.part else 1)
            if peer.same_job:
                require_agreement(on_part.get(peer.name, answer), theirs, peer.name)
            rounds[-1].append(timing)
        ours, *peers = (
            Timing(min(timing.seconds for timing in side), side[0].peak_bytes)
            for side in zip(*rounds, strict=True)
        )
        yield Result(job, ours, peers, len(rounds))


def require_agreement(ours: Answer, theirs: Answer, peer: str) -> None:
    if not theirs:
        raise RaceError(f"{peer} gave no answer")
    for name, value in theirs.items():
        own = ours.get(name)
        if own is None or not math.isclose(own, value, rel_tol=0, abs_tol=_TOLERANCE):
            raise RaceError(f"{name} is {own} for dsdlkit, but {value} for {peer}")


def _run(side: Side, watch_memory: bool, share: float = 1) -> tuple[Timing, Answer]:
    if side.output:
        shutil.rmtree(side.output, ignore_errors=True)
    run = measure(side.command, watch_memory=watch_memory)
    if run.status != side.status:
        said = (run.err or run.out)[-2000:]
        raise RaceError(f"`{' '.join(side.command)}` exited with {run.status}:\n{said}")
    answer = dict(side.answer(run.out))
    working = answer.pop("seconds", None)
    seconds = working if side.own_clock else run.seconds
    if share < 1:  # Only the work grows with the job, not the start-up.
        seconds += working * (1 / share - 1)
    return Timing(seconds, run.peak_bytes), answer
