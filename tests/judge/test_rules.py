"""How the rules work together, and their finer points. `test_every_rule.py` has the plain case of each."""

import os
import re
import shutil

import numpy as np
import pytest
import tifffile
from make import (
    LFS_POINTER,
    bad_filter_png,
    binary,
    dotted,
    encoded,
    found,
    pairs,
    photo,
    put,
    raw_png,
    scan,
    stripes,
    turned,
    with_palette,
)
from PIL import Image


def test_a_clean_dataset_is_silent(data):
    report = scan(pairs(data))
    assert (report.findings, report.diagnoses, report.unchecked, report.ok) == ([], [], [], True)


def test_each_fault_is_one_error_on_its_file(data):
    pairs(data, count=60, images="images/{:02d}.jpg", labels="masks/{:02d}.png")
    jpeg = encoded(photo(1), "JPEG")
    planted = {
        "masks/01.png": ("corrupt-file", bad_filter_png(stripes(1))),
        "images/02.jpg": ("corrupt-file", jpeg[:-300] + b"\xff\xd9"),
        "images/03.jpg": ("corrupt-file", b"<html>Not found</html>"),
        "masks/04.png": ("not-fetched", LFS_POINTER),
        "masks/05.png": ("not-fetched", b"/annex/objects/SHA256E-s1--00.png\n"),
        "masks/06.png": ("too-large", raw_png(b"", 90_000, 90_000)),
        "masks/07.png": ("class-out-of-range", dotted(stripes(7), 4)),
        "masks/08.png": ("class-out-of-range", dotted(stripes(8).astype(np.uint16), 256)),
        "masks/09.png": ("unmapped-ignore", dotted(stripes(9), 250)),
        "masks/10.png": ("multi-channel", np.dstack([dotted(stripes(10), 99)] * 3)),
        "masks/11.png": ("size-mismatch", stripes(11)[:, 1:]),
        "masks/12.bmp": ("ambiguous-pair", stripes(12)),
    }
    for path, (_, content) in planted.items():
        put(data / path, content)
    for path in ("masks/13.png", "images/14.jpg", "masks/15.png", "images/16.jpg"):
        (data / path).unlink()
    os.mkfifo(data / "masks/15.png")
    (data / "images/16.jpg").symlink_to("absent")
    report = scan(data)
    assert found(report) == {(rule, path) for path, (rule, _) in planted.items()} | {
        ("missing-label", "images/13.jpg"),
        ("missing-image", "masks/14.png"),
        ("unreadable-file", "masks/15.png"),
        ("not-fetched", "images/16.jpg"),
    }
    assert len(report.quarantined) == 16 and not report.diagnoses[1:]
    by_path = {finding.path: finding for finding in report.findings}
    assert re.findall(r"\d+", by_path["masks/01.png"].message) == ["9", "3"], "the filter and its row"
    assert (by_path["masks/07.png"].values, by_path["masks/07.png"].first) == ({"4": 2}, {"x": 7, "y": 5})


def test_oddities_are_warnings_at_most(data):
    pairs(data, count=12)
    put(data / "images/1.jpg", encoded(photo(1), "PNG"))
    put(data / "images/2.jpg", photo(2), exif=turned(3))
    put(data / "images/3.jpg", photo(3)[..., 0])
    put(data / "images/4.jpg", photo(4), exif=turned(1), progressive=True)
    put(data / "masks/5.png", np.full_like(stripes(5), 255))
    put(data / "masks/6.png", dotted(np.full_like(stripes(6), 255), 0))
    put(data / "masks/7.png", with_palette(stripes(7)))
    put(data / "masks/.DS_Store", b"\0")
    put(data / ".DS_Store", b"\0")
    report = scan(data)
    assert report.ok and not scan(data, strict=True).ok
    assert found(report, "note") == {("reader-dependent", None)}
    assert found(report, "warning") == {
        ("unfinished-label", "masks/6.png"),
        ("wrong-extension", "images/1.jpg"),
        ("exif-orientation", "images/2.jpg"),
        ("mixed-image-mode", "images/3.jpg"),
        ("all-ignored", "masks/5.png"),
        ("stray-file", "masks/.DS_Store"),
    }


def test_blank_test_labels_are_normal(data):
    pairs(data / "train")
    pairs(data / "test", lambda _: np.full_like(stripes(0), 255), first=10)
    assert scan(data).findings == []


def test_size_is_as_the_image_reader_sees_it(data):
    put(pairs(data) / "images/1.jpg", photo(1, 60, 40), exif=turned(6))
    assert found(scan(data)) == {("size-mismatch", "masks/1.png")}
    assert found(scan(data, image_reader="opencv")) == found(scan(data, reader="opencv-gray")) == set()


@pytest.mark.parametrize("extension", ["npy", "tif"])
def test_float_labels(data, extension):
    pairs(data, lambda seed: stripes(seed, (0, 1), np.float32), labels="masks/{}." + extension)
    for name, value in enumerate([np.nan, 0.5, 1.0000002, -0.0]):
        put(data / f"masks/{name}.{extension}", dotted(stripes(name, (0, 1), np.float32), value))
    nan, half, over = (f"masks/{name}.{extension}" for name in range(3))
    assert found(scan(data, task="binary")) == {("non-finite", nan), ("value-out-of-range", over)}
    assert found(scan(data, classes=2)) == {
        ("non-finite", nan),
        ("non-integer-class", half),
        ("non-integer-class", over),
    }


