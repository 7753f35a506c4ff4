title:
  en: A type is neither built in nor defined
  zh: 类型既非内置，也未定义
explanation:
  en: >-
    The name is not a field type, and no struct of that name is defined in this file or in one that
    it imports. Names are case-sensitive. Correct the spelling, or import the library that defines
    it.
  zh: >-
    该名称不是字段类型，本文件及其导入的文件中也没有同名的结构体。名称区分大小写。请更正拼写，或导入定义它的库。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Sample:
        $def: struct
        $fields:
    -     box: Bbox
    +     box: BBox
