"""XML annotation files: as elements that know their line, or as nested mappings.

In a mapping, a repeated tag is a list, and `@name` is an attribute.
"""

import re
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import msgspec

from dsdlkit.errors import DataError
from dsdlkit.findings import Rule
from dsdlkit.formats.parsing import as_list
from dsdlkit.language.syntax.json_file import carried
from dsdlkit.limits import DATA_DEPTH
from dsdlkit.model.classes import Attributes

_NAME = re.compile(r"[^\W\d][\w.-]*")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Element(msgspec.Struct, gc=False):
    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = []
    text: str = ""
    """What stands before its first child."""

    def find_all(self, tag: str | None, *inner: str | None) -> list["Element"]:
        """The elements at the end of a path of tags, in which None is any."""
        found = [child for child in self.children if tag in (None, child.tag)]
        return [each for child in found for each in child.find_all(*inner)] if inner else found

    def as_attributes(self) -> Attributes:
        return carried(value) if isinstance(value := self.plain(), dict) else {}

    def plain(self) -> str | Attributes:
        text = self.text.strip()
        if not self.children and not self.attributes:
            return text
        children: dict[str, list[Any]] = {}
        for child in self.children:
            children.setdefault(child.tag, []).append(child.plain())
        return {
            **{f"@{name}": value for name, value in self.attributes.items()},
            **({"#text": text} if text else {}),
            **{tag: values if len(values) > 1 else values[0] for tag, values in children.items()},
        }


def parse_elements(data: bytes) -> Element:
    """The root. ElementTree would not tell the lines."""
    parser, path, deepest = expat.ParserCreate(), [Element("", {}, 0)], DATA_DEPTH.value // 2
    code = Rule.INVALID_SYNTAX.code

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(path) > deepest:
            raise DATA_DEPTH.exceeded("the XML")
        path[-1].children.append(element := Element(tag, attributes, parser.CurrentLineNumber))
        path.append(element)

    def text(piece: str) -> None:
        if not path[-1].children:
            path[-1].text += piece

    def doctype(*declared: object) -> None:
        raise DataError(
            "the XML declares a document type, whose entities are not expanded here", code=code
        )

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, lambda tag: path.pop()
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text, doctype
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        message = f"invalid XML: {expat.ErrorString(error.code)}"
        raise DataError(message, line=error.lineno, column=error.offset + 1, code=code) from None
    except (ValueError, LookupError):
        raise DataError(
            "the XML's encoding cannot be read", hint="save it as UTF-8", code=code
        ) from None
    return path[0].children[0]


def format_xml(annotation: Attributes) -> bytes:
    root = _element("annotation", annotation)
    ElementTree.indent(root, "\t")
    return f"{ElementTree.tostring(root, encoding='unicode')}\n".encode()


def _element(tag: str, value: Any) -> ElementTree.Element:
    element = ElementTree.Element(_name(tag))
    for key, item in value.items() if isinstance(value, dict) else [("#text", value)]:
        if key == "#text":
            element.text = _text(item)
        elif key.startswith("@"):
            element.set(_name(key[1:]), _text(item))
        else:
            element.extend(_element(key, one) for one in as_list(item))
    return element


def _name(name: str) -> str:
    return name if _NAME.fullmatch(name) else "_" + re.sub(r"\W", "_", name, flags=re.ASCII)


def _text(value: Any) -> str:
    return _NOT_IN_XML.sub("\ufffd", str(value))
