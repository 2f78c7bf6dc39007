"""Arrays in .npz and HDF5 files, and NRRD and MetaImage volumes, through every command."""

import json
import sys

import numpy as np
import pytest
from files.test_s3 import s3 as s3
from hook.test_agreement import commit, hook
from make import FOUR, contents, dotted, found, pairs, photo, put, run, run_json, scan, stripes
from measure.test_cluster import cluster
from mutants import measured

h5py = pytest.importorskip("h5py")
sitk = pytest.importorskip("SimpleITK")
both = pytest.mark.parametrize("kind", ["npz", "h5"])


def pack(path, **arrays):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npz":
        np.savez_compressed(path, **arrays)
    else:
        with h5py.File(path, "w") as file:
            file.update(arrays)


def unpack(path):
    with np.load(path) if path.suffix == ".npz" else h5py.File(path) as file:
        return {key: file[key][()] for key in file}


def gray(seed):
    return photo(seed)[..., 0] / np.float32(255)


def cases(root, kind, image="image", label="label", bad=2, folder="train", **more):
    for i in range(7):
        values = dotted(stripes(i), 9) if i == bad else stripes(i)
        pack(root / folder / f"case{i}.{kind}", **{image: gray(i), label: values}, spacing=np.ones(3), **more)
    return root


