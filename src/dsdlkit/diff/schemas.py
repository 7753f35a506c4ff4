"""The changes between two sets of schemas, judged by the values that each accepts.

A change is compatible only where that can be shown; two different patterns, say, count as breaking.
Shapes are compared part by part. Of what a shape leaves unsaid, the new schema may ask only what
the old one asked in the same words.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from pathlib import Path
from typing import Any

from dsdlkit.diff.changes import (
    Change,
    at,
    breaking,
    compatible,
    field_changes,
    in_order,
    quoted,
    renames_in,
)
from dsdlkit.language.faults import Place
from dsdlkit.language.spec import Spec
from dsdlkit_generator.keywords import KEYWORDS, LIMITS
from dsdlkit_generator.library import NEEDED
from dsdlkit_generator.model import ANYTHING, Model, Node, Property
from dsdlkit_generator.python.checks import expected
from dsdlkit_generator.python.modules import validators
from dsdlkit_generator.rendering import json_literal

_Extras = list[tuple[str, Node]]

_STILL_FITS = "every value that was valid still is"
_MAY_NOT_FIT = "values that were valid may no longer be"
_NO_EFFECT = "what is valid stays the same"
_LISTS_OF_NAMES = {"olderNames", "otherNames", "versions", "choices"}
_WORDING = {"description", "x-zh", "code", "extension"}
_ANNOTATIONS = ("description", "x-zh", "examples", "deprecated", "default", "format")


def changes_between(old: Spec, new: Spec) -> list[Change]:
    """What data meets in moving to another set. No version is lost, since the older set stays."""
    changes = schema_changes(old.model, new.model)
    return [each for each in changes if not each.message.startswith("`x-dsdl.versions`")]


def schema_changes(old: Model, new: Model) -> list[Change]:
    """Every change from one set to another, the breaking ones first."""
    comparison, changes = SchemaComparison(new.paths), list[Change]()
    for file in sorted({*old.files, *new.files}):
        if file not in new.files:
            changes.append(_removal(old.files[file]))
        elif file not in old.files:
            root, reason = new.files[file], "nothing has to use it"
            message, place = f"`{root.name}` is new", comparison.place_of(root)
            changes.append(compatible("definition-added", file, message, reason, place))
        else:
            changes += comparison.definitions(old.files[file], new.files[file])
            was, is_now = _modes(old, file), _modes(new, file)
            for mode in filter(is_now.__contains__, was):
                if was[mode].path == is_now[mode].path:
                    changes += comparison.definitions(was[mode], is_now[mode])
                else:
                    found = comparison.contents(was[mode], is_now[mode], f"{file}: {mode}")
                    changes += at(comparison.place_of(is_now[mode]), found)
    return in_order(changes)


def _removal(root: Node) -> Change:
    message = f"`{root.name}` was removed"
    if root.kind == "part":
        reason = "only other schemas could refer to it"
        return compatible("definition-removed", root.file, message, reason)
    return breaking("definition-removed", root.file, message, "DSDL files that use it fail")


def _modes(model: Model, file: str) -> dict[str, Node]:
    """For each mode of a field type, the entry of `$defs` of that name, or else the type itself."""
    root = model.files[file]
    return {
        choice: model.modes(root).get((name, choice), root)
        for name, parameter in root.dsdl.get("parameters", {}).items()
        for choice in parameter.get("choices", ())
    }


class SchemaComparison:
    """A definition is compared once, however many schemas refer to it."""

    def __init__(self, paths: Mapping[str, Path] | None = None) -> None:
        self._paths = paths or {}
        self._definitions: dict[tuple[Node, Node], list[Change]] = {}
        self._open: set[tuple[Node, Node]] = set()
        self._assumed: set[tuple[Node, Node]] = set()
        """The open pairs that have recurred, and were taken to be compatible there."""

    def place_of(self, new: Node) -> Place | None:
        """None for a schema that was read from no file, such as a standard one."""
        return Place(self._paths[new.file], new.path) if new.file in self._paths else None

    def definitions(self, old: Node, new: Node) -> list[Change]:
        if (old, new) in self._definitions:
            return self._definitions[old, new]
        where = f"{new.file}: {new.name}"
        found = [*_annotation_changes(old, new, where), *self.contents(old, new, where)]
        changes = list(at(self.place_of(new), found))
        if not self._assumed:
            self._definitions[old, new] = changes
        return changes

    def values(self, old: Node, new: Node, where: str) -> Iterator[Change]:
        was, is_now = old.without_null.field_type, new.without_null.field_type
        names = [field and field.title for field in (was, is_now)]
        changes = self.contents(old, new, where)
        if names[0] != names[1]:
            before, after = names[0] or expected(old), names[1] or expected(new)
            if not (_is_scalar(was) and _is_scalar(is_now)) or _has_format(is_now):
                changes = [type_replaced(where, before, after)]
            elif not any(change.breaking for change in changes):
                changes = [_type_change(False, where, before, after)]
        return iter(changes)

    def contents(self, old: Node, new: Node, where: str) -> list[Change]:
        """The changes in what is accepted, whatever the two are called."""
        if _same_target(old, new):
            return self.definitions(old.keywords["$ref"], new.keywords["$ref"])
        if (pair := (old.resolved, new.resolved)) in self._open:
            self._assumed.add(pair)
            return []
        self._open.add(pair)
        changes = list(self._shapes(old, new, where))
        self._open.remove(pair)
        self._assumed.discard(pair)
        return changes

    def _shapes(self, written_old: Node, written_new: Node, where: str) -> Iterator[Change]:
        old, new = written_old.resolved, written_new.resolved
        forms = {old.form, new.form}
        if old.form == "choice":
            yield from _choice_changes(old, new, where)
        elif "union" in forms and forms.isdisjoint({"any", "never"}):
            was, is_now = _forms(written_old, written_new), _forms(written_new, written_old)
            yield from self._options(was, is_now, where)
            # What was not spread into its options has been compared whole.
            lost, added = (
                old.extras * (was != [written_old]),
                new.extras * (is_now != [written_new]),
            )
            yield from _extra_changes(lost, added, where)
        elif len(forms) > 1 and forms != {"integer", "number"}:
            widens = old.form == "never" or (new.form == "any" and not new.extras)
            after = "one of a list" if new.form == "choice" else expected(new)
            yield _type_change(not widens, where, expected(old), after)
        else:
            if len(forms) > 1:
                yield _type_change(new.form == "integer", where, expected(old), expected(new))
            yield from _limit_changes(old, new, where)
            if new.form == "array":
                yield from self._arrays(old, new, where)
            elif new.form == "object":
                yield from self._objects(old, new, where)
            yield from _extra_changes(old.extras, new.extras, where)

    def _options(self, old: Sequence[Node], new: Sequence[Node], where: str) -> Iterator[Change]:
        """Each old form of the value must fit within one of the new forms."""
        compare = self._parts if min(len(old), len(new)) > 1 else self.contents
        unmatched = dict.fromkeys(new)
        for was in old:
            trials = {each: compare(was, each, where) for each in dict.fromkeys([*unmatched, *new])}
            nearest = min(trials, key=lambda each: _distance(was, each, trials[each]))
            is_lost = any(change.breaking for change in trials[nearest])
            if is_lost and len(old) > 1 and was.form != nearest.form:
                message = f"{expected(was)} is no longer accepted"
                yield breaking("form-removed", where, message, _MAY_NOT_FIT)
            else:
                unmatched.pop(nearest, None)
                yield from trials[nearest]
        for each in unmatched:
            message = f"{expected(each)} is now accepted too"
            yield compatible("form-added", where, message, "no value has to use it")

    def _parts(self, old: Node, new: Node, where: str) -> list[Change]:
        are_inline = old.name is new.name is None
        wording = _annotation_changes(old, new, where) if are_inline else ()
        return [*wording, *self.values(old, new, where)]

    def _arrays(self, old: Node, new: Node, where: str) -> Iterator[Change]:
        listed = max(len(old.prefix), len(new.prefix))
        for index in range(min(listed + 1, old.limits.get("maxItems", listed + 1))):
            was, is_now = ((*each.prefix[index:], each.rest)[0] for each in (old, new))
            yield from self._parts(was, is_now, f"{where}[{index if index < listed else ''}]")

    def _objects(self, old: Node, new: Node, where: str) -> Iterator[Change]:
        was, is_now = ({item.name: item for item in each.properties} for each in (old, new))
        renames = renames_in(old, new, was)
        places = {name: self.place_of(item.node) for name, item in is_now.items()}
        yield from field_changes(
            where,
            {name: item.required for name, item in was.items()},
            {name: item.required for name, item in is_now.items()},
            renames,
            lambda name: places.get(name) or self.place_of(new),
        )
        others, new_others = old.others or ANYTHING, new.others or ANYTHING
        # A key that was free to use, with no warning, may already be in use.
        were_free = not old.is_record or old.speaks_of_other_keys
        for name, item in is_now.items():
            changes: list[Change] = []
            if before := was.get(renames.get(name, name)):
                changes += _annotation_changes(before.notes, item.notes, f"{where}.{name}")
                changes += self._field(before, item, f"{where}.{name}")
            elif were_free and others.types:
                changes += self.values(others, item.node, f"{where}.{name}")
            yield from at(places[name], changes)
        if bool(others.types) != bool(new_others.types):
            is_open = bool(new_others.types)
            yield _bound(not is_open, where, "additionalProperties", not is_open, is_open)
        elif others.assertions or new_others.assertions:
            yield from self._parts(others, new_others, f"{where}.*")

    def _field(self, was: Property, is_now: Property, where: str) -> Iterator[Change]:
        """The null that comes and goes with being optional is no change of its own."""
        old, new = was.node, is_now.node
        both_take_it = old.without_null is not old and new.without_null is not new
        if both_take_it or (
            was.required != is_now.required and (is_now.required or old.refuses_null)
        ):
            old, new = old.without_null, new.without_null
        return self.values(old, new, where)


def type_replaced(where: str, old: object, new: object) -> Change:
    reason = "stored values would be invalid, or would mean something else"
    return breaking("type-changed", where, f"the type changed from {old} to {new}", reason)


def _type_change(narrows: bool, where: str, old: str, new: str) -> Change:
    message = f"the type changed from {old} to {new}"
    return Change(narrows, "type-changed", where, message, _MAY_NOT_FIT if narrows else _STILL_FITS)


def _bound(tighter: bool, where: str, keyword: str, old: object, new: object) -> Change:
    before, after = (
        "none" if each is None else each if isinstance(each, str) else json_literal(each)
        for each in (old, new)
    )
    code, reason = ("bound-tightened", _MAY_NOT_FIT) if tighter else ("bound-loosened", _STILL_FITS)
    return Change(tighter, code, where, f"`{keyword}` changed from {before} to {after}", reason)


def _same_target(old: Node, new: Node) -> bool:
    if not old.assertions == new.assertions == ["$ref"]:
        return False
    was, is_now = old.keywords["$ref"], new.keywords["$ref"]
    return (was.file, was.path) == (is_now.file, is_now.path)


def _forms(node: Node, other: Node) -> Sequence[Node]:
    """A union's options, unless the whole of it is one option of `other`."""
    is_option = other.form == "union" and any(
        _same_target(node, each) for each in other.resolved.options
    )
    return node.resolved.options if node.form == "union" and not is_option else [node]


