title:
  en: A skeleton joins a keypoint that does not exist
  zh: 骨架连接了不存在的关键点
explanation:
  en: >-
    Each pair in `skeleton` holds two class indices, counted from 1. This index is past the last
    class, so the limb cannot be drawn. A class may be missing from the list, or the skeleton may
    belong to another domain.
  zh: >-
    `skeleton` 中的每一对都是两个从 1 开始的类别序号。该序号超出了最后一个类别，这条连线无法绘制。可能是列表漏了类别，也可能骨架属于另一个类别域。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Arm:
        $def: class_domain
        classes: [shoulder, elbow, wrist]
    -   skeleton: [[1, 2], [2, 4]]
    +   skeleton: [[1, 2], [2, 3]]
