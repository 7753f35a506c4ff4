"""`fix` repairs what a finding says it can, keeps the meaning, and hides no error."""

import json
import shutil
from io import BytesIO

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageOps

import dsdlkit
from dsdlkit.explanations import explain
from dsdlkit.findings import Rule
from dsdlkit.formats import ReadOptions
from dsdlkit.maps import voc_palette
from dsdlkit.text import Speller
from tests.datasets import HEADER, SQUARE, codes, dataset, findings, grey, photo, write
from tests.formats import support
from tests.support import EXAMPLES, run

SEMANTIC = {"image": "Image", "seg": "LabelMap[Dom]"}
THING = {"Thing": {"label": "Label[Dom]", "polygon": "Polygon", "bbox?": "BBox", "area?": "Num"}}
OBJECTS = {"image": "Image", "things": "List[Thing]"}
RING = [1, 1, 5, 1, 5, 5, 1, 5]


def saved(image, format="PNG", **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(buffer := BytesIO(), format, **options)
    return buffer.getvalue()


def with_palette(values, colours, order=None):
    """`order` lists the true indices as the file has them."""
    order = list(range(len(colours))) if order is None else order
    image = Image.fromarray(np.argsort(order)[values].astype(np.uint8))
    image.putpalette(np.asarray(colours, np.uint8)[order].tobytes())
    return saved(image)


def turned(pixels, orientation, format="JPEG"):
    (exif := Image.Exif()).update({274: orientation, 271: "a camera"})
    return saved(pixels, format, exif=exif)


def noise(height, width, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))


def disc(size=64, value=255):
    rows, columns = np.ogrid[:size, :size]
    return (value * ((rows - size / 2) ** 2 + (columns - size / 2) ** 2 < size**2 / 9)).astype("u1")


def blurred(pixels):
    larger = Image.fromarray(pixels).resize((pixels.shape[1] * 2, pixels.shape[0] * 2), 0)
    return np.asarray(larger.resize(pixels.shape[1::-1], Image.Resampling.BILINEAR))


def one_map(folder, content, size=(64, 64), name="a.png", **more):
    files = {"a.jpg": photo(*size), f"seg/{name}": content}
    return dataset(
        folder, SEMANTIC, [{"image": "a.jpg", "seg": f"seg/{name}"}], files=files, **more
    )


def things(folder, *objects, size=(8, 8)):
    samples = [{"image": "a.png", "things": [{"label": "things.car", **each} for each in objects]}]
    return dataset(folder, OBJECTS, samples, structs=THING, files={"a.png": photo(*size)})


def coco(folder, *annotations, name="a.png", image=None):
    document = {
        "images": [
            {"id": n, "file_name": f, "height": 8, "width": 8}
            for n, f in enumerate([name, "b.png"])
        ],
        "annotations": [
            {
                "id": n,
                "image_id": 0,
                "category_id": 3,
                "segmentation": [RING],
                "area": 16,
                "bbox": [1, 1, 4, 4],
                **each,
            }
            for n, each in enumerate(annotations, start=1)
        ],
        "categories": [{"id": 3, "name": "car"}],
    }
    photos = {"val/a.png": image or photo(8, 8), "val/b.png": photo(8, 8)}
    write(folder, {"annotations/instances_val.json": document, **photos})
    return folder


def fixed(source, target, **options):
    return dsdlkit.fix(source, target, workers=1, **options)


def labels_in(path, **options):
    return [each.read_labels().tolist() for each in dsdlkit.load(path, **options)]


def samples_in(folder):
    return json.loads((folder / "samples.json").read_text("utf-8"))["samples"]


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("rule", Rule, ids=lambda rule: rule.code)
def test_a_finding_says_exactly_when_it_can_be_repaired(rule, tmp_path):
    example = explain(rule.code).failing
    path = example.write(tmp_path / "in")
    report = dsdlkit.validate(path, workers=1, **example.arguments(tmp_path / "in"))
    (claim,) = {each.fix for each in report.findings}
    if example.arguments(tmp_path / "in") or report.files[0].samples is None:
        return
    for unsafe in False, True:
        try:
            done = fixed(tmp_path / "in", tmp_path / str(unsafe), unsafe_fixes=unsafe)
        except dsdlkit.DsdlkitError:
            assert claim is None
            continue
        is_gone = rule.code not in done.validation.counts
        if claim or rule.severity == "error":  # Some warnings concern only the source's layout.
            assert is_gone == (claim == "safe" or (unsafe and claim == "unsafe"))


