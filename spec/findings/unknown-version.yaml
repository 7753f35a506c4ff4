title:
  en: The DSDL version is not a known one
  zh: DSDL 版本未知
explanation:
  en: >-
    The file states a `$dsdl-version` that this tool does not know, or it is a library that states
    none. It is still read by the rules of the newest known version, so anything that another
    version adds may be reported as a mistake. A dataset with no version is an error.
  zh: >-
    文件声明的 `$dsdl-version` 不为本工具所知，或者它是一个未声明版本的库。文件仍按已知最新版本的规则读取，因此其他版本新增的写法可能被报告为错误。数据集若未声明版本则是错误。
files:
  library.yaml: |2
    - $dsdl-version: "5.3"
    + $dsdl-version: "0.5.3"
      Street:
        $def: class_domain
        classes: [road, car]
