title:
  en: A box does not hold its polygon
  zh: 矩形框没有包住它的多边形
explanation:
  en: >-
    The box and the polygon of one object disagree by more than rounding explains, so a detector and
    a mask head would be trained on different things. One of them was moved or scaled without the
    other, or the box is given by its centre. Compute the box again from the polygon.
  zh: >-
    同一目标的矩形框与多边形之间的偏差无法用舍入误差解释，检测分支和掩码分支会因此学到不同的东西。可能是其中一个被单独平移或缩放过，也可能矩形框写的是中心点。请根据多边形重新计算矩形框。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Sample:
        $def: struct
        $fields:
          bbox: BBox
          polygon: Polygon
      data:
        sample-type: Sample
        samples:
          - polygon: [[[10, 20], [50, 20], [50, 60]]]
    -       bbox: [30, 40, 40, 40]
    +       bbox: [10, 20, 40, 40]
