"""`--preset nnunet`. Each verdict here is also that of nnU-Net 2.8's `verify_dataset_integrity`."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from make import found, photo, put, run, scan, stripes, with_palette

from labelcheck import LabelcheckError

nibabel = pytest.importorskip("nibabel")

CASES = ("c1", "c10", "c2")
SHEARED = np.eye(4) + 0.01 * np.eye(4, k=1) * [0, 1, 0, 0]


def describe(root, **changes):
    path = root / "dataset.json"
    first = {"channel_names": {"0": "a"}, "labels": {"background": 0, "x": 1}, "numTraining": 3}
    document = (json.loads(path.read_text()) if path.exists() else first) | changes
    put(path, json.dumps({key: value for key, value in document.items() if value is not None}))


def channels(count):
    return {str(index): "a" for index in range(count)}


def ids(slices=5):
    return np.stack([stripes(1, (0, 1))] * slices)


def volume(path, voxels=None, affine=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(
        nibabel.Nifti1Image(ids() if voxels is None else voxels, np.eye(4) if affine is None else affine), path
    )


def volumes(root, affine=None, cases=CASES):
    describe(root, file_ending=".nii.gz")
    for case in cases:
        volume(root / f"imagesTr/{case}_0000.nii.gz", ids() + CASES.index(case), affine)
        volume(root / f"labelsTr/{case}.nii.gz", affine=affine)


def pictures(root, ending=".png"):
    describe(root, file_ending=ending, channel_names=channels(3))
    for seed, case in enumerate(CASES):
        put(root / f"imagesTr/{case}_0000{ending}", photo(seed))
        put(root / f"labelsTr/{case}{ending}", stripes(seed, (0, 1)))


def tiffs(root):
    pictures(root, ".tif")


def stacks(root, slices=(5, 3, 4)):
    describe(root, file_ending=".tif")
    for case, count in zip(CASES, slices, strict=True):
        for folder, suffix in (("imagesTr", "_0000"), ("labelsTr", "")):
            put(root / f"{folder}/{case}.json", '{"spacing": [2, 1, 1]}')
            tifffile.imwrite(root / f"{folder}/{case}{suffix}.tif", ids(count), photometric="minisblack")


def listed(root, folder="raw"):
    cases = {case: {"images": [f"{folder}/{case}/t1.nii.gz"], "label": f"{folder}/{case}/t2.nii.gz"} for case in CASES}
    describe(root, file_ending=".nii.gz", dataset=cases)
    for index, case in enumerate(cases.values()):
        volume(root / case["images"][0], ids() + index)
        volume(root / case["label"])


def described(**changes):
    return lambda root: describe(root, **changes)


def removed(path):
    return lambda root: (root / path).unlink()


def copied(path, new):
    return lambda root: shutil.copy(root / path, root / new)


def written(path, content):
    return lambda root: put(root / path, content)


def replaced(path, voxels=None, affine=None):
    return lambda root: volume(root / path, voxels, affine)


def with_header(**fields):
    def change(root):
        old = nibabel.load(root / LABEL)
        new = nibabel.Nifti1Image(np.asarray(old.dataobj), None, old.header)
        for name, value in fields.items():
            new.header[name] = value
        nibabel.save(new, root / LABEL)

    return change


IMAGE, LABEL = "imagesTr/c2_0000.nii.gz", "labelsTr/c2.nii.gz"
SWAPPED = replaced(LABEL, ids().swapaxes(0, 1), np.eye(4)[:, [1, 0, 2, 3]])
REGIONS = {"background": 0, "both": [1, 2], "inner": 2}
JSON = {"invalid-description"}
TRIALS = {
    "volumes": ([volumes], set()),
    "rgb": ([pictures], set()),
    "stacks": ([stacks], set()),
    "listed": ([listed], set()),
    "listed elsewhere": ([lambda root: listed(root, root.parent / "elsewhere")], set()),
    "listed and absent": ([listed, removed("raw/c2/t2.nii.gz")], {"missing-label"}),
    "listed and all absent": ([listed, lambda root: shutil.rmtree(root / "raw")], {"missing-image"}),
    "thin stack first": ([lambda root: stacks(root, (3, 3, 3))], {"surplus-channel"}),
    "thin stack first, reader named": (
        [lambda root: stacks(root, (3, 3, 3)), described(overwrite_image_reader_writer="Tiff3DIO")],
        set(),
    ),
    "no spacing file": ([stacks, removed("labelsTr/c2.json")], {"spacing-mismatch"}),
    "bad spacing file": ([stacks, written("labelsTr/c2.json", '{"spacing": [1]}')], {"spacing-mismatch"}),
    "flat among stacks": (
        [stacks, written("imagesTr/c2_0000.tif", ids()[0]), written("labelsTr/c2.tif", ids()[0])],
        {"unreadable-file"},
    ),
    "palette png": ([pictures, written("labelsTr/c2.png", with_palette(ids()[0]))], {"multi-channel"}),
    "palette tiff": ([tiffs, written("labelsTr/c2.tif", with_palette(ids()[0]))], set()),
    "palette image": ([pictures, written("imagesTr/c2_0000.png", with_palette(ids()[0]))], set()),
    "grey among rgb": ([pictures, written("imagesTr/c2_0000.png", ids()[0])], {"missing-image"}),
    "rgba": ([pictures, written("imagesTr/c2_0000.png", photo(9)[..., [0, 1, 2, 0]])], {"surplus-channel"}),
    "rgb as one channel": ([pictures, described(channel_names=channels(1))], {"surplus-channel"}),
    "surplus file": ([volumes, copied(IMAGE, "imagesTr/c2_0001.nii.gz")], {"surplus-channel"}),
    "absent channel": ([volumes, described(channel_names=channels(2))], {"missing-image"}),
    "two channels in a file": (
        [volumes, replaced(IMAGE, np.stack([ids()] * 2, -1))],
        {"surplus-channel", "unreadable-file"},
    ),
    "spacing": ([volumes, replaced(LABEL, affine=np.diag([1, 1, 1.0001, 1]))], {"spacing-mismatch"}),
    "rounding": ([volumes, replaced(LABEL, affine=np.diag([1, 1, 1.000005, 1]))], set()),
    "origin": ([volumes, replaced(LABEL, affine=np.eye(4) + np.eye(4, k=3))], set()),
    "shear": ([volumes, lambda root: volumes(root, SHEARED, ["c2"])], {"unreadable-file"}),
    "shear with a qform": ([volumes, replaced(LABEL, affine=SHEARED), with_header(qform_code=1, pixdim=1)], set()),
    "spacing in the header alone": ([volumes, with_header(pixdim=[1, 1, 1, 2, 1, 1, 1, 1])], {"spacing-mismatch"}),
    "shear first": ([lambda root: volumes(root, SHEARED)], set()),
    "swapped axes": ([volumes, SWAPPED], {"size-mismatch"}),
    "reoriented": ([volumes, SWAPPED, described(overwrite_image_reader_writer="NibabelIOWithReorient")], set()),
    "minus 100": ([volumes, replaced(LABEL, ids().astype(np.int16) * -100)], {"unmapped-ignore"}),
    "no label": ([volumes, removed(LABEL)], {"missing-label"}),
    "no image": ([volumes, removed(IMAGE)], {"missing-image"}),
    "uncounted label": ([volumes, copied(LABEL, "labelsTr/c7.nii.gz")], set()),
    "no channel number": (
        [volumes, lambda root: (root / IMAGE).rename(root / "imagesTr/c2.nii.gz")],
        {"missing-image"},
    ),
    "other ending beside": ([volumes, written("imagesTr/c2_0000.png", photo(1))], set()),
    "resource fork": ([volumes, copied(IMAGE, "imagesTr/._c2_0000.nii.gz")], JSON),
    "other folder": ([volumes, lambda root: (root / "labelsTr").rename(root / "masksTr")], JSON),
    "count": ([volumes, described(numTraining=4)], JSON),
    "count as text": ([volumes, described(numTraining="3")], JSON),
    "no count": ([volumes, described(numTraining=None)], JSON),
    "ending": ([volumes, described(file_ending=".nii")], JSON),
    "no ending": ([volumes, described(file_ending=None)], JSON),
    "jpeg": ([pictures, lambda root: [p.rename(p.with_suffix(".jpg")) for p in [*root.glob("*/*")]]], JSON),
    "gap": ([volumes, described(labels={"background": 0, "x": 1, "y": 3})], JSON),
    "no background": ([volumes, described(labels={"air": 0, "x": 1})], JSON),
    "ids to names": ([volumes, described(labels={"0": "background", "1": "x"})], JSON),
    "ignore too high": ([volumes, described(labels={"background": 0, "x": 1, "ignore": 255})], JSON),
    "regions": ([volumes, described(labels=REGIONS, regions_class_order=[1, 2])], set()),
    "regions without order": ([volumes, described(labels=REGIONS)], JSON),
}


@pytest.mark.parametrize("name", TRIALS)
def test_the_verdict_is_nnunets(data, name):
    steps, rules = TRIALS[name]
    for step in steps:
        step(data)
    assert {rule for rule, _ in found(scan(data, preset="nnunet"))} == rules


def test_a_sound_dataset_has_nothing_to_remark(data):
    pictures(data)
    put(data / "imagesTs/c1_0000.png", photo(7))
    report = scan(data, preset="nnunet")
    assert (report.findings, report.unchecked) == ([], [])
    assert report.split_sizes() == {"train": 3, "test": 1}
    assert len({sample.id for sample in report.dataset.samples}) == 4


def test_files_that_nnunet_does_not_read_are_accounted_for(data):
    pictures(data)
    for path in ("labelsTr/lone.png", "imagesTr/c1_0000.jpg", "old/c1.png"):
        put(data / path, ids()[0])
    assert [note.files for note in scan(data, preset="nnunet").unchecked] == [3]
    assert scan(data, preset="nnunet", exclude=["old", "*.jpg", "lone.png"]).unchecked == []


def test_parts_of_a_dataset(data):
    pictures(data)
    put(data / "labelsTr/c2.png", with_palette(ids()[0]))
    bad = {("multi-channel", "labelsTr/c2.png")}
    assert found(scan(data, preset="nnunet", exclude="c2_0000.png")) == set()
    assert found(scan(data, preset="nnunet", split_file=put(data / "a.txt", "c1\nc10\n"))) == set()
    assert found(scan(data, preset="nnunet", split_file=put(data / "b.txt", "c2\n"))) == bad
    assert found(scan(data / "labelsTr", preset="nnunet")) == {("multi-channel", "c2.png")}


def test_stored_globs_keep_the_description(data):
    pictures(data)
    run("init", data, "--preset", "nnunet")
    describe(data, numTraining=9)
    assert found(scan(data, task=None)) == {("invalid-description", "dataset.json")}


def test_a_mended_copy_passes(data, tmp_path):
    pictures(data)
    put(data / "labelsTr/c2.png", with_palette(ids()[0]))
    put(data / "labelsTr/c1.png", b"")
    run("fix", data, "--preset", "nnunet", "--output", tmp_path / "out")
    report = scan(tmp_path / "out", preset="nnunet")
    assert (found(report), len(report.dataset.samples)) == (set(), 2)


def test_a_copy_lists_only_the_cases_that_it_holds(data, tmp_path):
    listed(data)
    volume(data / "raw/c2/t2.nii.gz", ids() * 3)
    assert run("fix", data, "--preset", "nnunet", "--output", tmp_path / "out").returncode in (0, 1)
    report = scan(tmp_path / "out", task=None)
    assert (found(report), len(report.dataset.samples)) == (set(), 2)


def test_the_hook(data):
    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *arguments], cwd=data, check=True)

    pictures(data)
    put(data / "labelcheck.toml", 'preset = "nnunet"')
    git("init", "-q"), git("add", "."), git("commit", "-qm", "data")
    for path, content, code in (("labelsTr/c2.png", ids()[0], 0), ("imagesTr/c2_0001.png", photo(8), 1)):
        put(data / path, content)
        git("add", ".")
        assert run("hook", path, cwd=data).returncode == code


@pytest.mark.parametrize(
    "changes",
    [{"dataset": [1]}, {"dataset": {"a": {"images": "x", "label": "y"}}}, {"file_ending": 3}, {"channel_names": ["a"]}],
)
def test_a_malformed_description_is_refused(data, changes):
    pictures(data)
    describe(data, **changes)
    with pytest.raises(LabelcheckError, match=next(iter(changes))):
        scan(data, preset="nnunet")


@pytest.mark.parametrize("reader", [None, "NibabelIO"])
def test_only_nibabel_reads_nifti_2(data, reader):
    volumes(data)
    describe(data, overwrite_image_reader_writer=reader)
    nibabel.save(nibabel.Nifti2Image(ids(), np.eye(4)), data / "labelsTr/c2.nii.gz")
    assert found(scan(data, preset="nnunet")) == (set() if reader else {("unreadable-file", "labelsTr/c2.nii.gz")})


@pytest.mark.parametrize(
    ("reader", "unit", "step", "differs"),
    [
        (None, "micron", 1, True),
        (None, "micron", 1000, False),
        (None, "mm", 1, False),
        ("NibabelIO", "meter", 1, False),
    ],
)
def test_simpleitk_heeds_the_unit(data, reader, unit, step, differs):
    volumes(data)
    describe(data, overwrite_image_reader_writer=reader)
    label = nibabel.Nifti1Image(ids(), np.diag([step, step, step, 1]))
    label.header.set_xyzt_units(unit, "sec")
    nibabel.save(label, data / "labelsTr/c2.nii.gz")
    assert found(scan(data, preset="nnunet")) == ({("spacing-mismatch", "labelsTr/c2.nii.gz")} if differs else set())


@pytest.mark.parametrize("name", ["labelsTr/c2.nii.gz", "imagesTr/c1_0000.nii.gz"])
def test_only_simpleitk_reads_a_plain_file_named_as_gzipped(data, name):
    volumes(data)
    put(data / name, nibabel.Nifti1Image(ids(), np.eye(4)).to_bytes())
    assert found(scan(data, preset="nnunet")) == set()
    assert found(scan(data, classes=2)) == {("unreadable-file", name)}
    describe(data, overwrite_image_reader_writer="NibabelIO")
    assert found(scan(data, preset="nnunet")) == {("unreadable-file", name)}
