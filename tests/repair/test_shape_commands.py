"""Polygons and boxes through the hook, the page, the quarantine, `fix` and a bucket."""

import io
import json

import numpy as np
import pytest
from files.test_s3 import s3 as s3
from hook.test_agreement import commit, git, hook
from make import HEIGHT, WIDTH, contents, found, photo, put, run, run_json, scan, turned
from measure.test_cluster import cluster
from PIL import Image

from labelcheck.measure.measurer import Measurer
from labelcheck.repair.copies import FixOptions
from labelcheck.repair.fixing import fix
from labelcheck.report.page.cards import choose_cards, draw_files

LIST = "labelcheck-quarantine.json"
ROW = "0 0.5 0.5 0.2 0.4\n"


def coco(root, name="train", change=lambda document: None):
    images = [{"id": i, "file_name": f"{i}.png", "width": WIDTH, "height": HEIGHT, "note": "é"} for i in range(6)]
    shape = {"segmentation": [[10, 10, 30, 10, 30, 30, 10, 30]], "bbox": [10, 10, 20, 20], "area": 400, "iscrowd": 0}
    annotations = [{"id": 10 + i, "image_id": i, "category_id": 1, **shape} for i in range(6)]
    document = {
        "info": {"year": 1},
        "annotations": annotations,
        "images": images,
        "categories": [{"id": 1, "name": "a"}],
    }
    change(document)
    for i in range(6):
        put(root / f"{name}/{i}.png", photo(i + len(name)))
    return put(root / f"annotations/{name}.json", json.dumps(document, indent=1, ensure_ascii=False))


def setting(key, index, **changes):
    return lambda document: document[key][index].update(changes)


def yolo(root):
    put(root / "data.yaml", "train: images/train\nval: images/train\nnames: [a, b]\n")
    for i in range(6):
        put(root / f"images/train/{i}.jpg", photo(i))
        put(root / f"labels/train/{i}.txt", ROW)
    return root


def voc_text(width=WIDTH, xmin=5, xmax=20):
    box = f"<xmin>{xmin}</xmin><xmax>{xmax}</xmax><ymin>5</ymin><ymax>20</ymax>"
    size = f"<size><width>{width}</width><height>{HEIGHT}</height></size>"
    return f"<annotation><!-- kept -->{size}<object><name>a</name><bndbox>{box}</bndbox></object></annotation>"


def voc(root):
    for i in range(6):
        put(root / f"JPEGImages/{i}.jpg", photo(i))
        put(root / f"Annotations/{i}.xml", voc_text())
    put(root / "ImageSets/Main/train.txt", "0\n1\n2\n3\n4\n5\n")
    return root


def fixed(data, status):
    before, copy = contents(data), data.parent / "copy"
    done = run("fix", data, "--output", copy)
    assert done.returncode == status and contents(data) == before, done.stdout + done.stderr
    assert run("scan", copy, "--no-quarantine").returncode == 0
    return copy


@pytest.mark.parametrize("index", [0, 3, 5])
def test_filter_keeps_every_other_byte(data, index):
    path, other = coco(data, change=setting("annotations", index, category_id=7)), coco(data, "val")
    before = contents(data)
    run("scan", data)
    told = run("quarantine", "apply", LIST, "--to", "aside").stderr
    assert before.keys() - contents(data).keys() == {f"train/{index}.png"}
    assert "train.json still has 1 entry" in told and "val.json" not in told
    assert run("quarantine", "filter", LIST, path, "--output", "clean.json").returncode == 0
    assert run("quarantine", "filter", LIST, other, "--output", "same.json").returncode == 0
    expected = json.loads(path.read_bytes())
    del expected["images"][index], expected["annotations"][index]
    work = contents(data.parent / "work")
    assert work["clean.json"] == json.dumps(expected, indent=1, ensure_ascii=False).encode()
    assert work["same.json"] == other.read_bytes()
    assert run("quarantine", "filter", LIST, path, "--output", path).returncode == 2


def test_filter_drops_what_has_no_image(data):
    def change(document):
        document["annotations"][1]["image_id"], document["images"][2]["file_name"] = 99, "gone.png"

    path = coco(data, change=change)
    run("scan", data)
    run("quarantine", "filter", LIST, path, "--output", "clean.json")
    put(path, (data.parent / "work/clean.json").read_bytes())
    assert run("scan", data).returncode == 0 and len(json.loads(path.read_bytes())["annotations"]) == 4


def test_filter_refuses_a_coco_file_that_the_list_does_not_describe(data, tmp_path):
    path = coco(data, change=setting("annotations", 1, category_id=7))
    run("scan", data)
    other = put(tmp_path / "other.json", path.read_bytes())
    assert run("quarantine", "filter", LIST, other, "--output", "clean.json").returncode == 2
    coco(data, change=setting("images", 1, file_name="4.png"))  # The id now means another image.
    assert run("quarantine", "filter", LIST, path, "--output", "clean.json").returncode == 2


