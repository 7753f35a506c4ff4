"""What a whole run reports: folding, order, templates, media paths and splits."""

import os

import pytest

import dsdlkit
from dsdlkit.language.templates import Conformance
from tests.datasets import SQUARE, codes, dataset, findings, photo, write
from tests.support import EXAMPLES

FORMS = {
    "semantic": ("semantic", "map"),
    "instance-map": ("instance", "map"),
    "instance-polygon": ("instance", "polygon"),
    "panoptic-map": ("panoptic", "map"),
    "panoptic-polygon": ("panoptic", "polygon"),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_example_is_clean_and_conforms(name):
    report, (task, form) = dsdlkit.validate(EXAMPLES / name), FORMS[name]
    assert report.findings == []
    struct = f"{task.title()}SegmentationSample"
    assert report.files[0].template == Conformance(struct, task, form, exact=True)


def test_conformance_goes_by_type_not_by_name(tmp_path):
    path = dataset(tmp_path, {"photo": "Image", "gt": "LabelMap[Dom]", "n": "Int"}, [])
    template = dsdlkit.validate(path).files[0].template
    assert (template.task, template.exact) == ("semantic", False)
    path = dataset(tmp_path, {"image": "Image", "label": "Label[Dom]"}, [])
    assert dsdlkit.validate(path).files[0].template is None


def test_many_missing_images_are_one_finding(tmp_path):
    samples = [{"image": f"{n}.jpg", "map": f"{n}.png"} for n in range(250)]
    path = dataset(tmp_path, {"image": "Image", "map": "LabelMap[Dom]"}, samples)
    report = dsdlkit.validate(path)
    (found,) = report.findings
    assert (report.counts, found.repeats) == ({"media-missing": 500}, 499)
    assert "--media-root" in found.hint
    assert "--no-media" in found.hint
    assert [each.sample for each in findings(path, fold=False)] == sorted([*range(250)] * 2)


def test_a_rare_mistake_is_not_hidden_by_a_common_one(tmp_path):
    samples = [{"x": "persn"}] * 300 + [{"x": "zebra"}]
    found = findings(dataset(tmp_path, {"x": "Label[Dom]"}, samples))
    assert [(each.sample, each.repeats) for each in found] == [(0, 299), (300, 0)]


def test_the_valid_parts_of_a_faulty_sample_are_still_checked(tmp_path):
    fields = {"n": "Int", "need": "Int", "image": "Image", "box": "BBox", "polygon": "Polygon"}
    sample = {"n": "x", "ned": 1, "image": "no.jpg", "box": [9, 9, 1, 1], "polygon": SQUARE}
    assert codes(dataset(tmp_path, fields, [sample])) == [
        "box-misses-polygon",
        "media-missing",
        "missing-field",
        "undeclared-key",
        "wrong-type",
    ]


def test_results_do_not_depend_on_the_workers(tmp_path):
    samples = [
        {"image": f"{n % 280}.png", "x": n % 5, **({f"k{n % 3}": {"a": 1}} if n % 2 else {})}
        for n in range(300)
    ]
    path = dataset(tmp_path, {"image": "Image", "x": "Label[Dom]"}, samples)
    alone, together = (dsdlkit.validate(path, workers=dsdlkit.Workers(jobs)) for jobs in (1, 2))
    assert alone == together
    assert alone.counts == {
        "duplicate-image": 20,
        "media-missing": 300,
        "undeclared-key": 150,
        "unknown-label": 120,
    }


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("in/a.png", []),
        ("in\\a.png", []),
        ("./in/../in/a.png", []),
        ("link.png", []),
        ({"$loc": "in/a.png", "$descr": {"a": 1}}, []),
        ("../outside.png", ["media-outside-root"]),
        ("/etc/hostname", ["media-outside-root"]),
        ("C:\\a.png", ["media-outside-root"]),
        ("file:///a.png", ["media-outside-root"]),
        ("$alias/a.png", ["media-unresolved"]),
        ("::cityscapes::7", ["media-unresolved"]),
        ("in", ["media-unreadable"]),
        ("pipe.png", ["media-unreadable"]),
        ("dataset.json", ["media-unreadable"]),
        ("a\x00.png", ["media-missing"]),
        ("x" * 5000, ["media-missing"]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_media_paths(tmp_path, path, expected):
    root = tmp_path / "root"
    files = {"in/a.png": photo(1, 1), "../outside.png": photo(1, 1)}
    entry = dataset(root, {"image": "Image"}, [{"image": path}], files=files)
    (root / "link.png").symlink_to(tmp_path / "outside.png")
    os.mkfifo(root / "pipe.png")
    assert codes(entry) == expected
    assert codes(entry, media=False) == []


def test_a_stated_shape_must_be_the_images(tmp_path):
    samples = [{"image": "a.png", "shape": [2, 3]}]
    for mode, expected in ("hw", []), ("wh", ["size-mismatch"]):
        fields = {"image": "Image", "shape": f"ImageShape[{mode}]"}
        assert codes(dataset(tmp_path, fields, samples, files={"a.png": photo(2, 3)})) == expected


def test_splits_are_compared_by_content_or_without_media_by_path(tmp_path):
    def split(name, images):
        samples = [{"image": each} for each in images]
        return dataset(tmp_path / name, {"image": "Image"}, samples, files=images)

    train = split("train", {"1.png": photo(1, 1), "2.png": photo(2, 2)})
    val = split("val", {"1.png": photo(3, 3), "copy.png": photo(2, 2)})
    for options, sample in ({}, 1), ({"media": False, "media_root": tmp_path}, 0):
        (found,) = findings([train, val], **options)
        assert (found.code, found.sample) == ("image-in-several-splits", sample)


@pytest.mark.parametrize("media", [True, False])
def test_equal_names_under_different_roots_are_different_images(tmp_path, media):
    def split(folder, image):
        return dataset(tmp_path / folder, {"image": "Image"}, [{"image": image}])

    train, leaks = split("train", "a.png"), {"media": media, "select": ["image-in-several-splits"]}
    assert codes([train, split("val", "a.png")], **leaks) == []
    assert codes([train, split(".", "train/a.png")], **leaks) == leaks["select"]


def test_many_splits_that_share_images_are_folded_together(tmp_path):
    samples = [{"image": f"{number}.png"} for number in range(50)]
    splits = [dataset(tmp_path / f"s{n}", {"image": "Image"}, samples) for n in range(30)]
    report = dsdlkit.validate(splits, media=False, media_root=tmp_path)
    assert report.counts == {"image-in-several-splits": 29 * 50}
    assert sum(1 + each.repeats for each in report.findings) == 29 * 50
    assert len(report.findings) == len({each.file for each in report.findings}) == 20
    assert len(findings(splits, media=False, media_root=tmp_path, fold=False)) == 29 * 50


def test_an_unused_class_needs_all_maps_read(tmp_path):
    path = dataset(tmp_path, {"m": "LabelMap[Dom]"}, [{"m": [[1, 3]]}, {"m": "a.png"}])
    assert dsdlkit.validate(path, media=False).counts == {}
    write(tmp_path, {"a.png": photo(1, 1)[..., 0]})
    (found,) = dsdlkit.validate(path).findings
    assert (found.code, found.excerpt.marked) == ("unused-class", '"things.car"')


def test_a_stray_key_beside_a_location_warns(tmp_path):
    samples = [{"image": "a.png"}, {"image": {"$loc": "b.png", "$desc": {}}}]
    (found,) = findings(dataset(tmp_path, {"image": "Image"}, samples), media=False)
    assert (found.code, found.pointer) == ("undeclared-key", "/image/$desc")
    assert found.hint == "did you mean `$descr`?"


def test_samples_in_many_files_are_found_where_they_are(tmp_path):
    path = dataset(tmp_path, {"image": "Image", "n": "Int"}, [])
    path.write_text(path.read_text().replace("samples.json", "parts"))
    samples = [{"image": f"{number}.png", "n": number} for number in range(400)]
    samples[3]["n"], samples[201]["extra"], samples[399]["image"] = "x", 1, "2.png"
    write(tmp_path, {f"parts/{n:03}.json": {"samples": samples[2 * n :][:2]} for n in range(200)})
    found = findings(path, media=False)
    assert [(each.code, each.sample, each.file[-8:]) for each in found] == [
        ("wrong-type", 3, "001.json"),
        ("undeclared-key", 201, "100.json"),
        ("duplicate-image", 399, "199.json"),
    ]
    assert "the image of sample 2" in found[2].message


def test_labels_of_a_large_domain_are_judged_like_those_of_a_small_one(tmp_path):
    labels = ["c0", "Dom::c999", 1000, 7.0, None, "c1000", 1001, 0, ["c0"], True]
    classes = [f"c{number}" for number in range(1000)]
    path = dataset(tmp_path, {"x?": "Label[Dom]"}, [{"x": x} for x in labels], classes=classes)
    assert [(each.sample, each.code) for each in findings(path)] == [
        *((sample, "unknown-label") for sample in (5, 6, 7)),
        *((sample, "wrong-type") for sample in (8, 9)),
    ]
