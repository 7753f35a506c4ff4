title:
  en: Two files define the same name
  zh: 两个文件定义了同一个名称
explanation:
  en: >-
    A later import wins over an earlier one, and the importing file wins over all. The other
    definition is silently out of use, and if it is a class domain, pixel values may now mean other
    classes than their author intended. Rename or remove one of them.
  zh: >-
    后导入的定义覆盖先导入的，导入方文件自己的定义又覆盖所有导入的。另一个定义因此不再生效；如果它是类别域，像素值的含义可能已不是作者的本意。请重命名或删除其中之一。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      $import: [classes]
    - Street:
    + Farm:
        $def: class_domain
        classes: [grass, horse]
  classes.yaml: |2
      $dsdl-version: "0.5.3"
      Street:
        $def: class_domain
        classes: [road, car]