def test_a_label_moves_with_its_image(data):
    put(voc(data) / "Annotations/2.xml", voc_text(xmax=5))
    run("scan", data)
    run("quarantine", "apply", LIST, "--to", "aside")
    assert {"Annotations/2.xml", "JPEGImages/2.jpg"} <= contents(data.parent / "work/aside").keys()
    run("quarantine", "filter", LIST, data / "ImageSets/Main/train.txt", "--output", "train.txt")
    assert (data.parent / "work/train.txt").read_text() == "0\n1\n3\n4\n5\n"


def test_fix_mends_a_coco_file(data):
    def change(document):
        document["annotations"][1]["id"] = 10
        document["images"][2].update(width=HEIGHT, height=WIDTH)  # Its shapes fit the photo either way up.
        document["annotations"][3].update(segmentation=[[44, 10, 64, 10, 64, 30, 44, 30]], bbox=[44, 10, 20, 20])
        document["images"][4].update(width=2 * WIDTH, height=2 * HEIGHT)  # Its shapes may be at the other scale.
        document["annotations"][5]["segmentation"] = [[1, 2, 3, 4]]

    original = json.loads(coco(data, change=change).read_bytes())
    copy = fixed(data, 1)
    document = json.loads((copy / "annotations/train.json").read_bytes())
    assert [(each["id"], each["width"], each["note"]) for each in document["images"]] == [
        (i, WIDTH, "é") for i in (0, 1, 3)
    ]
    assert [each["id"] for each in document["annotations"]] == [10, 16, 13]
    clipped = document["annotations"][2]
    assert (clipped["bbox"], clipped["area"], max(clipped["segmentation"][0])) == ([44, 10, 16, 20], 320, WIDTH)
    assert document["info"] == original["info"] and sorted(contents(copy / "train")) == [f"{i}.png" for i in (0, 1, 3)]


def test_fix_leaves_out_images_that_share_an_id_or_are_turned(data):
    coco(data, change=lambda d: (d["images"][1].update(id=0), d["images"][2].update(width=HEIGHT, height=WIDTH)))
    put(data / "train/2.png", photo(2), exif=turned())
    document = json.loads((fixed(data, 1) / "annotations/train.json").read_bytes())
    assert (
        [each["id"] for each in document["images"]]
        == [each["image_id"] for each in document["annotations"]]
        == [3, 4, 5]
    )


@pytest.mark.parametrize(
    "changes", [{"segmentation": [[10, 10, 99, 10, 99, 30]], "bbox": [10, 10, 89, 20]}, {"bbox": [43, 10, 20, 20]}]
)
def test_fix_does_not_clip_a_shape_that_is_simply_wrong(data, changes):
    path = coco(data, change=setting("annotations", 1, **changes))
    assert (fixed(data, 0) / "annotations/train.json").read_bytes() == path.read_bytes()


def test_fix_mends_yolo_rows(data):
    put(yolo(data) / "labels/train/1.txt", "1 0.50 0.5 0.1 0.1\r\n1 0.95 0.5 0.2 0.4\r\n")
    put(data / "labels/train/2.txt", "1 30 20 10 10\n")
    put(data / "data.yaml", f"path: {data}\n{(data / 'data.yaml').read_text()}")
    copy = fixed(data, 1)
    assert (copy / "labels/train/1.txt").read_bytes() == b"1 0.50 0.5 0.1 0.1\r\n1 0.925 0.5 0.15 0.4\r\n"
    assert len(contents(copy / "labels")) == len(contents(copy / "images")) == 5
    assert (copy / "data.yaml").read_text().startswith(f"path: {copy}\n")


def test_fix_mends_voc_and_labelme_files(data):
    put(voc(data / "a/set") / "Annotations/1.xml", voc_text(width=0))
    put(data / "a/set/Annotations/2.xml", voc_text(xmin=-3, xmax=63))
    put(data / "a/set/Annotations/3.xml", voc_text(xmax=5))
    copy = fixed(data / "a/set", 1)
    assert [(copy / f"Annotations/{i}.xml").read_text() for i in (1, 2)] == [voc_text(), voc_text(xmin=1, xmax=WIDTH)]
    assert (copy / "ImageSets/Main/train.txt").read_text() == "0\n1\n2\n4\n5\n"

    def labelme(width, x):
        return {
            "shapes": [{"label": "a", "points": [[x, 1], [9, 1], [9, 9]]}],
            "imageHeight": HEIGHT,
            "imageWidth": width,
        }

    for i, document in enumerate([labelme(WIDTH + 1, 1), labelme(WIDTH, -4)]):
        put(data / f"b/set/{i}.jpg", photo(i)), put(data / f"b/set/{i}.json", json.dumps(document))
    copy = fixed(data / "b/set", 0)
    resized, clipped = (json.loads((copy / f"{i}.json").read_text()) for i in (0, 1))
    assert resized == labelme(WIDTH, 1)
    assert clipped["shapes"][0]["points"] == [[0, pytest.approx(1 + 8 * 4 / 13)], [0, 1], [9, 1], [9, 9]]


