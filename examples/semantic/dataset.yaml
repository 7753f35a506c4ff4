$dsdl-version: "0.5.3"
$import: [semantic-map]

meta:
  name: Countryside, a class per pixel

defs:
  Countryside:
    $def: class_domain
    classes:
      - sky
      - mountain
      - grass
      - road
      - tree
      - house
      - car
      - person
      - horse

data:
  sample-type: SemanticSegmentationSample[cdom=Countryside]
  samples:
    - image: images/paddock.jpg
      semantic_map: labels/paddock.png
    - image: images/crossing.jpg
      semantic_map: labels/crossing.png
    - image: images/orchard.jpg
      semantic_map: labels/orchard.png
    - image: images/village.jpg
      semantic_map: labels/village.png
    - image: images/herd.jpg
      semantic_map: labels/herd.png
    - image: images/traffic.jpg
      semantic_map: labels/traffic.png
    - image: images/stable.jpg
      semantic_map: labels/stable.png
    - image: images/lane.jpg
      semantic_map: labels/lane.png
