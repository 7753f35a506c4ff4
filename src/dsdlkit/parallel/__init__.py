"""The one way that work is spread over cores: tasks go out, results come back in order."""

from dsdlkit.parallel.collector import collector_paused
from dsdlkit.parallel.workers import Progress, Workers, available_cores, batched

__all__ = ["Progress", "Workers", "available_cores", "batched", "collector_paused"]