WAYS = ["plain", "rgb", "greys", "case", "slashes", "exif", "exif as stored"]


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            arrays("u1", (4, 6), elements=st.sampled_from([1, 2, 3, 255])), st.sampled_from(WAYS)
        ),
        min_size=1,
        max_size=3,
    )
)
def test_a_safe_fix_changes_no_class_and_no_score_and_then_nothing(tmp_path_factory, scenes):
    folder, samples, files = tmp_path_factory.mktemp("fix"), [], {}
    for number, (values, way) in enumerate(scenes):
        values[0, :3] = 1, 2, 3
        image, seg = f"img/{number}.jpg", f"seg/{number}.png"
        files[image] = {
            "exif": turned(noise(6, 4), 6),
            "exif as stored": turned(noise(4, 6), 8),
        }.get(way, noise(4, 6))
        files[seg] = {
            "rgb": np.dstack([values] * 3),
            "greys": with_palette(
                values, [[v] * 3 for v in range(256)], [3, 1, 2, 0, *range(4, 256)]
            ),
        }.get(way, values)
        seg = {"case": seg.upper(), "slashes": seg.replace("/", "\\")}.get(way, seg)
        samples.append({"image": image, "seg": seg, "note": way})
        write(folder, {f"guess/{number}.png": values[::-1] % 252})
    source = dataset(folder / "in", SEMANTIC, samples, files=files).parent
    before = contents(source)
    done = fixed(source, folder / "out")
    assert contents(source) == before
    assert len(done.changes) == sum(way != "plain" for _, way in scenes)
    assert set(done.validation.counts) <= {"undeclared-key", "duplicate-image"}
    assert labels_in(folder / "out") == [values.tolist() for values, _ in scenes]
    assert [each["note"] for each in samples_in(folder / "out")] == [way for _, way in scenes]
    metric = dsdlkit.metrics.SemanticMetric(dsdlkit.load(folder / "out"))
    for values, _ in scenes:
        metric.update(values, values[::-1] % 252)
    scores = dsdlkit.evaluate(
        "semantic", folder / "out", folder / "guess", workers=1, prediction_offset=0
    )
    assert scores["metrics"] == metric.compute()["metrics"]
    assert fixed(folder / "out", folder / "again").changes == ()
    assert contents(folder / "again") == contents(folder / "out")


POINT = st.integers(0, 100)
RINGS = st.lists(st.lists(st.tuples(POINT, POINT), min_size=1, max_size=4), min_size=1, max_size=3)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(RINGS, st.sampled_from([0, 500, 1024, 2000, 9999])), min_size=1, max_size=3)
)
def test_a_safe_fix_of_objects_changes_no_mask_and_no_score(tmp_path_factory, objects):
    folder = tmp_path_factory.mktemp("fix")
    annotations = [
        {
            "id": 1,
            "image_id": 1,
            "category_id": 1,
            "area": area,
            "bbox": [0, 0, 1, 1],
            "segmentation": [np.ravel(r).tolist() for r in rings],
        }
        for rings, area in objects
    ]
    images = [{"id": 1, "file_name": "a.png", "height": 100, "width": 100}]
    document = {
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 1, "name": "x"}],
    }
    write(folder / "in", {"annotations/instances_val.json": document, "val/a.png": photo(100, 100)})
    old = dsdlkit.load(folder / "in")[0].read_instances()
    found = [{"image_id": 1, "category_id": 1, "score": 1, "segmentation": old.objects[0].mask}]
    results = write(folder, {"results.json": found})
    assert fixed(folder / "in", folder / "out").valid
    assert (dsdlkit.load(folder / "out")[0].read_instances().masks == old.masks).all()
    before, after = (
        dsdlkit.evaluate("instance", folder / n, results, workers=1) for n in ("in", "out")
    )
    assert before["metrics"] == after["metrics"]
    assert fixed(folder / "out", folder / "again").changes == ()


def test_older_spellings_become_todays(tmp_path):
    text = """
Dom[Group,Kind]:
  $def: class_domain
  classes:
    - road[][stuff]  # Paved.
    - car[vehicle][things]
Sample:
  $def: struct
  $fields:
    seg: {$type: SegMap, dom: Dom}
    ids: InsMap[optional=True]  # Numbered by size.
    kinds: List[Label[Dom, is_attr=True]]
meta: {dsdlkit: {classes: {car: {id: 26}}}}
data:
  sample-type: Sample
  samples: [{seg: [[1, 2]], kinds: [car, "Dom::road", 2]}]
"""
    source = write(tmp_path, {"in/dataset.yaml": HEADER + text})
    assert {(f.code, f.fix) for f in findings(source)} == {("older-spelling", "safe")}
    out = tmp_path / "out"
    assert not fixed(source, out).validation.counts
    assert samples_in(out) == [{"seg": [[1, 2]], "kinds": ["things.vehicle.car", "stuff.road", 2]}]
    struct, domain = ((out / f"defs/{name}.yaml").read_text() for name in ("sample", "classes"))
    assert yaml.safe_load(struct)["Sample"]["$optional"] == ["ids"]
    assert "Numbered by size." in struct and "Paved." in domain
    assert [(c.name, c.id, c.thing) for c in dsdlkit.load(out).categories] == [
        ("road", None, False),
        ("car", 26, True),
    ]


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize(("orientation", "size"), [(6, (12, 8)), (3, (8, 12)), (6, (8, 12))])
def test_every_loader_sees_the_photo_as_it_was_read(tmp_path, format, orientation, size):
    name = f"a.{format.lower()}"
    files = {name: turned(noise(8, 12), orientation, format), "a_seg.png": np.ones(size, "u1")}
    source = dataset(tmp_path / "in", SEMANTIC, [{"image": name, "seg": "a_seg.png"}], files=files)
    assert [f.fix for f in findings(source)] == ["safe"]
    fixed(source, out := tmp_path / "out")
    with Image.open(out / samples_in(out)[0]["image"]) as image:
        assert (np.asarray(image) == dsdlkit.load(source)[0].read_image()).all()
        assert (np.asarray(ImageOps.exif_transpose(image)) == np.asarray(image)).all()
        assert image.format == "PNG" or image.getexif()[271] == "a camera"


