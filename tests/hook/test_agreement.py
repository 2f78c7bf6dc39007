"""For the samples that a commit touches, the hook finds what a scan finds."""

import os
import random
import subprocess
from functools import cache

import pytest
from make import dotted, encoded, photo, put, scan, stripes
from shape_sets import yolo

from labelcheck.errors import LabelcheckError
from labelcheck.files.new_folder import UNFINISHED
from labelcheck.hook.review import review
from labelcheck.judge.registry import RULES, whole_dataset

COUNT = 60
PER_SAMPLE = {rule.name for rule in RULES.values()} - {rule.name for rule, _ in whole_dataset.checks}
NAMES = ("{}", "{:04d}", "ulm_{:03d}_19", "{0}_{0}")
LAYOUTS = (
    ("images/{}.jpg", ["masks/{}.png"], []),
    ("images/{}.jpg", ["masks/{}.png"], ["gt/{}.png"]),
    ("data/{}.jpg", ["data/{}_mask.png"], ["predictions/{}.png"]),
    ("images/{}.jpg", ["masks/{}_1.png", "masks/{}_2.png", "masks/{}_3.png"], []),
    ("train/rgb/{}.jpg", ["train/gt/{}_labelIds.png"], ["train/gt/{}_instanceIds.png"]),
)


@cache
def content(kind):
    pixels = {"photo": photo(1), "mask": stripes(1), "stray": dotted(stripes(1), 9), "small": stripes(1)[1:]}
    return b"" if kind == "empty" else encoded(pixels[kind], "JPEG" if kind == "photo" else "PNG")


@pytest.fixture(autouse=True)
def in_a_repository(monkeypatch, data):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for name in ("LOCAL_BRANCH", "FROM_REF", "TO_REF"):
        monkeypatch.delenv(f"PRE_COMMIT_{name}", raising=False)
    data.mkdir(exist_ok=True)
    monkeypatch.chdir(data)


def git(*arguments):
    who = "-c", "user.name=test", "-c", "user.email=test@example.org"
    subprocess.run(["git", *who, *arguments], check=True, capture_output=True)


def commit():
    git("init")
    git("add", "-A")
    git("commit", "-m", "data")


def hook(**flags):
    git("add", "-A")
    (result,) = review((), {"jobs": 1, **flags})
    return result


def draw(root, patterns, names):
    for pattern in patterns:
        for name in names:
            put(root / pattern.format(name), content("photo" if pattern.endswith("jpg") else "mask"))


def random_tree(root, rng):
    image, labels, others = rng.choice(LAYOUTS)
    names = list(map(rng.choice(NAMES).format, range(10, 10 + COUNT)))
    draw(root, [image, *labels], names)
    draw(root, others, names[: rng.choice([COUNT, COUNT, 8])])
    config = "classes = 4\nignore = [255]\n"
    label = rng.choice([*labels, *(other for other in others if other == "gt/{}.png")])
    if len(labels) == 1 and rng.random() < 0.4:
        config += f'pair = ["{image[:-4]} -> {label[:-4]}"]\n'
    put(root / "labelcheck.toml", config)
    line = rng.choice([None, "{0}", image, f"{image} {label}", f"{image},{label}"])
    if line:
        lines = [line.replace("{}", "{0}").format(name) for name in names]
        if label in line and rng.random() < 0.3:
            lines[5] = line.format(names[5], names[6])
        if rng.random() < 0.15:  # A stale list.
            lines += [line.replace("{}", "{0}").format(index) for index in range(500, 700)]
        put(root / "train.txt", "\n".join(lines[15:] + lines[:8]))
        put(root / "test.txt", "\n".join(lines[8:13]))
        if len(names[0]) == 4:
            put(root / "labelcheck.toml", config + 'split_file = ["train.txt"]')
    for name in rng.sample(names, rng.choice([0, 0, 3])):
        (root / rng.choice([image, *labels]).format(name)).unlink()
    return [image, *labels, *others], names


def verdicts(report, touched):
    samples = [sample for sample in report.dataset.samples if touched.intersection(sample.files)]
    return {
        (sample.files, sample.splits): sorted(
            (finding.rule, finding.severity, finding.path, finding.message)
            for finding in report.findings
            if finding.sample == sample.id and finding.rule in PER_SAMPLE
        )
        for sample in samples
    }


