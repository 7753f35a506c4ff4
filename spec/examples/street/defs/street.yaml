$dsdl-version: "0.5.3"

Street:
  $def: class_domain
  classes: [road, vehicle.car, vehicle.bus]

Object:
  $def: struct
  $params: [cdom]
  $fields:
    label: Label[dom=$cdom]
    box: BBox[mode=xyxy]
    occluded: Bool
  $optional: [occluded]
