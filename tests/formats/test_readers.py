"""Who reads a valid file, what the report says about it, and labels that teach nothing."""

import io

import numpy as np
import pytest
import tifffile
from make import FOUR, binary, encoded, found, pairs, photo, put, run, scan, stripes, with_palette
from mutants import is_refused, measured
from PIL import Image

from labelcheck.formats import decoders, picture
from labelcheck.model.facts import UNSUPPORTED

LABEL = stripes(1, (0, 1, 2, 3))


def tiff(pixels, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, **options)
    return buffer.getvalue()


def bands(count, dtype):
    return tiff(np.dstack([LABEL] * count).astype(dtype), photometric="minisblack", planarconfig="contig")


@pytest.mark.parametrize(
    ("content", "read_by"),
    [
        (tiff(LABEL), ""),
        (tiff(LABEL.astype(np.int16), compression="zlib"), ""),
        (tiff(LABEL.astype(np.float64)), "tifffile"),
        (tiff(LABEL.astype(np.int64), compression="zlib", tile=(16, 16)), "tifffile"),
        (tiff(np.stack([LABEL] * 5)), "tifffile"),
        (bands(2, np.uint16), "tifffile"),
        (bands(9, np.float32), "tifffile"),
    ],
    ids=range(7),
)
def test_tifffile_reads_only_what_pillow_cannot(content, read_by):
    assert measured(content).read_by == measured(content, "ids").read_by == read_by


def test_a_tiff_with_too_few_strips_is_corrupt():
    for dtype in (np.uint8, np.float64):
        file = io.BytesIO(tiff(LABEL.astype(dtype), compression="zlib", rowsperstrip=8, metadata=None))
        tifffile.TiffFile(file).pages[0].tags["ImageLength"].overwrite(296)
        assert measured(file.getvalue(), "ids").rule == "corrupt-file"


def test_the_report_says_once_who_read_the_files(data):
    pairs(data, count=3, labels="masks/{}.tif")
    assert scan(data).findings == []
    for index in (0, 1):
        put(data / f"masks/{index}.tif", tiff(stripes(index, dtype=np.float64)))
    (note,) = [finding for finding in scan(data).to_dict()["findings"] if finding["rule"] == "other-reader"]
    assert note["severity"] == "note" and "tifffile" in note["message"] and "2 labels" in note["message"]
    done = run("scan", data, *FOUR)
    assert done.returncode == 0 and done.stdout.count("tifffile") == 1
    assert found(scan(data, reader="pillow")) == {("unreadable-file", f"masks/{index}.tif") for index in (0, 1)}


@pytest.mark.parametrize(
    ("name", "content", "is_ambiguous"),
    [
        ("a.pgm", b"P5 60 40 3\n" + LABEL.tobytes(), True),
        ("a.pgm", encoded(LABEL.astype(np.int32), "PPM"), True),
        ("a.pgm", encoded(LABEL, "PPM"), False),
        ("a.bmp", encoded(with_palette(LABEL), "BMP"), True),
        ("a.bmp", encoded(LABEL, "BMP"), False),
        ("a.gif", encoded(with_palette(LABEL), "GIF"), True),
        ("a.tif", tiff(LABEL, photometric="miniswhite"), True),
        ("a.tif", tiff(LABEL, extratags=[(274, "H", 1, 3)]), True),
        ("a.tif", tiff(LABEL.astype(np.int8)), True),
        ("a.tif", tiff(LABEL.astype(np.int32)), True),
        ("a.tif", tiff(np.stack([LABEL] * 5)), True),
        ("a.tif", tiff(LABEL, extratags=[(274, "H", 1, 1)]), False),
    ],
    ids=range(12),
)
def test_readers_that_disagree_are_named_once(data, name, content, is_ambiguous):
    put(data / "masks" / name, content)
    put(data / "masks" / f"b{name}", content)
    assert [finding.rule for finding in scan(data, classes=256).findings].count("reader-dependent") == is_ambiguous


