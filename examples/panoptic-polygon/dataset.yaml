$dsdl-version: "0.5.3"
$import: [panoptic-polygon]

meta:
  name: Countryside, stuff as a map and things as polygons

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
