title:
  en: Label maps hold only 0 and 255
  zh: 类别图只含 0 和 255
explanation:
  en: >-
    By default 255 is void, so these maps would have no labelled pixel at all. They are probably
    black and white masks whose foreground would vanish from training and from scores. Store the
    foreground as its class index, or, if 255 really is void, say so in `meta.dsdlkit.void`.
  zh: >-
    255 默认是忽略值，因此这些图中将没有任何带类别的像素。它们很可能是黑白掩码，其前景会在训练和评分中消失。请把前景存为它的类别序号；如果 255 确实是忽略值，请在 `meta.dsdlkit.void` 中写明。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Defects:
        $def: class_domain
        classes: [crack]
      data:
        sample-type: LabelMap[dom=Defects]
        samples: [labels.png]
failing:
  labels.png: {rows: [[0, 255, 255, 0], [0, 0, 255, 0]]}
fixed:
  labels.png: {rows: [[0, 1, 1, 0], [0, 0, 1, 0]]}
