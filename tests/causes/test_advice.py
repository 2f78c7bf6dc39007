"""Following the advice gives the original classes back, and its commands run as printed."""

import os
import shlex
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from make import FOUR, binary, dotted, found, pairs, photo, put, run, scan, stripes, with_palette
from PIL import Image, ImageFilter

from labelcheck.measure.counting import Counter
from labelcheck.settings.tables import voc_color

HEIGHT, WIDTH, COUNT = 60, 90, 12
VOC = np.array([list(voc_color(index).to_bytes(3, "big")) for index in range(256)], np.uint8)


def scene(seed, classes, border=False):
    """Small objects on a dominant background, with thin void borders on request."""
    rng, (y, x) = np.random.default_rng(seed), np.ogrid[:HEIGHT, :WIDTH]
    label = np.zeros((HEIGHT, WIDTH), np.uint8)
    for value, place in zip(range(1, classes), rng.permutation(6), strict=False):
        distance = np.hypot(x - 15 - 30 * (place % 3), y - 15 - 30 * (place // 3)) - rng.uniform(6, 12)
        if value == 1 or rng.random() < 0.8:
            label[distance < 1.5 * border] = 255
            label[distance < 0] = value
    return label


def table(*values, dtype=np.uint8):
    return lambda ids: np.array([*values, *range(len(values), 256)], dtype)[ids]


# The classes, whether there are borders, how the labels were stored, and the user's wrong settings.
MISTAKES = {
    "0 and 255": (2, False, table(0, 255), {"classes": 2}),
    "the foreground is ignored": (2, False, table(0, 255), {"classes": 2, "ignore": 255}),
    "0 and 65535": (2, False, table(0, 65535, dtype=np.uint16), {"classes": 2}),
    "grey levels": (3, False, table(0, 128, 255), {"classes": 3}),
    "grey levels, too few classes": (3, False, table(0, 128, 255), {"classes": 2}),
    "grey levels, the last ignored": (4, False, table(0, 50, 170, 255), {"classes": 4, "ignore": 255}),
    "grey levels and void": (3, True, table(0, 100, 200), {"classes": 3}),
    "a gap": (4, False, table(0, 1, 2, 4), {"classes": 4}),
    "one-based": (4, False, table(1, 2, 3, 4), {"classes": 4}),
    "one-based and void": (4, True, table(1, 2, 3, 4), {"classes": 4}),
    "void": (5, True, table(), {"classes": 5}),
    "too few classes": (5, False, table(), {"classes": 4}),
    "too few classes and void": (6, True, table(), {"classes": 3}),
    "grey levels as RGB": (3, False, lambda ids: np.dstack([table(0, 128, 255)(ids)] * 3), {"classes": 3}),
    "colours and void": (5, True, lambda ids: VOC[ids], {"classes": 5}),
    "colours as grey": (5, True, lambda ids: np.array(with_palette(ids).convert("L")), {"classes": 5}),
    "no settings, grey levels": (4, False, table(0, 50, 170, 255), {"task": None}),
    "no settings, 16 bits": (2, False, table(0, 65535, dtype=np.uint16), {"task": None}),
    "no settings, void": (5, True, table(), {"task": None}),
    "no settings, colours": (5, True, lambda ids: VOC[ids], {"task": None}),
}


def words(command):
    name, *rest = shlex.split(command)
    assert name == "labelcheck"
    return rest


@pytest.mark.parametrize("strays", [(), (2, 5, 7, 8, 11)], ids=["clean", "strays"])
@pytest.mark.parametrize("name", MISTAKES)
def test_the_first_advice_gives_the_classes_back(data, name, strays):
    classes, border, stored, settings = MISTAKES[name]
    seed = int(os.environ.get("ADVICE_SEED", "0"))
    originals = [scene([seed, index], classes, border) for index in range(COUNT)]
    pairs(data, lambda i: dotted(stored(originals[i]), 23) if i in strays else stored(originals[i]), COUNT)
    for index in range(COUNT):
        put(data / f"images/{index}.jpg", photo(index, HEIGHT, WIDTH))
    report = scan(data, **settings)
    command = report.suggestion.command if "task" in settings else report.diagnoses[0].command
    assert run("fix", *words(command)[1:], "--output", "out", "--jobs", 1).returncode == bool(strays)
    for index, original in enumerate(originals):
        path = Path(f"out/masks/{index}.png")
        assert not path.exists() if index in strays else np.array_equal(np.array(Image.open(path)), original)


@pytest.mark.parametrize("name", ["my data", "-odd", "it's\t$HOME\n%s\udcff"])
def test_commands_run_as_printed(name):
    root = pairs(Path(name), binary, count=3)
    (diagnosis,) = scan(root, classes=2, exclude=["a,b", "c"]).diagnoses
    assert diagnosis.command in run("scan", "--classes", 2, "--exclude", "a,b", "--exclude", "c", "--", root).stdout
    for command in (diagnosis.command, diagnosis.fix_command):
        spelled = subprocess.run(["sh", "-c", f"printf '%s\\0' {command}"], capture_output=True, check=True).stdout
        assert run(*os.fsdecode(spelled).split("\0")[1:-1]).returncode == 0
    assert np.array_equal(np.array(Image.open(f"{name}-fixed/masks/1.png")), binary(1) // 255)


def test_object_numbers_are_no_classes(data):
    pairs(data, lambda seed: stripes(seed, [*range(4 + 2 * seed), 0, 0]))
    assert scan(data, task=None).suggested_flags == scan(data, classes=3).diagnoses[0].flags == ["--task", "instance"]
    report = scan(data, task="instance", strict=True)
    assert report.ok and not report.suggestion


def test_a_stale_class_list_is_not_believed(data):
    put(pairs(data, lambda seed: stripes(seed, (0, 1))) / "classes.txt", "\n".join(f"kind{c}" for c in "abcdefghijkl"))
    assert scan(data, task=None).suggested_flags == ["--classes", "2"]


def test_a_small_part_of_many_classes_keeps_its_ids(data):
    held = [(0, 1, 2, 3, 5, 7), (0, 1, 10, 14, 21, 44), (0, 2, 81, 103)]
    assert scan(pairs(data, lambda seed: stripes(seed, held[seed]), 3), task=None).suggested_flags == [
        "--classes",
        "104",
    ]


def test_the_other_reading_is_what_a_scan_finds(data):
    other = scan(pairs(data, binary), task=None).other_reading
    assert "10 labels" in other.message and run(*words(other.command)).returncode == 1
    assert scan(data, task="binary").other_reading is None


def test_a_cure_that_still_fails_is_not_offered(data):
    pairs(data, lambda seed: stripes(seed, (-115, 0, 345) if seed else (0, 200), np.float32), labels="masks/{}.npy")
    assert not any(diagnosis.flags for diagnosis in scan(data, task="binary").diagnoses)


def test_ids_that_are_mapped_twice(data):
    pairs(data, lambda seed: stripes(seed, range(19)), count=3)
    assert scan(data, preset="gta5").diagnoses[0].flags == ["--map", "none"]
    assert scan(data, classes=19, reduce_zero_label=True).diagnoses[0].cause == "mapped-twice"


@pytest.mark.parametrize(
    ("settings", "value", "name"),
    [({"reduce_zero_label": True}, "14", "person"), ({"map": "15=1,1=15"}, "1", "person"), ({}, "15", "person")],
)
def test_names_follow_the_ids(data, settings, value, name):
    report = scan(pairs(data, lambda seed: stripes(seed, (0, 2, 15)), count=2), preset="voc", **settings)
    assert {count.value: count.name for count in report.classes}[value] == name


def test_blank_training_labels_beside_varied_ones(data):
    pairs(data / "train", lambda seed: 0 * stripes(seed), count=3)
    pairs(data / "val", count=3, first=3)
    assert found(scan(data)) == {("constant-labels", None)}


def test_ids_in_16_bit_colour_get_no_cure_and_no_copy(data):
    for index in range(3):
        ids = stripes(index, range(4), np.uint16)
        put(data / f"images/{index}.jpg", photo(index))
        put(data / f"masks/{index}.png", cv2.imencode(".png", np.dstack([0 * ids, 0 * ids, ids]))[1].tobytes())
    assert [(each.cause, each.flags) for each in scan(data).diagnoses] == [("wide-color", [])]
    for flags in ((), ("--reader", "pillow-gray")):
        assert run("fix", data, *FOUR, *flags, "--output", "out").returncode != 0 and not list(Path().glob("out/*/*"))


@pytest.mark.parametrize(
    ("values", "flags"),
    [((0, 255), ()), ((0, 1), ("--threshold", 128)), ((0, 128), ("--invalid-to-ignore",))],
)
def test_fix_writes_no_blank_labels(data, values, flags):
    pairs(data, lambda seed: stripes(seed, values), count=3)
    assert run("fix", data, "--classes", 2, "--ignore", 255, *flags, "--output", "out").returncode == 2
    assert not Path("out").exists()


def test_a_copy_has_one_void_value(data):
    assert run("fix", pairs(data, count=2), "--classes", 3, "--ignore", "3,255", "--output", "out").returncode == 0
    assert np.unique(Image.open("out/masks/0.png")).tolist() == [0, 1, 2, 255]


def test_a_stack_of_pages_is_left_out_of_the_copy(data):
    pairs(data, count=3, labels="masks/{}.tif")
    put(data / "masks/1.tif", stripes(1), save_all=True, append_images=[Image.fromarray(stripes(1))])
    assert run("fix", data, *FOUR, "--output", "out").returncode == 1
    assert {path.stem for path in Path("out/masks").iterdir()} == {"0", "2"} and scan("out").ok


def test_one_blurred_file_does_not_hide_the_cause(data):
    pairs(data, lambda seed: stripes(seed, (0, 128, 255)))
    put(data / "masks/3.png", Image.fromarray(stripes(3, (0, 128, 255))).filter(ImageFilter.GaussianBlur(3)))
    diagnosis = scan(data, classes=3).diagnoses[0]
    assert (diagnosis.flags, diagnosis.remaining) == (["--map", "128=1,255=2"], 1)


def test_regions_in_one_odd_file_are_no_classes(data):
    put(pairs(data, binary) / "masks/3.png", stripes(3, (0, 11, 13, 255)))
    diagnosis = scan(data, classes=2).diagnoses[0]
    assert (diagnosis.flags, diagnosis.remaining) == (["--map", "255=1"], 1)


def test_runs_are_counted_alike_in_any_strips():
    label = scene(0, 5, border=True)
    starts = label.ravel()[np.flatnonzero(np.diff(label.ravel(), prepend=-1))]
    for strips in (1, 7):
        counter = Counter()
        for strip in np.array_split(label, strips):
            counter.add(strip)
            counter.counts()
        assert list(counter.counts().runs) == np.unique(starts, return_counts=True)[1].tolist()


@pytest.mark.parametrize(("levels", "cure"), [((0, 255), "255=1"), ((0, 128, 255), "128=1,255=2")])
def test_one_blurred_label_makes_no_object_numbers(data, levels, cure):
    for seed in range(COUNT):
        label = Image.fromarray(table(*levels)(scene(seed, len(levels))))
        put(data / f"masks/{seed}.png", label.filter(ImageFilter.GaussianBlur(1.5)) if seed == 3 else label)
    assert scan(data, task="segmentation").suggested_flags == ["--classes", str(len(levels)), "--map", cure]
    assert scan(data, classes=len(levels)).diagnoses[0].flags == ["--map", cure]


def test_objects_may_be_numbered_through_the_whole_dataset(data):
    pairs(data, lambda seed: stripes(seed, [0, *range(1 + 9 * seed, 10 + 9 * seed)]))
    assert scan(data, task=None).suggested_flags == ["--task", "instance"]


def test_a_few_objects_that_never_skip_a_number(data):
    lasts = [1] * 6 + [2] * 6 + [3, 3, 4, 5]
    pairs(data, lambda seed: stripes(seed, range(lasts[seed] + 1)), len(lasts))
    assert scan(data, classes=2).diagnoses[0].flags == ["--task", "instance"]
    put(data / "masks/0.png", stripes(0, (0, 3)))
    assert scan(data, classes=2).diagnoses[0].flags == ["--classes", "6"]


def test_a_halved_mask_is_soft(data):
    def halved(seed):
        disc = np.hypot(*np.ogrid[-40:40, -50 - seed : 70 - seed]) < 20 + seed
        return Image.fromarray(disc * np.uint8(255)).reduce(2)

    cures = [(each.cause, each.flags) for each in scan(pairs(data, halved), classes=2).diagnoses]
    assert cures == [("soft-mask", ["--task", "binary"]), ("soft-mask", ["--threshold", "128"])]


def test_a_palette_of_black_and_tinted_whites(data):
    def drawn(seed):
        image = Image.fromarray(binary(seed) // 255 * (1 + seed % 4))
        image.putpalette(bytes(3) + b"\xff" * 9 + b"\xff\xf9\xf9")
        return image

    (diagnosis,) = scan(pairs(data, drawn), classes=2).diagnoses
    assert (diagnosis.cause, diagnosis.remaining) == ("gray-as-palette", 0)


def test_labels_that_a_cure_reads_are_not_called_photos(data):
    def painted(seed):
        disc = Image.fromarray((np.hypot(*np.ogrid[-20:20, -25 - seed : 35 - seed]) < 14) * np.uint8(255))
        grey = np.array(disc.filter(ImageFilter.GaussianBlur(1)))
        tint = np.random.default_rng(seed).integers(0, 3, (*grey.shape, 3), np.uint8)
        return grey[..., None] - tint * (grey[..., None] > 2) * (grey[..., None] < 255) * (seed % 2)

    causes = [each.cause for each in scan(pairs(data, painted), classes=2).diagnoses]
    assert causes == ["gray-as-rgb"]