def _is_scalar(field: Node | None) -> bool:
    return field is None or field.form in ("integer", "number", "string", "choice")


def _has_format(field: Node | None) -> bool:
    """Such a type has a rule beyond its schema."""
    return field is not None and "fmt" in field.dsdl.get("parameters", {})


def _distance(old: Node, new: Node, changes: list[Change]) -> tuple[bool, bool, int]:
    return any(change.breaking for change in changes), old.form != new.form, len(changes)


def _limit_changes(old: Node, new: Node, where: str) -> Iterator[Change]:
    for keyword, facts in LIMITS.items():
        if (was := old.limits.get(keyword)) != (is_now := new.limits.get(keyword)):
            tighter = _end(new, facts.is_lower_limit) > _end(old, facts.is_lower_limit)
            yield _bound(tighter, where, keyword, was, is_now)


def _end(node: Node, lower: bool) -> tuple[float, bool]:
    """One end of the range of a number or a length, as a key that grows as the range shrinks."""
    stated = [
        (bound if lower else -bound, LIMITS[keyword].limit in (">", "<"))
        for keyword, bound in node.limits.items()
        if LIMITS[keyword].is_lower_limit == lower
    ]
    is_length = node.form not in ("integer", "number")
    return max(stated, default=(0 if lower and is_length else -inf, False))


