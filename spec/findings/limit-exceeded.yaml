title:
  en: The input is past a limit on size or nesting
  zh: 输入超出了大小或嵌套层数的上限
explanation:
  en: >-
    A small file can stand for an enormous amount of work, through YAML aliases, deep nesting or a
    highly compressed image. Each limit lies above what real datasets bring. If the data is what you
    meant, set the environment variable that the message names to a larger number.
  zh: >-
    借助 YAML 别名、深层嵌套或高度压缩的图像，一个很小的文件也能带来极大的工作量。各项上限都高于真实数据集的需要。如果数据确实如此，请把消息中提到的环境变量设为更大的数。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Grid:
        $def: struct
        $fields:
    -     cells: List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[List[Int]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]
    +     cells: List[List[Int]]
