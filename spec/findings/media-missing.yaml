title:
  en: A media file is not there
  zh: 媒体文件不存在
explanation:
  en: >-
    Media paths start from the media root, which is the dataset file's folder unless `--media-root`
    names another. If every file is missing, the root is wrong, or the description was published
    without its media: pass `--media-root`, or `--no-media` to check the rest. If only a few are,
    check their spelling, and their case.
  zh: >-
    媒体路径从媒体根目录算起；除非用 `--media-root` 另行指定，根目录就是数据集文件所在的文件夹。如果所有文件都缺失，说明根目录不对，或者描述文件发布时未附带媒体：请使用 `--media-root`，或用 `--no-media` 只检查其余内容。如果只缺少几个，请检查拼写和大小写。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Image
    -   samples: [photo.jpg]
    +   samples: [photo.png]
  photo.png: {size: [4, 2]}
