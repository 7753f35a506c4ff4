title:
  en: A definition has the name of a built-in type
  zh: 定义使用了内置类型的名称
explanation:
  en: >-
    Names such as `Image`, `Label` and `Polygon` always mean the built-in field types, so a struct
    or class domain of that name could never be referred to. Give the definition another name.
  zh: >-
    `Image`、`Label`、`Polygon` 等名称始终表示内置字段类型，同名的结构体或类别域永远无法被引用。请为该定义另取一个名称。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
    - Image:
    + Photo:
        $def: struct
        $fields:
          caption: Str