def test_the_page_marks_the_bad_shape_alone(data):
    def change(document):
        bad = {"id": 77, "category_id": 7, "segmentation": [[40, 10, 55, 10, 55, 30]], "bbox": [40, 10, 15, 20]}
        mask = {"id": 78, "segmentation": {"size": [HEIGHT, WIDTH], "counts": [0, 80, HEIGHT * WIDTH - 80]}}
        document["annotations"] += [{**document["annotations"][1], **each} for each in (bad, mask)]

    coco(data, change=change)
    report = scan(data, task="segmentation")
    cards = [card for card in choose_cards(report, 9) if not card.is_clean]
    with Measurer(report.settings) as measurer:
        ((drawing,),) = draw_files(report, measurer, cards)
    areas, marks = (np.asarray(Image.open(io.BytesIO(layer))) for layer in (drawing.label, drawing.marks))
    scale = marks.shape[1] // WIDTH
    assert drawing.photo and [areas[20 * scale, x * scale, 3] for x in (1, 5, 20)] == [255, 0, 255]
    columns = np.nonzero((marks == (255, 0, 255, 255)).all(axis=2))[1] / scale
    assert (round(columns.min()), round(columns.max())) == (40, 55)


@pytest.fixture
def repository(data, monkeypatch):
    monkeypatch.chdir(put(data / "labelcheck.toml", 'task = "segmentation"\n').parent)
    return data


def test_the_hook_checks_the_touched_rows(repository):
    put(yolo(repository) / "labels/train/0.txt", "7" + ROW[1:])
    commit()
    put(repository / "labels/train/1.txt", "words\n")
    (repository / "images/train/2.jpg").unlink()
    (repository / "labels/train/3.txt").unlink()
    assert found(hook().report) == {
        ("malformed-annotation", "labels/train/1.txt"),
        ("missing-image", "labels/train/2.txt"),
    }
    git("reset", "--hard")
    put(repository / "data.yaml", "train: images/train\nval: images/train\nnames: [c, d]\n")
    assert found(hook().report) == found(scan(repository, task="segmentation")) != set()


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (lambda root: coco(root, change=setting("annotations", 1, bbox=[1, 1, 0, 4])), "invalid-box"),
        (lambda root: put(path := root / "annotations/train.json", path.read_bytes()[:-99]), "malformed-annotation"),
        (lambda root: put(root / "train/1.png", photo(1, 30, 30)), "size-mismatch"),
        (lambda root: (root / "train/1.png").unlink(), "missing-image"),
    ],
)
def test_the_hook_checks_a_coco_file(repository, change, rule):
    coco(repository), coco(repository, "val", setting("annotations", 1, category_id=7))
    commit()
    change(repository)
    assert found(hook().report) == {(rule, "annotations/train.json")}


@pytest.mark.new_processes
def test_a_bucket_and_a_cluster_give_what_a_folder_gives(data, s3):
    coco(data / "a", change=setting("annotations", 1, category_id=7))
    put(yolo(data / "b") / "labels/train/1.txt", "7" + ROW[1:])
    s3.pipe({f"bucket/set/{path}": content for path, content in contents(data).items()})
    with cluster(1) as (address, _):
        for name in "ba":
            local = run_json(data / name, "--no-quarantine")["findings"]
            far = run_json(f"s3://bucket/set/{name}", "--scheduler", address, "--quarantine", LIST, "--html", "p.html")
            assert far["findings"] == local and "data:image/jpeg" in (data.parent / "work/p.html").read_text()
    run("quarantine", "filter", LIST, "s3://bucket/set/a/annotations/train.json", "--output", "clean.json")
    assert len(json.loads((data.parent / "work/clean.json").read_bytes())["images"]) == 5


def test_fix_refuses_ids_that_start_at_one(data, tmp_path):
    put(data / "data.yaml", "train: images/train\nval: images/train\nnames: [cat, dog]\n")
    for index in range(6):
        put(data / f"images/train/{index}.jpg", photo(index))
        put(data / f"labels/train/{index}.txt", f"{1 + index % 2}{ROW[1:]}")
    assert run("fix", data, "--output", tmp_path / "copy").returncode == 2
    assert not (tmp_path / "copy").exists()


def test_a_file_that_needs_no_change_does_not_count_as_rewritten(data, tmp_path):
    coco(data)
    coco(data, "val", setting("images", 0, width=0))
    assert fix([data], {"jobs": 1}, FixOptions(tmp_path / "copy")).copy.labels == 1


def test_fix_drops_the_quotes_of_numbers_and_leaves_out_what_stays_wrong(data, tmp_path):
    def quote(document):
        for entry in document["annotations"]:
            entry["bbox"] = [10, 10, "20.0", "20"]
        document["annotations"][1]["bbox"][2] = "0"
        del document["annotations"][2]["category_id"]

    coco(data, change=quote)
    assert fix([data], {"jobs": 1}, FixOptions(tmp_path / "copy")).after.findings == []
    kept = json.loads((tmp_path / "copy/annotations/train.json").read_bytes())["annotations"]
    assert [(entry["id"], entry["bbox"]) for entry in kept] == [(key, [10, 10, 20, 20]) for key in (10, 13, 14, 15)]
