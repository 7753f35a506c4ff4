title:
  en: A definition uses an older spelling
  zh: 定义使用了旧的写法
explanation:
  en: >-
    Earlier DSDL files write `InsMap` for `InstanceMap`, `SegMap` for `LabelMap`, `optional=True` in
    place of `$optional`, and parents in brackets. They are read with their old meaning, but other
    tools may refuse them. The message gives today's spelling.
  zh: >-
    早期的 DSDL 文件把 `InstanceMap` 写作 `InsMap`，把 `LabelMap` 写作 `SegMap`，用 `optional=True` 代替 `$optional`，并把父类写在方括号里。这些写法仍按原意读取，但其他工具可能拒绝它们。消息中给出了现行写法。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Sample:
        $def: struct
        $fields:
    -     objects: InsMap
    +     objects: InstanceMap