def test_a_turned_photo_keeps_its_name_and_replaces_no_mask(tmp_path):
    files = {"a.jpg": turned(noise(8, 12), 6), "a.png": np.ones((12, 8), "u1")}
    source = dataset(tmp_path / "in", SEMANTIC, [{"image": "a.jpg", "seg": "a.png"}], files=files)
    assert fixed(source, tmp_path / "out").valid
    assert samples_in(tmp_path / "out") == [{"image": "from-jpg/a.png", "seg": "a.png"}]


@pytest.mark.parametrize(
    ("is_voc", "sound", "safety"), [(False, 2, "safe"), (False, 1, "unsafe"), (True, 1, "safe")]
)
def test_a_reordered_palette_is_safe_only_where_the_true_one_is_sure(
    tmp_path, is_voc, sound, safety
):
    values = grey([[0, 1, 2, 3]])
    colours = voc_palette() if is_voc else [[9, 9, 90], [200, 0, 0], [0, 200, 0], [0, 0, 200]]
    maps = [with_palette(values, colours)] * sound + [
        with_palette(values, colours[:4], [2, 0, 3, 1])
    ]
    files = {f"{n}.png": each for n, each in enumerate(maps)}
    source = dataset(
        tmp_path / "in", {"seg": "LabelMap[Dom]"}, [{"seg": n} for n in files], files=files
    )
    assert {(f.code, f.fix) for f in findings(source)} == {("palette-reordered", safety)}
    assert fixed(source, tmp_path / "safe").valid == (safety == "safe")
    assert fixed(source, tmp_path / "out", unsafe_fixes=True).valid
    assert labels_in(tmp_path / "out") == [values.tolist()] * len(maps)


def test_rings_boxes_and_areas(tmp_path):
    source = things(
        tmp_path / "in",
        {"polygon": [*SQUARE, [[0, 0], [1, 1]], [[0, 0], [3, 0], [6, 0]]], "bbox": [1, 1, 4, 4.5]},
        {"polygon": RING, "bbox": [5, 5, -4, -4], "area": 99},
        {"polygon": SQUARE, "bbox": [1, 1], "area": 15.5},
        {"polygon": SQUARE, "area": 2000},
        {"polygon": [[0, 0], [3, 0], [6, 0]]},
    )
    assert fixed(source, tmp_path / "safe").valid
    expected = [
        {"polygon": SQUARE, "bbox": [1, 1, 4, 4.5]},
        {"polygon": SQUARE, "bbox": [1, 1, 4, 4], "area": 16},
        {"polygon": SQUARE, "bbox": [1, 1, 4, 4], "area": 15.5},
        {"polygon": SQUARE, "area": 2000},
        {"polygon": [[0, 0], [3, 0], [6, 0]]},
    ]
    expected = [{"label": "things.car", **each} for each in expected]
    assert samples_in(tmp_path / "safe")[0]["things"] == expected
    fixed(source, tmp_path / "out", unsafe_fixes=True)
    assert samples_in(tmp_path / "out")[0]["things"] == [*expected[:3], expected[3] | {"area": 16}]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *(("Car", "car"), ("cra", "car"), ("persn", "person"), ("perzon", "person")),
        *(("Traffic-Light", "traffic light"), ("cat", None), ("lane_3", None), ("boad", None)),
    ],
)
def test_a_misspelling_is_one_slip_from_one_name(typed, meant):
    assert (
        Speller(["car", "person", "traffic light", "lane_1", "board", "broad"]).meant(typed)
        == meant
    )


