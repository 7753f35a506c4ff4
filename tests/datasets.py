"""Small datasets for tests, written in a line or two."""

import json

import numpy as np
from PIL import Image

import dsdlkit

STREET = ["stuff.road", "things.car", "things.person"]
SQUARE = [[[1, 1], [5, 1], [5, 5], [1, 5]]]
HEADER = '$dsdl-version: "0.5.3"\n'


def write(folder, files):
    """Text, bytes, arrays (as images) or anything else (as JSON). Gives the first path."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            Image.fromarray(content).save(path)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_bytes(
                (content if isinstance(content, str) else json.dumps(content)).encode()
            )
    return folder / next(iter(files))


def dataset(folder, fields, samples, *, classes=STREET, structs=None, settings=None, files=None):
    """A struct `Sample` over the domain `Dom`. A field whose name ends in `?` is optional.

    `samples` is a list, the text of a JSON file or, if it starts with `-`, of a YAML list.
    """
    definitions = {
        name: {
            "$def": "struct",
            "$fields": {key.rstrip("?"): type_ for key, type_ in own.items()},
            "$optional": [key[:-1] for key in own if key.endswith("?")],
        }
        for name, own in {"Sample": fields, **(structs or {})}.items()
    }
    is_yaml = isinstance(samples, str) and samples.startswith("-")
    name = "samples.yaml" if is_yaml else "samples.json"
    if isinstance(samples, list):
        samples = {"samples": samples}
    entry = {
        "$dsdl-version": "0.5.3",
        "meta": {"name": "test", "dsdlkit": settings or {}},
        "defs": {"Dom": {"$def": "class_domain", "classes": classes}, **definitions},
        "data": {"sample-type": "Sample", "sample-path": name},
    }
    content = f"samples:\n{samples}" if is_yaml else samples
    return write(folder, {"dataset.json": entry, name: content, **(files or {})})


def findings(path, **options):
    """Without `unused-class`, which nearly every tiny dataset would get."""
    return dsdlkit.validate(path, **{"ignore": ["unused-class"], **options}).findings


def codes(path, **options):
    return sorted(finding.code for finding in findings(path, **options))


def grey(rows, dtype=np.uint8):
    return np.array(rows, dtype)


def photo(height, width):
    return np.zeros((height, width, 3), np.uint8)
