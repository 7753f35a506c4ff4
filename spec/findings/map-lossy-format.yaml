title:
  en: A map is stored in a lossy format
  zh: 标注图以有损格式存储
explanation:
  en: >-
    JPEG changes pixel values, above all along edges, and in a map a changed value is another class.
    The content decides, so renaming the file does not help, nor does saving the damaged pixels as
    PNG. Export the map again from the annotations, as PNG or TIFF.
  zh: >-
    JPEG 会改变像素值，在边缘处尤其明显，而标注图中像素值一变就成了另一个类别。判断依据是文件内容，因此改名无济于事，把已受损的像素另存为 PNG 也没有用。请从原始标注重新导出为 PNG 或 TIFF。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Street:
        $def: class_domain
        classes: [road, car]
      data:
        sample-type: LabelMap[dom=Street]
    -   samples: [labels.jpg]
    +   samples: [labels.png]
failing:
  labels.jpg: {rows: [[1, 1, 2, 2], [1, 1, 2, 2]]}
fixed:
  labels.png: {rows: [[1, 1, 2, 2], [1, 1, 2, 2]]}
