"""The one way that work is spread over cores: tasks go out, results come back in order."""

from dsdlkit.parallel.workers import Progress, Workers, available_cores, batched, collector_paused

__all__ = ["Progress", "Workers", "available_cores", "batched", "collector_paused"]
