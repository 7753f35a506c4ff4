title:
  en: An instance lies on no class
  zh: 实例没有类别
explanation:
  en: >-
    Under every pixel of this instance the label map holds 0 or void, so the instance has no class
    and cannot be trained on or scored. Label its pixels, or remove it from the instance map.
  zh: >-
    该实例的每个像素在类别图中都是 0 或忽略值，因此它没有类别，既不能用于训练，也无法评分。请为这些像素标上类别，或把它从实例图中删除。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Farm:
        $def: class_domain
        classes: [horse]
      Sample:
        $def: struct
        $fields:
          labels: LabelMap[dom=Farm]
          objects: InstanceMap
      data:
        sample-type: Sample
        samples:
          - objects: [[1, 1, 0, 2, 2]]
    -       labels: [[1, 1, 0, 0, 0]]
    +       labels: [[1, 1, 0, 1, 1]]
