title:
  en: A media file cannot be decoded
  zh: 媒体文件无法解码
explanation:
  en: >-
    The file exists, but it is damaged, may not be opened, or is not an image at all. Its content
    decides, not its extension. An error page saved by a download script and a Git LFS pointer are
    common cases. Fetch or export the file again.
  zh: >-
    文件存在，但已损坏、没有读取权限，或者根本不是图像。判断依据是文件内容而非扩展名。常见的情况有下载脚本保存的错误页面，以及 Git LFS 指针文件。请重新获取或导出该文件。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Image
        samples: [photo.png]
failing:
  photo.png: {text: 404 Not Found}
fixed:
  photo.png: {size: [4, 2]}
