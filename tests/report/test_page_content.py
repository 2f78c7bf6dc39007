"""What gets room on the page, and what its pictures show."""

import io
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from make import FOUR, bad_filter_png, dotted, encoded, pairs, photo, put, run, scan, stripes
from msgspec.structs import replace
from PIL import Image
from scenes import deep_scan, scenes
from shape_sets import yolo

import labelcheck
from labelcheck.drawing.layers import class_color
from labelcheck.measure.measurer import Measurer
from labelcheck.report.page.cards import choose_cards, draw_files
from labelcheck.report.page.classes import class_table, share_text
from labelcheck.report.page.html import render


def drawings(report):
    """Of the first sample with a fault."""
    cards = [card for card in choose_cards(report, 1) if not card.is_clean]
    with Measurer(report.settings) as measurer:
        return next(draw_files(report, measurer, cards))


def is_marked(drawing):
    return (np.array(Image.open(io.BytesIO(drawing.marks))) == (255, 0, 255, 255)).all(axis=-1)


def test_every_stray_pixel_of_a_large_label_is_marked_and_ringed(data):
    label, spots = np.zeros((1500, 2000), np.uint8), [(777, 1333), (100, 90), (1400, 400)]
    for spot in spots:
        label[spot] = 9
    (drawing,) = drawings(scan(put(data / "a.png", label)))
    marked, ink = is_marked(drawing), np.array(Image.open(io.BytesIO(drawing.marks)))[..., 3]
    assert marked.sum() == 27
    for y, x in (np.array(spots) * drawing.size[0]) // 2000:
        assert marked[y, x] and ink[y, x + 10 : x + 40].any()


