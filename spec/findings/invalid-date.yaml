title:
  en: A date or time does not fit its format
  zh: 日期或时间不符合其格式
explanation:
  en: >-
    A `Date` or `Time` is written in ISO 8601, unless its type gives a `strptime` pattern as `fmt`.
    This value does not follow the format, or names a day or an hour that does not exist. Rewrite
    the value, or state the format in the type.
  zh: >-
    `Date` 和 `Time` 按 ISO 8601 书写，除非其类型用 `fmt` 给出了 `strptime` 格式。该值不符合格式，或者所指的日期、时刻并不存在。请改写该值，或在类型中注明格式。
files:
  dataset.yaml: |2
      $dsdl-version: "0.5.3"
      meta: {name: Example}
      data:
    -   sample-type: Date
    +   sample-type: Date[fmt="%d/%m/%Y"]
        samples: ["31/12/2024"]
