"""A folder of images, a folder of masks and a class list."""
