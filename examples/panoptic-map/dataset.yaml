$dsdl-version: "0.5.3"
$import: [panoptic-map]

meta:
  name: Countryside, things and stuff as maps

defs:
  Countryside:
    $def: class_domain
    classes:
      - stuff.sky
      - stuff.mountain
      - stuff.grass
      - stuff.road
      - things.tree
      - things.house
      - things.car
      - things.person
      - things.horse

data:
  sample-type: PanopticSegmentationSample[cdom=Countryside]
  sample-path: samples.json
