title:
  en: A map has several channels
  zh: 标注图有多个通道
explanation:
  en: >-
    A map holds one integer per pixel, as a grey or a palette image does. This file is RGB or has an
    alpha channel, so it is probably a coloured picture of the labels, or a palette image that was
    converted on saving. Save the class indices themselves, or use `dsdlkit convert` for a format
    that packs ids into colours.
  zh: >-
    标注图的每个像素只存一个整数，灰度图和调色板图就是如此。该文件是 RGB 图像或带有透明通道，很可能是标注的彩色效果图，或者是保存时被转换过的调色板图。请直接保存类别序号；若源格式把编号编码在颜色中，请使用 `dsdlkit convert`。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Street:
        $def: class_domain
        classes: [road, car]
      data:
        sample-type: LabelMap[dom=Street]
        samples: [labels.png]
failing:
  labels.png: {rows: [[1, 1, 2, 2], [1, 1, 2, 2]], mode: RGB}
fixed:
  labels.png: {rows: [[1, 1, 2, 2], [1, 1, 2, 2]]}
