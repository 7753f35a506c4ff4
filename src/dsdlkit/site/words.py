"""The fixed wording of the pages that do not come from a schema."""

from dsdlkit_generator.reference import words as reference

_WORDS = {
    "edition": ("English", "简体中文"),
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
    "class count": ("Number of classes: {}", "类别数：{}"),
    "field count": ("Number of fields: {}", "字段数：{}"),
    "bindings note": (
        "`dsdlkit bindings` writes the whole class, with its methods.",
        "`dsdlkit bindings` 会生成包含各个方法的完整的类。",
    ),
}


def words_in(language: str) -> reference.Words:
    return {**reference.words_in(language), **reference.choose(_WORDS, language)}
