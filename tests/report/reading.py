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


def gallery_of(folder):
    return list(map(int, re.findall(r'data-sample="(\d+)"', page_of(folder))))


def sample_of(folder, index):
    sample = json.loads((folder / f"samples/{index}.js").read_text().partition(", ")[2][:-3])
    for name, packed in sample["planes"].items():
        values = np.frombuffer(zlib.decompress(b64decode(packed)), "<i4")
        sample["planes"][name] = values.reshape(sample["shown"])
    return sample
