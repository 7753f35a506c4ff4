import json
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsdlkit
from tests.datasets import SQUARE, codes, dataset, findings

OBJECT = {"box?": "BBox", "polygon": "Polygon", "label?": "Label[Dom]"}
HEIGHT, WIDTH = 4, 6


def objects(folder, *samples):
    fields = {"image": "Image", "shape": "ImageShape", "objects": "List[Object]"}
    samples = [
        {"image": f"{number}.png", "shape": [HEIGHT, WIDTH], "objects": each}
        for number, each in enumerate(samples)
    ]
    return dataset(folder, fields, samples, structs={"Object": OBJECT})


def has_area(ring):
    triangles = combinations(ring, 3)
    return any(
        (b[0] - a[0]) * (c[1] - a[1]) != (c[0] - a[0]) * (b[1] - a[1]) for a, b, c in triangles
    )


def outside(points):
    return any(min(x, y) <= -2 or x >= WIDTH + 2 or y >= HEIGHT + 2 for x, y in points)


def plainly(entry):
    rings = entry["polygon"]
    rings = [rings] if rings and not isinstance(rings[0][0], list) else rings
    points = [point for ring in rings for point in ring]
    found = Counter()
    found["object-without-mask" if entry.get("box") else "empty-polygon"] += not points
    found["zero-area"] += bool(points) and not any(map(has_area, rings))
    found["outside-image"] += outside(points)
    if entry.get("box"):
        x, y, width, height = entry["box"]
        found["zero-area"] += not width * height
        found["outside-image"] += outside([(x, y), (x + width, y + height)])
        found["box-misses-polygon"] += not all(
            start - 2 < max(at, 0) and min(at, edge) < start + length + 2
            for point in points
            for at, start, length, edge in zip(
                point, (x, y), (width, height), (WIDTH, HEIGHT), strict=True
            )
        )
    return found


coordinates = st.sampled_from([-2, -1.5, 0, 1, 2.5, 4, 6, 8])
rings = st.lists(st.lists(coordinates, min_size=2, max_size=2), min_size=3, max_size=5)
boxes = st.tuples(coordinates, coordinates, st.integers(0, 6), st.integers(0, 6))
entries = st.fixed_dictionaries(
    {"polygon": rings | st.lists(rings, max_size=2)},
    # A wrong label or an undeclared key sends a sample down the slow path.
    optional={"box": st.none() | boxes, "label": st.just(9), "extra": st.just(1)},
)


@given(st.lists(st.lists(entries, max_size=3), min_size=1, max_size=3))
def test_geometry_equals_a_plain_reading(tmp_path_factory, samples):
    path = objects(tmp_path_factory.getbasetemp(), *samples)
    report = dsdlkit.validate(path, media=False, ignore=["unknown-label", "undeclared-key"])
    assert report.counts == sum((plainly(entry) for each in samples for entry in each), Counter())


BOX = {"bbox": [0, 0, 2, 2]}
RLE = {"size": [2, 2], "counts": "04"}
MASKS = {
    "label": "Label[Dom]",
    "bbox?": "BBox",
    "polygon?": "Polygon",
    "rle?": "Rle",
    "short_rings?": "List[List[Num]]",
}


def coded(folder, fields, entry, name="Object", **beside):
    structs = {name: fields, "Rle": {"size": "ImageShape", "counts": "Str"}}
    sample = {"objects": [{"label": 2, **entry}]}
    path = dataset(folder, {"objects": f"List[{name}]", **beside}, [sample], structs=structs)
    return codes(path, media=False)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (BOX, ["object-without-mask"]),
        (BOX | {"polygon": [], "rle": None, "short_rings": []}, ["object-without-mask"]),
        (BOX | {"polygon": [], "rle": RLE}, []),
        (BOX | {"polygon": [], "short_rings": [[1, 1, 2, 2]]}, []),
        ({"polygon": [], "rle": RLE}, []),
        ({"polygon": []}, ["empty-polygon"]),
        ({}, []),
        ({"short_rings": [[1, 1, 2]]}, ["wrong-length"]),
        (BOX | {"polygon": [[[1, 1], [2, 2]]]}, ["too-few-points"]),
        (BOX | {"rle": 7}, ["wrong-type"]),
    ],
)
def test_a_box_needs_a_mask_of_any_kind(tmp_path, entry, expected):
    assert coded(tmp_path, MASKS, entry) == expected


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        ({"mask?": "Rle"}, ["object-without-mask"]),
        ({"mask?": "List[Polygon]"}, ["object-without-mask"]),
        ({"mask": "Polygon"}, ["missing-field"]),
        ({}, []),
    ],
)
def test_only_a_struct_with_room_for_a_mask_lacks_one(tmp_path, mask, expected):
    assert coded(tmp_path, {"label": "Label[Dom]", "bbox": "BBox", **mask}, BOX) == expected