def _choice_changes(old: Node, new: Node, where: str) -> Iterator[Change]:
    """There are few values, so each is simply tried."""
    if _are_the_same(old, new, set()):
        return
    checks = validators([old, new])

    def fits(value: Any, node: Node) -> bool:
        return not any(problem.is_error for problem in checks[node](value))

    if lost := [value for value in old.values if fits(value, old) and not fits(value, new)]:
        yield breaking("value-removed", where, f"it no longer takes {quoted(lost)}", _MAY_NOT_FIT)
    elif new.form != "choice":
        yield _type_change(False, where, "one of a list", expected(new))
    listed = new.values if new.form == "choice" else []
    if added := [value for value in listed if fits(value, new) and not fits(value, old)]:
        reason = "no value has to use it"
        yield compatible("value-added", where, f"it also takes {quoted(added)}", reason)


def _extra_changes(old: _Extras, new: _Extras, where: str) -> Iterator[Change]:
    lost, added = (
        {key: node for key, node in own if not any(_are_the_same(node, n, set()) for _, n in other)}
        for own, other in ((old, new), (new, old))
    )
    for keyword in {**lost, **added}:
        if KEYWORDS[keyword].holds:
            how = "changed" if keyword in lost and keyword in added else "is new"
            message = f"`{keyword}` {how if keyword in added else 'was removed'}"
            if keyword in added:
                yield breaking("bound-tightened", where, message, _MAY_NOT_FIT)
            else:
                yield compatible("bound-loosened", where, message, _STILL_FITS)
        else:
            was, is_now = (
                each[keyword].keywords[keyword] if keyword in each else None
                for each in (lost, added)
            )
            yield _bound(keyword in added, where, keyword, was, is_now)


