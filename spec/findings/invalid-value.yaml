title:
  en: A value is not one of those allowed
  zh: 值不在允许的范围内
explanation:
  en: >-
    The value is of the right kind, but it is not among the choices for this place or lacks the
    required form. Examples are a `$def` other than `struct` or `class_domain`, and a class name
    that starts with a dot.
  zh: >-
    值的种类正确，但不在此处的可选项之中，或不符合要求的形式。例如 `$def` 既不是 `struct` 也不是 `class_domain`，或者类别名称以点号开头。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
      Street:
        $def: class_domain
    -   classes: [road, .car]
    +   classes: [road, vehicle.car]
