$dsdl-version: 0.5.3
$import:
- defs/sample
- defs/classes
data:
  sample-type: ExtendedInstancePolygonSample[cdom=Classes]
  sample-path: samples.json
meta:
  dsdlkit:
    format_version: 1
    void: 255
    protocol: coco
    source:
      format: coco
      split: val
      attributes:
        info: {year: 2020, description: 'no'}
        licenses:
        - {id: 3, name: CC}
    classes:
      person:
        id: 1
        supercategory: person
        attributes:
          keypoints: [nose]
      St_ Bernard: {name: St. Bernard, id: 18, supercategory: animal}
