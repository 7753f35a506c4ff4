"""Write the scenes as one dataset per template, two with mistakes, and predictions."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor, ImageFilter

from .scenes import CLASSES, STUFF, THINGS, draw_scenes

VOID = 255
PANOPTIC = [f"stuff.{name}" for name in STUFF] + [f"things.{name}" for name in THINGS]
COLOURS = {
    "sky": "#8ecdf5",
    "mountain": "#7d82b8",
    "grass": "#a9d66b",
    "road": "#5c5470",
    "tree": "#1b8a5a",
    "house": "#f2a541",
    "car": "#2f6df6",
    "person": "#e8384f",
    "horse": "#b5519e",
}

DESCRIPTION = """\
$dsdl-version: "0.5.3"
$import: [{template}]

meta:
  name: {title}

defs:
  Countryside:
    $def: class_domain
    classes:
{classes}

data:
  sample-type: {task}SegmentationSample[cdom=Countryside]
"""


class Folder:
    """One dataset. Each method that saves a file returns its path, for the sample."""

    def __init__(self, path):
        self.path = path

    def save(self, name, image, **options):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(self.path / name, optimize=True, **options)
        return name

    def image(self, scene):
        return self.save(f"images/{scene.name}.jpg", scene.image, quality=85, subsampling=0)

    def labels(self, scene, classes=CLASSES):
        return self.save(f"labels/{scene.name}.png", with_palette(scene.labels, classes))

    def instances(self, scene):
        return self.save(f"instances/{scene.name}.png", with_palette(scene.instances, CLASSES))

    def describe(self, template, title, classes, samples, *, inline):
        text = DESCRIPTION.format(
            template=template,
            title=title,
            classes="\n".join(f"      - {name}" for name in classes),
            task=template.partition("-")[0].title(),
        )
        if inline:
            text += "  samples:\n" + "".join(map(as_yaml, samples))
        else:
            text += "  sample-path: samples.json\n"
            lines = ",\n".join(f"  {json.dumps(sample)}" for sample in samples)
            lines = lines.replace('{"label"', '\n    {"label"').replace(" \n", "\n")
            (self.path / "samples.json").write_text(f'{{"samples": [\n{lines}\n]}}\n', newline="\n")
        (self.path / "dataset.yaml").write_text(text, newline="\n")


def as_yaml(sample):
    paths = [f"{key}: {value}" for key, value in sample.items() if key != "instances"]
    lines = ["    - " + "\n      ".join(paths)]
    if "instances" in sample:
        lines.append("      instances:")
        for entry in sample["instances"]:
            [ring] = entry["polygon"]
            rows = [str(ring[start : start + 6])[1:-1] for start in range(0, len(ring), 6)]
            lines += [
                f"        - label: {entry['label']}",
                f"          bbox: {entry['bbox']}",
                "          polygon: [[" + (",\n" + " " * 21).join(rows) + "]]",
            ]
    return "\n".join(lines) + "\n"


def with_palette(values, classes):
    """The index is the value. The colours only let an image viewer show the map."""
    palette = np.full((256, 3), 255, np.uint8)
    palette[0] = 0
    palette[1 : len(classes) + 1] = [ImageColor.getrgb(COLOURS[name]) for name in classes]
    image = Image.fromarray(values)
    image.putpalette(palette.tobytes())
    return image


def entries(scene, parent=""):
    found = []
    for name, outline in scene.objects:
        low, high = np.min(outline, axis=0), np.max(outline, axis=0)
        bbox = [*low.tolist(), *(high - low).tolist()]
        found.append({"label": parent + name, "bbox": bbox, "polygon": [list(map(list, outline))]})
    return found


def things_only(scene):
    """As VOC labels a scene: stuff is 0, and a thin void border runs round each object."""
    grown = np.asarray(Image.fromarray(scene.instances).filter(ImageFilter.MaxFilter(3)))
    border = grown != scene.instances
    labels = np.where(scene.instances > 0, scene.labels - len(STUFF), 0)
    return replace(
        scene,
        labels=np.where(border, VOID, labels).astype(np.uint8),
        instances=np.where(border, VOID, scene.instances).astype(np.uint8),
    )


def semantic(folder, scenes):
    samples = [{"image": folder.image(s), "semantic_map": folder.labels(s)} for s in scenes]
    folder.describe("semantic-map", "Countryside, a class per pixel", CLASSES, samples, inline=True)


def map_samples(folder, scenes, classes):
    return [
        {
            "image": folder.image(scene),
            "instance_map": folder.instances(scene),
            "semantic_map": folder.labels(scene, classes),
        }
        for scene in scenes
    ]


def instance_map(folder, scenes):
    samples = map_samples(folder, map(things_only, scenes), THINGS)
    folder.describe("instance-map", "Countryside, objects as maps", THINGS, samples, inline=True)


def instance_polygon(folder, scenes):
    samples = [{"image": folder.image(scene), "instances": entries(scene)} for scene in scenes]
    title = "Countryside, objects as polygons"
    folder.describe("instance-polygon", title, THINGS, samples, inline=False)


def panoptic_map(folder, scenes):
    samples = map_samples(folder, scenes, CLASSES)
    title = "Countryside, things and stuff as maps"
    folder.describe("panoptic-map", title, PANOPTIC, samples, inline=False)


def polygon_samples(folder, scenes):
    return [
        {
            "image": folder.image(scene),
            "semantic_map": folder.labels(scene),
            "instances": entries(scene, "things."),
        }
        for scene in scenes
    ]


def panoptic_polygon(folder, scenes):
    title = "Countryside, stuff as a map and things as polygons"
    folder.describe(
        "panoptic-polygon", title, PANOPTIC, polygon_samples(folder, scenes), inline=False
    )


def mistakes(folder, scenes):
    scenes = list(scenes)
    stray = np.where(scenes[1].instances == 5, 12, scenes[1].labels).astype(np.uint8)
    scenes[1] = replace(scenes[1], labels=stray)
    scenes[4] = replace(scenes[4], labels=scenes[4].labels[::2, ::2])
    samples = polygon_samples(folder, scenes)
    samples[0]["instances"][4]["label"] = "things.hores"
    (folder.path / samples[2]["image"]).unlink()
    samples[3]["instances"][6]["bbox"][0] += 60
    folder.describe(
        "panoptic-polygon", "Countryside, with mistakes", PANOPTIC, samples, inline=True
    )


def own_masks(folder, scenes):
    """Not DSDL: photos, masks and a list of classes, as a labelling job leaves them."""
    paddock, crossing, orchard, village = scenes[:4]
    for scene in paddock, crossing, village:
        folder.image(scene)
    masks = {scene.name: scene.labels for scene in (paddock, orchard)}
    masks[crossing.name] = crossing.labels[::2, ::2]
    masks[village.name] = np.dstack([village.labels] * 3)
    for name, values in masks.items():
        folder.save(f"masks/{name}.png", Image.fromarray(values))
    names = "".join(f"{name}\n" for name in ("background", *CLASSES))
    (folder.path / "classes.txt").write_text(names, newline="\n")


def predict(scene, number):
    """What a fair model might see: blunt outlines, and in every second scene one wrong object."""
    labels = scene.labels.copy()
    if number % 2:
        last_but_two = scene.instances == len(scene.objects) - 2
        confusions = {"horse": "person", "person": "tree", "car": "road", "tree": "mountain"}
        labels[last_but_two] = CLASSES.index(confusions[scene.objects[-3][0]]) + 1
    rows, columns = np.indices(labels.shape)
    rows = rows + np.rint(2.4 * np.sin(columns / 17 + number)).astype(int)
    columns = columns + np.rint(1.6 * np.sin(rows / 13 + number)).astype(int)
    wobbly = labels[rows.clip(0, labels.shape[0] - 1), columns.clip(0, labels.shape[1] - 1)]
    return np.asarray(Image.fromarray(wobbly).filter(ImageFilter.ModeFilter(7)))


def write_examples(root):
    scenes = list(draw_scenes())
    semantic(Folder(root / "semantic"), scenes)
    forms = instance_map, instance_polygon, panoptic_map, panoptic_polygon
    for write in (*forms, mistakes, own_masks):
        write(Folder(root / write.__name__.replace("_", "-")), scenes[:6])
    for number, scene in enumerate(scenes):
        prediction = with_palette(predict(scene, number), CLASSES)
        Folder(root / "predictions").save(f"{scene.name}.png", prediction)
