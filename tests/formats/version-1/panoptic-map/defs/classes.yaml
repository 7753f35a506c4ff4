$dsdl-version: 0.5.3
Classes:
  $def: class_domain
  classes:
  - things.person
  - things.car
  - stuff.sky
  - stuff.grass
