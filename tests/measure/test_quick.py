import io
import json
import time
from pathlib import Path

import numpy as np
import pytest
from make import put, run
from PIL import Image, PngImagePlugin

from labelcheck import LabelcheckError, scan
from labelcheck.files.address import Ref
from labelcheck.formats.refusals import Budget
from labelcheck.formats.skimming import load_ends
from labelcheck.measure.jobs import Measure, Skim

BUDGET = Budget(1 << 30)


def photo(format, seed=0, mode="RGB", **options):
    pixels = np.random.default_rng(seed).integers(0, 256, (120, 160, 3), np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(buffer, format, **options)
    return buffer.getvalue()


def turned():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "a long description " * 2000
    return exif


def with_text():
    info = PngImagePlugin.PngInfo()
    info.add_text("Comment", "a long comment " * 2000)
    return info


def holed(content):
    return content[: len(content) // 2] + content[len(content) // 2 + 900 :]


@pytest.fixture
def pairs(data):
    for number in range(6):
        put(data / f"images/{number}.jpg", photo("JPEG", number))
        put(
            data / f"masks/{number}.png",
            (np.arange(120 * 160).reshape(120, 160) // (900 + number) % 3).astype(np.uint8),
        )
    return data


def errors(report):
    return {(each.rule, each.path) for each in report.findings if each.severity == "error"}


@pytest.mark.parametrize(
    ("format", "options", "is_skimmed"),
    [
        ("JPEG", {}, True),
        ("JPEG", {"progressive": True, "mode": "L"}, True),
        ("JPEG", {"exif": turned()}, True),
        ("JPEG", {"mode": "CMYK"}, False),
        ("PNG", {}, True),
        ("PNG", {"mode": "P"}, True),
        ("PNG", {"pnginfo": with_text()}, True),
        ("PNG", {"exif": turned()}, False),
        ("WEBP", {}, False),
    ],
)
def test_the_ends_give_the_facts_of_the_whole_file(tmp_path, format, options, is_skimmed):
    content = photo(format, **options)
    put(tmp_path / "a", content)
    quick, full = (
        Skim(Ref(str(tmp_path / "a")), len(content)).run(BUDGET),
        Measure(Ref(str(tmp_path / "a")), "image").run(BUDGET),
    )
    assert quick.is_skimmed == is_skimmed
    assert [getattr(quick, name) for name in ("shape", "mode", "format", "orientation")] == [
        getattr(full, name) for name in ("shape", "mode", "format", "orientation")
    ]


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_every_cut_is_found(pairs, format):
    content = photo(format)
    for number, length in enumerate([0, 5, 300, 5000, len(content) - 40]):
        put(pairs / f"images/{number}.jpg", content[:length])
    expected = {("corrupt-file", f"images/{number}.jpg") for number in range(5)}
    assert errors(scan(pairs, classes=3, quick=True)) == expected


def test_labels_and_sizes_are_checked_and_pixels_are_said_to_be_unchecked(pairs):
    put(pairs / "masks/1.png", np.full((120, 160), 7, np.uint8))
    put(pairs / "masks/2.png", np.ones((100, 160), np.uint8))
    report = scan(pairs, classes=3, quick=True)
    assert errors(report) == {("class-out-of-range", "masks/1.png"), ("size-mismatch", "masks/2.png")}
    assert [(item.what, item.files) for item in report.unchecked] == [("pixels", 6)]


def test_a_full_scan_trusts_nothing_that_a_quick_one_has_cached(pairs):
    put(pairs / "images/3.jpg", holed(photo("JPEG")))
    time.sleep(0.05)  # A file that has just been written is not cached.
    assert scan(pairs, classes=3, quick=True).ok
    assert not scan(pairs, classes=3, quick=True, strict=True).ok
    assert errors(scan(pairs, classes=3)) == {("corrupt-file", "images/3.jpg")}


def test_a_quick_scan_keeps_a_photo_in_the_list_and_offers_the_full_scan(pairs):
    put(pairs / "images/3.jpg", holed(photo("JPEG")))
    run("scan", pairs, "--classes", "3")
    text = run("scan", pairs, "--classes", "3", "--quick").stdout
    assert [each["id"] for each in json.loads(Path("labelcheck-quarantine.json").read_text())["samples"]] == ["3"]
    (command,) = [line for line in text.splitlines() if "labelcheck scan" in line]
    assert "--classes 3" in command and "--quick" not in command


def test_it_is_no_default_and_does_not_go_with_deep(pairs):
    with pytest.raises(LabelcheckError, match="--deep"):
        scan(pairs, quick=True, deep=True)
    put(pairs / "labelcheck.toml", "quick = true")
    with pytest.raises(LabelcheckError, match="Pass --quick"):
        scan(pairs)


def test_of_an_object_only_the_ends_are_downloaded(monkeypatch):
    content, asked = photo("PNG"), []

    def download(url, start, end):
        asked.append(end - start)
        return content[start:end]

    monkeypatch.setattr("labelcheck.files.ranges.download", download)
    ends = load_ends(Ref("memory://a.png"), len(content)).read()
    assert asked == [4096, 512] and ends == content[:4096] + content[-512:]
