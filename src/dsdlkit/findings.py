"""What validation can find. `spec/findings/` explains each rule and holds its fixtures."""

from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any, Literal, Self

from dsdlkit.errors import Safety, UsageError
from dsdlkit.text import suggest

Severity = Literal["error", "warning"]

_CURES = {
    "safe": "`dsdlkit fix` repairs this",
    "unsafe": "`dsdlkit fix --unsafe-fixes` repairs this by a guess",
}


class Rule(Enum):
    """A stable code, such as `unknown-label`. What is forbidden is an error; the rest warns."""

    severity: Severity

    def __new__(cls, code: str, severity: Severity = "error") -> Self:
        rule = object.__new__(cls)
        rule._value_ = code
        rule.severity = severity
        return rule

    @property
    def code(self) -> str:
        return str(self.value)

    # Files
    FILE_MISSING = "file-missing", "error"
    FILE_UNREADABLE = "file-unreadable", "error"
    FILE_NOT_CHECKED = "file-not-checked", "warning"
    INVALID_SYNTAX = "invalid-syntax", "error"
    DUPLICATE_KEY = "duplicate-key", "error"
    LIMIT_EXCEEDED = "limit-exceeded", "error"
    UNKNOWN_VERSION = "unknown-version", "warning"
    MISSING_META = "missing-meta", "warning"
    NO_SAMPLES = "no-samples", "warning"
    SAMPLES_IGNORED = "samples-ignored", "warning"

    # Definitions
    IMPORT_MISSING = "import-missing", "error"
    IMPORT_CYCLE = "import-cycle", "warning"
    REDEFINED_NAME = "redefined-name", "warning"
    RESERVED_NAME = "reserved-name", "error"
    TYPE_SYNTAX = "type-syntax", "error"
    UNKNOWN_TYPE = "unknown-type", "error"
    INVALID_ARGUMENT = "invalid-argument", "error"
    MISSING_ARGUMENT = "missing-argument", "error"
    UNBOUND_PARAMETER = "unbound-parameter", "error"
    RECURSIVE_STRUCT = "recursive-struct", "error"
    UNKNOWN_OPTIONAL = "unknown-optional", "error"
    DUPLICATE_CLASS = "duplicate-class", "error"
    SKELETON_INDEX = "skeleton-index", "warning"
    NEITHER_THING_NOR_STUFF = "neither-thing-nor-stuff", "warning"
    WRONG_TEMPLATE = "wrong-template", "error"
    MISLEADING_NAME = "misleading-name", "warning"
    OLDER_SPELLING = "older-spelling", "warning"
    CONSTRAINTS_NOT_CHECKED = "constraints-not-checked", "warning"
    SEVERAL_IMAGES = "several-images", "warning"
    AMBIGUOUS_MAPS = "ambiguous-maps", "warning"

    # Values
    WRONG_TYPE = "wrong-type", "error"
    MISSING_FIELD = "missing-field", "error"
    WRONG_LENGTH = "wrong-length", "error"
    OUT_OF_RANGE = "out-of-range", "error"
    INVALID_VALUE = "invalid-value", "error"
    UNDECLARED_KEY = "undeclared-key", "warning"
    DEPRECATED_FIELD = "deprecated-field", "warning"
    UNKNOWN_LABEL = "unknown-label", "error"
    SHORT_LABEL = "short-label", "warning"
    INVALID_DATE = "invalid-date", "error"
    REVERSED_BOUNDS = "reversed-bounds", "error"

    # Geometry
    TOO_FEW_POINTS = "too-few-points", "error"
    EMPTY_POLYGON = "empty-polygon", "warning"
    OBJECT_WITHOUT_MASK = "object-without-mask", "warning"
    ZERO_AREA = "zero-area", "warning"
    OUTSIDE_IMAGE = "outside-image", "warning"
    BOX_MISSES_POLYGON = "box-misses-polygon", "warning"
    INVALID_RLE = "invalid-rle", "error"

    # Media
    MEDIA_MISSING = "media-missing", "error"
    MEDIA_UNREADABLE = "media-unreadable", "error"
    MEDIA_TRUNCATED = "media-truncated", "error"
    MEDIA_OUTSIDE_ROOT = "media-outside-root", "error"
    MEDIA_UNRESOLVED = "media-unresolved", "warning"
    EXIF_ORIENTATION = "exif-orientation", "warning"

    # Maps
    MAP_NOT_SINGLE_CHANNEL = "map-not-single-channel", "error"
    MAP_NOT_INTEGER = "map-not-integer", "error"
    MAP_LOSSY_FORMAT = "map-lossy-format", "error"
    MAP_RAGGED = "map-ragged", "error"
    SIZE_MISMATCH = "size-mismatch", "error"
    PIXEL_OUTSIDE_DOMAIN = "pixel-outside-domain", "error"
    PALETTE_REORDERED = "palette-reordered", "error"
    PALETTES_DIFFER = "palettes-differ", "warning"

    # Instances
    NEGATIVE_INSTANCE = "negative-instance", "error"
    INSTANCE_SPANS_CLASSES = "instance-spans-classes", "error"
    INSTANCE_ON_STUFF = "instance-on-stuff", "error"
    INSTANCE_WITHOUT_CLASS = "instance-without-class", "warning"

    # Other formats
    DUPLICATE_ID = "duplicate-id", "error"
    DUPLICATE_ANNOTATION_ID = "duplicate-annotation-id", "warning"
    UNKNOWN_IMAGE = "unknown-image", "error"
    UNPAIRED_FILE = "unpaired-file", "warning"
    MAPS_DISAGREE = "maps-disagree", "warning"
    AMBIGUOUS_DATA = "ambiguous-data", "error"

    # The dataset as a whole
    DUPLICATE_IMAGE = "duplicate-image", "warning"
    UNUSED_CLASS = "unused-class", "warning"
    ZERO_BASED_LABELS = "zero-based-labels", "warning"
    BINARY_MASKS = "binary-masks", "error"
    IMAGE_IN_SEVERAL_SPLITS = "image-in-several-splits", "warning"
    DOMAINS_DIFFER = "domains-differ", "warning"


