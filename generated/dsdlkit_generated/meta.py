# Generated from the schema meta.json. Edit there, then run `dsdlkit generate`.
"""`Settings` and its validator."""

from dataclasses import dataclass
from typing import Any, Self, cast

from dsdlkit_generated.support import (
    Path,
    Problems,
    check_boolean,
    check_integer,
    check_string,
    each_item,
    each_value,
    if_present,
    is_any,
    is_integer,
    is_list,
    is_mapping,
    is_null,
    is_number,
    optional,
    other_keys,
    plain,
    raise_errors,
    unexpected,
    warn_of_key,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class SettingsSource:
    """Where a converted dataset came from."""

    format: str | None = None
    """The format, as `--from` names it."""
    split: str | None = None
    """The split's name."""
    attributes: dict[str, Any] | None = None
    """The source's facts about the whole dataset, such as COCO's `info` and `licenses`."""

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Build one, or raise `InvalidDataError` with every problem in `data`."""
        raise_errors(check_settings_source(data))
        return cls.from_valid(data)

    @classmethod
    def from_valid(cls, data: Any) -> Self:
        """Build one from data that is known to be valid."""
        return cls(
            format=data.get("format"),
            split=data.get("split"),
            attributes=data.get("attributes"),
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `from_dict` turns back into an equal value."""
        data: dict[str, Any] = {}
        if self.format is not None:
            data["format"] = self.format
        if self.split is not None:
            data["split"] = self.split
        if self.attributes is not None:
            data["attributes"] = self.attributes
        return data


def parse_settings_classes_value_color(value: Any) -> tuple[int, int, int]:
    return cast("tuple[int, int, int]", tuple(map(int, value)))


@dataclass(frozen=True, slots=True, kw_only=True)
class SettingsClassesValue:
    """A record."""

    name: str | None = None
    """Its name in the source, which output shows and evaluation pairs by."""
    id: int | None = None
    """Its number in the source's files."""
    thing: bool | None = None
    """Whether it is countable, in a domain without the parents `things` and `stuff`."""
    supercategory: str | None = None
    """The group that the source puts it in."""
    color: tuple[int, int, int] | None = None
    """Its red, green and blue."""
    scored: bool | None = None
    """False if evaluation treats its pixels as void."""
    placeholder: bool | None = None
    """True if it only fills a gap in the source's numbering."""
    attributes: dict[str, Any] | None = None
    """The source's other facts about it."""

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Build one, or raise `InvalidDataError` with every problem in `data`."""
        raise_errors(check_settings_classes_value(data))
        return cls.from_valid(data)

    @classmethod
    def from_valid(cls, data: Any) -> Self:
        """Build one from data that is known to be valid."""
        return cls(
            name=data.get("name"),
            id=optional(int, data.get("id")),
            thing=data.get("thing"),
            supercategory=data.get("supercategory"),
            color=optional(parse_settings_classes_value_color, data.get("color")),
            scored=data.get("scored"),
            placeholder=data.get("placeholder"),
            attributes=data.get("attributes"),
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `from_dict` turns back into an equal value."""
        data: dict[str, Any] = {}
        if self.name is not None:
            data["name"] = self.name
        if self.id is not None:
            data["id"] = self.id
        if self.thing is not None:
            data["thing"] = self.thing
        if self.supercategory is not None:
            data["supercategory"] = self.supercategory
        if self.color is not None:
            data["color"] = plain(self.color)
        if self.scored is not None:
            data["scored"] = self.scored
        if self.placeholder is not None:
            data["placeholder"] = self.placeholder
        if self.attributes is not None:
            data["attributes"] = self.attributes
        return data


def parse_settings_classes(value: Any) -> dict[str, SettingsClassesValue]:
    return each_value(SettingsClassesValue.from_valid, value)


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """What DSDL has no place for, kept under `meta.dsdlkit`. This is an extension of ours: other
    readers ignore it, and options override it.
    """

    format_version: int | None = None
    """The version of the layout that `dsdlkit convert` wrote."""
    void: int | None = None
    """The label-map value of pixels that are never scored, or null for none. The default holds
    only in a domain that has no class with that index. The default is `255`.
    """
    protocol: str | None = None
    """The protocol that `dsdlkit evaluate` follows by default."""
    background: bool | None = None
    """False if pixel 0 never occurs, because every pixel has a class or is void."""
    image: str | None = None
    """The field that holds the image that the annotations belong to, where a sample has several
    of that type.
    """
    label_map: str | None = None
    """The field that holds the label map, where a sample has several of that type."""
    instance_map: str | None = None
    """The field that holds the instance map, where a sample has several of that type."""
    source: SettingsSource | None = None
    """Where a converted dataset came from."""
    classes: dict[str, SettingsClassesValue] | None = None
    """Facts on classes, each under its full name in the class domain."""

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Build one, or raise `InvalidDataError` with every problem in `data`."""
        raise_errors(check_settings(data))
        return cls.from_valid(data)

    @classmethod
    def from_valid(cls, data: Any) -> Self:
        """Build one from data that is known to be valid."""
        return cls(
            format_version=optional(int, data.get("format_version")),
            void=optional(int, data.get("void")),
            protocol=data.get("protocol"),
            background=data.get("background"),
            image=data.get("image"),
            label_map=data.get("label_map"),
            instance_map=data.get("instance_map"),
            source=optional(SettingsSource.from_valid, data.get("source")),
            classes=optional(parse_settings_classes, data.get("classes")),
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `from_dict` turns back into an equal value."""
        data: dict[str, Any] = {}
        if self.format_version is not None:
            data["format_version"] = self.format_version
        if self.void is not None:
            data["void"] = self.void
        if self.protocol is not None:
            data["protocol"] = self.protocol
        if self.background is not None:
            data["background"] = self.background
        if self.image is not None:
            data["image"] = self.image
        if self.label_map is not None:
            data["label_map"] = self.label_map
        if self.instance_map is not None:
            data["instance_map"] = self.instance_map
        if self.source is not None:
            data["source"] = plain(self.source)
        if self.classes is not None:
            data["classes"] = plain(self.classes)
        return data


def check_settings_format_version(value: Any, path: Path = ()) -> Problems:
    """The version of the layout that `dsdlkit convert` wrote."""
    if not is_integer(value):
        yield unexpected(path, "wrong-type", "an integer", value)
        return
    if value < 1:
        yield unexpected(path, "out-of-range", "at least 1", value)
    if value > 1:
        yield unexpected(path, "out-of-range", "at most 1", value)


def check_settings_void(value: Any, path: Path = ()) -> Problems:
    """The label-map value of pixels that are never scored, or null for none. The default holds
    only in a domain that has no class with that index.
    """
    if not is_any(value, is_integer, is_null):
        yield unexpected(path, "wrong-type", "an integer or null", value)
        return
    if is_number(value):
        if value < -999999999999999:
            yield unexpected(path, "out-of-range", "at least -999999999999999", value)
        if value > 999999999999999:
            yield unexpected(path, "out-of-range", "at most 999999999999999", value)


def check_settings_source_attributes(value: Any, path: Path = ()) -> Problems:
    """The source's facts about the whole dataset, such as COCO's `info` and `licenses`."""
    if not is_mapping(value):
        yield unexpected(path, "wrong-type", "a mapping", value)
        return


def check_settings_source(value: Any, path: Path = ()) -> Problems:
    """Where a converted dataset came from."""
    if not is_mapping(value):
        yield unexpected(path, "wrong-type", "a mapping", value)
        return
    yield from if_present(value, path, "format", check_string)
    yield from if_present(value, path, "split", check_string)
    yield from if_present(value, path, "attributes", check_settings_source_attributes)
    yield from other_keys(value, path, warn_of_key, "format", "split", "attributes")


def check_settings_classes_value_color_item(value: Any, path: Path = ()) -> Problems:
    if not is_integer(value):
        yield unexpected(path, "wrong-type", "an integer", value)
        return
    if value < 0:
        yield unexpected(path, "out-of-range", "at least 0", value)
    if value > 255:
        yield unexpected(path, "out-of-range", "at most 255", value)


def check_settings_classes_value_color(value: Any, path: Path = ()) -> Problems:
    """Its red, green and blue."""
    if not is_list(value):
        yield unexpected(path, "wrong-type", "a list", value)
        return
    if len(value) != 3:
        yield unexpected(path, "wrong-length", "3 items", len(value))
    yield from each_item(value, path, check_settings_classes_value_color_item)


def check_settings_classes_value_attributes(value: Any, path: Path = ()) -> Problems:
    """The source's other facts about it."""
    if not is_mapping(value):
        yield unexpected(path, "wrong-type", "a mapping", value)
        return


def check_settings_classes_value(value: Any, path: Path = ()) -> Problems:
    if not is_mapping(value):
        yield unexpected(path, "wrong-type", "a mapping", value)
        return
    yield from if_present(value, path, "name", check_string)
    yield from if_present(value, path, "id", check_integer)
    yield from if_present(value, path, "thing", check_boolean)
    yield from if_present(value, path, "supercategory", check_string)
    yield from if_present(value, path, "color", check_settings_classes_value_color)
    yield from if_present(value, path, "scored", check_boolean)
    yield from if_present(value, path, "placeholder", check_boolean)
    yield from if_present(value, path, "attributes", check_settings_classes_value_attributes)
    yield from other_keys(
        value,
        path,
        warn_of_key,
        "name",
        "id",
        "thing",
        "supercategory",
        "color",
        "scored",
        "placeholder",
        "attributes",
    )


def check_settings_classes(value: Any, path: Path = ()) -> Problems:
    """Facts on classes, each under its full name in the class domain."""
    if not is_mapping(value):
        yield unexpected(path, "wrong-type", "a mapping", value)
        return
    yield from other_keys(value, path, check_settings_classes_value)


def check_settings(value: Any, path: Path = ()) -> Problems:
    """What DSDL has no place for, kept under `meta.dsdlkit`. This is an extension of ours: other
    readers ignore it, and options override it.
    """
    if not is_mapping(value):
        yield unexpected(path, "wrong-type", "a mapping", value)
        return
    yield from if_present(value, path, "format_version", check_settings_format_version)
    yield from if_present(value, path, "void", check_settings_void)
    yield from if_present(value, path, "protocol", check_string)
    yield from if_present(value, path, "background", check_boolean)
    yield from if_present(value, path, "image", check_string)
    yield from if_present(value, path, "label_map", check_string)
    yield from if_present(value, path, "instance_map", check_string)
    yield from if_present(value, path, "source", check_settings_source)
    yield from if_present(value, path, "classes", check_settings_classes)
    yield from other_keys(
        value,
        path,
        warn_of_key,
        "format_version",
        "void",
        "protocol",
        "background",
        "image",
        "label_map",
        "instance_map",
        "source",
        "classes",
    )
