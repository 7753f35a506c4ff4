title:
  en: A run-length mask is malformed
  zh: 游程编码掩码格式有误
explanation:
  en: >-
    The `counts` of a mask are COCO's compressed run lengths. They go down the columns, start with a
    run of background, and add up to height × width. These cannot be decoded or have another sum,
    often because the string was cut short or `size` is that of another image.
  zh: >-
    掩码的 `counts` 是 COCO 的压缩游程：按列自上而下排列，从背景游程开始，总和等于高 × 宽。这里的游程无法解码或总和不符，常见原因是字符串被截断，或 `size` 属于另一张图像。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      RunLengthMask:
        $def: struct
        $fields:
          size: ImageShape
          counts: Str
      data:
        sample-type: RunLengthMask
        samples:
    -     - {size: [2, 4], counts: "24"}
    +     - {size: [2, 4], counts: "242"}
