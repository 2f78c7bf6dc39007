import json

import pytest
from make import found, pairs, photo, put, scan, stripes

from labelcheck import LabelcheckError
from labelcheck.find.splits.parsing import parse_list

IDS = [f"é {index}" for index in range(5)]
ROWS = [(f"images/{name}.jpg", f"masks/{name}.png") for name in IDS]
SPELLINGS = {
    "ids": "\n".join(IDS).encode(),
    "bom and crlf": ("\r\n".join(["# ids", *IDS, "", ""])).encode("utf-8-sig"),
    "old mac": "\r".join(IDS).encode(),
    "utf-16": "\r\n".join(IDS).encode("utf-16"),
    "windows-1252": "\r\n".join(IDS).encode("cp1252"),
    "decomposed": "\n".join(IDS).replace("é", "e\u0301").encode(),
    "id and numbers": "".join(f"{name}\t1\t2\n" for name in IDS).encode(),
    "id with a header": "\n".join(["id", *IDS]).encode(),
    "names": "".join(f"{name}.jpg\n" for name in IDS).encode(),
    "two columns": "".join(f"{image} {label}\n" for image, label in ROWS).encode(),
    "label first": "".join(f"{label},{image}\n" for image, label in ROWS).encode(),
    "foreign paths": "".join(f"/mnt/x/{image}\t/mnt/x/{label}\n" for image, label in ROWS).encode(),
    "windows paths": "".join(f"C:/x/{image};C:/x/{label}\n" for image, label in ROWS).replace("/", "\\").encode(),
    "quoted csv": "".join(["Export\n,image,mask\n", *(f'{i},"{a}","{b}"\n' for i, (a, b) in enumerate(ROWS))]).encode(),
    "json pairs": json.dumps(ROWS, indent=1).encode(),
    "json records": json.dumps([{"label": label, "image": image} for image, label in ROWS]).encode(),
    "json in a fence": f"The list:\n```json\n{json.dumps(ROWS)}\n```\n".encode(),
    "ids under a title": "".join(["Export 2\n\nid,split\n", *(f"{name},Train.\n" for name in IDS)]).encode(),
    "a line break in a cell": "".join(["id,note\n", *(f'{name},"one\ntwo"\n' for name in IDS)]).encode(),
    "json lines": "".join(json.dumps({"img": image, "seg": label}) + "\n" for image, label in ROWS).encode(),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_lists_as_people_save_them(data, name):
    pairs(data, count=4, images="images/é {}.jpg", labels="masks/é {}.png")
    for index in range(4, 12):
        put(data / f"images/é {index}.jpg", photo(index))
    put(data / "splits/train.txt", SPELLINGS[name])
    report = scan(data)
    assert found(report) == {("missing-label", "images/é 4.jpg")}
    assert report.split_sizes() == {"train": 5} and not report.unchecked


def test_a_list_defines_pairs_that_names_do_not(data):
    for index, name in enumerate("abc"):
        put(data / f"images/{name * 3}.jpg", photo(index))
        put(data / f"masks/task-{index}.png", stripes(index))
    put(data / "pairs.csv", "".join(f"images/{name * 3}.jpg,masks/task-{i}.png\n" for i, name in enumerate("abc")))
    assert scan(data, split_file="pairs.csv").to_dict()["summary"]["pairs"] == 3


def test_an_absent_label_is_not_taken_for_its_image(data):
    pairs(data, count=4, images="images/{}.png")
    (data / "masks/2.png").unlink()
    put(data / "val.txt", "".join(f"/far/images/{i}.png /far/masks/{i}.png\n" for i in range(5)))
    assert found(scan(data)) == {("missing-label", "images/2.png"), ("missing-image", "images/4.png")}


def test_ids_without_the_suffix_and_names_of_clips(data):
    pairs(data / "a", count=3, images="img/ulm/u_{}_leftImg8bit.png", labels="gt/ulm/u_{}_gtFine.png")
    put(data / "a/train.txt", "ulm/u_0\nulm/u_1\n")
    assert scan(data / "a").split_sizes() == {"train": 2}
    for clip in ("bear", "boat"):
        pairs(data / "b", count=3, images=f"JPEGImages/{clip}/{{}}.jpg", labels=f"Annotations/{clip}/{{}}.png")
    put(data / "b/val.txt", "boat\n")
    assert scan(data / "b").split_sizes() == {"val": 3}


def test_a_split_column_and_a_split_for_each_key(data):
    put(pairs(data, count=3) / "splits.csv", "id,split\n0,train\n1,train\n2,valid\n")
    assert scan(data).split_sizes() == {"train": 2, "val": 1}
    (data / "splits.csv").unlink()
    put(data / "splits.json", json.dumps({"name": "x", "training": ["0"], "test": ["1", "2"]}))
    assert scan(data).split_sizes() == {"train": 1, "test": 2}


def test_trainval_and_folds_are_no_leak(data):
    pairs(data, count=4)
    for name, ids in {
        "train": "0 1",
        "val": "2 3",
        "trainval": "0 1 2 3",
        "fold2/train": "2 3",
        "fold2/val": "0 1",
    }.items():
        put(data / f"{name}.txt", ids.replace(" ", "\n"))
    assert scan(data).findings == []
    put(data / "test.txt", "3")
    assert found(scan(data), "warning") == {("split-leak", "images/3.jpg")}


def test_an_unlabelled_test_list_is_normal(data):
    put(pairs(data) / "images/t.jpg", photo(99))
    put(data / "test.txt", "t\n")
    assert scan(data).findings == []


def test_a_named_list_narrows_the_scan(data):
    put(pairs(data) / "masks/9.png", b"")
    report = scan(data, split_file=put(data / "some.txt", "1\n2\n"))
    assert report.ok and len(report.dataset.samples) == 2 and report.dataset.passed_over


def test_an_ambiguous_id_names_the_line(data):
    for folder in ("day", "night"):
        pairs(data, count=3, images=f"images/{folder}/{{}}.jpg", labels=f"masks/{folder}/{{}}.png")
    put(data / "train.txt", "\n1\n")
    with pytest.raises(LabelcheckError, match=r"train\.txt, line 2: '1' could be any of"):
        scan(data, split_file="train.txt")
    assert "line 2" in scan(data).unchecked[0].message


def test_a_list_that_names_little_of_the_data_is_an_error(data):
    put(pairs(data) / "train.txt", "a\nb\n1\n")
    put(data / "train_log.txt", "epoch 1: loss 0.3\n")
    (error,) = scan(data).findings
    assert (error.rule, error.path) == ("missing-image", "train.txt") and "2 of its 3 entries" in error.message


@pytest.mark.parametrize("mark", [" ", ",", "\t"])
def test_all_ids_on_one_line(data, mark):
    put(pairs(data) / "train.txt", mark.join("1357") + "\n")
    assert scan(data).split_sizes() == {"train": 4}


def test_an_absent_image_does_not_spoil_the_sample_whose_mask_it_shares(data):
    rows = [f"images/{index}.jpg masks/{index % 3}.png\n" for index in range(4)]
    put(pairs(data, count=3) / "train.txt", "".join(rows))
    report = scan(data)
    assert found(report) == {("missing-image", "images/3.jpg")} and not report.quarantined[0][0].files


@pytest.mark.parametrize("slip", ["images/3.jpg masks/0.png", "images/3.jpg masks/33.png", "imges/33.jpg masks/3.png"])
def test_a_slip_is_blamed_on_its_line(data, slip):
    rows = [slip if index == 3 else f"images/{index}.jpg masks/{index}.png" for index in range(10)]
    put(pairs(data) / "train.txt", "\n".join(rows))
    report = scan(data)
    assert [(f.rule, f.path, f.member) for f in report.findings] == [("split-file-entry", "train.txt", "line 4")]
    assert not report.quarantined and report.to_dict()["summary"]["pairs"] == 10


def test_every_label_column_is_checked_but_instance_maps(data):
    for folder in ("masks", "mirrored", "instances"):
        pairs(data, lambda seed: stripes(seed, (0, 9)), count=3, labels=folder + "/{}.png")
    put(
        data / "train.txt",
        "".join(f"images/{i}.jpg masks/{i}.png mirrored/{i}.png instances/{i}.png\n" for i in range(3)),
    )
    report = scan(data)
    assert {path.partition("/")[0] for _, path in found(report)} == {"masks", "mirrored"} and not report.unchecked


def test_a_lists_rule_holds_for_the_files_that_it_omits(data):
    pairs(pairs(data, lambda seed: stripes(seed, (0, 9)), labels="gt/{}.png"))
    put(data / "train.txt", "".join(f"images/{index}.jpg masks/{index}.png\n" for index in range(4)))
    report = scan(data)
    assert not found(report) and [item.files for item in report.unchecked] == [10]


@pytest.mark.parametrize("line", ["{0}", "images/train/{0}.jpg masks/train/{0}.png"])
def test_a_list_excuses_images_only_in_its_own_folders(data, line):
    pairs(data, count=6, images="images/train/{}.jpg", labels="masks/train/{}.png")
    pairs(data, count=6, first=6, images="images/val/{}.jpg", labels="masks/val/{}.png")
    put(data / "train.txt", "\n".join(map(line.format, range(5))))
    for path in ("masks/train/5.png", "masks/val/7.png"):
        (data / path).unlink()
    assert found(scan(data)) == {("missing-label", "images/val/7.jpg")}


DOCUMENTS = {
    "flow.yaml": ("train: [0, 1,\n  2]  # é\nval: [3]\n", "train: [0, 2]  # é\nval: [3]\n"),
    "block.yml": ("train:\n- 0\n- '001' # x\n- 2\nval:\n  - 3\n", "train:\n- 0\n- 2\nval:\n  - 3\n"),
    "records.yaml": (
        "train:\n- id: 0\n- id: 1\n  by: x\n- id: 2\nval: [3]",
        "train:\n- id: 0\n- id: 2\nval: [3]",
    ),
    "map.json": ('{"0": "train", "1": "train", "2": "train", "3": "val"}', '{"0": "train", "2": "train", "3": "val"}'),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_documents_give_splits_and_can_be_filtered(data, name):
    text, without_second = DOCUMENTS[name]
    put(pairs(data, count=4, images="images/{:03}.jpg", labels="masks/{:03}.png") / "splits" / name, text)
    assert scan(data).split_sizes() == {"train": 3, "val": 1}
    file = parse_list(text.encode(), name, "")
    assert file.without([file.rows[1]]) == without_second


def test_yaml_that_a_cut_would_spoil_is_refused():
    file = parse_list(b"train: [&a 1, 2]\nval: [*a]\n", "split.yaml", "")
    with pytest.raises(LabelcheckError):
        file.without([file.rows[0], file.rows[2]])


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)) + "train: *a60"


