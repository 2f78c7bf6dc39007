"""A copy is right, or is not written."""

import json
from pathlib import Path

import numpy as np
import pytest
from make import FOUR, contents, pairs, photo, put, run, stripes
from PIL import Image
from shape_sets import annotation, coco, yolo

OUT = Path("out")


def fix(data, *flags):
    return run("fix", data, *flags, "--output", OUT, "--jobs", 1)


def copied_annotations():
    return json.loads((OUT / "annotations/train.json").read_text())["annotations"]


def test_a_split_behind_a_dangling_link_is_refused(data):
    pairs(data / "train", count=3)
    (data / "val").symlink_to("unmounted")
    done = fix(data, *FOUR)
    assert done.returncode == 2 and "val" in done.stderr and not OUT.exists()


def test_hidden_files_are_copied_and_lists_lead_into_the_copy(data):
    put(pairs(data, count=3) / ".credits", "CC BY")
    put(data / "train.txt", "".join(f"{data}/images/{i}.jpg {data}/masks/{i}.png\n" for i in range(3)))
    assert fix(data, *FOUR, "--map", "3=2").returncode == 0 and (OUT / ".credits").read_text() == "CC BY"
    assert all((OUT / name).resolve().is_relative_to(OUT.resolve()) for name in (OUT / "train.txt").read_text().split())


def test_a_description_leads_into_the_copy(data):
    yolo(data, description=f"path: {data}\ntrain: images/train\nval: images/val\nnames: [cat, dog]\n")
    assert fix(data).returncode == 0 and str(data) not in (OUT / "data.yaml").read_text()


def test_a_copys_ids_are_not_mapped_again(data):
    assert fix(pairs(data, count=3), *FOUR, "--map", "1=2,2=1").returncode == 0
    assert run("fix", OUT, *FOUR, "--map", "1=2,2=1", "--output", "again").returncode == 2


def test_colour_tables_that_disagree_are_refused(data):
    for job, names in enumerate([("cat", "dog"), ("dog", "cat")]):
        colors = np.uint8([(0, 0, 0), (200, 0, 0), (0, 200, 0)])
        pairs(data / f"job{job}", lambda seed, colors=colors: colors[stripes(seed, range(3))], 3, first=3 * job)
        put(data / f"job{job}/labelmap.txt", "background:0,0,0::\n{}:200,0,0::\n{}:0,200,0::\n".format(*names))
    report = json.loads(run("scan", data, "--classes", 3, "--format", "json").stdout)
    assert [(each["cause"], each["flags"]) for each in report["diagnoses"]] == [("tables-disagree", [])]
    assert fix(data, "--classes", 3, "--colors", data / "job0/labelmap.txt").returncode == 2


def test_palettes_in_other_orders_become_one_numbering(data):
    colors = np.uint8([(0, 0, 0), (200, 40, 90), (20, 160, 210)])

    def label(seed):
        mask = Image.fromarray((stripes(0, (0, 0, 1, 2)) + np.uint8(seed % 3)) % 3)
        mask.putpalette(np.roll(colors, seed % 3, 0).tobytes())
        return mask

    (cure,) = json.loads(run("scan", pairs(data, label, 6), "--classes", 3, "--format", "json").stdout)["diagnoses"]
    assert fix(data, "--classes", 3, *cure["flags"]).returncode == 0
    assert len(set(contents(OUT / "masks").values())) == 1


def test_a_stretched_photo_is_left_out(data):
    put(coco(data) / "images/2.jpg", photo(2, 60, 60))
    assert fix(data).returncode == 1 and not (OUT / "images/2.jpg").exists()


def test_clipping_keeps_all_that_is_inside(data):
    assert (
        fix(coco(data, annotation(segmentation=[[44, 10, 64, 10, 44, 30]], bbox=[44, 10, 20, 20], area=200))).returncode
        == 0
    )
    assert [each["area"] for each in copied_annotations() if each["bbox"][0] == 44] == [pytest.approx(192)]


def test_the_annotation_id_zero_is_replaced(data):
    assert fix(coco(data, annotation(id=0))).returncode == 0
    ids = [each["id"] for each in copied_annotations()]
    assert 0 not in ids and len(set(ids)) == 5
