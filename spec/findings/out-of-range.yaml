title:
  en: A number is outside its bounds
  zh: 数值超出范围
explanation:
  en: >-
    The type sets a lowest or highest value for this number, as it does for the width and height of
    a box. A negative size usually comes from subtracting two corners in the wrong order.
  zh: >-
    该类型为这个数规定了最小值或最大值，矩形框的宽和高就是如此。尺寸为负通常是因为两个角的坐标相减时顺序颠倒了。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: BBox
        samples:
    -     - [40, 20, -30, 15]
    +     - [10, 20, 30, 15]
