title:
  en: "`$optional` names a field that the struct does not have"
  zh: "`$optional` 列出了结构体没有的字段"
explanation:
  en: >-
    Each entry of `$optional` must be a key of the same struct's `$fields`. Usually the name is
    mistyped, which leaves the intended field required.
  zh: >-
    `$optional` 的每一项都必须是同一结构体 `$fields` 中的键。通常是名称拼错了，导致本想设为可选的字段仍然是必需的。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Sample:
        $def: struct
        $fields:
          caption: Str
    -   $optional: [captions]
    +   $optional: [caption]
