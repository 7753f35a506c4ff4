$dsdl-version: 0.5.3
Classes:
  $def: class_domain
  classes:
  - person
  - St_ Bernard
