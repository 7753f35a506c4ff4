title:
  en: A mapping has a key that its type does not declare
  zh: 映射含有其类型未声明的键
explanation:
  en: >-
    The value under this key is not checked, and readers drop it. If the key is a misspelling of an
    optional field, that field is silently absent. Correct the key, or declare it in the struct's
    `$fields`.
  zh: >-
    该键的值不会被检查，读取器也会丢弃它。如果它是某个可选字段的错误拼写，那个字段就会悄悄缺失。请更正键名，或在结构体的 `$fields` 中声明它。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Sample:
        $def: struct
        $fields:
          id: Int
          caption: Str
        $optional: [caption]
      data:
        sample-type: Sample
        samples:
    -     - {id: 1, captoin: A horse}
    +     - {id: 1, caption: A horse}
