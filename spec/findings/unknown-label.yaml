title:
  en: A label is not a class of its domain
  zh: 标签不是其类别域中的类别
explanation:
  en: >-
    A label is the name of a class or its index, counted from 1, in the domain that the field's type
    names. This one matches no class, or it is a short name that fits several. A quoted `"3"` is a
    name, not an index. Correct the label, or append the class to the domain.
  zh: >-
    标签是字段类型所指类别域中某个类别的名称或序号（从 1 开始）。该标签不对应任何类别，或者是一个对应多个类别的简称。加了引号的 `"3"` 是名称而不是序号。请更正标签，或把该类别追加到类别域末尾。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Farm:
        $def: class_domain
        classes: [horse, sheep]
      data:
        sample-type: Label[dom=Farm]
    -   samples: [sheep, horse, hores]
    +   samples: [sheep, horse, horse]
