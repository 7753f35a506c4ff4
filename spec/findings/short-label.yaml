title:
  en: A label leaves out its parents
  zh: 标签省略了父类
explanation:
  en: >-
    The label is only the last part of a dotted class name. Exactly one class fits, so it is read as
    that class, but it becomes ambiguous once the domain gains another class with that ending, and
    other readers may refuse it. Write the full name.
  zh: >-
    该标签只是带点号的类别名称的最后一部分。目前恰好只有一个类别与之相符，因此按该类别读取；但类别域一旦增加结尾相同的类别，它就会产生歧义，其他读取器也可能拒绝它。请写出完整名称。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      Farm:
        $def: class_domain
        classes: [animal.horse, animal.sheep]
      data:
        sample-type: Label[dom=Farm]
    -   samples: [animal.sheep, horse]
    +   samples: [animal.sheep, animal.horse]
