"""Cityscapes: `labelIds`, `instanceIds` and the polygons that they were drawn from."""