@pytest.mark.parametrize("text", [BOMB, "train: &a [*a]", "train: " + "[" * 2000], ids=range(3))
def test_bad_yaml_is_said_to_be_unused(data, text):
    put(pairs(data, count=3) / "split.yaml", text)
    assert [note.what for note in scan(data).unchecked] == ["split-file"]


@pytest.mark.parametrize("text", ["train: images\nval: images\n", "train: [images, gone]\nnames: [cat]\n"])
def test_folders_in_yaml_are_no_ids(data, text):
    report = scan(put(pairs(data, count=3) / "train.yaml", text).parent)
    assert not (report.findings or report.unchecked or report.dataset.split_files)


def test_json_that_maps_images_and_labels(data):
    masks = {"images/a.jpg": ["masks/p.png", "masks/q.png"], "images/b.jpg": ["masks/r.png"]}
    images = {"masks/s.png": "images/c.jpg", "masks/t.png": "images/c.jpg"}
    for seed, name in enumerate("abcd"):
        put(data / f"images/{name}.jpg", photo(seed))
    for seed, name in enumerate("pqrst"):
        put(data / f"masks/{name}.png", stripes(seed))
    put(data / "image2label_train.json", json.dumps(masks))
    put(data / "label2image_test.json", json.dumps(images))
    report = scan(data)
    assert [(s.split, len(s.labels)) for s in report.dataset.samples if s.labels] == [
        ("train", 2),
        ("train", 1),
        ("test", 2),
    ]
    assert report.ok


