"""A tiny sound dataset of each kind. A new format joins the matrix with one builder, and one line in `KINDS`.

A builder yields its files and writes nothing, so their roles are known when the tests are collected.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
from make import FOUR, photo, stripes
from packed_sets import PACKERS, blob, jpeg, png, runs_of, shard_members, table, tarred
from shape_sets import coco_document, cvat_text, labelme_text, voc_text

# No stem is part of another, or of a word in a report.
SPLITS = {"train": ("tp11", "tp12", "tp13", "tp14", "tp15"), "val": ("tp21", "tp22", "tp23")}
SAMPLES = [(int(stem[2:]), stem, split) for split, stems in SPLITS.items() for stem in stems]
COLORS = {"sky": (70, 130, 180), "road": (128, 64, 128), "vegetation": (107, 142, 35), "car": (0, 0, 142)}


@dataclass(frozen=True, eq=False)
class File:
    role: str
    path: str
    content: object = None
    split: str | None = None
    traces: tuple[str, ...] = ()  # What else a report may call it once it is gone: a partner, a file that lists it.
    is_demanded: bool = False  # A flag asks for it, so it is pinned even without a config.


@dataclass(frozen=True)
class Kind:
    build: Callable[[], Iterable[File]]
    flags: tuple = ()
    is_packed: bool = False
    needs: str = "numpy"

    def files(self, is_pinned):
        return [*self.build(), *[CONFIG] * is_pinned]


CONFIG = File("config", "labelcheck.toml")


def _pairs(images, labels, label, listed_in=None):
    """`label` makes a label's content from a seed and a stem."""
    for seed, stem, split in SAMPLES:
        traces = (stem, listed_in.format(split=split)) if listed_in else (stem,)
        for role, pattern, content in (("image", images, photo(seed)), ("label", labels, label(seed, stem))):
            folder_split = split if "{split}" in pattern else None
            yield File(role, pattern.format(stem=stem, split=split), content, folder_split, traces)


def _lists(path, line):
    for split, stems in SPLITS.items():
        yield File("list", path.format(split=split), "".join(line.format(stem=stem) + "\n" for stem in stems))


def _mask(seed, stem):
    return stripes(seed)


def masks():
    yield from _pairs("images/{split}/{stem}.jpg", "masks/{split}/{stem}.png", _mask)


def voc_masks():
    yield from _pairs("JPEGImages/{stem}.jpg", "SegmentationClass/{stem}.png", _mask, "{split}.txt")
    yield from _lists("ImageSets/Segmentation/{split}.txt", "{stem}")


def two_columns():
    yield from _pairs("img/{stem}.jpg", "gt/{stem}.png", _mask, "{split}.txt")
    yield from _lists("{split}.txt", "img/{stem}.jpg gt/{stem}.png")


def color_masks():
    palette = np.array([*COLORS.values()], np.uint8)
    yield from _pairs("images/{stem}.jpg", "masks/{stem}.png", lambda seed, _: palette[stripes(seed, range(4))])
    rows = "".join(f"{red} {green} {blue} {name}\n" for name, (red, green, blue) in COLORS.items())
    yield File("table", "label_colors.txt", rows, is_demanded=True)


def coco():
    for seed, stem, split in SAMPLES:
        yield File("image", f"images/{split}/{stem}.jpg", photo(seed), split, (stem, f"{split}.json"))
    for split, stems in SPLITS.items():
        text = json.dumps(coco_document([f"{stem}.jpg" for stem in stems]), indent=1)
        yield File("annotations", f"annotations/{split}.json", text, split, (f"images/{split}", *stems))


def cvat():
    for seed, stem, split in SAMPLES:
        yield File("image", f"images/{split}/{stem}.jpg", photo(seed), split, (stem, f"{split}.xml"))
    for split, stems in SPLITS.items():
        text = cvat_text([f"{split}/{stem}.jpg" for stem in stems])
        yield File("annotations", f"annotations/{split}.xml", text, split, (f"images/{split}", *stems))


