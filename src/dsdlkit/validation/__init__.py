"""Validation: definitions, then samples against their schema, then the rules beyond it."""

from dsdlkit.validation.engine import validate
from dsdlkit.validation.report import Checked, Report

__all__ = ["Checked", "Report", "validate"]
