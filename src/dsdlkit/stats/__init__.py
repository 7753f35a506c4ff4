"""Pixels, instances and images per class, for a dataset in any format."""

from dsdlkit.stats.counting import count, count_records
from dsdlkit.stats.statistics import ClassCounts, Statistics

__all__ = ["ClassCounts", "Statistics", "count", "count_records"]
