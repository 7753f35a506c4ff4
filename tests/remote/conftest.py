import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from unittest import mock

import numpy as np
import pytest

from tests import support
from tests.core.processes import PATIENCE
from tests.datasets import dataset, photo
from tests.remote.servers import Web, dead_port, environment, stay_on_loopback


def _call(function, arguments, env, cwd):
    with mock.patch.dict(os.environ, env, clear=True), chdir(cwd):
        return function(*arguments)


@pytest.fixture(scope="module")
def env():
    with dead_port() as port:
        yield environment(port)


@pytest.fixture(scope="module")
def apart(env):
    """Calls a function in one other process, so that no client's threads are left in this one."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, stay_on_loopback) as pool:

        def call(function, *arguments, cwd=support.ROOT, **more):
            return pool.submit(_call, function, arguments, env | more, cwd).result(PATIENCE)

        yield call


@pytest.fixture(scope="module")
def run(apart):
    return lambda *arguments, **options: apart(support.run, *arguments, **options)


@pytest.fixture
def web(tmp_path):
    with Web(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def streets():
    """Writes a panoptic dataset of so many samples, with predictions in `predicted`."""

    def write(folder, count):
        random, files, samples = np.random.default_rng(0), {}, []
        for number in range(count):
            labels, guess = random.integers(1, 4, (2, 6, 8), np.uint8)
            names = {field: f"{field}/{number}.png" for field in ("image", "labels", "objects")}
            contents = photo(6, 8) + number % 256, labels, labels * (labels > 1)
            files |= zip(names.values(), contents, strict=True)
            files[f"predicted/{number}.png"] = guess
            samples.append(names)
        fields = {"image": "Image", "labels": "LabelMap[dom=Dom]", "objects": "InstanceMap"}
        return dataset(folder, fields, samples, files=files)

    return write