def test_seams_are_marked_and_true_regions_of_the_same_id_are_not(data):
    label = np.tile(np.array([0] * 8 + [2, 5] + [8] * 8 + [6, 3], np.uint8), (60, 6))
    label[40:] = 5
    (drawing,) = drawings(scan(put(data / "a.png", label), classes=9))
    step = drawing.size[0] // 120
    marked = is_marked(drawing)[step // 2 :: step, step // 2 :: step]
    assert marked[10, :18].nonzero()[0].tolist() == [8, 9] and not marked[50].any()


@pytest.mark.parametrize("name", ["masks/1.png", "images/1.jpg"])
def test_a_damaged_file_is_drawn_as_far_as_it_decodes(data, name):
    whole = encoded(photo(1, 160, 240), "JPEG")
    put(pairs(data) / name, bad_filter_png(stripes(1), 20) if "masks" in name else whole[: len(whole) * 6 // 10])
    damaged, partner = drawings(scan(data))
    rows = is_marked(damaged).any(axis=1)
    assert 0.3 < rows.argmax() / len(rows) < 0.7 and rows[-1] and not partner.marks
    assert "masks" not in name or ("row 20 " in damaged.caption and rows.argmax() == len(rows) // 2)


def test_a_file_of_which_nothing_decodes_leaves_its_partner(data):
    put(pairs(data) / "masks/1.png", b"")
    (partner,) = drawings(scan(data))
    assert partner.photo and partner.caption and not partner.label


def test_a_related_sample_stands_beside_the_sample(data):
    put(pairs(data) / "masks/1.png", dotted(stripes(1), 9))
    report = scan(data)
    report.findings[0] = replace(report.findings[0], related=("images/5.jpg", "train.txt"))
    own, other = drawings(report)
    assert "images/5.jpg" in other.caption and other.photo not in (b"", own.photo) and other.label


def test_every_bad_shape_is_marked(data):
    yolo(data, "0 0.05 0.2 0.3 0.2\n0 0.5 0.5 0.2 0.2\n0 0.95 0.8 0.3 0.2\n")
    (drawing,) = drawings(labelcheck.scan(data, jobs=1))
    assert [part.any() for part in np.array_split(is_marked(drawing), 3, axis=1)] == [True, False, True]


def test_a_misfit_stands_beside_its_best_fit(data):
    photos, labels = scenes()
    labels[2] = labels[2][:, ::-1]
    stored, best = (np.array(Image.open(io.BytesIO(d.label))) for d in drawings(deep_scan(data, photos, labels)))
    assert (best == stored[:, ::-1]).mean() > 0.99 > (best == stored).mean()


def test_a_label_that_fits_another_image_is_drawn_over_it(data):
    photos, labels = scenes()
    labels[1], labels[2] = labels[2], labels[1]
    stored, best = drawings(deep_scan(data, photos, labels))
    assert best.label == stored.label and best.photo != stored.photo and "images/02.jpg" in best.caption


def test_rules_and_splits_share_the_cards_and_each_split_shows_clean_samples(data):
    for split, first, count in (("train", 0, 30), ("val", 30, 8)):
        pairs(data / split, first=first, count=count)
    for name in [*(f"train/masks/{index}" for index in range(20)), "val/masks/30", "val/masks/31"]:
        put(data / f"{name}.png", dotted(stripes(1), 9))
    put(data / "train/masks/29.png", stripes(0, (255,)))
    cards = choose_cards(scan(data), 5)
    kinds = Counter((card.sample.split, "clean" if card.is_clean else card.findings[0].severity) for card in cards)
    assert kinds["val", "error"] == kinds["train", "error"] == 2 and kinds["train", "warning"] == 1
    assert kinds["train", "clean"] == kinds["val", "clean"] == 4


def test_many_findings_stay_small(data):
    put(pairs(data) / "masks/1.png", dotted(stripes(1), 9))
    report = scan(data)
    report.findings += [replace(report.findings[0], sample=None, path=f"<{i}>" * 20) for i in range(60_000)]
    assert len(render(report).encode()) < 2_000_000


def test_the_class_table_has_every_class_and_keeps_invalid_ids_apart(data):
    many = np.resize(np.arange(250, dtype=np.uint8).repeat(8), (40, 60))
    pairs(data / "train", lambda _: dotted(many, 252), count=2)
    pairs(data / "val", lambda _: many % 62, count=2, first=2)
    table = class_table(scan(data, classes=251))
    assert [row.value for row in table.invalid] == ["252"] and len(table.valid) == 251
    assert [int(row.value) for row in table.absent["val"]] == [*range(62, 251)]
    assert [share_text(share) for share in (0.5, 0.0012, 1e-7)] == ["50.0%", "0.12%", "<0.01%"]


def test_write_html_replaces_only_a_page(data):
    report = scan(pairs(data))
    for _ in range(2):
        report.write_html("page.html")
    assert Path("page.html").read_text().count('class="photo"') == 4
    with pytest.raises(labelcheck.LabelcheckError):
        report.write_html(put(Path("mine.html"), "<title>mine</title>"))


def test_a_loaders_report_is_pickled_without_the_dataset():
    items = [(photo(index), stripes(index).astype(np.int64)) for index in range(3)]
    report = labelcheck.check_dataset(items, classes=4, ignore=[255], jobs=1, pick=lambda item: item)
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


def test_show_draws_the_label_over_an_image(data):
    label = put(data / "a.png", stripes(0, (1,)))
    blue = put(data / "blue.png", np.full((40, 60, 3), (0, 0, 255), np.uint8))
    assert run("show", label, *FOUR, "--image", blue, "--output", "view.png").returncode == 0
    assert np.allclose(Image.open("view.png").getpixel((100, 100)), np.add(class_color(1), (0, 0, 255)) / 2, atol=3)
    for image in (data / "absent.jpg", put(data / "empty.jpg", b"")):
        assert run("show", label, "--image", image).returncode == 2


def test_show_tells_of_unequal_sizes_and_of_a_rare_value(data):
    mask = np.zeros((200, 300), np.uint8)
    mask[0, 0] = 1
    told = run("show", put(data / "a.png", mask), *FOUR, "--image", put(data / "a.jpg", photo(0))).stdout
    assert "60x40" in told
    assert share_text(1 / mask.size) in told


def test_a_legend_that_is_cut_says_how_many_values_there_are(data):
    pairs(data)
    put(data / "masks/1.png", (np.arange(40 * 60) % 78).reshape(40, 60).astype(np.uint8))
    (drawing,) = drawings(scan(data))
    assert len(drawing.legend) < 78
    assert "78" in drawing.caption
