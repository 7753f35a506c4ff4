$dsdl-version: 0.5.3
$import:
- defs/sample
- defs/classes
data:
  sample-type: ExtendedPanopticMapSample[cdom=Classes]
  sample-path: samples.json
meta:
  dsdlkit:
    format_version: 1
    void: 255
    background: false
    protocol: coco
    source:
      format: coco-panoptic
      split: val
      attributes:
        info: {year: 2018}
        licenses: []
    classes:
      things.person:
        name: person
        id: 1
        supercategory: s
        color: [1, 0, 9]
      things.car:
        name: car
        id: 3
        supercategory: s
        color: [3, 0, 9]
      stuff.sky:
        name: sky
        id: 187
        supercategory: s
        color: [187, 0, 9]
      stuff.grass:
        name: grass
        id: 193
        supercategory: s
        color: [193, 0, 9]
