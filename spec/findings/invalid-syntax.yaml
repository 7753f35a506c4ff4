title:
  en: A file is not well-formed YAML or JSON
  zh: 文件不是合法的 YAML 或 JSON
explanation:
  en: >-
    The parser stopped at this place, and the mistake is here or shortly before it. Common causes
    are a bracket or quote left open, a tab used for indentation, a comma after the last item in
    JSON, and a download that ended early. A file must also be UTF-8, since a guess at
    another encoding could silently change class names.
  zh: >-
    解析器在此处停止，错误就在这里或稍靠前的位置。常见原因有：括号或引号没有闭合，用制表符缩进，JSON 的最后一项后面多了逗号，以及下载中途中断。文件还必须采用 UTF-8 编码，因为猜测其他编码可能悄悄改变类别名称。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Coord
        samples:
    -     - [10, 20
    +     - [10, 20]
          - [30, 40]
