"""`fix --patch` and `fix --like`, and the tables for one's own questions."""

import csv
import io
import json

import numpy as np
import pytest
from make import FOUR, HEIGHT, WIDTH, binary, contents, dotted, pairs, photo, put, run, scan, stripes, with_palette
from PIL import Image
from shape_sets import coco, labelme, labelme_text, voc, voc_text, yolo

import labelcheck

ODD = {
    "0 and 1": lambda mask: mask // 255,
    "16-bit": lambda mask: mask.astype(np.uint16) * 257,
    "16-bit and dark": lambda mask: mask.astype(np.uint16),
    "alpha": lambda mask: np.dstack([0 * mask] * 3 + [mask]),
    "RGB": lambda mask: np.dstack([mask] * 3),
    "RGB of 0 and 1": lambda mask: np.dstack([mask // 255] * 3),
}
PAINT = np.uint8([(0, 0, 90), (0, 200, 0), (200, 0, 0)])


def sparse(index):
    return stripes(index, (0, 0, 0, 255))


def pixels(path):
    return np.array(Image.open(path))


@pytest.mark.parametrize("flags", [("--task", "binary"), ("--classes", 2, "--map", "255=1"), ()], ids=str)
def test_a_patch_holds_the_odd_labels_as_the_others_are_stored(data, tmp_path, flags):
    pairs(data, sparse, 20)
    for index, odd in enumerate(ODD.values()):
        put(data / f"masks/{index}.png", odd(sparse(index)))
    before, out = contents(data), tmp_path / "out"
    assert run("fix", data, *flags, "--patch", "--output", out).returncode == 0
    assert contents(out).keys() == {f"masks/{index}.png" for index in range(len(ODD))} and contents(data) == before
    assert all(np.array_equal(pixels(out / f"masks/{index}.png"), sparse(index)) for index in range(len(ODD)))


def test_plain_fix_mends_them_too_and_counts_only_what_it_changed(data, tmp_path):
    put(pairs(data, binary) / "masks/1.png", ODD["0 and 1"](binary(1)))
    done = run("fix", data, "--task", "binary", "--output", tmp_path / "out")
    assert done.returncode == 0 and "10 samples" in done.stdout and "1 label rewritten" in done.stdout
    assert np.array_equal(pixels(tmp_path / "out/masks/1.png"), binary(1))


@pytest.mark.parametrize(
    ("usual", "odd", "flags"),
    [
        (lambda index: stripes(index, (0, 1)), stripes(1, (0, 255)), ("--classes", 2, "--ignore", 255)),
        (lambda index: stripes(index, (0, 1, 2)), stripes(1, (0, 255)), ("--classes", 3)),
        (stripes, ODD["alpha"](binary(1)), FOUR),
        (sparse, ODD["alpha"](255 - sparse(1)), ("--task", "binary")),
        (binary, stripes(1, (0, 1, 2)), ("--task", "binary")),
        (binary, PAINT[binary(1) // 255], ("--task", "binary")),
    ],
    ids=["void", "which class", "alpha among classes", "a hole", "two foregrounds", "colours"],
)
def test_what_is_not_certain_is_not_mended(data, tmp_path, usual, odd, flags):
    put(pairs(data, usual) / "masks/1.png", odd)
    assert "Nothing was written" in run("fix", data, *flags, "--patch", "--output", tmp_path / "out").stdout
    assert not (tmp_path / "out").exists()


def test_a_patch_gets_the_palette_of_the_others(data, tmp_path):
    put(pairs(data, lambda index: with_palette(stripes(index))) / "masks/1.png", stripes(1).astype(np.uint16))
    run("fix", data, *FOUR, "--patch", "--output", tmp_path / "out")
    mended, usual = Image.open(tmp_path / "out/masks/1.png"), Image.open(data / "masks/2.png")
    assert mended.getpalette()[:12] == usual.getpalette()[:12] and np.array_equal(mended, stripes(1))


def three(index):
    return stripes(index, (0, 1, 2))


@pytest.fixture
def delivery(data):
    """Two jobs, whose tables give the same colours to other classes."""
    for job, names, first in (("a", ("Sky", "ROAD", "car"), 20), ("b", ("car", "road", "sky"), 24)):
        order = [0, 1, 2] if job == "a" else [2, 1, 0]
        pairs(
            data / job,
            lambda index, order=order: PAINT[order][three(index)],
            4,
            "JPEGImages/{}.jpg",
            "SegmentationClass/{}.png",
            first,
        )
        rows = (f"{name}:{','.join(map(str, color))}::\n" for name, color in zip(names, PAINT, strict=True))
        put(data / job / "labelmap.txt", "".join(rows) + "never used:9,9,9::\n")
    return data


@pytest.mark.parametrize(
    ("stored", "config"),
    [
        (three, "classes = 3"),
        (lambda index: three(index) * 10 + 7, 'classes = 3\nmap = "7=0,17=1,27=2"'),
        (lambda index: (PAINT + 5)[three(index)], 'colors = "05055f=0,05cd05=1,cd0505=2"'),
    ],
    ids=["ids", "map", "colours"],
)
def test_a_delivery_is_stored_as_ours_is_by_each_folders_own_table(delivery, tmp_path, stored, config):
    ours = pairs(tmp_path / "ours", stored, images="img/train/{}_sat.jpg", labels="ann/train/m_{}.png")
    put(ours / "class_names.txt", "sky\nroad\ncar\n"), put(ours / "labelcheck.toml", config)
    put(delivery / "a/JPEGImages/20.jpg", b"cut"), put(delivery / "b/SegmentationClass/24.png", PAINT[three(1)] + 1)
    done, out = run("fix", delivery, "--like", ours, "--output", tmp_path / "out"), tmp_path / "out"
    assert done.returncode == 1, done.stderr
    assert {each["id"] for each in json.loads((out / "labelcheck-left-out.json").read_text())["samples"]} == {
        "20",
        "24",
    }
    for index in (21, 22, 23, 25, 26, 27):
        assert np.array_equal(pixels(out / f"ann/train/m_{index}.png"), stored(index))
        assert (out / f"img/train/{index}_sat.jpg").is_file()


@pytest.mark.parametrize("new", [(), (7,)], ids=["alone", "beside a relabelled one"])
def test_a_delivery_never_takes_the_name_of_another_image(data, tmp_path, new):
    ours, out = pairs(tmp_path / "ours", binary), tmp_path / "out"
    for index, seed in ((3, 33), (4, 44), *((each, each) for each in new)):
        put(data / f"images/{index}.jpg", photo(seed)), put(data / f"masks/{index}.png", sparse(index))
    done = run("fix", data, "--like", ours, "--output", out)
    assert done.returncode == 1 and "taken by images/3.jpg" in done.stdout
    written = {path for index in new for path in (f"images/{index}.jpg", f"masks/{index}.png")}
    assert contents(out).keys() == {"labelcheck-left-out.json", *written}


def test_a_dataset_without_names_or_masks_is_refused(delivery, tmp_path):
    for ours, said in ((pairs(tmp_path / "plain", three), "class_names.txt"), (yolo(tmp_path / "boxes"), "into YOLO")):
        done = run("fix", delivery, "--like", ours, "--output", tmp_path / "out")
        assert done.returncode == 2 and said in done.stderr and not (tmp_path / "out").exists()


def test_the_table_of_samples(data):
    put(
        pairs(data, images="images/val/{}.jpg", labels="masks/val/{}.png") / "masks/val/0.png",
        dotted(0 * stripes(0), 9),
    )
    assert scan(data).samples[0] == {
        "id": "0",
        "split": "val",
        "images": ["images/val/0.jpg"],
        "labels": ["masks/val/0.png"],
        "height": HEIGHT,
        "width": WIDTH,
        "classes": {0: HEIGHT * WIDTH - 2, 9: 2},
        "rules": ["class-out-of-range"],
    }
    assert labelcheck.scan(yolo(data / "boxes", "1 .2 .2 .1 .1\n1 .7 .7 .1 .1\n")).samples[2]["classes"] == {1: 2}


@pytest.mark.parametrize("name", ["=1+2", "-3", "@a", " +b"])
def test_no_cell_is_a_formula(data, name):
    pairs(data, lambda index: dotted(stripes(index), 9), 1, f"images/{name}.jpg", f"masks/{name}.png")
    (row,) = csv.DictReader(io.StringIO(run("scan", data, *FOUR, "--format", "csv").stdout.lstrip("\ufeff")))
    assert (row["sample"], json.loads(row["values"])) == (f"'{name}", {"9": 2})


def test_stats_give_names_and_the_weight_of_the_foreground(data):
    put(pairs(data, lambda index: stripes(index, (0, 0, 0, 1))) / "class_names.txt", 'soil\n"weed"\n')
    exec(run("stats", data, "--classes", 2).stdout, names := {})
    assert (names["class_names"], names["pos_weight"]) == (["soil", '"weed"'], [3.0])


@pytest.mark.parametrize("names", ["", "soil\nweed\n"])
def test_a_binary_delivery_gets_our_white(data, tmp_path, names):
    ours = put(pairs(tmp_path / "ours", sparse) / "labelcheck.toml", 'task = "binary"').parent
    pairs(data, lambda index: sparse(index) // 255, first=20)
    for root in (ours, data) if names else ():
        put(root / "class_names.txt", names)
    assert run("fix", data, "--like", ours, "--output", tmp_path / "out").returncode == 0
    assert np.array_equal(pixels(tmp_path / "out/masks/21.png"), sparse(21))


def test_an_image_that_we_have_under_another_name_is_rejected(data, tmp_path):
    ours = pairs(tmp_path / "ours", binary, images="images/train/{}.jpg", labels="masks/train/{}.png")
    pairs(ours, binary, 2, "images/val/{}.jpg", "masks/val/{}.png", first=10)
    put(pairs(data, binary, 3, first=20) / "images/21.jpg", photo(11))
    done = run("fix", data, "--like", ours, "--output", tmp_path / "out")
    assert done.returncode == 1 and "already, as images/val/11.jpg" in done.stdout
    assert {path.name for path in (tmp_path / "out/images/train").iterdir()} == {"20.jpg", "22.jpg"}


TRIANGLE = "0.1 0.1 0.5 0.1 0.5 0.5"


def yolo_job(folder, first, rows, names="Dog\nbird\ncat\n"):
    for index, text in enumerate(rows, first):
        put(folder / f"images/{index}.jpg", photo(index))
        if text is not None:
            put(folder / f"labels/{index}.txt", text)
    return put(folder / "classes.txt", names).parent


def test_yolo_rows_get_our_ids_by_each_folders_own_list(data, tmp_path):
    ours, out = yolo(tmp_path / "ours"), tmp_path / "out"
    yolo_job(data / "a", 20, [f"\ufeff0 {TRIANGLE}\r\n2.0 {TRIANGLE}", "", "0 .5 .5 .2 .2", f"3 {TRIANGLE}", None])
    yolo_job(data / "b", 30, [f"0 {TRIANGLE}\n", f"1 {TRIANGLE}\n"], "cat\ndog\n")
    done = run("fix", data, "--like", ours, "--output", out)
    assert done.returncode == 1, done.stderr
    assert {path.stem: path.read_text() for path in (out / "labels/train").iterdir()} == {
        "20": f"1 {TRIANGLE}\n0 {TRIANGLE}\n",
        "21": "",
        "30": f"0 {TRIANGLE}\n",
        "31": f"1 {TRIANGLE}\n",
    }
    assert labelcheck.load_quarantine(out / "labelcheck-left-out.json").ids == {"22", "23", "24"}


@pytest.mark.parametrize(
    ("row", "other", "said"),
    [
        (1, {}, "lacks bird"),
        (0, {"data.yaml": "train: images\nval: images\nnames: [cat, bird, Dog]\n"}, "and classes.txt does not"),
    ],
)
def test_a_yolo_class_is_never_guessed(data, tmp_path, row, other, said):
    yolo_job(data, 20, [f"{row} {TRIANGLE}"] * 2)
    for name, text in other.items():
        put(data / name, text)
    done = run("fix", data, "--like", yolo(tmp_path / "ours"), "--output", tmp_path / "out")
    assert done.returncode == 2 and said in done.stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"ours/labels/train/classes.txt": "dog\ncat\n"}, "Remove the wrong one"),
        ({"set/data.yaml": "train: a/images\nval: b/images\nnames: [cat, dog]\n"}, "Remove the wrong one"),
        ({"set/b/classes.txt": None}, "nothing names the classes of b/labels/"),
        ({"set/b/classes.txt": "cat\n\ndog\n"}, "not certain"),
        ({"set/b/classes.txt": "1 cat\n2 dog\n"}, "not certain"),
    ],
    ids=["ours is stale", "theirs is stale", "a batch without", "a blank line", "from one"],
)
def test_lists_that_leave_a_doubt_stop_the_run(data, tmp_path, files, said):
    yolo(tmp_path / "ours"), yolo_job(data / "a", 20, [f"0 {TRIANGLE}"]), yolo_job(data / "b", 30, [f"0 {TRIANGLE}"])
    for path, text in files.items():
        put(tmp_path / path, text) if text else (tmp_path / path).unlink()
    done = run("fix", data, "--like", tmp_path / "ours", "--output", tmp_path / "out")
    assert done.returncode == 2 and said in done.stderr and not (tmp_path / "out").exists()


def test_a_numbered_list_is_read_by_its_numbers(data, tmp_path):
    yolo_job(data, 20, [f"0 {TRIANGLE}", f"1 {TRIANGLE}"], "1 cat\n0 dog\n")
    assert run("fix", data, "--like", yolo(tmp_path / "ours"), "--output", tmp_path / "out").returncode == 0
    assert [(tmp_path / f"out/labels/train/{index}.txt").read_text()[0] for index in (20, 21)] == ["1", "0"]


@pytest.mark.parametrize("name", ["labelmap.txt", "class_colors.txt"])
def test_a_batch_of_masks_is_never_read_by_another_ones_table(delivery, tmp_path, name):
    ours = put(pairs(tmp_path / "ours", three) / "class_names.txt", "sky\nroad\ncar\n").parent
    for job in "ab":
        (delivery / job / "labelmap.txt").rename(delivery / job / name)
    assert run("fix", delivery, "--like", ours, "--output", tmp_path / "out").returncode == 0
    assert all(np.array_equal(pixels(tmp_path / f"out/masks/{index}.png"), three(index)) for index in (20, 24))
    (delivery / "b" / name).unlink()
    assert "classes of b/" in run("fix", delivery, "--like", ours, "--output", tmp_path / "again").stderr


def test_other_keypoints_are_refused(data, tmp_path):
    for root, shape in ((tmp_path / "ours", [2, 3]), (data, [3, 2])):
        described = f"train: images/train\nval: images/val\nnames: [cat, dog]\nkpt_shape: {shape}\n"
        yolo(root, row=".5 .5 .2 .2 .5 .5 1 .5 .5 1", description=described)
    done = run("fix", data, "--like", tmp_path / "ours", "--output", tmp_path / "out")
    assert done.returncode == 2 and "kpt_shape is [3, 2], and yours is [2, 3]" in done.stderr


def test_no_image_goes_into_two_splits_and_a_lost_split_is_told(data, tmp_path):
    for split, first in (("train", 20), ("val", 30), ("test", 40)):
        yolo_job(data / split, first, [f"0 {TRIANGLE}"] * 2)
    put(data / "val/images/30.jpg", photo(20))
    done = run("fix", data, "--like", yolo(tmp_path / "ours"), "--output", tmp_path / "out")
    assert labelcheck.load_quarantine(tmp_path / "out/labelcheck-left-out.json").ids == {"30"}
    assert "You have no test split, so its 2 samples go to train." in done.stdout


def test_boxes_do_not_join_polygons(data, tmp_path):
    yolo_job(data, 20, ["0 .5 .5 .2 .2"] * 2)
    done = run("fix", data, "--like", yolo(tmp_path / "ours"), "--output", tmp_path / "out")
    assert done.returncode == 1 and "it holds boxes, and yours hold polygons" in done.stdout


@pytest.mark.parametrize(("second", "is_flagged"), [("dog\ncat\n", True), ("cat\nhound\nbird\n", False)])
def test_a_scan_warns_of_yolo_lists_in_another_order(data, second, is_flagged):
    yolo_job(data / "train", 0, [f"0 {TRIANGLE}"] * 2, "cat\ndog\n")
    yolo_job(data / "val", 2, [f"1 {TRIANGLE}"] * 2, second)
    assert any(each.rule == "inconsistent-classes" for each in labelcheck.scan(data).findings) == is_flagged


def test_named_shapes_get_our_spelling_and_their_images_new_place(data, tmp_path):
    for index in (20, 21):
        put(data / f"xml/{index}.jpeg", photo(index)), put(data / f"json/img/{index}.jpeg", photo(index))
        put(data / f"xml/{index}.xml", voc_text(f"{index}.jpeg", label="CAT"))
        put(data / f"json/ann/{index}.json", labelme_text(f"../img/{index}.jpeg").replace("cat", "Cat"))
    for kind, make in (("xml", voc), ("json", labelme)):
        done = run("fix", data / kind, "--like", make(tmp_path / kind), "--output", tmp_path / f"{kind}-out")
        assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "xml-out/Annotations/20.xml").read_text().strip() == voc_text("20.jpg")
    assert json.loads((tmp_path / "json-out/20.json").read_text()) == json.loads(labelme_text("20.jpg"))


def test_files_of_many_images_are_not_merged(data, tmp_path):
    coco(data), coco(tmp_path / "ours")
    done = run("fix", data, "--like", tmp_path / "ours", "--output", tmp_path / "out")
    assert done.returncode == 2 and "cannot merge" in done.stderr
