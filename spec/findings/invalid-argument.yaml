title:
  en: A type is given an argument that it does not take
  zh: 类型收到了它不接受的参数
explanation:
  en: >-
    The type has no parameter of this name, or the value is not one that the parameter allows: an
    unknown mode, say, or a struct where a class domain is needed. Each field type's reference page
    lists its parameters.
  zh: >-
    该类型没有这个名称的参数，或者所给的值不在参数允许的范围内，例如未知的模式，或在需要类别域的地方给了结构体。每种字段类型的参考页都列出了它的参数。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Sample:
        $def: struct
        $fields:
    -     box: BBox[mode=ltrb]
    +     box: BBox[mode=xyxy]
