title:
  en: A file that the description names is not there
  zh: 描述文件所指的文件不存在
explanation:
  en: >-
    `sample-path` and `global-info-path` are relative to the folder of the file that holds them,
    whatever the current folder is. Nothing exists at this path, so the samples or the global
    information cannot be read. Correct the path, or put the file back.
  zh: >-
    `sample-path` 和 `global-info-path` 都相对于它们所在文件的文件夹，与当前工作目录无关。该路径下没有任何文件，因此无法读取样本或全局信息。请更正路径，或补回该文件。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Int
    -   sample-path: sample.json
    +   sample-path: samples.json
  samples.json: |2
      {"samples": [1, 2]}
