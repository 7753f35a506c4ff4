"""COCO: instances as polygons or RLE, and panoptic segments as id maps."""
