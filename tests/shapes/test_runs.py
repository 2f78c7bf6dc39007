"""Run lengths in a CSV."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from make import HEIGHT, WIDTH, found, photo, put, run
from packed_sets import blob, run_lengths, runs_of

import labelcheck
from labelcheck.shapes.raster import fill

LIST = "labelcheck-quarantine.json"


def drawn(report):
    dataset, canvas = report.dataset, np.zeros((HEIGHT, WIDTH), np.uint8)
    (label,) = dataset.samples[3].labels
    file = io.BytesIO(dataset.store.read(label.path))
    fill(canvas, dataset.format.shapes_of(file, label.spans, canvas.shape), canvas.shape, lambda _: 1)
    return canvas


@pytest.mark.parametrize("down", [True, False])
def test_the_way_of_the_runs_is_told_by_the_shapes(data, down):
    report = labelcheck.scan(run_lengths(data, down=down), strict=True)
    assert report.ok and (drawn(report) == blob(3)).all()
    assert found(labelcheck.scan(data, runs="across" if down else "down"), "warning") == {("invalid-rle", "train.csv")}


def test_relative_starts(data):
    def relative(match):
        numbers = np.array(match[0].split(), int).reshape(-1, 2).cumsum(axis=1).ravel() - 1
        return " " + " ".join(map(str, np.diff(numbers, prepend=0)))

    text = (run_lengths(data, "-1", header="ImageId, EncodedPixels", row="{name},{runs}") / "train.csv").read_text()
    put(data / "train.csv", re.sub(r"(?<=,)\d[\d ]+", relative, text))
    assert (report := labelcheck.scan(data, strict=True)).ok and (drawn(report) == blob(3)).all()


@pytest.mark.parametrize(
    ("header", "row", "classes"),
    [
        ("ImageId_ClassId,EncodedPixels", "{name}.jpg_{index},{runs}", {*range(6)}),
        ("Image_Label,EncodedPixels", "{name}.jpg_Fish,{runs}", {"Fish"}),
        ("ImageId,ClassId,EncodedPixels", "{name}.jpg,{index},{runs}", {*range(6)}),
        (",id,annotation,width,height,cell_type", f'{{index}},{{name}},"{{runs}}",{WIDTH},{HEIGHT},astro', {"astro"}),
        ("id;rle_mask", "{name};{runs}", {"object"}),
    ],
)
def test_the_columns_of_the_competitions(data, header, row, classes):
    report = labelcheck.scan(run_lengths(data, header=header, row=row))
    assert not report.findings and {each.label for each in report.shape_classes} == classes
    assert [sample.id for sample in report.dataset.samples if sample.is_pair] == [f"s{n}" for n in range(6)]


@pytest.mark.parametrize("cell", ["1 2 3", "5 -2", "5 x", "1.5 2", f"{HEIGHT * WIDTH} 2", "9" * 30 + " 1"])
def test_bad_runs_are_named_by_their_line(data, cell):
    (finding,) = labelcheck.scan(run_lengths(data, cell)).findings
    assert (finding.rule, finding.severity, finding.line, finding.sample) == ("invalid-rle", "error", 4, "s2")


@pytest.mark.parametrize(
    "cell", ["", "nan", "-1", f"{HEIGHT * WIDTH} 1", '"' + "1 0 " * 40_000 + '"'], ids=lambda x: x[:9]
)
def test_runs_that_are_fine(data, cell):
    assert not labelcheck.scan(run_lengths(data, cell)).findings


def test_a_class_past_the_declared_ones(data):
    run_lengths(data, header="ImageId,ClassId,EncodedPixels", row="{name}.jpg,{index},{runs}")
    assert ("class-out-of-range", "train.csv") in found(labelcheck.scan(data, classes=5))


def test_a_submission_and_a_list_of_test_images_are_no_labels(data):
    put(run_lengths(data) / "test_images/t.jpg", photo(9))
    put(data / "sample_submission.csv", "ImageId,EncodedPixels\nt.jpg,1 409600\n")
    put(data / "test.csv", "ImageId\nt.jpg\n")
    assert labelcheck.scan(data, strict=True).ok


def test_beside_masks_it_is_passed_over(data):
    for index in range(6):
        put(run_lengths(data, "1 1 " * 9000) / f"train_masks/s{index}.png", blob(index).astype(np.uint8))
    report = labelcheck.scan(data, classes=2, strict=True)
    assert report.ok and [each.pattern for each in report.dataset.passed_over] == ["train.csv"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_filter_and_fix_drop_the_rows_and_keep_every_other_byte(data, tmp_path, encoding):
    text = (run_lengths(data, "1 99999", row="{name},{runs}") / "train.csv").read_text().replace("\n", "\r\n")
    put(data / "train.csv", (text + f"s2,{runs_of(blob(7))}\r\n").encode(encoding))
    assert (drawn(labelcheck.scan(data)) == blob(3)).all()
    run("scan", data)
    run("quarantine", "filter", LIST, data / "train.csv", "--output", "kept.csv")
    run("fix", data, "--output", tmp_path / "out")
    expected = text.replace("s2,1 99999\r\n", "").encode(encoding)
    assert Path("kept.csv").read_bytes() == (tmp_path / "out/train.csv").read_bytes() == expected


def test_an_image_without_a_row_is_checked(data):
    put(run_lengths(data) / "train_images/clean.jpg", b"cut")
    assert found(labelcheck.scan(data)) == {("corrupt-file", "train_images/clean.jpg")}
