"""What a rule needs to know besides the samples."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dsdlkit.language.domains import Domain
from dsdlkit.language.void import Void, VoidOption
from dsdlkit.storage import MediaRoot


@dataclass(frozen=True, slots=True)
class Context:
    media_root: MediaRoot | None
    """None if media checks are off."""
    settings: Mapping[str, Any]
    void_option: VoidOption
    label_map: str | None
    compare_splits: bool
    most_per_kind: int | None

    def void(self, domain: Domain) -> Void:
        return Void.of(len(domain), self.settings, self.void_option)
