"""What DVC keeps, and has not put on this disk."""

import pytest
from make import found, pairs, put, scan


def pointer(root, path, files):
    put(root / f"{path}.dvc", f"outs:\n- md5: 0.dir\n  nfiles: {files}\n  path: {path}\n")


@pytest.mark.parametrize(
    ("path", "files", "errors", "unchecked"),
    [
        ("train", 20, set(), []),
        ("train", 24, set(), ["dvc"]),
        ("val", 8, {("not-fetched", "val.dvc")}, []),
        ("scraps", 8, set(), ["dvc"]),
        ("model.pt", 1, set(), []),
    ],
)
def test_an_output(data, path, files, errors, unchecked):
    pointer(pairs(data / "train").parent, path, files)
    report = scan(data)
    assert (found(report), [each.what for each in report.unchecked]) == (errors, unchecked)


def test_a_pointer_that_cannot_be_read(data):
    put(pairs(data) / "val.dvc", "")
    assert [each.what for each in scan(data).unchecked] == ["dvc"]