def test_labels_are_guessed_only_when_asked(tmp_path):
    source = things(tmp_path / "in", {"polygon": SQUARE, "label": "persn"})
    assert [f.fix for f in findings(source)] == ["unsafe"]
    outcome = run("fix", source, tmp_path / "safe")
    assert (outcome.status, codes(tmp_path / "safe")) == (1, ["unknown-label"])
    outcome = run("fix", source, tmp_path / "out", "--unsafe-fixes")
    assert outcome.status == 0
    assert (
        "guessed: sample 0, `things[0].label`: `things.person`, in place of `persn`" in outcome.out
    )
    source = things(tmp_path / "numbers", *({"polygon": SQUARE, "label": n} for n in (1, 0)))
    fixed(source, tmp_path / "counted", unsafe_fixes=True)
    assert [each["label"] for each in samples_in(tmp_path / "counted")[0]["things"]] == [2, 1]
    source = things(tmp_path / "stray", *({"polygon": SQUARE, "label": n} for n in (2, 0)))
    assert fixed(source, tmp_path / "kept", unsafe_fixes=True).changes == ()


@pytest.mark.parametrize(("val", "added"), [([[1, 255]], 1), ([[3, 255]], 0)])
def test_maps_that_count_from_0_are_judged_across_all_splits(tmp_path, val, added):
    maps = {"train": grey([[0, 1, 2]]), "val": grey(val)}
    for split, values in maps.items():
        entry = dataset(
            tmp_path / "in" / split,
            {"seg": "LabelMap[Dom]"},
            [{"seg": "a.png"}],
            files={"a.png": values},
        )
        entry.rename(entry.with_name(f"{split}.json"))
    fixed(tmp_path / "in", tmp_path / "out", unsafe_fixes=True)
    for split, values in maps.items():
        assert labels_in(tmp_path / "out", split=split) == [
            np.where(values == 255, 255, values + added).tolist()
        ]


@pytest.mark.parametrize(
    ("size", "safety"), [((4, 6), "unsafe"), ((16, 24), "unsafe"), ((7, 12), None), ((12, 8), None)]
)
def test_only_a_mask_of_the_same_proportions_is_resized(tmp_path, size, safety):
    values = np.random.default_rng(0).integers(1, 4, size, "u1")
    source = one_map(tmp_path / "in", values, (8, 12))
    assert [f.fix for f in findings(source)] == [safety]
    assert fixed(source, tmp_path / "out", unsafe_fixes=True).valid == bool(safety)
    expected = Image.fromarray(values).resize((12, 8), 0) if safety else values
    assert labels_in(tmp_path / "out") == [np.asarray(expected).tolist()]


@pytest.mark.parametrize(
    ("pixels", "classes", "expected"),
    [
        (disc(), ["crack"], disc(value=1)),
        (255 - disc(), ["crack"], 1 - disc(value=1)),
        (disc(value=0), ["crack"], disc(value=0)),
        (disc(), ["crack", "stain"], None),
        (disc(value=1), ["crack"], None),
        (np.vstack([disc(), disc(value=100)]), ["crack"], None),
        (noise(64, 64), ["crack"], None),
        (disc(value=0) + 1, ["crack"], None),
    ],
    ids=[
        "white",
        "inverted",
        "blank",
        "which class",
        "too faint",
        "three values",
        "a photo",
        "all 1",
    ],
)
def test_a_jpeg_mask_of_two_values(tmp_path, pixels, classes, expected):
    source = one_map(
        tmp_path / "in", saved(pixels, "JPEG"), pixels.shape[:2], "a.jpg", classes=classes
    )
    assert [f.fix for f in findings(source)] == [None if expected is None else "unsafe"]
    assert fixed(source, tmp_path / "out", unsafe_fixes=True).valid == (expected is not None)
    assert expected is None or labels_in(tmp_path / "out") == [expected.tolist()]


