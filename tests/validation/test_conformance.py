"""The conformance cases and the third-party files, where they are present."""

import csv
import json
from pathlib import Path

import pytest

import dsdlkit
from tests.support import SHARED

CASES = sorted(SHARED.glob("cases/*/expected.json"))
VERDICTS = SHARED / "wild" / "VERDICTS.tsv"
WILD = list(csv.DictReader(VERDICTS.read_text().splitlines(), delimiter="\t")) if CASES else []


@pytest.mark.parametrize("expectation", CASES, ids=lambda path: path.parent.name)
def test_case(expectation):
    expected, folder = json.loads(expectation.read_text("utf-8")), expectation.parent
    report = dsdlkit.validate(folder / "dataset.yaml")
    assert report.valid == expected["valid"], report.findings
    if not report.valid:
        errors = [each for each in report.findings if each.severity == "error"]
        assert any(
            (Path(each.file), each.line) == (folder / expected["file"], expected["line"])
            and all(
                word.lower() in f"{each.pointer} {Path(each.file).name} {each.message}".lower()
                for word in expected["mentions"]
            )
            for each in errors
        ), errors


@pytest.mark.parametrize("row", WILD, ids=lambda row: row["entry"])
def test_third_party_file(row):
    report = dsdlkit.validate(
        VERDICTS.parent / row["entry"],
        media=row["needs_no_media"] == "no",
        import_dirs=[VERDICTS.parent / row["import_dir"]] if row["import_dir"] else [],
    )
    assert report.valid == (row["verdict"] == "valid"), report.findings
    if not report.valid:
        line = int(row["reason"].lower().split("line ")[1].split()[0].rstrip(":"))
        assert line in [each.line for each in report.findings if each.severity == "error"]