def test_a_format_that_a_library_lacks_is_no_damage(monkeypatch):
    gif, webp = encoded(with_palette(LABEL), "GIF"), encoded(photo(1), "WEBP")
    with monkeypatch.context() as patch:
        patch.setattr(picture, "pillow_has", lambda format: False)
        patch.setattr(decoders, "pillow_open", lambda data, format: Image.open(io.BytesIO(data), formats=[]))
        assert measured(webp).read_by == "OpenCV" and measured(webp[:-40]).rule == "corrupt-file"
        patch.setattr(picture, "opencv_has", lambda format: False)
        assert measured(webp).rule == UNSUPPORTED
    monkeypatch.setattr(decoders, "opencv_read", lambda data, flag: (None, ""))
    monkeypatch.setattr(picture, "opencv_has", lambda format: format != "GIF")
    assert measured(gif, "ids").counts.values == [0, 1, 2, 3] and measured(gif).refused_by == ("opencv",)
    assert measured(gif, "opencv-gray").rule == "unreadable-file"
    assert measured(gif[:-40]).rule == "corrupt-file" and is_refused(measured(webp))


def test_to_tensor_divides_only_bytes(data):
    pairs(data, binary)
    put(data / "masks/0.png", binary(0).astype(np.uint16))
    put(data / "masks/1.png", np.dstack([binary(1)] * 3))
    put(data / "masks/2.png", with_palette(binary(2) // 255))
    put(data / "masks/3.png", binary(3) > 0)
    put(data / "masks/4.png", (binary(4) > 0).astype(np.uint16))
    put(data / "masks/5.png", with_palette(binary(5)))
    assert found(scan(data, task="binary", reader="to-tensor")) == {
        ("value-out-of-range", "masks/0.png"),
        ("multi-channel", "masks/1.png"),
        ("faint-mask", "masks/2.png"),
    }
    assert "to-tensor" in run("show", data / "masks/3.png").stdout


def test_to_tensor_divides_class_ids_too(data):
    report = scan(pairs(data / "ids"), reader="to-tensor")
    assert {rule for rule, _ in found(report)} == {"non-integer-class"}
    assert (report.diagnoses[0].flags, report.diagnoses[0].remaining) == (["--reader", "pillow"], 0)
    assert scan(pairs(data / "two", binary), classes=2, reader="to-tensor").findings == []


def flat(value):
    return lambda _: np.full_like(LABEL, value)


@pytest.mark.parametrize(
    ("label", "settings"),
    [
        (flat(255), {"task": "binary"}),
        (flat(0), {}),
        (flat(255), {}),
        (lambda seed: stripes(seed, (2, 255)), {}),
        (lambda seed: stripes(seed, (0, 1)), {"map": "1=0"}),
    ],
)
def test_constant_labels(data, label, settings):
    pairs(data / "train", label, count=3)
    pairs(data / "test", binary if "task" in settings else stripes, count=2, first=3)
    report = scan(data, **settings)
    assert found(report) == {("constant-labels", None)} and not report.quarantined


def test_labels_that_are_not_constant(data):
    assert scan(pairs(data / "tiles", lambda seed: flat(seed % 2)(seed))).ok
    assert scan(pairs(data / "one", flat(1), count=1)).ok
    assert found(scan(pairs(data / "void", binary))) == {("foreground-ignored", None)}
    pairs(data / "colours", lambda seed: np.dstack([stripes(seed)] * 3) if seed > 1 else flat(0)(seed))
    assert ("constant-labels", None) not in found(scan(data / "colours"))


def test_no_cure_leaves_constant_labels(data):
    assert not any(diagnosis.flags for diagnosis in scan(pairs(data, flat(255)), classes=2).diagnoses)


def test_full_mask(data):
    put(pairs(data, binary) / "masks/2.png", flat(255)(0))
    almost = flat(255)(0)
    almost[5, 7] = 0
    put(data / "masks/3.png", almost)
    assert found(scan(data, task="saliency"), "warning") == {("full-mask", "masks/2.png")}
    assert found(scan(data, task="binary"), "note") == {("full-mask", "masks/2.png")}
    assert scan(data, classes=256, disable="absent-class").findings == []
