"""The fixed wording of the reference pages, and the check that the schemas' own is translated."""

from collections.abc import Iterator, Mapping
from typing import Any

from dsdlkit_generator.model import Flaw, Model, Node, SchemaError, Steps, reachable

Words = Mapping[str, str]

LANGUAGES = ("en", "zh")

_WORDS = {
    "language": LANGUAGES,
    # Sections
    "templates": ("Templates", "模板"),
    "about templates": (
        "The standard structs for segmentation. A dataset imports one by the name in this list.",
        "用于分割的标准结构体。数据集按下表中的名称导入其中之一。",
    ),
    "extensions": ("Extended structs", "扩展结构体"),
    "about extensions": (
        "These structs are dsdlkit's own. They keep what source datasets record beyond the masks.",
        "这些结构体是 dsdlkit 自己的扩展，用来保留源数据集在掩码之外记录的信息。",
    ),
    "fields": ("Field types", "字段类型"),
    "about fields": ("The built-in types that a field can have.", "字段可以使用的内置类型。"),
    "definitions": ("Parts of a file", "文件的组成"),
    "about definitions": ("What a DSDL file is made of.", "DSDL 文件的各个组成部分。"),
    # Headings
    "field table": ("Fields", "字段"),
    "parameters": ("Parameters", "参数"),
    "value": ("Value", "取值"),
    "definition": ("DSDL definition", "DSDL 定义"),
    "sample": ("Sample", "示例"),
    "name": ("Name", "名称"),
    "type": ("Type", "类型"),
    "form": ("Form", "形式"),
    "takes": ("Takes", "可取的值"),
    "default": ("Default", "默认值"),
    "required": ("Required", "必需"),
    "description": ("Description", "说明"),
    "yes": ("yes", "是"),
    "no": ("no", "否"),
    # Notes
    "import": ("Import {} to use the struct {}.", "导入 {} 即可使用结构体 {}。"),
    "other names": ("Also accepted: {}.", "也可写作 {}。"),
    "older names": (
        "Older spelling, accepted with a warning: {}.",
        "旧写法 {} 仍被接受，但会警告。",
    ),
    "extends": ("It extends {}.", "它扩展了 {}。"),
    "constraints": ("Further constraints: {}.", "其他约束：{}。"),
    "anyOf fields": ("at least one of {} is given", "至少给出 {} 之一"),
    "oneOf fields": ("exactly one of {} is given", "恰好给出 {} 之一"),
    "deprecated": ("**Deprecated.**", "**已弃用。**"),
    "class note": (
        "The class is in {}. Its `from_dict` validates, and `to_dict` gives plain data back.",
        "该类位于 {}。`from_dict` 会校验数据，`to_dict` 把它还原为普通数据。",
    ),
    "annotation note": ("In a dataclass, the field has this type:", "在数据类中，该字段的类型是："),
    # Values
    "or": (" or ", " 或 "),
    "comma": (", ", "，"),
    "any": ("any value", "任意值"),
    "never": ("no value", "不允许任何值"),
    "null": ("null", "null"),
    "boolean": ("boolean", "布尔值"),
    "integer": ("integer", "整数"),
    "number": ("number", "数字"),
    "string": ("string", "字符串"),
    "mapping": ("mapping", "映射"),
    "list": ("list", "列表"),
    "list of": ("list{} of {}", "列表{}，元素为 {}"),
    "mapping of": ("mapping{} to {}", "映射{}，值为 {}"),
    "length": ("length {}", "长度 {}"),
    "pattern": ("matching {}", "匹配 {}"),
    "takes type": ("a type", "类型"),
    "takes domain": ("a class domain", "类别域"),
    "takes domains": ("a class domain, or a list of them", "类别域或类别域的列表"),
}


def words_in(language: str, more: Mapping[str, tuple[str, str]] | None = None) -> Words:
    pairs = {**_WORDS, **(more or {})}
    return {key: pair[LANGUAGES.index(language)] for key, pair in pairs.items()}


def require_translations(model: Model) -> None:
    """Refuse schemas in which a description has no Chinese."""
    message = "this description has no Chinese translation in `x-zh.description`"
    flaws = [
        Flaw(message, node.file, (*path, "description"))
        for node in reachable(*model.definitions)
        for path, own in _describable(node)
        if own.get("description") and not own.get("x-zh", {}).get("description", "").strip()
    ]
    if flaws:
        raise SchemaError(*flaws)


def _describable(node: Node) -> Iterator[tuple[Steps, Mapping[str, Any]]]:
    yield node.path, node.keywords
    for name, parameter in node.dsdl.get("parameters", {}).items():
        yield (*node.path, "x-dsdl", "parameters", name), parameter
