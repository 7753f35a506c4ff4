title:
  en: Libraries import each other
  zh: 库之间循环导入
explanation:
  en: >-
    A file imports, directly or through others, a file that imports it. Each file is read once, so
    the definitions still resolve, but which of two equal names wins then depends on where reading
    starts. Remove one import, or move what both files need into a third.
  zh: >-
    某个文件直接或间接地导入了一个又导入它的文件。每个文件只读取一次，所以定义仍能解析，但同名定义以哪个为准就取决于从哪个文件开始读。请删去其中一个导入，或把双方都需要的内容移到第三个文件。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      $import: [classes]
  classes.yaml: |2
      $dsdl-version: "0.5.3"
    - $import: [library]
      Street:
        $def: class_domain
        classes: [road, car]
