"""Code made from schemas and DSDL files, and what a change to either of them breaks."""
