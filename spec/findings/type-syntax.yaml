title:
  en: A type expression cannot be parsed
  zh: 类型表达式无法解析
explanation:
  en: >-
    A type is a name, followed if need be by arguments in square brackets with commas between them,
    as in `List[Label[dom=Street], ordered=true]`. Look for a bracket or a quote left open, a
    missing comma, or round brackets in place of square ones.
  zh: >-
    类型由名称构成，必要时后接方括号，括号内的参数以逗号分隔，例如 `List[Label[dom=Street], ordered=true]`。请检查是否有未闭合的括号或引号、漏写的逗号，或把方括号写成了圆括号。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Sample:
        $def: struct
        $fields:
    -     boxes: List[BBox
    +     boxes: List[BBox]
