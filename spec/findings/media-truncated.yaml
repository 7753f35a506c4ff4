title:
  en: A media file ends early
  zh: 媒体文件不完整
explanation:
  en: >-
    The file starts as a sound image, but its data stops before the last pixel, as after an
    interrupted download or a full disk. Some loaders crash on it in the middle of training, and
    others fill the rest with zeros. Fetch or export the file again.
  zh: >-
    文件开头是正常的图像，但数据在最后一个像素之前就结束了，下载中断或磁盘写满都会如此。有的加载器会在训练中途因此崩溃，有的则用零填充剩余部分。请重新获取或导出该文件。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Image
        samples: [photo.png]
failing:
  photo.png: {size: [64, 48], truncated: true}
fixed:
  photo.png: {size: [64, 48]}
