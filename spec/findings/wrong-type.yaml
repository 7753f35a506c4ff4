title:
  en: A value is of the wrong kind
  zh: 值的种类不对
explanation:
  en: >-
    The type here asks for one kind of value, such as a number, a string, a list or a mapping, and
    the file has another. Nothing is converted: a quoted number is a string, `10.1` is not an
    integer, and a boolean is not a number.
  zh: >-
    此处的类型要求某一种值（如数字、字符串、列表或映射），而文件中是另一种。工具不做任何转换：加了引号的数字是字符串，`10.1` 不是整数，布尔值也不是数字。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: BBox
        samples:
    -     - [10, 20, "30", 15]
    +     - [10, 20, 30, 15]
