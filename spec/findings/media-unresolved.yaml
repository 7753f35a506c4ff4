title:
  en: A media path has a form that cannot be followed
  zh: 媒体路径的形式无法解析
explanation:
  en: >-
    DSDL also allows `$alias/path` and `::domain::id`, whose meaning lies in a configuration outside
    the dataset. The file was skipped, so nothing is known about its content. Write a path relative
    to the media root to have it checked.
  zh: >-
    DSDL 还允许 `$alias/path` 和 `::domain::id` 这两种写法，其含义取决于数据集之外的配置。该文件已被跳过，其内容未经检查。若要检查它，请写成相对于媒体根目录的路径。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
        sample-type: Image
    -   samples: [$photos/photo.png]
    +   samples: [photo.png]
  photo.png: {size: [4, 2]}