def test_blended_edges_take_the_nearest_class_and_an_unlisted_class_stays(tmp_path):
    truth = np.hstack([disc(value=1), disc(value=2)])
    colours = np.array([[0, 0, 0], [220, 20, 60], [0, 0, 142], [250, 170, 30]], "u1")
    files = {f"images/{name}.png": noise(64, 128, seed) for seed, name in enumerate("ab")}
    files |= {"masks/a.png": blurred(colours[truth]), "masks/b.png": colours[truth * 3 // 2]}
    write(source := tmp_path / "in", {"classes.txt": "person 220 20 60\ncar 0 0 142", **files})
    assert [(f.sample, f.fix) for f in findings(source)] == [(0, "unsafe"), (1, None)]
    done = fixed(source, tmp_path / "out", unsafe_fixes=True, skip_invalid=True)
    assert done.valid and labels_in(tmp_path / "out", format="masks") == [truth.tolist()]
    assert [line.partition(":")[0] for line in done.left_out] == ["all/b"]


def test_blended_binary_masks_never_lose_their_foreground(tmp_path):
    files = {"images/a.png": photo(64, 64), "masks/a.png": blurred(disc())}
    write(source := tmp_path / "in", {"classes.txt": "background\ncrack", **files})
    assert fixed(source, tmp_path / "one", unsafe_fixes=True).valid
    assert labels_in(tmp_path / "one") == [disc(value=1).tolist()]
    write(source, {"images/b.png": photo(64, 64), "masks/b.png": disc()})
    with pytest.raises(dsdlkit.DataError, match="binary masks"):
        fixed(source, tmp_path / "two", unsafe_fixes=True, skip_invalid=True)
    fixed(source, tmp_path / "two", unsafe_fixes=True, options=ReadOptions(binary=True))
    assert labels_in(tmp_path / "two") == [disc(value=1).tolist()] * 2


def test_a_leak_leaves_the_training_split(tmp_path):
    photos = {"test/t": 0, "train/a": 0, "train/b": 1, "train/c": 2, "val/v": 1, "train_aug/c": 2}
    for name, seed in photos.items():
        quality = 60 if name == "train/b" else 90
        files = {f"images/{name}.jpg": saved(noise(64, 64, seed), "JPEG", quality=quality)}
        write(tmp_path / "in", files | {f"masks/{name}.png": disc(value=1)})
    write(tmp_path / "in", {"classes.txt": "background\ncrack"})
    assert fixed(tmp_path / "in", tmp_path / "safe").written.samples == 6
    done = fixed(tmp_path / "in", tmp_path / "out", unsafe_fixes=True)
    assert [line.partition(":")[0] for line in done.left_out] == ["train/a", "train/b"]


def test_coco_stays_coco_with_its_own_keys(tmp_path):
    keypoints = {"keypoints": [2, 2, 1], "bbox": [1, 1, -4, 4]}
    source = coco(
        tmp_path / "in", keypoints, {"id": 1, "segmentation": [[0, 0], RING]}, name="A.PNG"
    )
    assert {f.fix for f in findings(source)} == {"safe"}
    out = tmp_path / "out"
    assert not fixed(source, out).validation.counts
    first, second = json.loads((out / "annotations/instances_val.json").read_text())["annotations"]
    assert (first["keypoints"], first["bbox"], first["category_id"]) == ([2, 2, 1], [1, 1, 4, 4], 3)
    assert (second["id"], second["segmentation"]) == (2, [RING])


@pytest.mark.parametrize(
    "format", ["dsdl", "masks", "voc", "coco", "coco-panoptic", "yolo", "cityscapes"]
)
def test_a_sample_that_stays_invalid_is_copied_as_it_is(tmp_path, format):
    ones = np.ones((16, 16), "u1")
    samples = [dsdlkit.Sample(name, noise(16, 16, n), ones, ones) for n, name in enumerate("abc")]
    dsdlkit.Dataset.from_samples(["car"], samples).save(
        source := tmp_path / "in", format, workers=1
    )
    photos = sorted(
        p
        for p in source.rglob("*.png")
        if Image.open(p).mode == "RGB" and "annotations" not in p.parts
    )
    photos[0].unlink()
    if format == "yolo":  # There a photo that is gone takes its sample with it.
        photos[0].touch()
    photos[1].write_bytes(photos[1].read_bytes()[:-40])
    errors = dsdlkit.validate(source, workers=1).counts
    assert sum(errors.values()) == 2
    dry = run("fix", source, tmp_path / "out", "--dry-run")
    assert (dry.status, dry.out.count("remains: "), (tmp_path / "out").exists()) == (1, 2, False)
    done = fixed(source, tmp_path / "out")
    copy = dsdlkit.validate(tmp_path / "out", workers=1)
    assert not done.valid and copy.files[0].format == format
    assert copy.counts == errors and done.written.samples == 3
    assert fixed(source, tmp_path / "rest", skip_invalid=True).written.samples == 1


def test_an_annotation_with_an_error_is_kept_or_else_stops_the_copy(tmp_path):
    source = coco(tmp_path / "in", {"category_id": 9}, {"segmentation": "none"})
    assert fixed(source, tmp_path / "out").validation.counts == dsdlkit.validate(source).counts
    outcome = run("fix", coco(tmp_path / "stray", {"image_id": 9}), tmp_path / "none")
    assert outcome.status == 1 and "no image has the id 9" in outcome.err
    assert "--skip-invalid" in outcome.err and not (tmp_path / "none").exists()


@pytest.mark.parametrize(
    "wrong",
    [
        None,
        7,
        [],
        {"things": 5, "image": {"$loc": 1}},
        {"image": "../x", "things": [3, {"polygon": {}}]},
    ],
)
def test_values_of_any_shape_are_kept_or_skipped(tmp_path, wrong):
    sound = {"image": "a.png", "things": [{"label": "things.car", "polygon": SQUARE}]}
    source = dataset(
        tmp_path / "in", OBJECTS, [wrong, sound], structs=THING, files={"a.png": photo(8, 8)}
    )
    assert not fixed(source, tmp_path / "kept", unsafe_fixes=True).valid
    assert samples_in(tmp_path / "kept") == [wrong, sound]
    assert fixed(source, tmp_path / "rest", skip_invalid=True).valid
    assert samples_in(tmp_path / "rest") == [sound]
    assert dsdlkit.convert(source, tmp_path / "coco", None, "coco", skip_invalid=True).samples == 1


def test_a_repeated_key_is_not_settled_in_silence(tmp_path):
    text = '{"samples": [{"seg": [[1]], "seg": [[2]]}, {"seg": [[3]]}]}'
    source = dataset(tmp_path / "in", {"seg": "LabelMap[Dom]"}, text)
    with pytest.raises(dsdlkit.DataError, match="duplicate-key"):
        fixed(source, tmp_path / "out")
    assert fixed(source, tmp_path / "out", skip_invalid=True).written.samples == 1


def test_no_file_is_copied_through_a_link_that_leaves_the_dataset(tmp_path):
    source = one_map(tmp_path / "in", np.dstack([disc(value=1)] * 3))
    (tmp_path / "in/seg/a.png").rename(tmp_path / "secret.png")
    (tmp_path / "in/seg/a.png").symlink_to(tmp_path / "secret.png")
    with pytest.raises(dsdlkit.DataError, match="--follow-links"):
        fixed(source, tmp_path / "out")
    assert fixed(source, tmp_path / "out", follow_links=True).valid


def test_the_example_of_mistakes(tmp_path):
    done = dsdlkit.fix(
        EXAMPLES / "mistakes", tmp_path / "out", unsafe_fixes=True, skip_invalid=True
    )
    assert (done.valid, len(done.changes), len(done.left_out)) == (True, 3, 2)


@pytest.mark.parametrize("name", ["voc", "cityscapes", "ade20k", "ade150", "coco", "coco-panoptic"])
def test_real_samples_keep_every_pixel(shared, tmp_path, name):
    source = shared / "data" / name
    assert dsdlkit.fix(source, tmp_path / "out").valid
    split = dsdlkit.formats.splits_of(source)[0]
    before, after = (
        dsdlkit.count(each, split=split).to_dict() for each in (source, tmp_path / "out")
    )
    assert after["classes"] == before["classes"]


def test_photos_of_one_name_keep_their_rows(tmp_path):
    files = {"data.yaml": "names: [car]\ntrain: [day/images, night/images]"}
    for seed, name in enumerate(["day", "night"]):
        files[f"{name}/images/1.png"] = noise(16, 16, seed)
        files[f"{name}/labels/1.txt"] = "0 0.1 0.1 0.6 0.1 0.6 0.6\n" * (seed + 1)
    write(tmp_path / "in", files)
    assert fixed(tmp_path / "in", tmp_path / "out").valid
    assert [len(each.read_instances()) for each in dsdlkit.load(tmp_path / "out")] == [1, 2]


def test_each_coco_file_keeps_its_own_categories(tmp_path):
    source = coco(tmp_path / "in", {"segmentation": RING})
    other = {"images": [], "annotations": [], "categories": [{"id": 3, "name": "Car"}]}
    other["images"] = [{"id": 1, "file_name": "a.png"}]
    write(source, {"annotations/instances_train.json": other, "train/a.png": noise(8, 8)})
    assert [change.fix for change in fixed(source, tmp_path / "out").changes] == ["safe"]
    for split, name in ("train", "Car"), ("val", "car"):
        categories = dsdlkit.load(tmp_path / "out", split=split).categories
        assert [(each.id, each.name) for each in categories] == [(3, name)]
    assert dsdlkit.count(tmp_path / "out", split="val").pixels == 128


def test_only_what_leaks_in_the_copy_is_left_out(tmp_path):
    def split(name, *photos):
        samples = [
            {"image": path, "seg": "ok.png" if is_sound else "none.png"}
            for path, _, is_sound in photos
        ]
        files = {path.lower(): noise(32, 32, seed) for path, seed, _ in photos}
        entry = dataset(
            tmp_path / "in" / name,
            SEMANTIC,
            samples,
            files=files | {"ok.png": np.ones((32, 32), "u1")},
        )
        entry.rename(entry.with_name(f"{name}.json"))

    split("train", ("A.png", 0, True), ("b.png", 1, True), ("c.png", 2, True))
    split("val", ("v.png", 0, True), ("w.png", 1, False))
    split("test", ("v.png", 0, True))
    split("extra", ("x.png", 3, False))
    done = fixed(tmp_path / "in", tmp_path / "out", unsafe_fixes=True, skip_invalid=True)
    names = sorted(line.partition(":")[0] for line in done.left_out)
    assert names == ["extra/sample 0", "train/sample 0", "val/sample 1"]
    assert done.written.splits == {"extra": 0, "test": 1, "train": 2, "val": 1}
    assert "left out the whole split `extra`" in done.written.notes


@pytest.mark.parametrize(
    ("spoil", "safety"), [(lambda m: np.dstack([m] * 3), "safe"), (lambda m: m[::2, ::2], "unsafe")]
)
def test_cityscapes_labels_are_made_anew_from_its_instances(tmp_path, spoil, safety):
    labels, stem = disc(value=7), "gtFine/val/x/x_gtFine_"
    files = {f"{stem}labelIds.png": spoil(labels), f"{stem}instanceIds.png": labels}
    write(source := tmp_path / "in", files | {"leftImg8bit/val/x/x_leftImg8bit.png": photo(64, 64)})
    assert [each.fix for each in findings(source)] == [safety]
    assert fixed(source, tmp_path / "safe").valid == (safety == "safe")
    assert len(fixed(source, tmp_path / "out", unsafe_fixes=True).changes) == 1
    assert (np.asarray(Image.open(tmp_path / f"out/{stem}labelIds.png")) == labels).all()


def test_a_misspelt_name_in_vocs_xml(tmp_path):
    xml = "<annotation><object><name>Dog</name></object></annotation>"
    files = {"JPEGImages/a.jpg": photo(64, 64), "SegmentationClass/a.png": disc(value=12)}
    write(source := tmp_path / "in", files | {"Annotations/a.xml": xml})
    assert [each.fix for each in findings(source)] == ["unsafe"]
    assert not fixed(source, tmp_path / "safe").valid
    assert fixed(source, tmp_path / "out", unsafe_fixes=True).valid
    assert "<name>dog</name>" in (tmp_path / "out/Annotations/a.xml").read_text()


def test_a_mask_finds_its_photo_in_another_case(tmp_path):
    files = {"images/B.JPG": photo(64, 64), "masks/b.png": disc(value=1), "classes.txt": "crack"}
    write(tmp_path, files)
    assert findings(tmp_path) == []


def fixed_things(tmp_path, fields, thing):
    structs = {"Thing": {"label": "Label[Dom]", "polygon": "Polygon", **fields}}
    samples = [{"image": "a.png", "things": [{"label": 1, "polygon": SQUARE, **thing}]}]
    path = dataset(tmp_path / "in", OBJECTS, samples, structs=structs, files={"a.png": photo(6, 6)})
    dsdlkit.fix(path, tmp_path / "out")
    (sample,) = json.loads((tmp_path / "out/samples.json").read_text())["samples"]
    return sample["things"][0]


@pytest.mark.parametrize(
    ("fields", "thing"),
    [
        ({"head": "BBox", "box": "BBox"}, {"head": [1, 1, 1, 1], "box": [0, 0, 6, 6]}),
        ({"whole": "Polygon", "area": "Num"}, {"whole": [[[0, 0], [6, 0], [6, 6]]], "area": 99}),
    ],
)
def test_a_box_or_an_area_that_may_be_of_something_else_stays(tmp_path, fields, thing):
    assert fixed_things(tmp_path, fields, thing).items() >= thing.items()


@pytest.mark.parametrize(
    ("box", "expected"),
    [([0, 0, 6, 2], [0, 0, 6, 2]), ([-9, 0, 19, 2], [-9, 0, 19, 2]), ([3, 3, 1, 1], [0, 0, 6, 2])],
)
def test_a_box_may_stop_at_the_edge_of_the_image(tmp_path, box, expected):
    thing = {"polygon": [[[-9, 0], [10, 0], [10, 2], [-9, 2]]], "bbox": box}
    assert fixed_things(tmp_path, {"bbox": "BBox"}, thing)["bbox"] == expected
    assert "box-misses-polygon" not in codes(tmp_path / "out")


def test_a_file_with_the_name_of_one_of_ours_is_not_overwritten(tmp_path):
    samples, files = [{"notes": "dataset.yaml"}], {"dataset.yaml": "mine"}
    path = dataset(tmp_path / "in", {"notes": "Loc"}, samples)
    write(tmp_path / "media", files)
    with pytest.raises(dsdlkit.UsageError, match="a file of its own by that name"):
        dsdlkit.fix(path, tmp_path / "out", options=ReadOptions(media_root=tmp_path / "media"))


@pytest.mark.parametrize(
    "listed",
    ["background\nperson\ncar", "0 sky\n1 a\n2 b", "background 0 0 0\nleaf 0 128 0\nrust 128 0 0"],
)
def test_a_voc_set_keeps_its_own_values_and_colours(tmp_path, listed):
    files = {"classes.txt": listed, "JPEGImages/a.png": photo(1, 4)}
    write(tmp_path / "in", files | {"SegmentationClass/a.png": grey([[0, 1, 2, 255]])})
    assert dsdlkit.fix(tmp_path / "in", tmp_path / "out").valid
    with Image.open(tmp_path / "out/SegmentationClass/a.png") as mask:
        assert np.array(mask).tolist() == [[0, 1, 2, 255]]
        assert "leaf" not in listed or mask.getpalette()[3:6] == [0, 128, 0]
    before, after = (dsdlkit.load(tmp_path / each).categories for each in ("in", "out"))
    assert before == after


def test_files_whose_names_differ_only_in_their_suffixs_case_stay_apart(tmp_path):
    files = {
        name: saved(np.full((1, 1, 3), n, np.uint8), "BMP")
        for n, name in ((1, "m.bmp"), (2, "m.BMP"))
    }
    path = dataset(
        tmp_path / "in", {"seg": "LabelMap[Dom]"}, [{"seg": e} for e in files], files=files
    )
    dsdlkit.fix(path, tmp_path / "out")
    assert [each.seg.read().item() for each in dsdlkit.load(tmp_path / "out")] == [1, 2]


@pytest.mark.parametrize("key", ["polygon", "bbox", "area"])
def test_a_number_that_no_float_holds_stops_nothing_with_a_traceback(tmp_path, key):
    huge = {"polygon": [[[1.5, 1], [10**400, 1], [5, 5]]], "bbox": [1.5, 1, 10**400, 4]}
    path = things(tmp_path / "in", {"polygon": SQUARE, key: huge.get(key, 10**400)})
    document = support.coco_document()
    document["annotations"][0]["area" if key == "area" else "bbox"] = huge.get(key, 10**400)
    for number, source in enumerate((path, support.coco(tmp_path / "coco", document))):
        assert run("validate", source).status == 1
        assert run("fix", source, tmp_path / str(number)).status in (0, 1)


def test_samples_of_one_name_are_listed_with_their_new_names(tmp_path):
    city, document = support.cityscapes(tmp_path / "city"), support.coco_document()
    for top in "gtFine", "leftImg8bit":
        shutil.copytree(city / top / "val/ulm", city / top / "val/zurich")
    document["images"][1]["file_name"] = "a.jpg"
    same = support.coco(tmp_path / "coco", document)
    document["images"][1]["file_name"] = "A.jpg"
    but_for_case = support.coco(tmp_path / "cased", document)
    (but_for_case / "val/empty.jpg").rename(but_for_case / "val/A.jpg")
    for root, name in (city, "ulm_000001_000019_2"), (same, "a_2"), (but_for_case, "A_2"):
        (change,) = fixed(root, copy := tmp_path / name).changes
        assert f"named `{name}`" in change.what
        assert dsdlkit.load(copy).heads[1].name == name
        assert fixed(copy, tmp_path / "again", dry_run=True).changes == ()


def test_classes_of_one_name_are_listed_unless_the_copy_keeps_it(tmp_path):
    masks = support.masks(tmp_path / "masks", "1 door\n2 door\n3 wall", [[1, 2, 3]])
    assert list(map(str, fixed(masks, tmp_path / "a").changes)) == [
        f"the class `door`: named `door ({n})`, to tell it from the others" for n in (1, 2)
    ]
    assert fixed(tmp_path / "a", tmp_path / "again").changes == ()
    document = support.coco_document()
    document["categories"][1]["name"] = "person"
    assert fixed(support.coco(tmp_path / "coco", document), tmp_path / "b").changes == ()
    written = support.read_json(tmp_path / "b/annotations/instances_val.json")
    assert [each["name"] for each in written["categories"]] == ["person", "person"]


def test_a_panoptic_segments_new_box_and_area_are_listed(tmp_path):
    root, name = support.coco_panoptic(tmp_path / "in"), "annotations/panoptic_val.json"
    sound, spoilt = support.read_json(root / name), support.read_json(root / name)
    first, second, *_ = spoilt["annotations"][0]["segments_info"]
    first["area"] += 1
    del second["area"], second["bbox"]
    support.write(root / name, spoilt)
    done = fixed(root, tmp_path / "out")
    assert list(map(str, done.changes)) == [
        "a, segment 300: the area of its mask, 4, in place of 5",
        "a, segment 12: the box of its mask, [6, 2, 2, 2]",
        "a, segment 12: the area of its mask, 4",
    ]
    assert support.read_json(tmp_path / "out" / name)["annotations"] == sound["annotations"]
    assert not done.written.losses


def test_the_area_that_a_bare_box_is_given_is_listed(tmp_path):
    done = fixed(coco(tmp_path / "in", {"segmentation": [], "area": None}), tmp_path / "out")
    assert list(map(str, done.changes)) == [
        "a, annotation 1: an area, since its format asks for one"
    ]
    assert fixed(tmp_path / "out", tmp_path / "again").changes == ()
