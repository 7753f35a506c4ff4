import sys
from dataclasses import replace

import pytest

if sys.platform != "linux":
    pytest.skip("the benchmarks run on Linux only", allow_module_level=True)

from benchmarks import tables
from benchmarks.inputs.scenes import Look
from benchmarks.measure import CHECKOUT, measure
from benchmarks.race import Job, Part, Peer, RaceError, Result, Timing, race, race_families
from benchmarks.rows import evaluation
from benchmarks.sides import Side, last_line
from benchmarks.workshop import Workshop


def saying(text, status=0):
    return Side((sys.executable, "-c", f"print({text!r}); exit({status})"), last_line)


def test_a_real_row_agrees_until_the_peer_is_given_other_maps(tmp_path):
    def job(seed):
        look = Look(320, 240, instances=3)
        return evaluation.semantic(look, "Pillow with a palette", 2, 1, Workshop(tmp_path, seed))

    assert race(job(1), seconds=0).rounds == 2
    with pytest.raises(RaceError, match=r"mIoU is 0\.\d+ for dsdlkit, but 0\.\d+ for hotcoco"):
        race(replace(job(1), peers=job(2).peers), seconds=0)


@pytest.mark.parametrize(
    ("peer", "complaint"),
    [
        (saying('{"AP": 0.5000001}'), "AP is 0.5 for dsdlkit"),
        (saying('{"AP": NaN}'), "but nan for peer"),
        (saying('{"PQ": 0.5}'), "PQ is None for dsdlkit"),
        (saying('{"seconds": 1}'), "peer gave no answer"),
        (saying('{"AP": 0.5}', status=3), "exited with 3"),
    ],
)
def test_no_times_are_given_without_agreement(peer, complaint):
    with pytest.raises(RaceError, match=complaint):
        race(Job("job", saying('{"AP": 0.5}'), [Peer("peer", peer)]), seconds=0)


def test_a_job_without_peers_must_give_the_known_answer():
    with pytest.raises(RaceError, match="samples is 9 for dsdlkit, but 10"):
        race(Job("job", saying('{"samples": 9}'), expected={"samples": 10}), seconds=0)


def test_a_peer_on_a_part_is_checked_on_that_part_and_scaled():
    side = replace(saying('{"samples": 25, "seconds": 2}'), own_clock=True)
    peer = Peer("peer", side, part=Part(0.25, saying('{"samples": 25}')))
    assert race(Job("job", saying('{"samples": 100}'), [peer]), seconds=0).peers[0].seconds == 8


def test_memory_covers_child_processes():
    child = "import time; block = b'x' * 100_000_000; time.sleep(0.6)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    assert measure([sys.executable, "-c", parent], watch_memory=True).peak_bytes > 90_000_000


@pytest.mark.parametrize(
    ("goal", "seconds", "cells"),
    [
        (2, 2.0, "| 2.00× | 2×: met |"),
        (2, 1.9, "| 1.90× | 2×: **missed** |"),
        (1 / 1.25, 0.9, "| 1.11× the time | at most 1.25×: met |"),
        (1 / 1.25, 0.5, "| 2.00× the time | at most 1.25×: **missed** |"),
    ],
)
def test_verdicts(goal, seconds, cells):
    job = Job("job", Side(()), [Peer("peer", Side(()), goal)])
    (line,) = tables.lines_of("row", {"": Result(job, Timing(1, 0), [Timing(seconds, 0)], 1)})
    assert cells in line


def test_a_row_shows_its_worst_family_of_scenes(tmp_path):
    def row(shop):
        ours, peer = (
            replace(saying(f'{{"AP": 1, "seconds": {seconds}}}'), own_clock=True)
            for seconds in (2, {"blobs": 8, "cells": 3, "real": 6}[shop.family])
        )
        return Job("job", ours, [Peer("peer", peer, 2)], least_rounds=1, families=shop.families)

    (line,) = tables.lines_of("row", race_families(row, Workshop(tmp_path, 0, real=tmp_path), 0))
    assert line.endswith("| 1.50× | 2×: **missed** | cells 1.50×, real 3.00×, blobs 4.00× |")


def test_the_manual_keeps_its_prose_when_its_tables_are_replaced(tmp_path):
    page = tmp_path / "performance.md"
    page.write_bytes((CHECKOUT / "docs" / page.name).read_bytes() + b"\nLast words.\n")
    for results in ("older tables", "newer tables"):
        tables.write_into(page, results)
    text = page.read_text("utf-8")
    assert "## Method" in text and text.endswith("Last words.\n")
    assert "newer tables" in text and "older tables" not in text
