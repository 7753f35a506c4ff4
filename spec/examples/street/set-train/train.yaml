$dsdl-version: "0.5.3"
$import: [street]

meta:
  name: Street, training split

defs:
  Frame:
    $def: struct
    $fields:
      photo: Image
      objects: List[Object[cdom=Street]]

data:
  sample-type: Frame
  sample-path: samples.json