def volume(path, voxels, spacing=(1, 1, 2), compressed=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(spacing)
    sitk.WriteImage(image, path, compressed)


def volumes(root, kind, images="images/c{}", labels="labels/c{}", compressed=True):
    for i in range(4):
        volume(root / f"{images.format(i)}.{kind}", np.stack([gray(i + z) for z in range(3)]), compressed=compressed)
        label = np.stack([stripes(i, range(4)), dotted(stripes(i, range(4)), 9 if i == 2 else 0), stripes(i, [0])])
        volume(root / f"{labels.format(i)}.{kind}", label, compressed=compressed)
    return root


def errors(report):
    return [(f.rule, f.path, f.member) for f in report.findings if f.severity == "error"]


@both
@pytest.mark.parametrize(("image", "label"), [("image", "label"), ("imgs", "gts"), ("x", "y"), ("t2", "seg")])
def test_the_keys_are_found(data, kind, image, label):
    report = scan(cases(data, kind, image, label))
    assert errors(report) == [("class-out-of-range", f"train/case2.{kind}", label)]
    assert [(sample.id, sample.files, sample.split) for sample, _ in report.quarantined] == [
        ("case2", (f"train/case2.{kind}",), "train")
    ]
    assert not report.unchecked and all(sample.is_pair for sample in report.dataset.samples)


@both
def test_keys_that_say_nothing_must_be_named(data, kind):
    cases(data, kind, "arr_0", "arr_1")
    done = run("scan", data, *FOUR)
    assert done.returncode == 2 and "--label-key" in done.stderr and "arr_1" in done.stderr
    assert errors(scan(data, label_key="arr_1")) == [("class-out-of-range", f"train/case2.{kind}", "arr_1")]
    assert run("scan", data, *FOUR, "--label-key", "arr_2").returncode == 2


@both
def test_a_second_label_is_unchecked_until_it_is_named(data, kind):
    cases(data, kind, bad=None, scribble=stripes(0, (0, 7)))
    report = scan(data)
    assert not errors(report) and ["scribble" in note.message for note in report.unchecked] == [True]
    report = scan(data, label_key=["label", "scribble"])  # The cache must keep the two apart.
    assert {member for _, _, member in errors(report)} == {"scribble"} and not report.unchecked
    assert not scan(data, label_key="label").unchecked


@both
def test_faults_of_one_file(data, kind):
    cases(data, kind, bad=None)
    pack(data / f"train/case0.{kind}", image=gray(0))
    pack(data / f"train/case1.{kind}", image=dotted(gray(1), np.nan), label=stripes(1))
    pack(data / f"train/case3.{kind}", image=gray(3), label=stripes(3)[1:])
    put(path := data / f"train/case4.{kind}", path.read_bytes()[:900])
    pack(data / f"test/case9.{kind}", image=gray(9))
    pack(data / f"val/case8.{kind}", image=gray(5), label=stripes(5), note=np.arange(3))
    report = scan(data)
    assert [(rule, path[6:11]) for rule, path, _ in errors(report)] == [
        ("missing-label", "case0"),
        ("non-finite", "case1"),
        ("size-mismatch", "case3"),
        ("corrupt-file", "case4"),
    ]
    assert ("split-leak", f"val/case8.{kind}") in found(report, "warning")
    assert len(report.dataset.samples) == 9


@both
def test_single_arrays_pair_by_name_and_by_their_looks(data, kind):
    for i in range(6):
        pack(data / f"a/{i}.{kind}", data=dotted(stripes(i), 9 * (i == 2)))
        pack(data / f"b/{i}.{kind}", data=photo(i), spacing=np.ones(2))
    assert errors(scan(data)) == [("class-out-of-range", f"a/2.{kind}", None)]


def test_a_packed_file_beside_pairs_takes_nothing_from_them(data):
    pack(pairs(data) / "cache.npz", images=gray(77), masks=dotted(stripes(0), 9))
    report = scan(data)
    assert len(report.dataset.samples) == 11 and found(report) == {("class-out-of-range", "cache.npz")}


def test_lists_name_packed_files(data):
    cases(data, "npz", folder="slices")
    put(data / "lists/train.txt", "".join(f"case{i}\n" for i in (0, 1, 2, 3, 4, 44)))
    put(data / "lists/val.txt", "case5\ncase6\n")
    report = scan(data)
    assert {rule for rule, _ in found(report)} == {"class-out-of-range", "missing-image"}
    assert [s.id for s in report.dataset.samples if s.split == "val"] == ["case5", "case6"]
    assert [s.id for s in scan(data, split_file="lists/val.txt").dataset.samples] == ["case5", "case6"]


@pytest.mark.parametrize("way", ["link", "link by a detour", "virtual", "raw"])
def test_hdf5_arrays_in_other_files_are_not_read(data, tmp_path, way):
    pack(outside := tmp_path / "outside.h5", label=stripes(0, (77,)))
    put(tmp_path / "outside.raw", stripes(0, (77,)).tobytes())
    with h5py.File(cases(data, "h5", bad=None) / "train/case1.h5", "r+") as file:
        shape = file.pop("label").shape
        if way == "link":
            file["label"] = h5py.ExternalLink(outside, "label")
        elif way == "virtual":
            layout = h5py.VirtualLayout(shape, "u1")
            layout[:] = h5py.VirtualSource(outside, "label", shape)
            file.create_virtual_dataset("label", layout)
        elif way == "raw":
            file.create_dataset("label", shape, "u1", external=str(tmp_path / "outside.raw"))
        else:
            file["door"], file["label"] = h5py.ExternalLink(outside, "/"), h5py.SoftLink("/door/label")
    report = scan(data)
    assert not errors(report) and [note.files for note in report.unchecked] == [1]
    assert "77" not in {count.value for count in report.classes}


@both
def test_fix_keeps_the_other_arrays(data, tmp_path, kind):
    before = contents(cases(data, kind, scribble=dotted(stripes(0), 8)))
    keys = "--label-key", "label", "--label-key", "scribble"
    assert run("fix", data, *FOUR, *keys, "--invalid-to-ignore", "--output", tmp_path / "copy").returncode == 0
    arrays = unpack(tmp_path / f"copy/train/case2.{kind}")
    expected = {"image": gray(2), "label": dotted(stripes(2), 255), "scribble": dotted(stripes(0), 255)}
    np.testing.assert_equal(arrays, {**expected, "spacing": np.ones(3)})
    assert contents(data) == before


@both
def test_page_show_baseline_and_moving(data, tmp_path, kind):
    cases(data, kind)
    run("scan", data, *FOUR, "--html", "page.html", "--quarantine", "list.json")
    assert b"data:image/jpeg" in (tmp_path / "work/page.html").read_bytes()  # A JPEG means that the photo is under it.
    assert "9: 2 pixels" in run("show", data / f"train/case2.{kind}", *FOUR).stdout
    assert run("scan", data, *FOUR, "--baseline", "list.json").returncode == 0
    assert run("quarantine", "apply", "list.json", "--to", tmp_path / "aside").returncode == 0
    assert len(contents(data)) == 6 and run("scan", data, *FOUR).returncode == 0


@pytest.mark.parametrize("kind", ["nrrd", "nhdr", "mha", "mhd"])
def test_volumes_are_checked_and_fixed(data, tmp_path, kind):
    report = scan(volumes(data, kind))
    (finding,) = (finding for finding in report.findings if finding.severity != "note")
    assert (finding.path, finding.first) == (f"labels/c2.{kind}", {"x": 7, "y": 5, "z": 1}) and not report.unchecked
    assert len(report.quarantined[0][0].files) == (4 if "hd" in kind else 2)
    assert run("fix", data, *FOUR, "--invalid-to-ignore", "--output", tmp_path / "copy").returncode == 0
    label = sitk.ReadImage(tmp_path / f"copy/labels/c2.{kind}")
    assert label.GetSpacing() == (1, 1, 2) and label[7, 5, 1] == 255
    assert sitk.ReadImage(tmp_path / f"copy/images/c2.{kind}").GetSize() == label.GetSize()


def test_a_data_file_that_changes_or_goes_is_noticed(data):
    volumes(data, "mhd", compressed=False)
    scan(data), scan(data)
    put(path := data / "labels/c1.raw", b"\x08" + path.read_bytes()[1:])
    (data / "images/c3.raw").unlink()
    assert found(scan(data)) == {
        ("class-out-of-range", "labels/c1.mhd"),
        ("class-out-of-range", "labels/c2.mhd"),
        ("unreadable-file", "images/c3.mhd"),
    }


@pytest.mark.parametrize("name", ["../outside.raw", "{}/outside.raw", "LIST\n../outside.raw", "../out%d.raw 1 1 1"])
def test_a_header_cannot_name_other_files(tmp_path, name):
    put(tmp_path / "outside.raw", bytes(4))
    name = name.format(tmp_path)
    meta = f"NDims = 2\nDimSize = 2 2\nElementType = MET_UCHAR\nElementDataFile = {name}\n"
    nrrd = f"NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\nencoding: raw\nDataFile: {name}\n\n"
    assert measured(meta.encode(), "ids", "a.mha").rule == "unsupported"
    assert measured(nrrd.encode(), "ids", "a.nrrd").rule == "unsupported"
    disguised = meta.replace(name, "LIST.raw\n../outside.raw")
    assert measured(disguised.encode(), "ids", "LIST.mhd").rule == "unsupported"
    assert measured(f"Comment = ElementDataFile = LOCAL\n{meta}".encode(), "ids", "a.mha").rule == "corrupt-file"


@pytest.mark.parametrize("kind", ["nrrd", "mha"])
def test_nnunet_reads_them(data, kind):
    volumes(data, kind, "imagesTr/c{}_0000", "labelsTr/c{}")
    volume(data / f"labelsTr/c1.{kind}", np.stack([stripes(1, range(4))] * 3), spacing=(1, 1, 2.001))
    labels = {"background": 0, "a": 1, "b": 2, "c": 3}
    description = {"channel_names": {"0": "CT"}, "labels": labels, "numTraining": 4, "file_ending": f".{kind}"}
    put(data / "dataset.json", json.dumps(description))
    report = scan(data, preset="nnunet")
    assert found(report) == {("spacing-mismatch", f"labelsTr/c1.{kind}"), ("class-out-of-range", f"labelsTr/c2.{kind}")}
    assert not report.unchecked


def test_geometry_agrees_with_nifti(data):
    pytest.importorskip("nibabel")
    for i in range(3):
        volume(data / f"images/{i}.nii.gz", np.stack([gray(i)] * 5))
        volume(data / f"labels/{i}.nrrd", np.stack([stripes(i)] * 5), spacing=(1, 1, 2 + (i == 1)))
    warnings = [each for each in run_json(data, *FOUR)["findings"] if each["rule"] == "geometry-mismatch"]
    assert [each["path"] for each in warnings] == ["labels/1.nrrd"]


@pytest.mark.parametrize(("name", "library"), [("a.h5", "h5py"), ("a.mha", "SimpleITK")])
def test_a_missing_extra_gets_its_command(monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    problem = measured(b"anything", "ids", name)
    assert problem.rule == "unsupported" and f"pip install {library}" in problem.message and not problem.lasting


@pytest.mark.new_processes
def test_a_bucket_and_a_cluster_give_what_a_folder_gives(data, s3):
    cases(data / "slices", "h5"), cases(data / "arrays", "npz"), volumes(data / "volumes", "mhd")
    s3.pipe({f"bucket/set/{path}": content for path, content in contents(data).items()})
    with cluster(1) as (address, _):
        remote = run_json("s3://bucket/set", *FOUR, "--scheduler", address)["findings"]
    assert remote == run_json(data, *FOUR)["findings"] and sum(each["severity"] == "error" for each in remote) == 3


def test_the_hook_reads_arrays_and_data_files(data, monkeypatch):
    cases(data, "npz", bad=None), volumes(data / "volumes", "mhd", compressed=False)
    monkeypatch.chdir(put(data / "labelcheck.toml", "classes = 4\nignore = [255]\n").parent)
    commit()
    pack(data / "train/case1.npz", image=gray(1), label=dotted(stripes(1), 9))
    put(path := data / "volumes/labels/c1.raw", b"\x08" + path.read_bytes()[1:])
    assert {path for _, path in found(hook().report)} == {"train/case1.npz", "volumes/labels/c1.mhd"}


def test_keys_may_differ_from_file_to_file(data):
    for i in range(6):
        pack(data / f"{i}.h5", **{f"p{i}/image": gray(i), f"p{i}/mask": dotted(stripes(i), 9 * (i == 2))})
    assert errors(scan(data)) == [("class-out-of-range", "2.h5", "p2/mask")]


@pytest.mark.parametrize(
    ("image", "label"),
    [("c{}/image", "c{}/label"), ("c{}/ct", "c{}/seg"), ("images/{}", "labels/{}"), ("x_{}", "y_{}")],
)
@pytest.mark.parametrize("is_told", [False, True])
def test_the_other_samples_of_a_file_are_unchecked(data, image, label, is_told):
    names = ("train", "val")
    arrays = {image.format(name): gray(i) for i, name in enumerate(names)}
    pack(data / "all.h5", **arrays, **{label.format(name): stripes(i) for i, name in enumerate(names)})
    keys = {"image_key": image.format("train"), "label_key": label.format("train")} if is_told else {}
    report = scan(data, **keys)
    (sample,), (note,) = report.dataset.samples, report.unchecked
    assert [ref.member for ref in sample.images + sample.labels] == [image.format("train"), label.format("train")]
    assert image.format("val") in note.message and label.format("val") in note.message


def test_a_chosen_annotator_leaves_no_other_sample(data):
    pack(data / "one.h5", image=gray(0), label_1=stripes(0), label_2=stripes(1))
    assert not scan(data, label_key="label_1").unchecked


@both
@pytest.mark.parametrize("channels_first", [False, True])
def test_every_sample_of_a_stack_is_read(data, kind, channels_first):
    images, labels = np.stack([photo(i) for i in range(8)]), np.stack([stripes(i) for i in range(8)])[..., None]
    labels[7, 5, 7] = 9
    order = (0, 3, 1, 2) if channels_first else (0, 1, 2, 3)
    pack(data / f"all.{kind}", images=images.transpose(order), masks=labels.transpose(order))
    (finding,) = scan(data).findings
    assert finding.rule == "class-out-of-range" and "z=7" in finding.message


def test_encoded_photos_in_hdf5_are_unchecked(data):
    pack(data / "all.h5", masks=np.stack([stripes(i) for i in range(8)]))
    with h5py.File(data / "all.h5", "r+") as file:
        file.create_dataset("images", (8,), dtype=h5py.vlen_dtype(np.uint8))
    report = scan(data)
    assert not report.findings and [item.what for item in report.unchecked] == ["format"]


@pytest.mark.parametrize(("slices", "expected"), [(3, set()), (5, {"size-mismatch"})])
def test_colours_that_were_saved_as_slices_fit_a_flat_label(data, slices, expected):
    for i in range(3):
        volume(data / f"images/{i}.mha", np.stack([photo(i + 3 * n)[..., 0] for n in range(slices)]), (1, 1, 1))
        volume(data / f"masks/{i}.mha", stripes(i), spacing=(1, 1))
    assert {finding.rule for finding in scan(data).findings} == expected


def test_a_second_label_in_one_file_of_many_is_unchecked(data):
    for index in range(40):
        more = {"mask_2": dotted(stripes(index), 37)} if index == 17 else {}
        pack(data / f"{index}.npz", image=gray(index), label=stripes(index), **more)
    (note,) = scan(data).unchecked
    assert "17.npz" in note.message and "mask_2" in note.message
