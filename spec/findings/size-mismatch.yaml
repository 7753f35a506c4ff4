title:
  en: A map or a stated size differs from the image
  zh: 标注图或声明的尺寸与图像不符
explanation:
  en: >-
    A map labels its image pixel by pixel, so both must have the same height and width, and so must
    an `ImageShape` beside the image. One of them was resized, cropped or rotated alone, or two
    files were paired wrongly. Note that `ImageShape` puts the height first by default.
  zh: >-
    标注图逐像素地标注图像，因此两者的高和宽必须相同，与图像并列的 `ImageShape` 也是如此。可能其中之一被单独缩放、裁剪或旋转过，也可能两个文件配错了对。注意 `ImageShape` 默认高在前。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      $import: [semantic-map]
      meta: {name: Example}
      Street:
        $def: class_domain
        classes: [road, car]
      data:
        sample-type: SemanticSegmentationSample[cdom=Street]
        samples:
          - {image: photo.png, semantic_map: labels.png}
  photo.png: {size: [4, 2]}
failing:
  labels.png: {rows: [[1, 2]]}
fixed:
  labels.png: {rows: [[1, 1, 2, 2], [1, 1, 2, 2]]}
