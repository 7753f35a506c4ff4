"""Against a real Dask scheduler and worker processes, whose working folder is not ours."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest

from dsdlkit import Workers
from dsdlkit.errors import StorageError
from dsdlkit.storage import read_file
from tests.core import processes
from tests.core.processes import assert_one_message, wait_until
from tests.datasets import write
from tests.remote.servers import GUARD, dead_port

NODE = """
import asyncio, distributed
distributed.versions.get_versions()  # Its imports would slow the answer to the first client.

async def serve(scheduler=None):
    options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if scheduler:
        node = distributed.Worker(scheduler, nthreads=2, memory_limit=0, **options)
    else:
        node = distributed.Scheduler(port=0, **options)
    async with node:
        print(node.address, flush=True)
        await node.finished()

asyncio.run(serve(*sys.argv[1:]))
"""
command = partial(processes.command, before=GUARD)


class Cluster(ExitStack):
    def __init__(self, folder, env):
        super().__init__()
        self._options = {"cwd": folder, "env": env, "stderr": subprocess.DEVNULL}
        self.scheduler = self.enter_context(processes.python(GUARD + NODE, **self._options))
        self.address = self.scheduler.stdout.readline().strip()

    def add_workers(self, count, before=""):
        start = partial(processes.python, GUARD + before + NODE, self.address, **self._options)
        workers = [self.enter_context(start()) for _ in range(count)]
        assert all(worker.stdout.readline().startswith("tcp://") for worker in workers)
        return workers


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, env):
    with Cluster(tmp_path_factory.mktemp("cluster"), env) as cluster:
        cluster.add_workers(2)
        yield cluster


@pytest.fixture(scope="module")
def folder(tmp_path_factory, streets):
    """`data/dataset.json` is sound. `data/many.json` has many files of samples, and faults."""
    folder = tmp_path_factory.mktemp("work")
    entry = streets(folder / "data", 20)
    samples = json.loads((folder / "data/samples.json").read_text())["samples"]
    samples[3]["labels"], samples[9]["image"], samples[12]["objects"] = "gone.png", 7, "many.json"
    files = {f"parts/{n}.json": {"samples": [sample]} for n, sample in enumerate(samples)}
    many = json.loads(entry.read_text())
    many["data"]["sample-path"] = [*files, "parts/1O.json"]
    write(folder / "data", {"many.json": many, **files})
    return folder


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("validate data/many.json", 1),
        ("stats data/dataset.json", 0),
        ("evaluate semantic data/dataset.json data/predicted", 0),
        ("evaluate panoptic data/dataset.json data/dataset.json", 0),
        ("evaluate instance data/dataset.json data/dataset.json", 0),
    ],
)
def test_results_are_identical_to_local_ones(run, cluster, folder, words, status):
    words = *words.split(), "--format=json"
    local = run(*words, "-j1", cwd=folder)
    assert run(*words, "--scheduler", cluster.address, cwd=folder) == local
    assert (local.status, bool(local.json)) == (status, True)


def test_the_callers_limits_hold_on_the_workers(run, cluster, folder):
    words = "validate", folder / "data/dataset.json", "--format=json"
    outcome = run(*words, "--scheduler", cluster.address, DSDLKIT_MAX_PIXELS="5")
    assert outcome.json["counts"] == {"limit-exceeded": 60}


class Counted:
    """Tells where it ran, and which pickling of the original it is."""

    pickled = 0

    def __getstate__(self):
        self.pickled += 1
        return vars(self)

    def __call__(self, task):
        time.sleep(0.005)
        return task, self.pickled, os.getpid()


def _map(address, function, tasks):
    return list(Workers(scheduler=address).map(function, tasks))


def _map_counted(address):
    return _map(address, Counted(), range(100))


def test_the_function_is_sent_once_and_both_workers_take_part(apart, cluster):
    tasks, picklings, workers = zip(*apart(_map_counted, cluster.address), strict=True)
    assert (tasks, set(picklings), len(set(workers))) == (tuple(range(100)), {1}, 2)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs by process")
def test_a_file_that_only_the_workers_lack_is_not_called_missing(apart, cluster, folder):
    with pytest.raises(StorageError, match="a worker of the cluster cannot see it"):
        apart(_map, cluster.address, read_file, ["/proc/self/cwd/data/many.json"], cwd=folder)


def test_a_cluster_that_falls_apart(run, streets, web, env, tmp_path_factory):
    """One cluster goes through every fault in turn, since a cluster takes seconds to start."""
    words = "validate", streets(web.folder, 24), "--media-root", web.url, "--format=json"
    local, held = run(*words, "-j1"), []

    def hold_later_images(request):
        if request.path.startswith("/image/") and len(web.requests) > 20:
            held.append(request)
            web.hold(request)

    with Cluster(tmp_path_factory.mktemp("cluster"), env) as cluster:
        words += "--scheduler", cluster.address
        outcome = run(*words, DSDLKIT_MAX_WAIT_SECONDS="2")
        assert_one_message(outcome, 2, "the cluster got no workers")

        first, _ = cluster.add_workers(2)
        web.requests, web.intercept = [], hold_later_images
        with ThreadPoolExecutor(1) as background:
            running = background.submit(run, *words)
            wait_until(lambda: len(held) > 2)  # Each worker has two threads, so both are midway.
            first.kill()
            web.released.set()
        assert running.result() == local

        (lacking,) = cluster.add_workers(1, before="sys.modules['dsdlkit'] = None")
        assert_one_message(run(*words), 2, "has no dsdlkit")
        lacking.kill()

        web.released.clear()
        held.clear()
        with processes.python(GUARD + processes.MAIN, *words, env=env) as client:
            wait_until(lambda: held)
            cluster.scheduler.kill()
            assert_one_message(processes.outcome_of(client), 2, "connection to the scheduler")


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}"])
def test_an_unreachable_scheduler_is_reported(run, folder, address):
    with dead_port() as port:
        words = "validate", folder / "data/dataset.json", "--scheduler", address.format(port)
        outcome = run(*words, DSDLKIT_MAX_WAIT_SECONDS="1")
    assert_one_message(outcome, 2, "no Dask scheduler answers")


def test_a_missing_extra_is_named(folder, env):
    words = "validate", folder / "data/dataset.json", "--scheduler", "tcp://127.0.0.1:0"
    outcome = command(*words, before=f"{GUARD}sys.modules['distributed'] = None", env=env)
    assert_one_message(outcome, 2, "`cluster` extra")
