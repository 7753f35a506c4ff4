"""Any text to an identifier that is valid in Python and TypeScript, and unique in its scope."""

import keyword
import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


def identifier(text: str, prefix: str) -> str:
    """`text` with what an identifier cannot hold replaced; `prefix` mends a bad start."""
    if text.isascii() and text.isidentifier() and text[0] != "_":
        return text
    # Python compares identifiers in this normal form, so two spellings could collide unseen.
    text = unicodedata.normalize("NFKC", text)
    name = "".join(
        char if f"a{char}".isidentifier() and char.isprintable() else "_" for char in text
    )
    # Leading underscores have a meaning to classes and enums.
    name = name.lstrip("_")
    if not name.isidentifier():
        name = f"{prefix}_{name}".rstrip("_")
    return unicodedata.normalize("NFKC", name)


def snake_case(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", _WORD_BOUNDARY.sub("_", text))).lower()


def pascal_case(text: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.findall(r"[^\W_]+", text))


class NameScope:
    """Hands out each identifier once."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.taken = {*keyword.kwlist, *reserved}
        self._numbers: dict[str, count[int]] = {}

    def claim(self, text: str, prefix: str = "x") -> str:
        base = identifier(text, prefix)
        numbered = (f"{base}_{number}" for number in self._numbers.setdefault(base, count(2)))
        mended = [f"{base}_"] if keyword.iskeyword(base) else []
        name = next(name for name in chain([base], mended, numbered) if name not in self.taken)
        self.taken.add(name)
        return name

    def claim_all(self, texts: Iterable[str], prefix: str) -> list[str]:
        """Names in the order given. A text that is already a valid name keeps it."""
        ordered = list(enumerate(texts))
        ordered.sort(
            key=lambda item: item[1] in self.taken or identifier(item[1], prefix) != item[1]
        )
        claimed = {index: self.claim(text, prefix) for index, text in ordered}
        return [claimed[index] for index in range(len(claimed))]
