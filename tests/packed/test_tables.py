"""Parquet files, held to what `datasets` reads."""

import io
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from make import FOUR, bad_filter_png, contents, dotted, encoded, found, photo, put, run, scan, stripes, turned
from packed_sets import jpeg, png, table

import labelcheck

pyarrow = pytest.importorskip("pyarrow")
pytest.importorskip("pyarrow.parquet")
PAGE = (Path(__file__).parents[2] / "docs/packed.md").read_text()
LIST, TRAIN = "labelcheck-quarantine.json", "data/train-00000-of-00001.parquet"


def spoilt(index):
    return dotted(stripes(index), 9) if index == 4 else stripes(index)


def places(report):
    return {(each.rule, each.member) for each in report.findings if each.severity == "error"}


@pytest.fixture
def datasets(monkeypatch, tmp_path):
    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
        monkeypatch.setenv(name, "1")
    module = pytest.importorskip("datasets")
    for name, value in {
        "HF_DATASETS_CACHE": tmp_path / "hub",
        "HF_UPDATE_DOWNLOAD_COUNTS": False,
        "HF_HUB_OFFLINE": True,
    }.items():
        monkeypatch.setattr(module.config, name, value)
    return module


def is_fit(rows, row):
    try:
        image, label = rows[row]["image"], rows[row]["annotation"]
    except (OSError, SyntaxError):
        return False
    return bool(image and label) and image.size == label.size and {*np.unique(label)} <= {0, 1, 2, 3, 255}


@pytest.mark.parametrize("name", ["{}.png", "same.png", None])
def test_the_documented_lines_keep_just_the_rows_that_datasets_can_train_on(data, datasets, name):
    on_its_side = encoded(photo(0, 60, 40), "JPEG", exif=turned())
    images = [jpeg(0), on_its_side, encoded(photo(2), "JPEG", exif=turned()), jpeg(3)[:-300], *map(jpeg, range(4, 9))]
    labels = [*(png(spoilt(row)) for row in range(6)), bad_filter_png(stripes(6)), None, png(stripes(8))]
    columns = {
        key: [each and {"bytes": each, "path": name and name.format(row)} for row, each in enumerate(own)]
        for key, own in (("image", images), ("annotation", labels))
    }
    features = dict.fromkeys(columns, datasets.Image()) | {"label": datasets.ClassLabel(names=["a"])}
    rows = datasets.Dataset.from_dict(columns | {"label": [-1] * 9}, datasets.Features(features))
    (data / "data").mkdir(parents=True)
    rows.to_parquet(data / TRAIN, batch_size=4)
    run("scan", data, *FOUR)
    exec(re.search(r"# datasets\n(.*?)```", PAGE, re.S)[1], names := {})
    fit = [row for row in range(9) if is_fit(rows, row)]
    assert fit == [0, 1, 5, 8] and [
        cell["bytes"] for cell in names["train"].with_format("arrow")[:]["image"].to_pylist()
    ] == [images[row] for row in fit]


def test_the_mode_of_the_feature_is_the_reader(data, datasets):
    grey_as_colour = [{"bytes": png(np.dstack([stripes(row)] * 3)), "path": None} for row in range(4)]
    columns = {"image": [{"bytes": jpeg(row), "path": None} for row in range(4)], "mask": grey_as_colour}
    data.mkdir(exist_ok=True)
    for mode, is_fine in (("L", True), (None, False)):
        features = datasets.Features(image=datasets.Image(), mask=datasets.Image(mode=mode))
        datasets.Dataset.from_dict(columns, features).to_parquet(data / "train.parquet")
        assert scan(data).ok == is_fine


