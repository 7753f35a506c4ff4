$dsdl-version: "0.5.3"
$import: [panoptic-map]

meta:
  name: Two horses on grass

Farm:
  $def: class_domain
  classes: [stuff.sky, stuff.grass, things.horse]

data:
  sample-type: PanopticSegmentationSample[cdom=Farm]
  samples:
    - image: images/0001.jpg
      semantic_map:
        - [1, 1, 1, 1, 1, 1]
        - [2, 3, 3, 3, 3, 2]
        - [2, 2, 2, 2, 2, 2]
      instance_map:
        - [0, 0, 0, 0, 0, 0]
        - [0, 1, 1, 2, 2, 0]
        - [0, 0, 0, 0, 0, 0]
