import dataclasses
import json
import pickle

import numpy as np
import pytest
from PIL import Image

import dsdlkit
from dsdlkit.errors import DataError, UsageError
from dsdlkit.language import read_description
from tests.datasets import HEADER, SQUARE, dataset, grey, photo, write
from tests.support import EXAMPLES

MAPS = {"labels": "LabelMap[dom=Dom]"}


def test_a_sample_is_a_dataclass_whose_media_read_as_pillow_reads_them():
    folder = EXAMPLES / "panoptic-map"
    loaded = dsdlkit.load(folder / "dataset.yaml")
    sample = loaded[0]
    assert dataclasses.is_dataclass(sample)
    assert type(sample).__name__ == "PanopticSegmentationSample"
    assert (len(loaded), loaded.void, loaded.classes[:2]) == (6, 255, ("sky", "mountain"))
    assert [category.thing for category in loaded.categories[3:5]] == [False, True]
    assert loaded.meta["name"].startswith("Countryside")
    for reference, dtype in (sample.image, np.uint8), (sample.semantic_map, np.int32):
        pixels = reference.read()
        assert pixels.dtype == dtype and pixels.flags.writeable
        assert np.array_equal(pixels, Image.open(folder / reference.path))


@pytest.mark.parametrize("top", [3, 300])
def test_a_map_is_read_into_an_array_of_its_own_with_no_gaps(tmp_path, top):
    values = np.array([[1, 2, 0], [top, 0, 1]])
    files = {"a.png": dsdlkit.maps.encode_map(values)[0]}
    (sample,) = dsdlkit.load(dataset(tmp_path, MAPS, [{"labels": "a.png"}], files=files))
    for read in sample.labels.read, sample.labels.read_stored:
        pixels = read()
        assert pixels.flags.c_contiguous and np.array_equal(pixels, values)
        pixels[:] = 0
        assert np.array_equal(read(), values)


def test_a_samples_class_refuses_bad_data_with_an_error_that_pickles(tmp_path):
    (sample,) = dsdlkit.load(dataset(tmp_path, {"n": "Int"}, [{"n": 1}]))
    with pytest.raises(ValueError, match="/n: expected an integer") as caught:
        type(sample).from_dict({"n": "one"})
    assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems


def test_indices_and_slices_behave_as_in_a_list(tmp_path):
    loaded = dsdlkit.load(dataset(tmp_path, {"n": "Int"}, [{"n": n} for n in range(7)]))
    for part in (np.s_[2:5], np.s_[::-2], np.s_[-3:], np.s_[5:2], np.s_[:99]):
        assert [sample.n for sample in loaded[part]] == list(range(7))[part]
    assert (loaded[-1].n, loaded[np.int64(2)].n, loaded[1:][1:][0].n) == (6, 2, 2)
    assert loaded.index(loaded[4]) == 4
    assert (loaded.classes, loaded.void) == ((), None)
    for index in (7, -8):
        with pytest.raises(IndexError, match=f"no sample {index} among 7"):
            loaded[index]


def test_a_third_party_struct_keeps_its_own_shape(tmp_path):
    fields = {"media": "Media", "class-info": "Str", "clip?": "Video", "tags": "List[Label[Dom]]"}
    written = {
        "media": {"path": {"$loc": "图 1.png", "$descr": {"by": "x"}}, "rows": [[1, 2], [3, 0]]},
        "class-info": "text",
        "clip": "clip.bin",
        "tags": ["things.car", 3],
    }
    structs = {"Media": {"path": "Image", "rows": "LabelMap[dom=Dom]"}}
    files = {"图 1.png": photo(2, 2), "clip.bin": b"abc"}
    (sample,) = dsdlkit.load(dataset(tmp_path, fields, [written], structs=structs, files=files))
    assert sample.media.path.read().shape == (2, 2, 3)
    assert sample.media.rows.read().tolist() == [[1, 2], [3, 0]]
    assert sample.media.rows.read().dtype == np.int32
    assert (sample.class_info, sample.clip.read(), sample.tags) == ("text", b"abc", [2, 3])
    assert sample.tags[0].label == "things.car"
    assert sample.to_dict() == written | {"tags": ["things.car", "things.person"]}


def test_samples_need_not_be_structs_and_global_info_is_typed(tmp_path):
    text = HEADER + (
        "defs: {Info: {$def: struct, $fields: {logo: Image, draft: Bool}}}\n"
        "data:\n  sample-type: List[Image]\n  samples: [[a.png]]\n"
        "  global-info-type: Info\n  global-info: {logo: a.png, draft: %s}\n"
    )
    loaded = dsdlkit.load(write(tmp_path, {"d.yaml": text % "No", "a.png": photo(2, 3)}))
    assert loaded[0][0].read().shape == loaded.global_info.logo.read().shape == (2, 3, 3)
    assert loaded.global_info.draft is False
    with pytest.raises(DataError, match=r"d\.yaml:7.*draft"):
        dsdlkit.load(write(tmp_path, {"d.yaml": text % "maybe"}))


