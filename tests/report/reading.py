"""Reads a written report back without a browser."""

import json
import re
import zlib
from base64 import b64decode

import numpy as np


def page_of(folder):
    return (folder / "index.html").read_text("utf-8")


def data_of(folder):
    return json.loads(re.search(r'id="data">(.*?)</script>', page_of(folder))[1])


def matrix_of(folder):
    return list(map(int, re.findall(r'data-pixels="(\d+)"', page_of(folder))))


def script_of(folder, name):
    return json.loads((folder / f"samples/{name}.js").read_text()[len("receive(") : -len(");\n")])


def gallery_of(folder):
    """The samples that are drawn, in the order in which they were chosen."""
    return [index for index, _ in script_of(folder, "list")["drawn"]]


def sample_of(folder, index):
    sample = script_of(folder, index)
    for name, packed in sample["planes"].items():
        runs = np.frombuffer(zlib.decompress(b64decode(packed["runs"])), "<i4")
        sample["planes"][name] = np.repeat(*runs.reshape(2, -1)).reshape(packed["shape"])
    return sample
