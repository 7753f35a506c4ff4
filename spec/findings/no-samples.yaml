title:
  en: A dataset has no samples
  zh: 数据集没有样本
explanation:
  en: >-
    The description is well formed, but its list of samples is empty or absent, so nothing was
    checked against the sample type. Usually an export wrote nothing, or `sample-path` was left out
    or names a folder with no sample files.
  zh: >-
    描述文件格式正确，但样本列表为空或不存在，因此没有任何内容按样本类型接受检查。通常是导出时没有写入内容，或者漏写了 `sample-path`，或者它指向的文件夹里没有样本文件。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Int
    -   samples: []
    +   samples: [1, 2]
