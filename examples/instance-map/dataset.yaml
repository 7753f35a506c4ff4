$dsdl-version: "0.5.3"
$import: [instance-map]

meta:
  name: Countryside, objects as maps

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
  samples:
    - image: images/paddock.jpg
      instance_map: instances/paddock.png
      semantic_map: labels/paddock.png
    - image: images/crossing.jpg
      instance_map: instances/crossing.png
      semantic_map: labels/crossing.png
    - image: images/orchard.jpg
      instance_map: instances/orchard.png
      semantic_map: labels/orchard.png
    - image: images/village.jpg
      instance_map: instances/village.png
      semantic_map: labels/village.png
    - image: images/herd.jpg
      instance_map: instances/herd.png
      semantic_map: labels/herd.png
    - image: images/traffic.jpg
      instance_map: instances/traffic.png
      semantic_map: labels/traffic.png
