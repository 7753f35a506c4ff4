import re
import shlex
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dsdlkit import Dataset, Object, Sample, Workers
from dsdlkit.explanations import explain
from dsdlkit.findings import Rule
from dsdlkit.formats import ReadOptions
from dsdlkit.maps import encode_rle
from dsdlkit.report import Predictions, write_report
from dsdlkit.report.charts import confusion_matrix, ranked_mistakes
from dsdlkit.report.listing import Entry
from dsdlkit.report.page import Contents, write_page
from dsdlkit.report.salvage import Source
from tests.datasets import SQUARE, STREET, dataset, grey, photo, write
from tests.report.reading import data_of, gallery_of, matrix_of, page_of, sample_of, script_of
from tests.support import EXAMPLES, run

MAPS = {"labels": "LabelMap[dom=Dom]"}
THINGS = {"Thing": {"label": "Label[Dom]", "box": "BBox", "shape": "Polygon"}}


@pytest.fixture(autouse=True)
def small_and_quick(monkeypatch):
    """The charts' library and full-size thumbnails matter only in a browser."""
    monkeypatch.setattr("dsdlkit.report.page.get_plotlyjs", str)
    monkeypatch.setattr("dsdlkit.report.thumbnails._LONGEST_SIDE", 24)


@pytest.mark.parametrize("rule", Rule, ids=lambda rule: rule.code)
def test_every_kind_of_broken_dataset_gets_a_report(tmp_path, rule):
    path, *other_splits = explain(rule.code).failing.write(tmp_path / "in")
    written = write_report(path, tmp_path / "out")
    # Some findings are of several DSDL files, of their folder, or of an option of `validate`.
    is_beyond = other_splits or path.is_dir() or explain(rule.code).failing.options
    assert is_beyond or rule.code in written.validation.counts
    for code in written.validation.counts:
        assert f'<span class="badge">{code}</span>' in page_of(tmp_path / "out")


def test_the_statistics_cover_all_and_the_gallery_has_findings_and_rare_classes(tmp_path):
    samples = [{"labels": [[1, 1]]} for _ in range(500)]
    samples[77] = {"labels": [[1, 3]]}
    samples[300]["extra"] = 1
    samples[400:430] = [{"labels": [[1, 9]]}] * 30
    path, out = dataset(tmp_path / "in", MAPS, samples), tmp_path / "out"
    outcome = run("report", path, "--output", out, "--gallery", 35)
    assert outcome.status == 1
    assert "leave out 30 samples of 500" in outcome.err
    shown = gallery_of(out)
    assert (len(shown), shown[:31], 77 in shown) == (35, [*range(400, 430), 300], True)
    for said in outcome.err, page_of(out):
        assert "465 samples of 500 are listed but not drawn, none with findings" in said
    listed = script_of(out, "list")
    assert [listed["labels"][index] for index in (0, 77, 400)] == [[1], [1, 3], [1]]
    assert [index for index, codes in enumerate(listed["codes"]) if codes] == sorted(shown[:31])
    assert [row["value"] for row in data_of(out)["charts"]["pixels"]["rows"]] == [939, 1]

    run("report", path, "--output", out, "--gallery", 4)
    assert "496 samples of 500 are listed but not drawn, 27 with" in page_of(out)
    assert len(list(out.glob("samples/[0-9]*.js"))) == 4


def test_findings_reach_their_samples_up_to_a_bound_that_the_page_admits(tmp_path, monkeypatch):
    monkeypatch.setattr("dsdlkit.report.building._FINDINGS_PER_KIND", 1100)
    path = dataset(tmp_path / "in", MAPS, [{"labels": [[1]], "extra": 1}] * 1200)
    write_report(path, tmp_path / "out", gallery=1)
    assert list(script_of(tmp_path / "out", "findings-1")) == list(map(str, range(1000, 1100)))
    assert "100 repeats of the commonest findings" in page_of(tmp_path / "out")


def test_a_file_is_not_read_again_for_each_invalid_sample(tmp_path, monkeypatch):
    path = dataset(tmp_path / "in", MAPS, [{"labels": [[2]]}, {"labels": 7}, "text"])
    monkeypatch.delattr("dsdlkit.language.samples._located")
    write_report(path, tmp_path / "out")
    assert script_of(tmp_path / "out", "list")["labels"] == [[2], [], []]


