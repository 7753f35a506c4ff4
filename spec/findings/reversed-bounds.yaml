title:
  en: A range ends before it begins
  zh: 范围的终点在起点之前
explanation:
  en: >-
    An `Interval` needs its beginning at or before its end, and a box in `xyxy` mode needs its top
    left corner first. Often the numbers are a position and a size, while the type says that they
    are two positions.
  zh: >-
    `Interval` 的起点不得晚于终点，`xyxy` 模式的矩形框必须先写左上角。常见原因是数据写的是位置和尺寸，而类型声明的是两个位置。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: BBox[mode=xyxy]
        samples:
    -     - [100, 80, 30, 15]
    +     - [100, 80, 130, 95]
