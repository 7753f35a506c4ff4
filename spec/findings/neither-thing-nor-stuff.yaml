title:
  en: A class of a panoptic domain is neither thing nor stuff
  zh: 全景类别域中有类别既非 things 也非 stuff
explanation:
  en: >-
    Some classes of this domain sit under the parent `things` or `stuff`, which makes it panoptic,
    but this one sits under neither. Nothing then says whether it has instances, or in which half of
    PQ it counts. Give it one of the two parents; its index stays the same.
  zh: >-
    该类别域中有些类别位于父类 `things` 或 `stuff` 之下，因此它是全景类别域，但这个类别不属于两者中的任何一个。于是无从得知它是否有实例，也不知道它计入 PQ 的哪一部分。请为它加上其中一个父类，它的序号不会改变。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Farm:
        $def: class_domain
    -   classes: [stuff.sky, grass, things.horse]
    +   classes: [stuff.sky, stuff.grass, things.horse]