def test_a_repair_is_named_beside_the_hint(tmp_path):
    path = dataset(tmp_path / "in", MAPS, [{"labels": [[9]]}])
    source = Source.of(path, None, None, None, ReadOptions(), False, True)
    checked = source.validate(1, Workers(1))
    finding = replace(checked.findings[0], hint="mend it", fix="safe")
    (tmp_path / "samples").mkdir()
    write_page(tmp_path, Contents(source, replace(checked, findings=[finding]), [Entry()]))
    assert "mend it · <code>dsdlkit fix</code> repairs this" in page_of(tmp_path)
    assert script_of(tmp_path, "findings-0")["0"][1][0][-1] == f"mend it · {finding.cure}"


def test_the_advice_on_the_page_can_be_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples = [{"image": f"{number}.png", "labels": [[1]]} for number in range(7)]
    path = dataset(Path("my data"), MAPS | {"image": "Image"}, samples)
    assert run("report", path, "-o", "a").status == 1
    page = unescape(page_of(Path("a")))
    command = shlex.split(re.search("<code>dsdlkit (validate .*?)</code>", page)[1])
    assert run(*command).out.count("[media-missing]") == 7
    assert "--no-media" in page
    assert run("report", path, "-o", "b", "--no-media").status == 0
    assert script_of(Path("b"), "list")["paths"] == [each["image"] for each in samples]
    assert not gallery_of(Path("b"))


def test_what_is_valid_in_an_invalid_sample_is_still_drawn(tmp_path):
    things = [
        5,
        {"label": "things.bar", "box": [1, 1, 4, 4], "shape": SQUARE},
        {"label": 2, "box": [1, 2], "shape": [[[6, 6], [9, 6], [9, 9]]]},
        {"label": 3, "box": [0, 0, 1, 1], "shape": [[1, "x"]]},
        {"box": [1, 1, 4, 4], "shape": SQUARE},
    ]
    samples = [{"image": "a.png", "things": things}, "text", {"image": 7, "things": {"a": 1}}]
    fields, files = {"image": "Image", "things": "List[Thing]"}, {"a.png": photo(10, 10)}
    path = dataset(tmp_path / "in", fields, samples, structs=THINGS, files=files)
    write_report(path, tmp_path / "out")
    sample = sample_of(tmp_path / "out", 0)
    assert [
        (o["label"], o["caption"], bool(o["rings"]), o["box"]) for o in sample["objects"].values()
    ] == [
        (0, "things.bar · /things/1", True, [1, 1, 4, 4]),
        (2, "/things/2", True, None),
        (3, "/things/3", False, [0, 0, 1, 1]),
        (0, "? · /things/4", True, [1, 1, 4, 4]),
    ]
    assert all(each["at_fault"] for each in sample["objects"].values())
    listed = script_of(tmp_path / "out", "list")
    assert listed["drawn"] == [[0, True], [1, False], [2, False]]
    assert (listed["paths"][0], listed["labels"]) == ("a.png", [[2, 3], [], []])


def test_a_stated_size_past_the_limit_is_not_drawn(tmp_path):
    fields = {"image": "Image", "size": "ImageShape", "things": "List[Thing]"}
    things = [{"label": 2, "box": [1, 1, 4, 4], "shape": SQUARE}]
    samples = [{"image": "gone.png", "size": [2**40, 2], "things": things}]
    write_report(dataset(tmp_path / "in", fields, samples, structs=THINGS), tmp_path / "out")
    assert "past the limit" in sample_of(tmp_path / "out", 0)["notes"][-1]


def test_a_large_image_is_reduced_but_its_map_is_whole(tmp_path):
    labels = np.ones((2000, 4200), np.uint8)
    labels[1001, 2000] = 37
    samples, files = [{"image": "a.jpg", "labels": "m.png"}], {"a.jpg": labels, "m.png": labels}
    path = dataset(tmp_path / "in", MAPS | {"image": "Image"}, samples, files=files)
    write_report(path, tmp_path / "out")
    sample = sample_of(tmp_path / "out", 0)
    assert np.shape(Image.open(tmp_path / "out" / sample["photo"])) == (667, 1400, 3)
    assert np.array_equal(sample["planes"]["labels"], labels)
    assert np.argwhere(sample["planes"]["faults"]).tolist() == [[1001, 2000]]
    assert [row["label"] for row in sample["legend"]] == [1, 37]


def test_noise_is_thinned_but_its_faults_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr("dsdlkit.report.viewer._MOST_RUNS", 100)
    labels = np.random.default_rng(0).integers(1, 4, (29, 29))
    labels[4, 4] = 9
    write_report(dataset(tmp_path / "in", MAPS, [{"labels": labels.tolist()}]), tmp_path / "out")
    planes = sample_of(tmp_path / "out", 0)["planes"]
    assert np.array_equal(planes["labels"], labels[::3, ::3])
    assert np.argwhere(planes["faults"]).tolist() == [[4, 4]]