def test_a_bad_sample_or_file_fails_only_when_it_is_asked_for(tmp_path):
    samples = "- {labels: gone.png}\n- {labelz: a}\n- {labels: ../x.png}\n- {labels: [[1], [1, 2]]}"
    loaded = dsdlkit.load(dataset(tmp_path, MAPS, samples))
    for index, message in enumerate([r"gone\.png", r"samples\.yaml:3", "outside", "differ"]):
        with pytest.raises(DataError, match=message):
            loaded[index].labels.read()


def test_the_media_root_and_import_folders_can_be_given(tmp_path, monkeypatch):
    files = {
        "set/d.yaml": HEADER + "$import: [mine]\ndata: {sample-type: S, samples: [{i: a.png}]}",
        "lib/mine.yaml": HEADER + "S: {$def: struct, $fields: {i: Image}}",
        "media/a.png": photo(1, 2),
    }
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    loaded = dsdlkit.load("set", media_root="media", import_dirs=["lib"])
    with pytest.raises(UsageError, match="media root"):
        dsdlkit.load("set", media_root="nowhere", import_dirs=["lib"])
    monkeypatch.chdir(tmp_path / "lib")
    assert loaded[0].i.read().shape == (1, 2, 3)


def test_maps_of_only_0_and_255_are_refused_until_their_meaning_is_given(tmp_path):
    fields = MAPS | {"ids": "InstanceMap"}
    samples = [{"labels": name, "ids": "b.png"} for name in ("a.png", "b.png")]
    files = {"a.png": grey([[0, 0]]), "b.png": grey([[0, 255]])}
    path = dataset(tmp_path, fields, samples, classes=["crack"], files=files)
    with pytest.raises(DataError, match=r"only 0 and 255.*binary=True"):
        dsdlkit.load(path)
    assert dsdlkit.load(path, void=255)[1].labels.read().tolist() == [[0, 255]]
    binary = dsdlkit.load(path, binary=True)
    assert (binary[1].labels.read().tolist(), binary.void) == ([[0, 1]], None)
    assert binary[1].ids.read().tolist() == [[0, 255]]
    assert binary[1].read_instances().labels.tolist() == [1]


def test_a_missing_map_does_not_hide_that_the_others_are_binary(tmp_path):
    samples = [{"labels": "gone.png"}, {"labels": [[0, 255]]}]
    with pytest.raises(DataError, match="only 0 and 255"):
        dsdlkit.load(dataset(tmp_path, MAPS, samples))


def test_names_are_never_code(tmp_path):
    attack = '"""+__import__("os").abort()+"""'
    fields = {attack: "Label[Dom]", "read_instances": "Int", "polygon": "Polygon", "self": "Int"}
    fields |= {"size": "ImageShape", "image": "Image"}
    written = {attack: attack, "read_instances": 1, "polygon": SQUARE, "self": 2}
    written |= {"size": [8, 8], "image": "a.png"}
    (sample,) = dsdlkit.load(dataset(tmp_path, fields, [written], classes=[attack]))
    assert json.loads(json.dumps(sample.to_dict())) == written
    assert sample.read_instances == 1
    assert dsdlkit.dataset.read_instances(sample).masks.sum() == 16


def test_a_notebook_shows_the_overlay_and_names_as_text(tmp_path):
    path = dataset(tmp_path, MAPS, [{"labels": [[1]]}, {"labels": "gone.png"}], classes=["<b>"])
    shown, unreadable = (sample._repr_html_() for sample in dsdlkit.load(path))
    assert shown.startswith('<img src="data:image/jpeg;base64,')
    assert "&lt;b&gt;" in shown and "<b>" not in shown
    assert unreadable is None


def test_every_valid_published_description_loads(shared):
    lines = (shared / "wild/VERDICTS.tsv").read_text("utf-8").splitlines()
    total = 0
    for entry, imports, _, verdict, _ in (line.split("\t") for line in lines):
        path, folders = shared / "wild" / entry, [shared / "wild" / imports] if imports else []
        if verdict == "valid" and read_description(path, folders).sample_type:
            samples = list(dsdlkit.load(path, import_dirs=folders))
            assert pickle.loads(pickle.dumps(samples)) == samples
            assert all(type(each).from_dict(each.to_dict()) == each for each in samples)
            total += len(samples)
    assert total > 0