def test_a_finding_names_the_file_and_the_row_and_leaves_the_list_once_mended(data):
    put(data / TRAIN, table(range(7), spoilt))
    assert f"{TRAIN}  row 4, label: id 9" in run("scan", data, *FOUR, "--html", "page.html").stdout
    assert labelcheck.load_quarantine(LIST).ids == {"4"} and "data:image" in Path("page.html").read_text()
    assert found(scan(data / TRAIN)) == {("class-out-of-range", Path(TRAIN).name)}
    assert scan(data, baseline=LIST).ok
    put(data / TRAIN, table(range(7), lambda row: spoilt(row + 1)))
    assert not scan(data, baseline=LIST).ok
    run("scan", data, *FOUR)
    assert labelcheck.load_quarantine(LIST).ids == {"3"}


def test_columns_without_telling_names_are_told_by_their_look(data):
    put(data / TRAIN, table(range(6), image=None, label=stripes, b=[png(spoilt(n)) for n in range(6)]))
    assert places(scan(data, label_key="b", image_key="label")) == {("class-out-of-range", "row 4, b")}
    columns = {"a": [png(spoilt(n)) for n in range(6)], "b": [*map(jpeg, range(6))], "c": [b"x"] * 6}
    pyarrow.parquet.write_table(pyarrow.table(columns), data / TRAIN)
    assert places(scan(data)) == {("class-out-of-range", "row 4, a")}


def test_the_card_gives_the_splits_and_a_test_split_needs_no_labels(data):
    put(data / "data/a.parquet", table(range(4)))
    put(data / "data/b.parquet", table(range(4, 6), label=None))
    files = "  - {split: validation, path: data/a*}\n  - {split: test, path: [data/b.parquet]}\n"
    put(data / "README.md", f"---\nconfigs:\n- config_name: default\n  data_files:\n{files}---\n# A card\n")
    assert (report := scan(data, strict=True)).ok and report.split_sizes() == {"val": 4, "test": 2}


def test_a_row_without_bytes_names_a_file(data):
    cells = [{"bytes": jpeg(row) if row else None, "path": f"/gone/photos/{row}.jpg"} for row in range(4)]
    put(data / TRAIN, table(range(4), image=cells))
    assert found(scan(data)) == {("missing-image", TRAIN)}
    put(data / "photos/0.jpg", b"cut")
    assert found(scan(data)) == {("corrupt-file", "photos/0.jpg")}


def test_a_damaged_page_costs_only_its_rows(data):
    content = table(range(9), spoilt)
    start = pyarrow.parquet.read_metadata(io.BytesIO(content)).row_group(2).column(0).dictionary_page_offset
    put(data / TRAIN, content[:start] + b"\xff" * 9 + content[start + 9 :])
    damaged = {("corrupt-file", f"row {row}, image") for row in (6, 7, 8)}
    assert places(scan(data)) == damaged | {("class-out-of-range", "row 4, label")}


def test_without_pyarrow_the_message_names_the_extra(data, monkeypatch):
    put(data / TRAIN, table(range(4)))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ValueError, match=r"labelcheck\[parquet\]"):
        scan(data)


def test_fix_writes_loose_pairs_with_the_extensions_of_their_content(data, tmp_path):
    put(data / TRAIN, table(range(6), spoilt))
    run("fix", data, *FOUR, "--output", tmp_path / "out")
    copy = contents(tmp_path / "out")
    assert copy["images/train/5.jpg"] == jpeg(5) and "masks/train/4.png" not in copy
    assert labelcheck.scan(tmp_path / "out", strict=True).ok


def test_rows_cannot_be_sorted_wrongly_and_columns_must_agree(data):
    put(data / "train-0.parquet", table(range(12)))
    assert not found(scan(data), "warning")
    put(data / "train-1.parquet", table(range(12, 15), weight=[1, 2, 3]))
    assert found(scan(data), "warning") == {("trainer-refuses", "train-1.parquet")}


def test_a_row_whose_two_files_are_gone(data):
    cells = [{"bytes": None, "path": f"/gone/{row}.png"} for row in range(2)]
    put(data / "train-0.parquet", table(range(4)))
    pyarrow.parquet.write_table(pyarrow.table({"image": cells, "label": cells}), data / "train-1.parquet")
    assert found(scan(data)) == {("missing-image", "train-1.parquet"), ("missing-label", "train-1.parquet")}
