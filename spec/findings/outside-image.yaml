title:
  en: A shape reaches outside its image
  zh: 形状超出了图像范围
explanation:
  en: >-
    A box or a polygon lies beyond the edge of the image by more than rounding explains. Usually the
    image was resized after it was annotated, x and y are swapped, or the corners of a box were
    stored where its size belongs.
  zh: >-
    矩形框或多边形超出图像边缘的程度无法用舍入误差解释。通常是图像在标注之后被缩放过，x 和 y 写反了，或者在应写尺寸的位置写了矩形框的角点。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Sample:
        $def: struct
        $fields:
          image: Image
          box: BBox
      data:
        sample-type: Sample
        samples:
          - image: photo.png
    -       box: [30, 20, 60, 40]
    +       box: [30, 20, 30, 20]
  photo.png: {size: [64, 48]}
