"""A DSDL dataset as a lazy sequence of typed samples."""

from dsdlkit.dataset.instances import Instances
from dsdlkit.dataset.loading import Dataset, load
from dsdlkit.dataset.references import FileRef, ImageRef, MapRef
from dsdlkit.dataset.runtime import read_instances

__all__ = ["Dataset", "FileRef", "ImageRef", "Instances", "MapRef", "load", "read_instances"]
