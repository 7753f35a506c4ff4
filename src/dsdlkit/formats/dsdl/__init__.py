"""DSDL: any valid dataset in, and the versioned layout of `dsdlkit convert` out."""