def test_targets(data):
    pairs(data, binary)
    put(data / "masks/1.png", binary(1) // 255)
    put(data / "masks/2.png", dotted(binary(2) // 255, 2))
    put(data / "masks/3.png", binary(3) * 0)
    put(data / "masks/4.png", np.dstack([binary(4) * 0] * 3 + [binary(4)]))
    put(data / "masks/5.png", np.dstack([binary(5)] * 4))
    put(data / "masks/6.png", binary(6) > 0)
    always = {("faint-mask", "masks/1.png"), ("faint-mask", "masks/2.png"), ("alpha-only", "masks/4.png")}
    empty = ("empty-mask", "masks/3.png")
    assert found(scan(data, task="saliency")) == always | {empty}
    assert found(edge := scan(data, task="edge")) == always and found(edge, "warning") == {empty}
    assert found(plain := scan(data, task="binary")) == always and found(plain, "note") == {empty}


def test_an_ignored_target_is_compared_before_scaling(data):
    pairs(data, lambda seed: stripes(seed, (0, 1, 255)), labels="masks/{}.npy")
    assert len(scan(data, task="binary").quarantined) == 10
    assert scan(data, task="binary", ignore=255).ok


def test_tiffs_that_the_libraries_do_not_support(data):
    (data / "images").mkdir(parents=True)
    for index in range(4):
        bands = np.random.default_rng(index).random((40, 60, 9), np.float32)
        bands[5, 7, 8] = np.inf if index == 1 else 0
        tifffile.imwrite(data / f"images/{index}.tif", bands, photometric="minisblack", planarconfig="contig")
        put(data / f"masks/{index}.png", stripes(index))
    put(data / "images/2.tif", (data / "images/2.tif").read_bytes()[:9000])
    report = scan(data)
    assert found(report) == {("non-finite", "images/1.tif"), ("corrupt-file", "images/2.tif")}
    assert report.findings[0].first == {"x": 7, "y": 5}
    assert ("unreadable-file", "images/0.tif") in found(scan(data, image_reader="pillow"))


def test_tiff_damage_that_one_library_passes_over(data):
    pairs(data, count=3, labels="masks/{}.tif")
    tifffile.imwrite(data / "masks/0.tif", stripes(0, dtype=np.float64))
    put(data / "masks/1.tif", encoded(photo(1), "TIFF", compression="tiff_lzw")[:-2])
    content = bytearray(encoded(stripes(2), "TIFF", compression="tiff_adobe_deflate"))
    tags = Image.open(put(data / "masks/2.tif", bytes(content))).tag_v2
    content[tags[273][0] + tags[279][0] - 1] ^= 1
    put(data / "masks/2.tif", bytes(content))
    for reader in (None, "opencv-unchanged"):
        assert found(scan(data, reader=reader)) == {("corrupt-file", "masks/1.tif"), ("corrupt-file", "masks/2.tif")}


def test_every_page_of_a_tiff_stack_is_counted(data):
    (data / "masks").mkdir(parents=True)
    stack = np.stack([stripes(0)] * 5 + [dotted(stripes(0), 9)])
    tifffile.imwrite(data / "masks/stack.tif", stack, photometric="minisblack")
    assert scan(data / "masks/stack.tif").findings[0].first == {"x": 7, "y": 5, "z": 5}


def test_array_shapes(data):
    pairs(data, labels="masks/{}.npy")
    put(data / "masks/1.npy", stripes(1)[None])
    put(data / "masks/2.npy", np.asfortranarray(dotted(stripes(2), 9)))
    put(data / "masks/3.npy", np.eye(6, dtype=np.uint8)[stripes(3, range(4))])
    put(data / "masks/4.npy", (data / "masks/4.npy").read_bytes()[:-1])
    put(data / "masks/5.npy", np.array(["road"]))
    report = scan(data)
    assert [finding.rule for finding in report.findings] == [
        "class-out-of-range",
        "multi-channel",
        "corrupt-file",
        "unreadable-file",
    ]
    assert report.findings[0].first == {"x": 7, "y": 5}


def test_a_picture_past_pillows_limit_is_valid(data):
    put(data / "masks/big.png", raw_png(bytes(13_501 * 13_500), 13_500, 13_500))
    report = scan(data / "masks/big.png")
    assert found(report, "warning") == {("over-pillow-limit", "big.png")} and report.ok
    assert found(scan(data / "masks/big.png", max_pixels=10**6)) == {("too-large", "big.png")}


def test_colours(data):
    pairs(data, lambda seed: with_palette(stripes(seed)).convert("RGB"))
    put(data / "masks/1.png", dotted(np.array(with_palette(stripes(1)).convert("RGB")), (128, 0, 1)))
    put(data / "masks/2.png", with_palette(stripes(2)))
    for reader in ("pillow", "opencv-unchanged"):
        (finding,) = scan(data, colors="voc", reader=reader).findings
        assert (finding.rule, finding.values, finding.first) == ("unknown-color", {"#800001": 2}, {"x": 7, "y": 5})


def test_the_loaders_steps_run_in_order(data):
    pairs(data, lambda seed: stripes(seed, (0, 1, 2, 10)))
    assert scan(data, classes=3, reduce_zero_label=True, map="9=2").findings == []
    assert scan(data, classes=3, reduce_zero_label=True, map="10=2").findings[0].values == {"9": 600}


def test_seams_but_not_thin_objects(data):
    def smooth(seed):
        return Image.fromarray(stripes(seed, (0, 4, 8))[:, ::3]).resize((60, 40), Image.Resampling.BILINEAR)

    def poles(seed):
        label = stripes(seed, (0, 8))
        label[:, 3::6] = 4
        return label

    assert {rule for rule, _ in found(scan(pairs(data / "a", smooth), classes=9), "warning")} >= {"interpolated-label"}
    assert {rule for rule, _ in found(scan(pairs(data / "b", poles), classes=9), "warning")} == {"absent-class"}


def test_jpeg_labels(data):
    report = scan(pairs(data, binary, count=2, labels="masks/{}.jpg"), task="binary")
    assert found(report, "warning") == {("lossy-label", "masks/0.jpg"), ("lossy-label", "masks/1.jpg")} and report.ok


def test_foreground_ignored_quarantines_nothing(data):
    report = scan(pairs(data, binary), classes=2, ignore=255)
    assert found(report) == {("foreground-ignored", None)} and not report.quarantined and not report.ok
    put(data / "masks/1.png", dotted(binary(1), 1))
    assert scan(data, classes=2, ignore=255).ok


def test_absent_classes(data):
    pairs(data / "train", lambda seed: stripes(seed, (0, 1)))
    pairs(data / "val", lambda seed: stripes(seed, (0, 2)), first=10)
    named = [(finding.rule, re.findall(r"\d+", finding.message)[-1]) for finding in scan(data).findings]
    assert named == [("absent-class", "3"), ("absent-class", "2")], "in no label, and in no training label"


def test_leaks_and_conflicts(data):
    pairs(data / "train", count=4)
    pairs(data / "val", count=4, first=4)
    shutil.copy(data / "train/images/0.jpg", data / "train/images/1.jpg")
    put(data / "train/masks/1.png", stripes(0), compress_level=1)
    assert scan(data).findings == []
    shutil.copy(data / "train/images/2.jpg", data / "val/images/5.jpg")
    assert found(scan(data), "warning") == {
        ("split-leak", "val/images/5.jpg"),
        ("conflicting-labels", "val/masks/5.png"),
    }


def test_sort_order(data):
    assert found(scan(pairs(data / "a", count=12, labels="masks/{}_gt.png")), "warning") == {("sort-order", None)}
    assert scan(pairs(data / "b", count=12)).findings == []


@pytest.mark.parametrize(
    ("classes", "ignore", "words"),
    [
        (1, [], "the only valid id is 0"),
        (1, [255], "the only valid id is 0, and 255 is ignored"),
        (2, [], "valid ids are 0 and 1"),
        (2, [255], "valid ids are 0 and 1, and 255 is ignored"),
        (3, [1, 254, 255], "valid ids are 0..2, and 254 and 255 are ignored"),
    ],
)
def test_the_valid_ids_in_words(data, classes, ignore, words):
    report = scan(pairs(data, lambda seed: stripes(seed, (0, 9)), count=1), classes=classes, ignore=ignore)
    assert [f.message.partition("; ")[2] for f in report.findings if f.rule == "class-out-of-range"] == [words]


def test_a_wrong_line_of_a_split_file_has_its_number(data):
    put(pairs(data) / "train.txt", "".join(f"images/{n}.jpg masks/{0 if n == 3 else n}.png\n" for n in range(10)))
    assert [(finding.rule, finding.line) for finding in scan(data).findings] == [("split-file-entry", 4)]


def test_a_mask_of_0_and_255_among_masks_of_0_and_1(data):
    put(pairs(data, lambda seed: binary(seed) // 255) / "masks/3.png", binary(3))
    assert found(scan(data, classes=2, ignore=255), "warning") == {("foreground-ignored", "masks/3.png")}
    put(data / "masks/7.png", stripes(7, (0, 1, 255)))
    assert not scan(data, classes=2, ignore=255).findings


@pytest.mark.parametrize(
    ("usual", "odd"),
    [("masks/3.png", "masks/3 .png"), ("masks/3.png", "masks/3.PNG"), ("images/3.jpg", "images/3.jpeg")],
)
def test_odd_names(data, usual, odd):
    (pairs(data) / usual).rename(data / odd)
    assert found(scan(data), "warning") == {("odd-name", odd)}


def test_an_id_that_starts_like_the_prefix_is_no_odd_name(data):
    for index, name in enumerate("abcdefghijklm"):
        put(data / f"images/{name}1.jpg", photo(index))
        put(data / f"masks/mask_{name}1.png", stripes(index))
    assert not scan(data).findings
