title:
  en: Splits disagree about their classes
  zh: 各划分的类别不一致
explanation:
  en: >-
    Datasets that were validated together have class domains with other classes, or with the same
    classes in another order. An index then means one class in training and another in testing.
    Define the domain once, in a library that every split imports.
  zh: >-
    一起校验的数据集，其类别域中的类别不同，或者类别相同而顺序不同。于是同一个序号在训练时和测试时表示不同的类别。请只在一个库中定义类别域，并让每个划分都导入它。
validate: [train.yaml, val.yaml]
files:
  train.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Street:
        $def: class_domain
        classes: [road, car]
      data:
        sample-type: Label[dom=Street]
        samples: [road, car]
  val.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Street:
        $def: class_domain
    -   classes: [car, road]
    +   classes: [road, car]
      data:
        sample-type: Label[dom=Street]
        samples: [road, car]
