title:
  en: A `$name` is not a parameter of its struct
  zh: "`$name` 不是所在结构体的参数"
explanation:
  en: >-
    Inside a struct, `$name` stands for the argument given for the parameter `name`, which must be
    listed in that struct's `$params`. Add it there, correct its spelling, or name a class domain
    directly, without the `$`.
  zh: >-
    在结构体内部，`$name` 代表传给参数 `name` 的值，该参数必须列在这个结构体的 `$params` 中。请把它加入 `$params`、更正拼写，或者去掉 `$` 直接写出类别域的名称。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Sample:
        $def: struct
    +   $params: [cdom]
        $fields:
          mask: LabelMap[dom=$cdom]
