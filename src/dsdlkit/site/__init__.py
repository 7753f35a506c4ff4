"""The reference site: the specification's, or that of a dataset's own definitions."""
