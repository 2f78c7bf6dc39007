"""A scan without settings takes a usual reading, says so, and never calls a label wrong because of that guess."""

import json
from pathlib import Path

import numpy as np
import pytest
from make import binary, dotted, found, pairs, put, run, run_json, scan, stripes, with_palette
from odd_labels import PAINTS, cut_out, framed, matte, painted, smoothed
from PIL import Image

from labelcheck import LabelcheckError

HEX = "0a5ac8", "e67814", "28c83c"
CSV = "name,r,g,b\n" + "".join(f"c{i},{r},{g},{b}\n" for i, (r, g, b) in enumerate(PAINTS))
SUPERVISELY = [{"title": f"c{i}", "shape": "bitmap", "color": f"#{x}", "id": 900 + i} for i, x in enumerate(HEX)]
TABLES = {
    "class_dict.csv": CSV,
    "labelmap.txt": "# label:color_rgb\n" + "".join(f"c{i}:{r},{g},{b}::\n" for i, (r, g, b) in enumerate(PAINTS)),
    "meta.json": json.dumps({"classes": SUPERVISELY, "tags": [], "projectType": "images"}),
}


def bare(root):
    return scan(root, task=None)


def said(report):
    return {item.what: item.message for item in report.unchecked}


def heat(seed):
    y, x = np.ogrid[:40, :60]
    return (250 * np.exp(-((x - 20 - seed) ** 2 + (y - 20) ** 2) / 60)).astype(np.uint8)


READINGS = {
    "colours": (painted, "--colors 0a5ac8=0,28c83c=1,e67814=2 --classes 3"),
    "greys as RGB": (lambda s: np.dstack([stripes(s, range(3))] * 3), "--reader pillow-gray --classes 3"),
    "heat maps": (lambda s: Image.fromarray(heat(s)).convert("RGB" if s % 2 else "L"), "--task binary"),
    "cut-outs": (cut_out, "--task binary --reader pillow-alpha"),
    "floats up to 255": (lambda s: matte(s).astype(np.float32) * 0.999, "--task binary --scale 255"),
}


@pytest.mark.parametrize("name", READINGS)
def test_a_usual_reading_passes_and_counts_as_unchecked(data, name):
    label, flags = READINGS[name]
    report = bare(pairs(data, label, labels="masks/{}.tif"))
    assert report.findings == [] and "reading" in said(report)
    assert report.suggested_flags == flags.split()
    assert run("scan", data, *report.suggested_flags, "--strict").returncode == 0
    assert not scan(data, task=None, strict=True).ok


def test_a_colour_in_one_of_many_labels_is_a_class(data):
    rare = painted(0)
    rare[:20] = (250, 250, 0)
    put(pairs(data, painted, 120) / "masks/0.png", rare)
    assert len(bare(data).settings.colors.ids) == 4


