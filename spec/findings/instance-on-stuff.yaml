title:
  en: An instance has a stuff class
  zh: 实例属于 stuff 类别
explanation:
  en: >-
    In a panoptic domain only things are counted. Stuff, such as sky or grass, has a class and no
    instances, whether they are ids in a map or entries with a polygon. Set the instance map to 0
    there, or move the class under `things` if it is countable.
  zh: >-
    在全景类别域中，只有 things 是可数的。天空、草地等 stuff 只有类别而没有实例，无论实例是写成图中的编号还是带多边形的条目。请把实例图中这些位置设为 0；如果该类别确实可数，请把它移到 `things` 之下。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Farm:
        $def: class_domain
        classes: [stuff.grass, things.horse]
      Sample:
        $def: struct
        $fields:
          labels: LabelMap[dom=Farm]
          objects: InstanceMap
      data:
        sample-type: Sample
        samples:
          - labels: [[1, 1, 2, 2]]
    -       objects: [[1, 1, 2, 2]]
    +       objects: [[0, 0, 2, 2]]
