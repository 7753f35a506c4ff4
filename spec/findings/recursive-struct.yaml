title:
  en: A struct contains itself
  zh: 结构体包含了它自己
explanation:
  en: >-
    DSDL has no recursive types: a struct may not hold itself, whether directly, in a list or
    through other structs. To describe a tree, such as objects and their parts, keep the nodes in
    one flat list and let each name its parent.
  zh: >-
    DSDL 没有递归类型：结构体不得包含自身，无论是直接包含、放在列表中，还是经由其他结构体。若要描述树形结构（例如目标及其部件），请把节点放在一个扁平列表中，并让每个节点指明其父节点。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Part:
        $def: struct
        $fields:
          id: Int
    -     parts: List[Part]
    +     parent_id: Int
