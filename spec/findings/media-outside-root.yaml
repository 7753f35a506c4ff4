title:
  en: A media path leads outside the media root
  zh: 媒体路径指向媒体根目录之外
explanation:
  en: >-
    The path is absolute, is a URL, or climbs out with `..`. It is never opened, since a description
    from a stranger could otherwise make the tool read any file. Write paths relative to one folder
    that holds all media, and pass that folder as `--media-root`.
  zh: >-
    该路径是绝对路径、URL，或用 `..` 跳出了根目录。工具绝不会打开它，否则来历不明的描述文件就能让工具读取任意文件。请把路径写成相对于存放全部媒体的某个文件夹，并用 `--media-root` 给出该文件夹。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Image
    -   samples: [/data/photo.png]
    +   samples: [photo.png]
  photo.png: {size: [4, 2]}
