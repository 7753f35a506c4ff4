"""Fuzz whole DSDL files: `python fuzz/definitions.py -max_total_time=300`.

The inputs start from the rules' fixtures. Validation must return a report that can be printed,
and the samples of a file that it calls valid must be readable.
"""

import json
import random
import re
import sys
import tempfile
from pathlib import Path

import atheris
import yaml

with atheris.instrument_imports(include=["dsdlkit", "dsdlkit_generated", "dsdlkit_generator"]):
    from dsdlkit.cli.reporters import render
    from dsdlkit.explanations import TextFile, explain
    from dsdlkit.findings import Rule
    from dsdlkit.language import Samples, read_description
    from dsdlkit.validation import validate

FOLDER = tempfile.TemporaryDirectory()
SEEDS = [
    file.text
    for rule in Rule
    for example in (explain(rule.code).failing, explain(rule.code).fixed)
    for file in example.files.values()
    if isinstance(file, TextFile)
]
PIECE = re.compile(r"[\w$.-]+|\s+|.")
WORDS = sorted({word for seed in SEEDS for word in PIECE.findall(seed)})
WORDS += ["[]", "{}", "null", '""', "[[]]", "&a ", "*a", "<<", "1e308", "9" * 400, "\\0", "灯"]
WORDS += ["$type", "$loc", "Keypoint", "Dict", "global-info", "global-info-type", "optional=True"]


def mutate(data: bytes, most: int, seed: int) -> bytes:
    """Changing whole words and lines gets past the YAML parser far more often than bytes do."""
    choose = random.Random(seed)
    text = data.decode(errors="ignore") if data and choose.random() < 0.9 else choose.choice(SEEDS)
    if choose.random() < 0.1:
        return atheris.Mutate(text.encode()[:most], most)
    if choose.random() < 0.3:
        pieces, spare = text.splitlines(True), choose.choice(SEEDS).splitlines(True)
    else:
        pieces, spare = PIECE.findall(text), WORDS
    start = choose.randrange(len(pieces) + 1)
    pieces[start : start + choose.choice([0, 1, 1, 1, 3])] = choose.choices(
        spare, k=choose.randrange(2)
    )
    return "".join(pieces).encode()[:most]


def check(name: str, content: bytes) -> None:
    path = Path(FOLDER.name, name)
    path.write_bytes(content)
    report = validate(path, media=False)
    render(report, "text")
    if report.valid and report.files[0].samples is not None:
        assert len(list(Samples.of(read_description(path)))) == report.samples


def check_both_syntaxes(data: bytes) -> None:
    check("dataset.yaml", data)
    try:
        as_json = json.dumps(yaml.load(data, yaml.CSafeLoader)) if b"*" not in data else ""
    except (yaml.YAMLError, TypeError, ValueError, RecursionError):
        return
    check("dataset.json", as_json.encode())


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-len_control=0"], check_both_syntaxes, custom_mutator=mutate)
    atheris.Fuzz()
