"""For programs."""

from dsdlkit.text import json_text
from dsdlkit.validation import Report


def render(report: Report) -> str:
    return json_text(report.to_dict())