def _are_the_same(old: Any, new: Any, seen: set[tuple[Node, Node]]) -> bool:
    """Whether two schemas, or two values of a keyword, say the same but for their annotations."""
    if isinstance(old, Node) and isinstance(new, Node):
        if (pair := (old.resolved, new.resolved)) in seen:
            return True
        seen.add(pair)
        old, new = ({k: v for k, v in each.keywords.items() if k in KEYWORDS} for each in pair)
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    elif type(old) is not type(new):
        return False
    if isinstance(old, dict):
        return old.keys() == new.keys() and all(_are_the_same(old[k], new[k], seen) for k in old)
    return bool(old == new)


def _annotation_changes(old: Node, new: Node, where: str) -> Iterator[Change]:
    names_a_type = new.name is not None and new.kind in ("struct", "field")
    if names_a_type and old.title != new.title:
        reason = "DSDL files and code that use the old name fail"
        yield breaking("renamed", where, f"`{old.name}` was renamed", reason)
    keywords = [*["title"] * (not names_a_type), *_ANNOTATIONS]
    if reworded := [key for key in keywords if old.keywords.get(key) != new.keywords.get(key)]:
        yield compatible("wording-changed", where, f"{quoted(reworded)} changed", _NO_EFFECT)
    was, is_now = ({**each.dsdl, "renamedFrom": None} for each in (old, new))
    yield from _fact_changes(was, is_now, where, "x-dsdl")


def _fact_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], where: str, owner: str
) -> Iterator[Change]:
    for key in {**old, **new}:
        name = f"{owner}.{key}"
        if key == "parameters":
            yield from _parameter_changes(old.get(key, {}), new.get(key, {}), where)
        elif key == "otherImports":
            was, is_now = (_pairs(each.get(key, {})) for each in (old, new))
            yield from _name_changes(was, is_now, where, name)
        elif key in _LISTS_OF_NAMES:
            yield from _name_changes(old.get(key, []), new.get(key, []), where, name)
        elif old.get(key) != new.get(key) and key in _WORDING:
            yield compatible("wording-changed", where, f"`{name}` changed", _NO_EFFECT)
        elif old.get(key) != new.get(key):
            message = f"`{name}` changed from {old.get(key, 'none')} to {new.get(key, 'none')}"
            yield breaking("meaning-changed", where, message, "the same data is read differently")


def _pairs(other_imports: Mapping[str, list[str]]) -> list[str]:
    return [f"{other} for {name}" for name, others in other_imports.items() for other in others]


def _name_changes(old: list[str], new: list[str], where: str, name: str) -> Iterator[Change]:
    if lost := [each for each in old if each not in new]:
        reason = "DSDL files may be using it"
        yield breaking("name-removed", where, f"`{name}` lost {quoted(lost)}", reason)
    if added := [each for each in new if each not in old]:
        reason = "no DSDL file has to use it"
        yield compatible("name-added", where, f"`{name}` gained {quoted(added)}", reason)


def _parameter_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], where: str
) -> Iterator[Change]:
    yield from _name_changes(list(old), list(new), where, "parameters")
    for name, parameter in new.items():
        if name in old:
            yield from _fact_changes(old[name], parameter, where, name)
        elif parameter["takes"] in NEEDED:
            message, reason = f"`{name}` must now be given", "DSDL files do not give it"
            yield breaking("parameters-changed", where, message, reason)
    if old and list(old)[:1] != list(new)[:1]:
        reason = "an argument without a name goes to the first parameter"
        yield breaking("parameters-changed", where, "the first parameter is another", reason)
