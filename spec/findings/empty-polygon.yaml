title:
  en: A polygon has no ring
  zh: 多边形没有任何环
explanation:
  en: >-
    The polygon is an empty list, so its object covers no pixel and can never be matched in an
    evaluation. Converters leave these behind when the source had a run-length mask or only a box.
    Supply the outline, or make the field optional and leave it out.
  zh: >-
    该多边形是空列表，对应的目标不覆盖任何像素，评测时也永远无法匹配。当源数据只有游程编码掩码或矩形框时，转换程序常会留下这样的值。请补上轮廓，或把该字段设为可选并省略它。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Polygon
        samples:
    -     - []
    +     - [[[0, 0], [8, 0], [8, 6]]]
