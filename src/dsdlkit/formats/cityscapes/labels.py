"""Cityscapes' labels. A label's index equals its `labelId`, and `unlabeled` (0) is void."""

from dsdlkit.formats.model import Category

IDS_PER_LABEL = 1000
"""In `instanceIds`, instance k of a label has the value `labelId * 1000 + k`."""

_THING_CATEGORIES = ("human", "vehicle")

# The name, category and colour of each labelId from 1 on, and whether it is scored.
_LABELS = (
    ("ego vehicle", "void", (0, 0, 0), False),
    ("rectification border", "void", (0, 0, 0), False),
    ("out of roi", "void", (0, 0, 0), False),
    ("static", "void", (0, 0, 0), False),
    ("dynamic", "void", (111, 74, 0), False),
    ("ground", "void", (81, 0, 81), False),
    ("road", "flat", (128, 64, 128), True),
    ("sidewalk", "flat", (244, 35, 232), True),
    ("parking", "flat", (250, 170, 160), False),
    ("rail track", "flat", (230, 150, 140), False),
    ("building", "construction", (70, 70, 70), True),
    ("wall", "construction", (102, 102, 156), True),
    ("fence", "construction", (190, 153, 153), True),
    ("guard rail", "construction", (180, 165, 180), False),
    ("bridge", "construction", (150, 100, 100), False),
    ("tunnel", "construction", (150, 120, 90), False),
    ("pole", "object", (153, 153, 153), True),
    ("polegroup", "object", (153, 153, 153), False),
    ("traffic light", "object", (250, 170, 30), True),
    ("traffic sign", "object", (220, 220, 0), True),
    ("vegetation", "nature", (107, 142, 35), True),
    ("terrain", "nature", (152, 251, 152), True),
    ("sky", "sky", (70, 130, 180), True),
    ("person", "human", (220, 20, 60), True),
    ("rider", "human", (255, 0, 0), True),
    ("car", "vehicle", (0, 0, 142), True),
    ("truck", "vehicle", (0, 0, 70), True),
    ("bus", "vehicle", (0, 60, 100), True),
    ("caravan", "vehicle", (0, 0, 90), False),
    ("trailer", "vehicle", (0, 0, 110), False),
    ("train", "vehicle", (0, 80, 100), True),
    ("motorcycle", "vehicle", (0, 0, 230), True),
    ("bicycle", "vehicle", (119, 11, 32), True),
)

LAST_ID = len(_LABELS)

CLASSES = (
    *(
        Category(name, label_id, category in _THING_CATEGORIES, category, color, scored)
        for label_id, (name, category, color, scored) in enumerate(_LABELS, start=1)
    ),
    # It occurs in the polygon files, and is never drawn into a map.
    Category("license plate", -1, False, "vehicle", (0, 0, 142), scored=False),
)