def test_a_thumbnail_rings_each_stray_pixel(tmp_path, monkeypatch):
    monkeypatch.setattr("dsdlkit.report.thumbnails._LONGEST_SIDE", 200)
    labels = np.ones((1000, 2000), np.uint8)
    labels[500, [300, 1700]] = 37
    path = dataset(tmp_path / "in", MAPS, [{"labels": "m.png"}], files={"m.png": labels})
    write_report(path, tmp_path / "out")
    row = np.asarray(Image.open(tmp_path / "out/samples/0-small.jpg"))[50]
    is_pink = (row[:, 0] > 200) & (row[:, 1] < 100)
    assert is_pink[[18, 30, 42, 158, 170, 182]].all() and not is_pink[50:150].any()


def test_a_link_out_of_the_root_is_copied_only_on_request(tmp_path):
    secret = write(tmp_path, {"secret.png": grey([[1, 2]])})
    fields, samples = MAPS | {"image": "Image"}, [{"image": "a.png", "labels": "a.png"}]
    path = dataset(tmp_path / "in", fields, samples)
    (tmp_path / "in/a.png").symlink_to(secret)
    refused = run("report", path, "-o", tmp_path / "a")
    assert refused.status == 1 and "--follow-links" in refused.err
    assert not list(tmp_path.glob("a/samples/*.jpg")) and not sample_of(tmp_path / "a", 0)["planes"]
    assert run("report", path, "-o", tmp_path / "b", "--follow-links").status == 0
    assert sample_of(tmp_path / "b", 0)["planes"]["labels"].tolist() == [[1, 2]]


def test_binary_masks_get_no_statistics_until_their_meaning_is_given(tmp_path):
    path = dataset(tmp_path / "in", MAPS, [{"labels": [[0, 255]]}], classes=["crack"])
    assert run("report", path, "-o", tmp_path / "a").status == 1
    assert not data_of(tmp_path / "a")["charts"]
    assert run("report", path, "-o", tmp_path / "b", "--binary").status == 0
    assert sample_of(tmp_path / "b", 0)["planes"]["labels"].tolist() == [[0, 1]]


def test_an_earlier_report_is_replaced_but_no_file_of_anyone_else(tmp_path):
    path, out = dataset(tmp_path / "in", MAPS, [{"labels": [[1]]}]), tmp_path / "out"
    assert run("report", path, "-o", path.parent).status == 2
    out.mkdir()
    assert run("report", path, "-o", out).status == 0
    (out / ".DS_Store").touch()
    assert run("report", path, "-o", out).status == 0
    inside = dataset(out / "data", MAPS, [])
    refused = run("report", inside, "-o", out)
    assert refused.status == 2
    assert "which `dsdlkit report` did not write" in refused.err
    assert path.exists() and inside.exists()


def test_a_map_of_the_wrong_size_is_not_counted(tmp_path):
    samples = [{"image": "a.png", "labels": rows} for rows in ([[1, 1]], [[2]])]
    path = dataset(
        tmp_path / "in", MAPS | {"image": "Image"}, samples, files={"a.png": photo(1, 2)}
    )
    (omission,) = write_report(path, tmp_path / "out").omissions
    assert "leave out 1 sample of 2" in omission
    assert data_of(tmp_path / "out")["charts"]["image_sizes"] == [
        {"width": 2, "height": 1, "images": 1}
    ]


def test_no_prediction_is_wrong_on_a_crowd_or_on_void(tmp_path):
    def side(name, labels, ids):
        samples = [{"labels": [labels], "ids": [ids]}]
        return dataset(tmp_path / name, MAPS | {"ids": "InstanceMap"}, samples)

    truth, found = side("a", [1, 2, 2, 255], [0, 1, 0, 0]), side("b", [3] * 4, [1] * 4)
    assert run("report", truth, "--predictions", found, "-o", tmp_path / "out").status == 0
    assert '<dt class="muted">PQ</dt>' in page_of(tmp_path / "out")
    assert sample_of(tmp_path / "out", 0)["planes"]["difference"].tolist() == [[1, 1, 0, 0]]
    assert sample_of(tmp_path / "out", 0)["planes"]["crowds"].tolist() == [[0, 0, 1, 0]]


