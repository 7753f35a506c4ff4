"""The fixed wording of the pages that do not come from a schema."""

WORDS = {
    "specification": ("Specification", "规范"),
    "overview": ("Overview", "概览"),
    "ours": ("ours", "本项目"),
    "findings": ("Findings", "检查项"),
    "about findings": (
        "All that `dsdlkit validate` can report. An error makes a file invalid, and a warning "
        "does not. `dsdlkit explain CODE` prints the same explanations.",
        "`dsdlkit validate` 可能报告的全部问题。错误会使文件无效，警告则不会。"
        "`dsdlkit explain CODE --language zh` 会输出同样的说明。",
    ),
    "error": ("error", "错误"),
    "warning": ("warning", "警告"),
    "failing": ("Failing", "错误示例"),
    "fixed": ("Fixed", "修正之后"),
    "any pixels": ("(any pixels)", "（任意像素）"),
    "reported": ("`dsdlkit validate` reports:", "`dsdlkit validate` 的报告如下："),
    "file": ("A complete file", "完整的文件"),
    "file note": (
        "Check it with `dsdlkit validate dataset.yaml --no-media`. Without that option, the files "
        "that it names are checked too.",
        "可用 `dsdlkit validate dataset.yaml --no-media` 校验它。"
        "去掉该选项，还会检查它所指向的文件。",
    ),
    # Someone's own schemas
    "own home": (
        "The [templates](templates/index.md) and [field types](fields/index.md) of version {}, "
        "their [schemas](schemas.md), and the [changes](changes.md) of each version.",
        "版本 {} 的[模板](templates/index.md)和[字段类型](fields/index.md)、"
        "它们的 [Schema 文件](schemas.md)，以及各版本的[变更](changes.md)。",
    ),
    "own file note": (
        "Check it with `dsdlkit validate dataset.yaml --no-media --schemas DIR`, where DIR holds "
        "the sources of these schemas.",
        "可用 `dsdlkit validate dataset.yaml --no-media --schemas DIR` 校验它，"
        "其中 DIR 是存放这些 Schema 源文件的文件夹。",
    ),
    "own about templates": (
        "A dataset imports one of these structs by the name in this list.",
        "数据集按下表中的名称导入其中的结构体。",
    ),
    "schemas": ("Schemas", "Schema 文件"),
    "about schemas": (
        "The JSON Schemas of each version. Every file stands alone, and the first is for editors.",
        "各版本的 JSON Schema。每个文件均可独立使用，其中第一个供编辑器使用。",
    ),
    "changes": ("Changes", "变更"),
    "about changes": (
        "What `dsdlkit diff` finds between the versions. After a breaking change, sound data may "
        "be invalid or be read differently.",
        "`dsdlkit diff` 在各版本之间发现的差异，说明文字为英文。"
        "不兼容的变更可能使原本正确的数据失效，或改变它的含义。",
    ),
    "from to": ("From {} to {}", "从 {} 到 {}"),
    "standard": ("standard DSDL {}", "标准 DSDL {}"),
    "no changes": ("No changes.", "没有变更。"),
    "verdict": ("Verdict", "结论"),
    "breaking": ("breaking", "不兼容"),
    "compatible": ("compatible", "兼容"),
    "where": ("Where", "位置"),
    "change": ("Change", "变更"),
    "reason": ("Reason", "原因"),
    # A dataset
    "meaning": ("What the masks mean", "掩码的含义"),
    "classes of masks": (
        "Their classes are those of {}, with the indices 1 to {}. Classes that are scored: {}.",
        "类别取自 {}，序号为 1 至 {}。参与评分的类别数：{}。",
    ),
    "void": (
        "In a label map, {} is void: such pixels are never scored.",
        "类别图中的 {} 是无效值：这些像素不参与评分。",
    ),
    "no void": ("No value of a label map is void.", "类别图中没有无效值。"),
    "background": (
        "0 is the background, which is no listed class.",
        "0 是背景，不属于任何已列出的类别。",
    ),
    "no background": ("0 does not occur: there is no background.", "没有背景，因此不会出现 0。"),
    "protocol": ("Scores follow the protocol {}.", "评分遵循 {} 协议。"),
    "source": ("Source", "来源"),
    "licences": ("Licences", "许可"),
    "original": ("Name in the source", "原名"),
    "kind": ("Kind", "种类"),
    "thing": ("thing", "可数物体"),
    "stuff": ("stuff", "不可数区域"),
    "placeholder": ("placeholder", "占位"),
    "scored": ("Scored", "参与评分"),
    "source id": ("Id in the source", "原编号"),
    "colour": ("Colour", "颜色"),
    "class row": ("Index {} of {}", "{1} 中的序号 {0}"),
    "structs": ("Structs", "结构体"),
    "about structs": (
        "The structs that the file defines or imports. Their samples are made up from their types.",
        "该文件定义或导入的结构体。其中的示例是根据类型构造的。",
    ),
    "domains": ("Class domains", "类别域"),
    "about domains": (
        "The class domains that the file defines or imports.",
        "该文件定义或导入的类别域。",
    ),
    "class table": ("Classes", "类别"),
    "index": ("Index", "序号"),
    "parent": ("Parent", "父类"),
    "key": ("Key", "键"),
    "about": ("About", "基本信息"),
    "described": ("The definitions of the DSDL file {}.", "DSDL 文件 {} 中的定义。"),
    "sample type": ("Each sample has the type {}.", "每个样本的类型是 {}。"),
    "global type": ("The global information has the type {}.", "全局信息的类型是 {}。"),
    "more lines": ("... and {:,} more lines", "……另有 {:,} 行"),
    "class count": ("Number of classes: {}", "类别数：{}"),
    "field count": ("Number of fields: {}", "字段数：{}"),
    "bindings note": (
        "`dsdlkit bindings` writes the whole class, with its methods.",
        "`dsdlkit bindings` 会生成包含各个方法的完整的类。",
    ),
}
