title:
  en: A required field is absent
  zh: 缺少必需的字段
explanation:
  en: >-
    A sample must have every field of its struct, except those in `$optional`, and the parts of a
    DSDL file have required keys in the same way. Add the field. If it is absent on purpose, as
    labels are in a test split, list it in `$optional`.
  zh: >-
    样本必须包含其结构体的全部字段，`$optional` 中列出的除外；DSDL 文件的各个部分同样有必需的键。请补上该字段。如果是有意省略（例如测试集没有标注），请把它列入 `$optional`。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Sample:
        $def: struct
        $fields:
          width: Int
          height: Int
      data:
        sample-type: Sample
        samples:
    -     - {width: 640}
    +     - {width: 640, height: 480}