@pytest.mark.parametrize(("row", "is_list"), [("images/{0}.jpg,masks/{0}.png", True), ("images/{0}.jpg,0.5", False)])
def test_an_index_is_a_list_if_its_content_shows_it(data, row, is_list):
    put(pairs(data, count=4) / "index.csv", "\n".join(map(row.format, range(5))))
    assert found(scan(data)) == ({("missing-image", "images/4.jpg")} if is_list else set())


def test_a_train_list_does_not_hide_a_val_folder_without_labels(data):
    put(pairs(data / "train", count=4).parent / "train.txt", "0\n1\n2\n3\n")
    for index in range(4, 8):
        put(data / f"val/images/{index}.jpg", photo(index))
    assert {(each.rule, each.path) for each in scan(data).findings} == {
        ("missing-label", f"val/images/{i}.jpg") for i in range(4, 8)
    }


def test_a_list_of_other_clips_does_not_claim_this_clips_frames(data):
    pairs(data, count=3, images="set/img/car/{}.jpg", labels="set/gt/car/{}.png")
    rows = [f"img/{clip}/{index}.jpg gt/{clip}/{index}.png\n" for clip in ("bear", "boat") for index in range(4)]
    put(data / "train.txt", "".join(rows))
    report = scan(data)
    assert not found(report) and [item.what for item in report.unchecked] == ["split-file"]


def test_a_smooth_map_in_a_third_column_is_an_input(data):
    for index in range(3):
        put(data / f"gim/{index}.png", stripes(index, range(146, 158)))
    put(pairs(data, count=3) / "val.txt", "".join(f"images/{i}.jpg masks/{i}.png gim/{i}.png\n" for i in range(3)))
    report = scan(data)
    assert not found(report) and [len(sample.images) for sample in report.dataset.samples] == [2] * 3


def test_a_listed_sample_is_missing_though_its_preview_stays(data):
    pairs(data, count=5)
    for index in range(6):
        put(data / f"preview/{index}.png", photo(index))
    put(data / "train.txt", "\n".join("012345"))
    assert found(scan(data)) == {("missing-image", "5")}


@pytest.mark.parametrize(
    ("folder", "split"),
    [("traincrop", "train"), ("valpatches", "val"), ("mytest", "test"), ("valve", None), ("testis", None)],
)
def test_a_split_glued_to_a_word(data, folder, split):
    report = scan(pairs(data, count=2, images=f"{folder}/images/{{}}.jpg", labels=f"{folder}/masks/{{}}.png"))
    assert report.dataset.samples[0].split == split
