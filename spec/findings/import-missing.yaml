title:
  en: An imported library was not found
  zh: 找不到导入的库
explanation:
  en: >-
    An entry of `$import` is a path without its extension. It is tried with `.yaml`, `.yml` and
    `.json` in the folders given with `-p`, the importing file's folder, `../defs` from there, the
    folders of `DSDL_LIBRARY_PATH`, and the bundled templates. None of them holds it. Correct the
    name, or pass the library's folder with `-p`.
  zh: >-
    `$import` 的每一项都是不带扩展名的路径。工具会依次在 `-p` 给出的文件夹、导入方文件所在的文件夹、相对于它的 `../defs`、`DSDL_LIBRARY_PATH` 中的文件夹以及内置模板中，尝试 `.yaml`、`.yml` 和 `.json`，但都没有找到。请更正名称，或用 `-p` 给出库所在的文件夹。
files:
  library.yaml: |2
      $dsdl-version: "0.5.3"
    - $import: [clases]
    + $import: [classes]
  classes.yaml: |2
      $dsdl-version: "0.5.3"
      Street:
        $def: class_domain
        classes: [road, car]