@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("AGREEMENT_TREES", "14"))), 63}))
def test_hook_and_scan_agree(data, seed):
    rng = random.Random(seed)
    patterns, names = random_tree(data, rng)
    commit()
    for _ in range(2):
        chosen = rng.sample([*names[4:7], *rng.sample(names, 6), "900"], rng.choice([1, 1, 2]))
        touched = {rng.choice(patterns).format(name) for name in chosen}
        for path in sorted(touched):
            kinds = ["photo", "empty"] if path.endswith("jpg") else ["mask", "stray", "small", "empty"]
            put(data / path, content(rng.choice(kinds)) + rng.randbytes(4))
        hooked, scanned = hook().report, scan(data, jobs=1)
        assert verdicts(hooked, touched) == verdicts(scanned, touched)
        assert len(hooked.dataset.samples) == len(verdicts(hooked, touched))
        commit()


@pytest.fixture
def plain(data):
    draw(data, ["images/{}.jpg", "masks/{}.png"], range(COUNT))
    put(data / "labelcheck.toml", "classes = 4\nignore = [255]\n")
    return data


def rows(line):
    return "".join(line.format(index) + "\n" for index in range(COUNT))


@pytest.mark.parametrize(
    ("has_rival", "name", "text"),
    [
        (False, "train.yaml", "epochs: 7\n"),
        (False, "metadata.csv", "id,age\n" + rows("{0},5{0}")),
        (False, "train.txt", rows("{}")),
        (True, "train.txt", rows("images/{0}.jpg masks/{0}.png")),
        (True, "train.csv", "mask,image\n" + rows("masks/{0}.png,images/{0}.jpg")),
        (True, "labelcheck.toml", 'classes = 4\nignore = [255]\npair = ["images/{} -> masks/{}"]'),
    ],
    ids=["config", "table", "ids", "paths", "header", "stored"],
)
def test_the_hook_follows_the_given_layout(plain, has_rival, name, text):
    draw(plain, ["gt/{}.png"] * has_rival, range(COUNT))
    put(plain / name, text)
    commit()
    put(plain / "masks/7.png", content("stray"))
    errors = [(finding.rule, finding.path) for finding in hook().report.findings if finding.severity == "error"]
    assert errors == [("class-out-of-range", "masks/7.png")]


@pytest.mark.parametrize(
    ("path", "what", "passes_strict"),
    [("gt/7.png", ["unpaired"], False), ("docs/logo.png", ["illustration"], True), ("predictions/7.png", [], True)],
)
def test_a_file_that_is_passed_over_on_a_guess_is_not_checked(plain, path, what, passes_strict):
    draw(plain, ["gt/{}.png", "predictions/{}.png"], range(COUNT))
    put(plain / "train.txt", rows("images/{0}.jpg masks/{0}.png"))
    commit()
    put(plain / path, content("stray"))
    result = hook()
    assert result.report.ok and [note.what for note in (*result.report.unchecked, *result.limits)] == what
    assert hook(strict=True).report.ok == passes_strict


def test_a_changed_list_reports_a_line_against_its_rule(plain):
    commit()
    put(plain / "train.txt", rows("images/{0}.jpg masks/{0}.png").replace("masks/7.", "masks/8."))
    errors = [(each.rule, each.path, each.member) for each in hook().report.findings if each.severity == "error"]
    assert errors == [("split-file-entry", "train.txt", "line 8")]


@pytest.mark.parametrize(
    ("name", "text", "samples"), [("train.yaml", "epochs: 7", 0), ("splits.yaml", "train: [1, 2]\nval: [3]", COUNT)]
)
def test_only_a_real_split_file_has_every_sample_checked(plain, name, text, samples):
    commit()
    put(plain / name, text)
    assert len(hook().report.dataset.samples) == samples


@pytest.mark.parametrize(("path", "what"), [("more.zip", ["unpaired"]), ("masks/7.json", []), ("notes.txt", [])])
def test_touched_data_that_is_not_read(plain, path, what):
    commit()
    put(plain / path, '{"shapes": []}')
    assert [note.what for note in hook().report.unchecked] == what


def test_the_hook_follows_a_named_list(plain):
    put(plain / "mine.txt", rows("images/{0}.jpg masks/{0}.png"))
    commit()
    put(plain / "masks/7.png", content("stray"))
    assert not hook(split_file=["mine.txt"]).report.ok


@pytest.mark.parametrize("folder", ["", "masks", "images"])
def test_an_unfinished_copy_is_refused(plain, folder):
    commit()
    put(plain / folder / UNFINISHED, "x")
    put(plain / "masks/7.png", content("mask") + b"x")
    with pytest.raises(LabelcheckError, match="finished"):
        hook()


def test_a_deleted_yolo_label_is_a_warning(data):
    yolo(data)
    commit()
    git("rm", "labels/train/1.txt")
    (report,) = (each.report for each in review([], {"classes": 2}))
    assert [(each.rule, each.severity) for each in report.findings] == [("missing-label", "warning")]
    assert not report.diagnoses
