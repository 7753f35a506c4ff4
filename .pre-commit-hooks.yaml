- id: dsdlkit-validate
  name: dsdlkit validate
  description: Validate the DSDL datasets and libraries that a commit affects.
  language: python
  entry: dsdlkit validate --changed
  # Media are seldom kept in git. Set `args: []` to check them too.
  args: [--no-media]
  files: (?i)\.(ya?ml|json)$
  require_serial: true