def test_an_id_on_stuff_is_a_fault_only_where_validation_says_so(tmp_path):
    fields, rows = MAPS | {"ids": "InstanceMap"}, [[1, 2]]
    write_report(dataset(tmp_path / "in", fields, [{"labels": rows, "ids": rows}]), tmp_path / "a")
    assert sample_of(tmp_path / "a", 0)["planes"]["faults"].astype(bool).tolist() == [[True, False]]
    sound = Dataset.from_samples(STREET, [Sample("a", photo(1, 2), rows, [[0, 1]])])
    sound.save(tmp_path / "coco", format="coco-panoptic")
    assert write_report(tmp_path / "coco", tmp_path / "b").validation.valid
    planes = sample_of(tmp_path / "b", 0)["planes"]
    assert "faults" not in planes and planes["ids"].astype(bool).tolist() == [[False, True]]


def test_the_crowds_that_are_marked_are_those_that_are_counted(tmp_path):
    segments = [Object(2, id=5, crowd=True), Object(3, [[0, 0, 0, 0, 1]], id=7)]
    samples = [
        Sample("a", None, [[1, 2, 2, 2, 3]], [[0, 0, 4, 5, 0]], segments=segments),
        Sample("b", objects=[Object(2, [[1, 0, 0]], crowd=True), Object(2, [[0, 1, 0]])]),
    ]
    write_report(Dataset.from_samples(STREET, samples), tmp_path / "out")
    crowds = [sample_of(tmp_path / "out", n)["planes"]["crowds"].tolist() for n in (0, 1)]
    assert crowds == [[[0, 1, 0, 1, 0]], [[1, 0, 0]]]


@pytest.mark.parametrize("kind", ["results", "dataset", "rows", "maps"])
def test_predictions_for_a_panoptic_truth_are_scored_for_what_they_hold(tmp_path, kind):
    labels, ids = grey([[1, 2, 2]]), grey([[0, 1, 1]])
    fields = MAPS | {"image": "Image", "ids": "InstanceMap"}
    samples = [{"image": "a.png", "labels": labels.tolist(), "ids": ids.tolist()}]
    truth = dataset(tmp_path / "in", fields, samples, files={"a.png": photo(1, 3)})
    found, task = tmp_path / "found", "Instance"
    if kind == "results":
        result = {"image_id": "a", "category_id": 2, "segmentation": encode_rle(ids), "score": 1}
        found = write(found, {"results.json": [result]})
    elif kind == "rows":
        write(found, {"labels/a.txt": "0 0.33 0 1 0 1 1 0.33 1 0.9"})
    elif kind == "dataset":
        things = [Sample("a", photo(1, 3), objects=[Object(1, ids, score=1)])]
        Dataset.from_samples(["car", "person"], things).save(found)
    else:
        task = write(found, {"semantic/a.png": labels, "instance/a.png": ids}) and "Panoptic"
    assert write_report(truth, tmp_path / "out", predictions=Predictions(found)).is_complete
    assert f'<p class="muted">{task} segmentation, protocol' in page_of(tmp_path / "out")
    assert not sample_of(tmp_path / "out", 0)["planes"]["difference"].any()


@pytest.mark.parametrize(
    ("predictions", "score"),
    [
        ("predictions/train", "PQ</dt><dd>0.5694"),
        ("predictions/train/panoptic", "PQ</dt><dd>0.5694"),
        ("predictions/train/instance", "AP</dt><dd>0.4875"),
        (".", "PQ</dt><dd>1.0000"),
    ],
)
def test_each_kind_of_cityscapes_result_gets_its_score(shared, tmp_path, predictions, score):
    root = shared / "data/cityscapes"
    found = Predictions(root / predictions)
    write_report(root, tmp_path / "out", split="train", predictions=found, gallery=1)
    assert score in page_of(tmp_path / "out")


def test_the_matrix_keeps_the_leading_pairs_by_share_and_by_pixels():
    confusion = {f"big{n}": {f"big{n}": 10**6, "background": 1000 + n} for n in range(40)}
    confusion |= {f"missed{n}": {"background": 9} for n in range(40)}
    confusion["cat"] = {"cat": 1, "dog": 3}
    mistakes = ranked_mistakes(confusion, {*confusion, "dog"})
    assert mistakes[:3] == [
        ("missed0", "background", 9, 1),
        ("big39", "background", 1039, 1039 / 1_001_039),
        ("cat", "dog", 3, 0.75),
    ]
    matrix = confusion_matrix(confusion, mistakes)
    assert (len(mistakes), len(matrix.columns), matrix.classes) == (81, 30, 83)
    assert matrix.rows["cat"][matrix.columns.index("dog")] == (3, 0.75)
    assert {"missed0", "big39"} <= {*matrix.rows} and "big0" not in matrix.rows


