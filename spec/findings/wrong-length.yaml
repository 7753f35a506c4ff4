title:
  en: A list has too many or too few items
  zh: 列表的元素过多或过少
explanation:
  en: >-
    Many types are lists of a fixed length: a point has two numbers, a box four, and a `Keypoint`
    one entry per class of its domain. Others may not be empty. An extra item is often a score or a
    class that belongs in a field of its own.
  zh: >-
    许多类型是定长列表：点有两个数，矩形框有四个数，`Keypoint` 对类别域中的每个类别各有一项。另一些类型则不得为空。多出来的一项往往是置信度或类别，应放在单独的字段中。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: BBox
        samples:
    -     - [10, 20, 30, 15, 0.9]
    +     - [10, 20, 30, 15]
