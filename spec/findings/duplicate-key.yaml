title:
  en: A mapping has the same key twice
  zh: 映射中同一个键出现了两次
explanation:
  en: >-
    Most YAML and JSON parsers keep the last value and drop the first without a word, so part of the
    annotation would be lost. Remove or rename one of the two. Overriding a key that YAML's `<<`
    merged in is fine.
  zh: >-
    多数 YAML 和 JSON 解析器只保留最后一个值，并悄悄丢弃前一个，部分标注会因此丢失。请删除或重命名其中之一。覆盖由 YAML 的 `<<` 合并进来的键不算重复。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Pair:
        $def: struct
        $fields:
          left: Image
    -     left: Image
    +     right: Image
