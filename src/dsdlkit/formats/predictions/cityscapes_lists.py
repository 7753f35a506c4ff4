"""Cityscapes' instance results: for each image, a text file of `mask labelId score` lines."""

from dataclasses import dataclass
from math import isfinite
from posixpath import dirname, isabs, join

from dsdlkit.errors import DataError
from dsdlkit.formats.folders import Folder
from dsdlkit.formats.model import Entry, Media, Record, Source
from dsdlkit.formats.parsing import decode_text
from dsdlkit.formats.pixels import Array
from dsdlkit.formats.predictions.convention import Legend
from dsdlkit.formats.predictions.map_folder import files_for
from dsdlkit.formats.predictions.pairing import Predictions
from dsdlkit.maps import MapError, decode_map, decode_rgb, encode_rle
from dsdlkit.storage import relative_path

SUFFIXES = (".txt",)


@dataclass(frozen=True, slots=True)
class ListRecord(Record):
    file: Media
    legend: Legend

    def read_entries(self) -> list[Entry]:
        entries: list[Entry] = []
        for number, line in enumerate(self.file.decode(decode_text).splitlines(), start=1):
            try:
                if line.strip():
                    entries.append(self._entry(line))
            except DataError as error:
                if not error.file:
                    error.file, error.line = self.file.name, number
                raise
        return entries

    def _entry(self, line: str) -> Entry:
        try:
            path, class_id, confidence = line.strip().rsplit(maxsplit=2)
            number, score = float(class_id), float(confidence)
        except ValueError:
            raise DataError("expected a mask's path, a labelId and a score") from None
        if not isfinite(score):
            raise DataError(f"the score is {score}")
        if not number.is_integer():
            raise DataError(f"the labelId {class_id} is not a whole number")
        # Label 0 is a class of Cityscapes, `unlabeled`, which is as unscored as several others.
        label = (
            0 if self.legend.labels.get(int(number)) == 0 else self.legend.of_object(int(number))
        )
        mask = relative_path(path if isabs(path) else join(dirname(self.file.path), path))
        return Entry(label, rle=encode_rle(Media(self.file.root, mask).decode(_mask)), score=score)

    def error(self, message: str, hint: str | None = None) -> DataError:
        return DataError(message, file=self.file.name, hint=hint)


def _mask(data: bytes) -> Array:
    """The official scorer takes colour masks too."""
    try:
        return decode_map(data)
    except MapError as error:
        if error.code != "map-not-single-channel":
            raise
    brightest: Array = decode_rgb(data).max(axis=2)
    return brightest


def read_lists(root: Folder, truth: Source, legend: Legend) -> Predictions:
    files, notes = files_for(truth, root, "", SUFFIXES)
    records = [
        ListRecord(record.key, None, None, None, file, legend)
        for record, file in zip(truth.records, files, strict=True)
    ]
    return Predictions(records, notes)
