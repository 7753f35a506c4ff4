title:
  en: A class never occurs
  zh: 某个类别从未出现
explanation:
  en: >-
    No label and no pixel of the dataset has this class. That is natural in a small split of a
    dataset with rare classes. Otherwise annotations were lost, or the domain belongs to another
    dataset. Do not simply delete the class, because that shifts the index of every later one.
  zh: >-
    数据集中没有任何标签或像素属于该类别。对于含有稀有类别的数据集，较小的划分出现这种情况很正常；否则可能是标注丢失了，或类别域属于另一个数据集。不要直接删除该类别，那样会改变其后所有类别的序号。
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
  labels.png: {rows: [[2, 2, 2, 2], [2, 2, 2, 2]]}
fixed:
  labels.png: {rows: [[1, 1, 2, 2], [1, 1, 2, 2]]}