def test_stuff_is_not_outlined_even_where_a_prediction_numbers_it(tmp_path):
    def side(name, labels, ids):
        samples = [{"labels": [labels], "ids": [ids]}]
        return dataset(tmp_path / name, MAPS | {"ids": "InstanceMap"}, samples)

    def picture(name, ids):
        found, out = side(name, [1, 1, 1, 2], ids), tmp_path / f"{name} report"
        assert run("report", truth, "--predictions", found, "-o", out).status == 0
        return (out / "samples" / "0-prediction.jpg").read_bytes()

    truth = side("truth", [1, 1, 2, 2], [0, 0, 1, 1])
    assert picture("numbered", [7, 7, 7, 1]) == picture("plain", [0, 0, 0, 1])


def test_the_report_does_not_say_where_the_dataset_lies(tmp_path):
    write_report(EXAMPLES / "mistakes", tmp_path / "out")
    texts = [file.read_text("utf-8") for file in (tmp_path / "out").rglob("*.[jh][st]*")]
    assert any("images/orchard.jpg" in text for text in texts)
    assert not any(str(EXAMPLES) in text for text in texts)
    built = Dataset.from_samples(STREET, [Sample("a", EXAMPLES / "semantic/images/lane.jpg")])
    write_report(built, tmp_path / "out")
    assert script_of(tmp_path / "out", "list")["paths"] == ["lane.jpg"]


def test_scores_and_differences_are_those_of_evaluate(tmp_path):
    truth, predictions, out = EXAMPLES / "semantic", EXAMPLES / "predictions", tmp_path / "out"
    assert run("report", truth, "--predictions", predictions, "-o", out).status == 0
    scores = run("evaluate", "semantic", truth, predictions, "--format", "json").json
    assert f"<dd>{scores['metrics']['mIoU']:.4f}</dd>" in page_of(out)
    cells = [pixels for row in scores["confusion"].values() for pixels in row.values()]
    assert sorted(filter(None, matrix_of(out))) == sorted(cells)
    true, predicted = (
        np.array(Image.open(f / "paddock.png")) for f in (truth / "labels", predictions)
    )
    assert np.array_equal(sample_of(out, 0)["planes"]["difference"], true != predicted)


def test_doubtful_objects_are_scored_but_not_drawn(tmp_path):
    structs = {"Thing": {"label": "Label[Dom]", "shape": "Polygon", "score?": "Num"}}
    fields, other = {"image": "Image", "things": "List[Thing]"}, [[[6, 6], [9, 6], [9, 9], [6, 9]]]

    def side(name, *things):
        samples, files = [{"image": "a.png", "things": list(things)}], {"a.png": photo(10, 10)}
        return dataset(tmp_path / name, fields, samples, structs=structs, files=files)

    truth = side("truth", {"label": 2, "shape": SQUARE}, {"label": 3, "shape": other})
    found = side(
        "found",
        {"label": 2, "shape": SQUARE, "score": 0.9},
        {"label": 3, "shape": other, "score": 0.1},
    )
    assert run("report", truth, "--predictions", found, "-o", tmp_path / "out").status == 0
    charts = data_of(tmp_path / "out")["charts"]
    assert [curve["name"] for curve in charts["curves"]] == ["mean of all classes", "car", "person"]
    assert set(charts["curves"][0]["lines"]["IoU 0.50"]) == {1}
    assert matrix_of(tmp_path / "out") == [75, 0, 0, 0, 16, 0, 9, 0, 0]
    assert sample_of(tmp_path / "out", 0)["planes"]["difference"].sum() == 9


def test_a_missing_prediction_costs_only_the_scores(tmp_path):
    write(tmp_path, {"found/paddock.png": grey([[1]])})
    arguments = ("report", EXAMPLES / "semantic", "-o", tmp_path / "out", "--predictions")
    assert run(*arguments, tmp_path / "mistyped").status == 2
    assert not (tmp_path / "out").exists()
    outcome = run(*arguments, tmp_path / "found")
    assert outcome.status == 1 and "not scored" in outcome.err
    assert len(gallery_of(tmp_path / "out")) == 8
    assert not matrix_of(tmp_path / "out")


def test_a_few_pixels_are_not_rounded_to_no_megapixels(tmp_path):
    write_report(dataset(tmp_path / "in", MAPS, [{"labels": [[1, 2, 2]]}]), tmp_path / "out")
    assert re.search(r">Pixels</dt>\s*<dd>3</dd>", page_of(tmp_path / "out"))
