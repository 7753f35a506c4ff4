title:
  en: One instance lies on several classes
  zh: 一个实例跨越了多个类别
explanation:
  en: >-
    An instance takes its class from the label map at its own pixels, leaving out those that are 0
    or void. Here those pixels have more than one class. Usually ids start again at 1 for each
    class, whereas they must be unique within the image, or the two maps were resized in different
    ways.
  zh: >-
    实例的类别取自类别图中相同位置的像素，其中值为 0 或忽略值的像素不计。这里这些像素属于不止一个类别。通常是每个类别的编号都从 1 重新开始（而编号必须在整张图像内唯一），或者两张图的缩放方式不同。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Farm:
        $def: class_domain
        classes: [horse, sheep]
      Sample:
        $def: struct
        $fields:
          labels: LabelMap[dom=Farm]
          objects: InstanceMap
      data:
        sample-type: Sample
        samples:
          - labels: [[1, 1, 0, 2, 2]]
    -       objects: [[1, 1, 0, 1, 1]]
    +       objects: [[1, 1, 0, 2, 2]]
