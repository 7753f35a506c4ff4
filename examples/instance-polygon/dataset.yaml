$dsdl-version: "0.5.3"
$import: [instance-polygon]

meta:
  name: Countryside, objects as polygons

defs:
  Countryside:
    $def: class_domain
    classes:
      - tree
      - house
      - car
      - person
      - horse

data:
  sample-type: InstanceSegmentationSample[cdom=Countryside]
  sample-path: samples.json