@pytest.mark.parametrize(
    ("usual", "odd", "rule"),
    [
        (stripes, np.dstack([stripes(3)] * 3), "odd-label"),
        (stripes, dotted(stripes(3), 77), "odd-label"),
        (lambda s: with_palette(stripes(s)), np.array(with_palette(stripes(3)).convert("RGB")), "multi-channel"),
        (painted, dotted(painted(3), 9), "unknown-color"),
        (binary, binary(3) // 255, "faint-mask"),
        (matte, cut_out(3), "alpha-only"),
    ],
)
def test_the_label_that_is_unlike_the_rest_is_a_warning(data, usual, odd, rule):
    put(pairs(data, usual, 12) / "masks/3.png", odd)
    report = bare(data)
    assert report.ok and (rule, "masks/3.png") in found(report, "warning")
    assert {path for _, path in found(report, "warning")} == {"masks/3.png"}


def test_what_is_wrong_under_every_reading_stays_an_error(data):
    put(pairs(data, painted) / "masks/3.png", b"")
    assert found(bare(data)) == {("corrupt-file", "masks/3.png")}


def test_what_most_labels_share_is_said_once(data):
    report = bare(pairs(data, smoothed))
    (finding,) = report.findings
    assert (finding.severity, finding.path, len(finding.related)) == ("warning", None, 10)
    assert [each.cause for each in report.diagnoses] == ["smoothed-colors"] and not report.suggested_flags


@pytest.mark.parametrize("name", TABLES)
def test_the_datasets_table_declares_its_classes(data, name):
    put(pairs(data, painted) / name, TABLES[name])
    put(data / "masks/4.png", dotted(painted(4), 0))
    report = bare(data)
    assert found(report) == {("unknown-color", "masks/4.png")} and report.unchecked == []
    assert (report.settings.classes, report.settings.names) == (3, {0: "c0", 1: "c1", 2: "c2"})


def test_declared_classes_make_the_table_a_cure(data):
    put(pairs(data, painted) / "meta.json", TABLES["meta.json"])
    report = scan(data, classes=3)
    assert len(report.quarantined) == 10 and report.diagnoses[0].flags == ["--colors", str(data / "meta.json")]


@pytest.mark.parametrize(
    ("tables", "why"),
    [
        ({"class_dict.csv": CSV.replace("230", "99")}, "it lacks #e67814"),
        ({"class_dict.csv": CSV, "colors.txt": "\n".join(HEX[::-1])}, "another table fits too"),
        (
            {
                "classes.csv": "id,index,r,g,b\n"
                + "".join(f"{i},{9 - i},{r},{g},{b}\n" for i, (r, g, b) in enumerate(PAINTS))
            },
            "which numbers are the ids",
        ),
    ],
)
def test_a_stale_or_ambiguous_table_is_passed_over(data, tables, why):
    for name, text in tables.items():
        put(pairs(data, painted) / name, text)
    report = bare(data)
    assert report.ok and f"was not used: {why}" in said(report)["color-table"] and "reading" in said(report)


def test_init_pins_the_guess(data):
    assert run("init", pairs(data, painted)).returncode == 0
    put(data / "masks/4.png", dotted(painted(4), 0))
    errors = [(each["rule"], each["severity"]) for each in run_json(data)["findings"]]
    assert errors == [("unknown-color", "error")]


def test_fix_says_what_it_guessed_and_keeps_the_shape_of_a_cut_out(data, tmp_path):
    done = run("fix", pairs(data, cut_out), "--output", tmp_path / "out")
    assert done.returncode == 0 and "--reader pillow-alpha" in done.stdout
    assert np.array_equal(np.array(Image.open(tmp_path / "out/masks/2.png")), matte(2))


@pytest.mark.parametrize("settings", [{"task": None}, {"classes": 2}])
def test_no_advice_inverts_the_masks(data, settings):
    report = scan(pairs(data, lambda s: 65535 - 65535 * (matte(s) > 0).astype(np.uint16)), **settings)
    assert (report.suggested_flags or report.diagnoses[0].flags)[-2:] == ["--map", "65535=1"]


def test_a_cure_keeps_to_the_users_one_ignore_value(data):
    pairs(data, lambda seed: stripes(seed, (0, 1, 7, 8, 11, 21, 23, 26)))
    cured = run_json(data, "--classes", 19, "--ignore", 250, *scan(data, classes=19, ignore=250).diagnoses[0].flags)
    assert cured["settings"]["ignore"] == [250] and not cured["summary"]["errors"]


def test_object_numbers_with_gaps_are_no_classes(data):
    def label(seed):
        return np.resize(np.uint8([n for n in range(12 + 2 * seed) if n != 3 + seed]), (40, 1)).repeat(60, 1)

    pairs(data, label)
    assert bare(data).suggested_flags == scan(data, classes=19).diagnoses[0].flags == ["--task", "instance"]


@pytest.mark.parametrize("annotations", ["notes/{}.txt", "boxes.csv"])
def test_flat_photos_beside_unread_annotations_are_refused(data, annotations):
    for index in range(4):
        put(data / f"pages/{index}.png", binary(index))
        put(data / annotations.format(index), "file,xmin,ymin\n0.png,3,4\n")
    with pytest.raises(LabelcheckError, match="format that is not read"):
        bare(data)
    assert scan(data, task=None, labels="pages").ok


def test_what_else_a_listing_gives_is_a_note(data):
    (pairs(data) / "masks/spare").mkdir()
    put(data / "images/.gitkeep", "")
    put(data / "README.md", "")
    (note,) = scan(data).findings
    assert (note.severity, note.path, note.related) == ("note", "images/.gitkeep", ("masks/spare",))


def test_another_resolution_rests_on_the_loader_and_other_proportions_do_not(data):
    put(pairs(data) / "masks/1.png", stripes(1)[::2, ::2])
    put(data / "masks/2.png", stripes(2)[:30])
    scaled, cropped = (("size-mismatch", f"masks/{index}.png") for index in (1, 2))
    assert (found(bare(data)), found(bare(data), "warning")) == ({cropped}, {scaled})
    assert (found(scan(data)), found(scan(data, resizes=True))) == ({scaled, cropped}, {cropped})


def test_a_guess_does_not_clear_what_declared_settings_have_listed(data):
    put(pairs(data) / "masks/1.png", stripes(1)[::2, ::2])
    run("scan", data, "--classes", 4, "--ignore", 255)
    assert run("scan", data).returncode == 0
    assert "masks/1.png" in Path("labelcheck-quarantine.json").read_text()


def wide_matte(seed):
    return matte(seed).astype(np.uint16) * 257


def test_a_mask_of_8_bits_among_soft_ones_of_16(data):
    put(pairs(data, wide_matte) / "masks/3.png", matte(3))
    assert bare(data).suggested_flags == ["--task", "binary", "--scale", "65535"]
    assert found(scan(data, task="binary", scale=65535)) == {("faint-mask", "masks/3.png")}


def test_a_folders_name_tells_objects_from_classes(data):
    def label(seed):
        return with_palette(stripes(seed, range(2 + seed % 3))).convert("RGB")

    assert "instance" in bare(pairs(data, label, labels="SegmentationObject/{}.png")).suggested_flags


def test_one_of_vocs_last_colours_is_chance(data):
    report = bare(pairs(data, lambda seed: np.uint8([(0, 0, 0), (160, 96, 64)])[binary(seed) // 255]))
    assert report.suggested_flags == ["--colors", "000000=0,a06040=1", "--classes", "2"]


def test_a_few_plain_mattes_among_cut_outs(data):
    pairs(pairs(data, cut_out), matte, 2)
    assert found(bare(data), "warning") == {("alpha-only", "masks/0.png"), ("alpha-only", "masks/1.png")}


def on(ground, color):
    return lambda seed: np.uint8([ground, color])[matte(seed) // 128]


@pytest.mark.parametrize(
    ("label", "name", "flags"),
    [
        (on((0, 0, 0), (128, 0, 0)), "{}.jpg", "--classes 2 --threshold 128"),
        (on((0, 0, 0), (128, 0, 0)), "{}.jpg", ""),
        (on((255, 255, 255), (255, 0, 0)), "{}.png", "--classes 2 --threshold 128"),
        (lambda seed: framed(0, 0), "{}.png", ""),
    ],
)
def test_fix_writes_no_copy_that_loses_what_the_labels_say(data, label, name, flags):
    done = run("fix", pairs(data, label, labels=f"masks/{name}"), *flags.split(), "--output", "out")
    assert done.returncode and not Path("out/masks").exists()


def test_fix_takes_labels_of_thousands_of_colours(data):
    def speckled(seed):
        label = np.kron(painted(seed), np.ones((4, 4, 1), np.uint8))
        label[:20] = np.random.default_rng(seed).integers(0, 256, label[:20].shape)
        return label

    for index in range(3):
        put(data / f"masks/{index}.png", speckled(index))
    flags = "--colors", "0a5ac8=0,e67814=1,28c83c=2", "--ignore", 255, "--invalid-to-ignore"
    assert run("fix", data, *flags, "--output", "out").returncode == 0
