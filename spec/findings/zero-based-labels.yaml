title:
  en: Label maps seem to count classes from 0
  zh: 类别图似乎从 0 开始编号
explanation:
  en: >-
    DSDL counts classes from 1 and keeps 0 for no listed class. In this dataset 0 occurs and the
    last class never does, which is how maps that count from 0 look. If they do, every pixel is read
    as the class before its own. Add 1 to each value but void, or, if the first class is the
    background, remove it from the domain.
  zh: >-
    DSDL 的类别从 1 开始编号，0 留给不属于任何已列类别的像素。该数据集中出现了 0，而最后一个类别从未出现，这正是从 0 开始编号的特征。若果真如此，每个像素都会被读成前一个类别。请把忽略值以外的每个值加 1；如果第一个类别就是背景，则把它从类别域中删去。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Street:
        $def: class_domain
        classes: [road, car, person]
      data:
        sample-type: LabelMap[dom=Street]
        samples: [labels.png]
failing:
  labels.png: {rows: [[0, 0, 1, 2], [0, 0, 1, 2]]}
fixed:
  labels.png: {rows: [[1, 1, 2, 3], [1, 1, 2, 3]]}