def _yolo_pairs():
    row = "{} 0.5125 0.4875 0.25{} 0.4000\n"
    return _pairs("images/{split}/{stem}.jpg", "labels/{split}/{stem}.txt", lambda seed, _: row.format(seed % 2, seed))


def yolo_yaml():
    yield from _yolo_pairs()
    yield File("description", "data.yaml", "train: images/train\nval: images/val\nnames: [cat, dog]\n")


def yolo_classes():
    yield from _yolo_pairs()
    yield File("table", "classes.txt", "cat\nterrier\n")


def yolo_masks():
    yield from masks()
    text = "train: images/train\nval: images/val\nmasks_dir: masks\nnames: [cat, dog, cow, terrier]\n"
    yield File("description", "data.yaml", text)


def voc_boxes():
    yield from _pairs("JPEGImages/{stem}.jpg", "Annotations/{stem}.xml", lambda _, stem: voc_text(f"{stem}.jpg"))


def labelme():
    yield from _pairs("{stem}.jpg", "{stem}.json", lambda _, stem: labelme_text(f"{stem}.jpg"))


def nnunet():
    yield from _pairs("imagesTr/{stem}_0000.png", "labelsTr/{stem}.png", lambda seed, _: stripes(seed, (0, 1, 2)))
    description = {
        "channel_names": {"0": "red", "1": "green", "2": "blue"},
        "labels": {"background": 0, "liver": 1, "tumour": 2},
        "numTraining": len(SAMPLES),
        "file_ending": ".png",
    }
    yield File("description", "dataset.json", json.dumps(description), is_demanded=True)


NOTES = File("notes", "README.md", "The folder stays when its data is gone.")


def archives():
    yield NOTES
    for form, (split, stems) in zip(("zip", "tar.gz"), SPLITS.items(), strict=True):
        members = {f"{split}/images/{stem}.jpg": jpeg(int(stem[2:])) for stem in stems}
        members |= {f"{split}/masks/{stem}.png": png(stripes(int(stem[2:]))) for stem in stems}
        yield File("pack", f"{split}.{form}", PACKERS[form](members), split, (split,))


def _series(ending, pack):
    yield NOTES
    for number in range(4):
        seeds = [seed for seed, _, _ in SAMPLES[2 * number : 2 * number + 2]]
        yield File("pack", f"data/train-{number:05}-of-00004.{ending}", pack(seeds), None, ("train-0",))


def shards():
    return _series("tar", lambda seeds: tarred(shard_members(seeds)))


def tables():
    return _series("parquet", table if find_spec("pyarrow") else bytes)


def run_lengths():
    for seed, stem, split in SAMPLES:
        yield File("image", f"images/{split}/{stem}.jpg", photo(seed), split, (stem, f"{split}.csv"))
    for split, stems in SPLITS.items():
        rows = "".join(f"{stem}.jpg,{runs_of(blob(int(stem[2:]) % 13))}\n" for stem in stems)
        yield File("annotations", f"{split}.csv", "ImageId,EncodedPixels\n" + rows, split, (f"images/{split}", *stems))


KINDS = {
    "masks": Kind(masks, FOUR),
    "voc_masks": Kind(voc_masks, FOUR),
    "two_columns": Kind(two_columns, FOUR),
    "color_masks": Kind(color_masks, ("--classes", 4, "--colors", "label_colors.txt")),
    "coco": Kind(coco),
    "cvat": Kind(cvat),
    "yolo_yaml": Kind(yolo_yaml),
    "yolo_classes": Kind(yolo_classes),
    "yolo_masks": Kind(yolo_masks),
    "voc_boxes": Kind(voc_boxes),
    "labelme": Kind(labelme),
    "nnunet": Kind(nnunet, ("--preset", "nnunet")),
    "run_lengths": Kind(run_lengths),
    "archives": Kind(archives, FOUR, is_packed=True),
    "shards": Kind(shards, FOUR, is_packed=True),
    "tables": Kind(tables, FOUR, is_packed=True, needs="pyarrow"),
}
