title:
  en: A type lacks an argument that it needs
  zh: 类型缺少必需的参数
explanation:
  en: >-
    `Label`, `LabelMap` and `Keypoint` need a class domain, `List` needs the type of its elements,
    and a struct needs a value for each of its `$params`. These have no default, and the values
    cannot be checked without them.
  zh: >-
    `Label`、`LabelMap` 和 `Keypoint` 需要类别域，`List` 需要元素类型，结构体的每个 `$params` 参数也都需要取值。这些参数没有默认值，缺少它们就无法检查数据。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Street:
        $def: class_domain
        classes: [road, car]
      Sample:
        $def: struct
        $fields:
    -     mask: LabelMap
    +     mask: LabelMap[dom=Street]
