title:
  en: The rows of a map differ in length
  zh: 标注图各行长度不一
explanation:
  en: >-
    A map that is written in place is a rectangle: a list of rows, each with one integer for every
    column of the image. A value was dropped from this row or added to it.
  zh: >-
    直接写出的标注图必须是矩形：它是若干行组成的列表，每一行对图像的每一列各有一个整数。这一行少了或多了数值。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Street:
        $def: class_domain
        classes: [road, car]
      data:
        sample-type: LabelMap[dom=Street]
        samples:
    -     - [[1, 1, 2], [1, 2]]
    +     - [[1, 1, 2], [1, 2, 2]]
