title:
  en: A shape has no area
  zh: 形状的面积为零
explanation:
  en: >-
    The points of the polygon lie on one line, or the box has no width or no height. Such an object
    has no pixels to learn from, and its IoU with anything is zero. Redraw it or remove it.
  zh: >-
    多边形的各点共线，或者矩形框的宽或高为零。这样的目标没有可供学习的像素，与任何区域的 IoU 都是零。请重新绘制或将其删除。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Polygon
        samples:
    -     - [[[0, 0], [4, 0], [8, 0]]]
    +     - [[[0, 0], [4, 6], [8, 0]]]
