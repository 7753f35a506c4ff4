title:
  en: A polygon's ring has fewer than three points
  zh: 多边形的环少于三个点
explanation:
  en: >-
    One or two points enclose nothing, and some rasterisers crash on them. Such rings are mostly
    stray clicks in an annotation tool, or what was left after an outline was simplified. Complete
    the ring or remove it.
  zh: >-
    一两个点围不出任何区域，有些栅格化程序还会因此崩溃。这样的环多半是标注工具中的误点击，或是轮廓简化后的残留。请补全或删除这个环。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Polygon
        samples:
    -     - [[[0, 0], [8, 0]]]
    +     - [[[0, 0], [8, 0], [8, 6]]]
