$dsdl-version: "0.5.3"

meta:
  name: A void value of its own
  dsdlkit:
    void: 99

Street:
  $def: class_domain
  classes: [road, car]

data:
  sample-type: LabelMap[dom=Street]
  samples:
    - [[1, 1, 99, 2, 2]]
