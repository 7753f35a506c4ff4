title:
  en: A DSDL file cannot be read as text
  zh: DSDL 文件无法作为文本读取
explanation:
  en: >-
    Descriptions, libraries and sample files are UTF-8 text, with or without a byte order mark. This
    one is in another encoding, may not be opened, or is not a regular file. The encoding is never
    guessed, because a wrong guess would silently change class names. Save the file as UTF-8 and
    check its permissions.
  zh: >-
    描述文件、库和样本文件都是 UTF-8 文本，可带字节顺序标记。该文件使用了其他编码、没有读取权限，或者不是普通文件。工具从不猜测编码，因为猜错会悄悄改变类别名称。请将文件另存为 UTF-8，并检查其权限。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Str
        sample-path: samples.json
failing:
  samples.json: {text: '{"samples": ["道路"]}', encoding: gbk}
fixed:
  samples.json: {text: '{"samples": ["道路"]}', encoding: utf-8}
