title:
  en: An instance map holds a negative value
  zh: 实例图含有负值
explanation:
  en: >-
    In an instance map, 0 is no instance and every id is positive. A negative value is usually
    another tool's mark for the background, or a large id that overflowed a signed type. Write 0
    where there is no instance, and store ids in a type wide enough for them.
  zh: >-
    在实例图中，0 表示没有实例，所有实例编号都是正数。负值通常是其他工具用来表示背景的标记，或者是较大的编号在有符号类型中溢出的结果。请在没有实例的位置写 0，并用足够宽的类型存储编号。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Street:
        $def: class_domain
        classes: [road, car]
      Sample:
        $def: struct
        $fields:
          labels: LabelMap[dom=Street]
          objects: InstanceMap
      data:
        sample-type: Sample
        samples:
          - labels: [[1, 1, 2, 2]]
    -       objects: [[-1, -1, 1, 1]]
    +       objects: [[0, 0, 1, 1]]
