"""Cityscapes' instance results: for each image, a text file of `mask labelId score` lines."""

from dataclasses import dataclass
from math import isfinite
from posixpath import dirname, isabs, join

from dsdlkit.errors import DataError
from dsdlkit.formats.folders import Folder
from dsdlkit.formats.model import Entry, Media, Record, Source
from dsdlkit.formats.pixels import Array
from dsdlkit.formats.predictions.convention import Legend
from dsdlkit.formats.predictions.map_folder import files_for
from dsdlkit.formats.predictions.pairing import Predictions
from dsdlkit.maps import MapError, decode_map, decode_rgb, encode_rle
from dsdlkit.storage import decode_text, relative_path

SUFFIXES = (".txt",)


@dataclass(frozen=True, slots=True)
class ListRecord(Record):
    file: Media
    legend: Legend

    def read_entries(self) -> list[Entry]:
        """Officially, a mask that is listed again keeps only its last line."""
        listed: dict[str, Entry] = {}
        for number, line in enumerate(self.file.decode(decode_text).splitlines(), start=1):
            try:
                listed.update([self._parse(line)] if line.strip() else [])
            except DataError as error:
                error.file, error.line = self.file.name, number
                raise
        sizes: dict[tuple[int, ...], str] = {}
        for path, entry in listed.items():
            mask = Media(self.file.root, path).decode(_mask)
            sizes.setdefault(mask.shape, path)
            if len(sizes) > 1:
                found = " and ".join(f"{name} is {w}x{h}" for (h, w), name in sizes.items())
                raise self.error(f"the masks differ in size: {found}")
            entry.rle = encode_rle(mask)
        return list(listed.values())

    def _parse(self, line: str) -> tuple[str, Entry]:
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
        is_unlabeled = self.legend.labels.get(int(number)) == 0
        label = 0 if is_unlabeled else self.legend.of_objects([int(number)])[0]
        mask = relative_path(path if isabs(path) else join(dirname(self.file.path), path))
        return mask, Entry(label, score=score)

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
