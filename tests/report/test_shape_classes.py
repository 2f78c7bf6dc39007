"""The page's table of classes, for polygons and boxes."""

from make import scan
from shape_sets import BOX, annotation, coco, voc, voc_text, yolo

from labelcheck.report.page.classes import ClassCell, class_table


def cells(rows):
    return {f"{row.value} {row.name}".strip(): row.counts for row in rows}


def test_yolo_counts_shapes_and_images_by_split(data, tmp_path):
    report = scan(yolo(data, f"0 {BOX}\n0 0.2 0.2 0.1 0.1\n7 {BOX}", BOX), classes=2)
    table = class_table(report)
    assert cells(table.valid) == {
        "0 cat": {"train": ClassCell(2, 3), "val": ClassCell(1, 1)},
        "1 dog": {"train": ClassCell(2, 2), "val": ClassCell(1, 1)},
    }
    assert cells(table.invalid) == {"7": {"train": ClassCell(1, 1)}}
    report.write_html(tmp_path / "page.html")
    assert 'title="3 shapes"' in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_coco_goes_by_its_own_ids(data):
    table = class_table(scan(coco(data, annotation(category_id=0))))
    assert cells(table.valid) == {"1 cat": {"train": ClassCell(4, 4)}, "3 dog": {}}
    assert list(cells(table.invalid)) == ["0"] and list(cells(table.absent["train"])) == ["3 dog"]


def test_roboflows_heading_is_no_class(data):
    for file, absent in (("_annotations.coco.json", ["3 dog"]), ("other.json", ["0 pets", "3 dog"])):
        root = coco(
            data / file[:5], lambda it: it["categories"].append({"id": 0, "name": "pets"}), file=f"train/{file}"
        )
        assert list(cells(class_table(scan(root)).absent["train"])) == absent


def test_voc_goes_by_names(data):
    table = class_table(scan(voc(data, voc_text(label="dog"))))
    assert cells(table.valid) == {"cat": {None: ClassCell(3, 3)}, "dog": {None: ClassCell(1, 1)}}
