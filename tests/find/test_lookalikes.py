"""Files that pair by their names, and are no pairs. And pairs that are easy to miss."""

import pytest
from make import binary, found, pairs, photo, put, scan, stripes
from shape_sets import coco, labelme_text, yolo

from labelcheck import LabelcheckError


def paired(root):
    samples = scan(root, task=None).dataset.samples
    return {sample.image_files[0]: sample.label_files for sample in samples if sample.is_pair}


def test_two_photos_with_a_mask_for_each_object(data):
    masks = [
        "annotations/10_cup_0.png",
        *(f"annotations/11_{name}.png" for name in ("cup_1", "cup_2", "pen_0", "pen_3")),
    ]
    for index, path in enumerate(masks):
        put(data / path, binary(index))
        put(data / f"desk_train/{10 + index % 2}.jpg", photo(index))
    assert paired(data) == {"desk_train/10.jpg": masks[:1], "desk_train/11.jpg": masks[1:]}


@pytest.mark.parametrize(("images", "labels"), [("results/{}.png", "label/{}.png"), ("flow/{}.png", "contours/{}.png")])
def test_what_is_made_from_the_data_is_not_its_images(data, images, labels):
    pairs(data, binary, images=images, labels=labels)
    with pytest.raises(LabelcheckError, match="If that rule is right"):
        paired(data)
    pairs(data, binary, images="clips/photo/x{}.jpg", labels="clips/gt/x{}.png", first=20)
    assert all(path.startswith("clips/") for path in paired(data))


def test_outputs_do_not_stand_in_for_lost_images(data):
    pairs(data, binary, 8)
    pairs(data, binary, 4, images="output/p_{}.png", first=8)
    assert found(scan(data, task=None)) == {("missing-image", f"masks/{index}.png") for index in range(8, 12)}


def test_copies_of_the_validation_photos_need_no_labels(data):
    pairs(data, images="JPEGImages/{}.jpg", labels="SegmentationClass/{}.png")
    put(data / "ImageSets/Segmentation/train.txt", "\n".join(map(str, range(7))))
    put(data / "ImageSets/Segmentation/val.txt", "7\n8\n9\n")
    for index in (7, 8, 9):
        put(data / f"Validation/{index}.jpg", photo(index + 50))
    report = scan(data)
    assert report.ok and sum(each.is_pair and each.split == "val" for each in report.dataset.samples) == 3


def test_previews_in_another_format_need_no_labels(data):
    for part, first in (("a", 0), ("b", 5)):
        pairs(data, count=5, images=part + "_image/{}.jpg", labels=part + "_mask/{}.png", first=first)
    for index in range(4):
        put(data / f"shown_image/{index}.png", photo(index + 50))
    report = scan(data)
    assert report.ok and len(report.dataset.samples) == 14


def test_prepared_masks_win_over_drawn_ones(data):
    pairs(pairs(data, labels="mask/{}.png"), binary, labels="mask_prep/{}.png")
    assert paired(data)["images/1.jpg"] == ["mask_prep/1.png"]


def test_the_labelme_sources_of_a_coco_file_are_not_damaged_coco_files(data):
    coco(data, images="train", file="train.json")
    for index in range(5):
        put(data / f"train/{index}.json", labelme_text(f"{index}.jpg"))
    assert scan(data, task=None).ok


def test_a_stock_description_of_other_data_is_left_out(data):
    put(yolo(data) / "argo.yaml", "train: ../argo/a\nval: ../argo/images/val\nnames: [bus]\ndownload: get.sh\n")
    assert scan(data, task=None, strict=True).ok


def test_two_sets_with_other_words_and_the_same_numbers(data):
    pairs(pairs(data, count=4, images="image/{}.png", labels="mask/{}.png"), images="img/{}.png", labels="label/{}.png")
    found_pairs = paired(data)
    assert len(found_pairs) == 14 and found_pairs["image/1.png"] == ["mask/1.png"]


def test_a_stale_description_beside_a_sound_one_is_a_warning(data):
    put(yolo(data) / "older.yaml", "train: images/train\nval: images/holdout\nnames: [cat, dog]\n")
    assert found(scan(data, task=None), "warning") == {("missing-image", "older.yaml")}


def test_one_image_does_not_take_all_labels_where_no_names_pair(data):
    for index in range(6):
        put(data / f"images/{'abcdef'[index] * 3}.jpg", photo(index))
        put(data / f"masks/task-{index + 90}.png", stripes(index))
    with pytest.raises(LabelcheckError, match="none of their names pair"):
        scan(data)
