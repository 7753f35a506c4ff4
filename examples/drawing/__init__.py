"""Draws the example datasets. Run `python -m examples.drawing` at the top of the project."""
