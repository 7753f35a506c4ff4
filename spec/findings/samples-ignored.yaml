title:
  en: Samples written in place are not used
  zh: 直接写出的样本未被使用
explanation:
  en: >-
    When `sample-path` names a file or a folder, the samples come from there alone, and those under
    `data.samples` are neither read nor checked. Move them into a sample file, or remove
    `sample-path`.
  zh: >-
    当 `sample-path` 指向文件或文件夹时，样本只从那里读取，`data.samples` 下的样本既不会被读取，也不会被检查。请把它们移入样本文件，或删去 `sample-path`。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Int
        sample-path: samples.json
    -   samples: [3]
  samples.json: |2
    - {"samples": [1, 2]}
    + {"samples": [1, 2, 3]}
