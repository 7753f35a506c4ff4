title:
  en: A map holds fractions
  zh: 标注图含有小数
explanation:
  en: >-
    Pixel values are indices, and nothing lies between class 1 and class 2. A map of floating-point
    numbers was usually resized with interpolation, or is a model's raw output. Resize with
    nearest-neighbour sampling, and save integers.
  zh: >-
    像素值是序号，类别 1 和类别 2 之间不存在别的类别。浮点数的标注图通常是经过插值缩放的结果，或者是模型的原始输出。请用最近邻采样缩放，并保存为整数。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Street:
        $def: class_domain
        classes: [road, car]
      data:
        sample-type: LabelMap[dom=Street]
        samples: [labels.tiff]
failing:
  labels.tiff: {rows: [[1, 1.5, 2, 2], [1, 1.5, 2, 2]], mode: F}
fixed:
  labels.tiff: {rows: [[1, 1, 2, 2], [1, 1, 2, 2]]}
