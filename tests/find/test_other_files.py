import json

import pytest
from make import pairs, photo, put, run, scan, stripes

COCO = json.dumps({"images": [{"id": 1, "file_name": "0.jpg"}], "annotations": []})
DATA = {
    "val.zip": b"PK",
    "more/shard-0.tar.gz": b"x",
    "part.zip.001": b"x",
    "train.tfrecord-00000-of-00004": b"x",
    "db/data.mdb": b"x",
    "part-0.parquet": b"x",
    "clip.MP4": b"x",
    "scans/IM1": bytes(128) + b"DICM",
    "scans/1.2.840.7": bytes(128) + b"DICM",
    "annotations/instances.json": COCO,
    "train.json": COCO,
    "cvat.xml": "<?xml?>\n<annotations>\n",
    "boxes.csv": "image,x_min,y_min\n1.jpg,3,4\n",
    "boxes/3.txt": "0 0.5 0.5 0.1 0.1\n",
    "seg/3.seg": "format ascii",
    "val.json": json.dumps({"photos": {"first": "images/0.jpg"}}),
}
NO_DATA = """README.md LICENSE Makefile train.py demo.ipynb best.pth model_best.pth.tar pytorch_model.bin train_log.txt
requirements.txt classes.txt notes.txt train.yaml logs/1.txt images/3.tfw runs/events.out.tfevents.17.host""".split()  # noqa: SIM905


def test_an_archive_beside_bare_images_gets_a_line_of_its_own(data):
    put(data / "images/0.jpg", photo(0))
    put(data / "masks.rar", b"PK")
    assert run("scan", data).stderr.splitlines()[1].startswith("  masks.rar was not read")


@pytest.mark.parametrize("name", DATA)
def test_data_that_is_not_read_is_named(data, name):
    put(pairs(data, count=4) / name, DATA[name])
    (note,) = scan(data).unchecked
    assert name in note.message
    assert not scan(data, exclude=name).unchecked


def test_code_weights_and_logs_make_no_noise(data):
    for name in NO_DATA:
        put(data / name, "some: text\n")
    report = scan(pairs(data, count=4))
    assert not report.unchecked and not report.dataset.passed_over


@pytest.mark.parametrize("name", ["masks/{}_gtFine_polygons.json", "Annotations/{}.xml", "ann/{}.jpg.json", "y/{}.txt"])
def test_outlines_are_by_products_only_beside_a_mask(data, name):
    for index in range(4):
        put(data / name.format(index), "0 0.1 0.1 0.5 0.1 0.5 0.5\n")
    report = scan(pairs(data, count=4))
    assert not report.unchecked and [(p.files, p.is_guess) for p in report.dataset.passed_over] == [(4, False)]
    put(data / "images/4.jpg", photo(4))
    put(data / name.format(4), "0 0.1 0.1 0.5 0.1 0.5 0.5\n")
    assert [note.files for note in scan(data).unchecked] == [1]


def test_a_list_too_large_to_try_is_named(data):
    put(pairs(data, count=4) / "train.json", '["0"' + " " * (1 << 24) + "]")
    (note,) = scan(data).unchecked
    assert "train.json" in note.message


def test_a_folder_without_labels_names_the_archive_that_may_hold_them(data):
    put(data / "masks.rar", b"PK")
    put(data / "model.tar", b"x")
    with pytest.raises(ValueError, match=r"masks\.rar") as raised:
        scan(data)
    assert "model.tar" not in str(raised.value)


def test_a_damaged_label_is_not_the_image_of_its_neighbour(data):
    put(data / "masks/north.png", stripes(0))
    put(data / "masks/south.png", b"\x89PNG\r\n\x1a\n")
    report = scan(data)
    assert [sample.files for sample, _ in report.quarantined] == [("masks/south.png",)]