ACROSS_SPLITS = (Rule.IMAGE_IN_SEVERAL_SPLITS, Rule.DOMAINS_DIFFER)


def rule_named(code: str) -> Rule:
    """The rule for a code that a user typed."""
    try:
        return Rule(code)
    except ValueError:
        hint = suggest(code, (rule.code for rule in Rule)) or "`dsdlkit explain` lists the codes"
        raise UsageError(f"no finding has the code `{code}`", hint=hint) from None


@dataclass(frozen=True, slots=True)
class Excerpt:
    """The part of a line of text that a finding is about."""

    file: str
    line: int
    column: int
    before: str
    marked: str
    after: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One problem, and where it is."""

    severity: Severity
    code: str
    message: str
    file: str
    line: int | None = None
    """Counts from 1, like `column`. Neither is set for a finding inside an image or map."""
    column: int | None = None
    sample: int | None = None
    """Counts from 0, across all sample files of a dataset or split."""
    dataset: str | None = None
    """The `path` of the checked file or folder that it belongs to."""
    split: str | None = None
    """Only for a format that holds several in one folder."""
    pointer: str | None = None
    """A JSON Pointer into the sample or, outside the samples, into the file."""
    hint: str | None = None
    fix: Safety | None = None
    """Whether `dsdlkit fix` repairs it: by default, or only with `--unsafe-fixes`."""
    repeats: int = 0
    """How many more findings of the same kind this one stands for."""
    excerpt: Excerpt | None = None
    """The text at fault or, for a finding inside an image or map, the text that names it."""

    @property
    def whose(self) -> str:
        """`sample 3 of val`, or nothing."""
        of = f" of {self.split}" if self.split else ""
        return "" if self.sample is None else f"sample {self.sample}{of}"

    @property
    def cure(self) -> str | None:
        """The command that repairs it, in a sentence."""
        return self.fix and _CURES[self.fix]

    def in_words(self) -> list[str]:
        """The message and all that goes with it, for formats that have one field for text."""
        sample = f" ({self.whose})" if self.whose else ""
        return [
            ("" if self.line else f"{self.file}: ") + self.message + sample,
            *([f"{self.repeats:,} more like this"] if self.repeats else []),
            *([f"help: {self.hint}"] if self.hint else []),
            *([f"fix: {self.cure}"] if self.fix else []),
        ]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
