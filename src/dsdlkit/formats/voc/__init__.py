"""PASCAL VOC: palette maps of classes and objects, and an XML file per image."""
