title:
  en: A class domain lists a class twice
  zh: 类别域中同一类别出现了两次
explanation:
  en: >-
    A name must stand for one index, or a label and a pixel value could disagree about the same
    class. Rename one entry rather than deleting it: deleting shifts the index of every later class,
    and so changes the meaning of stored pixels.
  zh: >-
    一个名称只能对应一个序号，否则标签和像素值对同一类别的理解可能不一致。请重命名其中一项，而不要删除：删除会改变其后所有类别的序号，从而改变已存像素的含义。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Things:
        $def: class_domain
    -   classes: [crane, car, crane]
    +   classes: [bird.crane, car, machine.crane]