def test_an_object_whose_pixels_are_in_a_map_needs_no_mask(tmp_path):
    maps = {"labels?": "LabelMap[Dom]", "ids?": "InstanceMap"}
    assert coded(tmp_path, MASKS, BOX, **maps) == []


@pytest.mark.parametrize("kind", ["Rle", "RlePolygon"])
@pytest.mark.parametrize(
    ("label", "masks", "expected"),
    [
        (2, [RLE, RLE], []),
        (1, [RLE], ["instance-on-stuff"]),
        (2, [RLE | {"counts": "03"}], ["invalid-rle"]),
        (2, [RLE, {"size": [1, 4], "counts": "04"}], ["size-mismatch"]),
    ],
)
def test_an_rle_is_a_mask_like_any_other(tmp_path, kind, label, masks, expected):
    structs = {
        "Object": {"label": "Label[Dom]", "mask": kind},
        "Rle": {"size": "ImageShape", "counts": "Str"},
    }
    samples = [{"objects": [{"label": label, "mask": mask} for mask in masks]}]
    path = dataset(tmp_path, {"objects": "List[Object]"}, samples, structs=structs)
    assert codes(path, ignore=["unused-class", "older-spelling"]) == expected


def test_a_figure_of_eight_has_area(tmp_path):
    eight = [[0, 0], [2, 2], [2, 0], [0, 2]]
    assert codes(objects(tmp_path, [{"polygon": eight}]), media=False) == []


@pytest.mark.parametrize("flat", [[1, 1, 5, 1, 5, 5], [[1, 1, 5, 1, 5, 5]]])
def test_a_flat_polygon_is_told_to_pair_up(tmp_path, flat):
    (found,) = findings(objects(tmp_path, [{"polygon": flat}]), media=False)
    assert (found.code, found.pointer) == ("wrong-type", "/objects/0/polygon")
    assert "pair" in found.hint


def test_a_huge_coordinate_names_its_limit(tmp_path):
    path = objects(tmp_path, [{"polygon": [[0, 0], [1e308, 0], [0, -1e308]]}])
    assert "DSDLKIT_MAX_COORDINATE" in findings(path, media=False)[0].hint


def test_only_an_object_with_a_polygon_is_an_instance(tmp_path):
    samples = [{"label": 1}, {"label": 1, "polygon": SQUARE}]
    (found,) = findings(dataset(tmp_path, {"label": "Label[Dom]", "polygon?": "Polygon"}, samples))
    assert (found.code, found.sample) == ("instance-on-stuff", 1)


@pytest.mark.parametrize(
    ("fields", "values", "expected"),
    [
        ({"outline": "List[Polygon]"}, {"outline": [SQUARE]}, ["instance-on-stuff"]),
        ({"pose?": "Label[Pose]"}, {}, ["instance-on-stuff"]),
        ({"stands_on?": "Label[Dom]"}, {}, ["instance-on-stuff"]),
    ],
)
def test_stuff_is_found_among_other_fields(tmp_path, fields, values, expected):
    fields = {"label": "Label[Dom]", "outline": "Polygon", **fields}
    path = dataset(tmp_path, fields, [{"label": 1, "outline": SQUARE, **values}])
    entry = json.loads(path.read_text())
    path.write_text(json.dumps(entry | {"Pose": {"$def": "class_domain", "classes": ["left"]}}))
    assert codes(path) == expected


@pytest.mark.parametrize(
    ("type_", "good", "bad", "code"),
    [
        ("BBox[xyxy]", [1, 1, 2, 2], [3, 1, 2, 2], "reversed-bounds"),
        ("Interval", [1, 1], [2, 1], "reversed-bounds"),
        ("Date", "2024-02-29", "2023-02-29", "invalid-date"),
        ("Date['%d/%m/%Y']", "01/02/2024", "2024-02-01", "invalid-date"),
        ("Time", "23:59:00", "24:61", "invalid-date"),
        ("RotatedBBox[xyxy]", [1] * 8, [1] * 5, "wrong-length"),
        ("BBox3D[indoor]", [1] * 9, [1] * 7, "wrong-length"),
        ("Keypoint[Dom]", [1] * 9, [[1, 1, 1]] * 2, "wrong-length"),
        ("Bool", 1, 2, "out-of-range"),
        ("Int", 3.0, 3.5, "wrong-type"),
    ],
)
def test_single_values(tmp_path, type_, good, bad, code):
    (found,) = findings(dataset(tmp_path, {"x": type_}, [{"x": good}, {"x": bad}]))
    assert (found.code, found.sample) == (code, 1)
