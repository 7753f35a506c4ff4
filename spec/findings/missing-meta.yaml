title:
  en: A dataset has no `meta`
  zh: 数据集缺少 `meta`
explanation:
  en: >-
    `meta` is where a dataset says what it is and who made it. Its keys are free, and validation
    does not depend on them, but other DSDL readers may expect the section. Add one, if only with a
    name.
  zh: >-
    数据集在 `meta` 中说明自己是什么、由谁制作。其中的键可以任意选择，校验也不依赖它们，但其他 DSDL 读取器可能要求有这一节。请添加 `meta`，哪怕只写一个名称。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
    + meta: {name: Example}
      data:
        sample-type: Int
        samples: [1, 2]
