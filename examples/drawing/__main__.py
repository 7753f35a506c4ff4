from pathlib import Path

from .datasets import write_examples

write_examples(Path(__file__).parents[1])
