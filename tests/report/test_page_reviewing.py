"""Reviewing on the page: no slip of the hand loses a decision, and no rescan does."""

import base64
import io
import json
import shlex
import shutil
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from browsing import SHOWN, card, dropped, show
from make import FOUR, dotted, pairs, photo, put, run, scan, stripes
from PIL import Image
from shape_sets import yolo

import labelcheck
from labelcheck.drawing.layers import ALARM, class_color
from labelcheck.report.page.html import Room

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def many(data):
    """210 samples with a warning each."""
    return pairs(data, lambda index: stripes(0, (255,)) if index < 210 else stripes(index), 214)


def decisions(tab):
    with tab.expect_download() as download:
        tab.locator("#save").click()
    download.value.save_as(path := Path("labelcheck-decisions.json").absolute())
    return {each["sample"]: each["decision"] for each in json.loads(path.read_text())["decisions"]}


def test_the_arrow_of_the_large_view_stays_where_it_is(tab, flawed):
    show(tab, scan(flawed))
    card(tab, 2).locator(".stack").click()
    place = tab.get_by_label("Next").bounding_box()
    for _ in range(4):
        tab.mouse.click(place["x"] + 5, place["y"] + 5)
        assert tab.get_by_label("Next").bounding_box() == place
    tab.keyboard.press("Escape")
    assert decisions(tab) == {}


def test_keep_twice_is_keep(tab, flawed):
    show(tab, scan(flawed))
    card(tab, 2).get_by_text("Keep").dblclick()
    card(tab, 2).get_by_text("Keep").click()
    assert decisions(tab) == {"2": "keep"}


def test_drop_all_asks_spares_what_was_kept_and_can_be_undone_after_a_reload(tab, many):
    show(tab, scan(many), room=Room(2, 10**6, 999))
    tab.select_option("[name=choice]", "open")
    card(tab, 0).get_by_text("Keep").click()
    for answer, count in (("Cancel", 0), ("Yes", 209)):
        tab.get_by_text("Drop all 209").click()
        tab.get_by_role("button", name=answer).click()
        expect(tab.locator("#tally strong")).to_have_text(f"{count} to drop")
    tab.reload()
    tab.locator("#undo").click()
    assert dropped(tab) == set() and decisions(tab)["0"] == "keep"


def test_the_keys_go_on_past_row_200_and_never_overwrite(tab, many):
    show(tab, scan(many), room=Room(0, 10**6, 999))
    tab.locator("#others .sample").nth(199).focus()
    for key in "kd":
        tab.keyboard.press(key)
    tab.locator("#others .sample").nth(209).focus()
    for key in "kd":
        tab.keyboard.press(key)
    assert sorted(decisions(tab).values()) == ["drop", "keep", "keep"]


def test_reload_and_back_keep_the_filter_and_the_picture(tab, flawed):
    show(tab, scan(flawed))
    tab.select_option("[name=split]", label="val")
    card(tab, 11).locator(".stack").click()
    tab.reload()
    expect(tab.locator("#large code")).to_contain_text("11.png")
    tab.go_back()
    expect(tab.locator("#large")).to_be_hidden()
    expect(tab.locator(SHOWN)).to_have_count(2)
    tab.go_back()
    expect(tab.locator(SHOWN)).to_have_count(5)


def test_a_filter_brings_its_result_into_sight(tab, many):
    show(tab, scan(many), room=Room(2, 10**6, 999))
    tab.locator("#others .sample").nth(150).scroll_into_view_if_needed()
    tab.get_by_role("searchbox").fill("masks/77.png")
    expect(tab.locator(SHOWN)).to_be_in_viewport(ratio=1)


def test_a_sample_without_a_picture_says_how_to_get_one(tab, flawed):
    show(tab, scan(flawed), room=Room(2, 10**6, 999))
    assert shlex.split(tab.locator("#others .command code").inner_text())[:3] == ["labelcheck", "review", str(flawed)]


def test_a_shape_far_outside_is_pointed_to_and_not_drawn_inside(tab, data):
    show(tab, labelcheck.scan(yolo(data, "0 5 0.5 0.2 0.8\n"), jobs=1))
    source = tab.locator("#review .marks").get_attribute("src").partition(",")[2]
    marks = np.array(Image.open(io.BytesIO(base64.b64decode(source))))
    y, x = (marks[..., :3] == ALARM).all(axis=-1).nonzero()
    assert x.min() > 0.9 * marks.shape[1] and np.ptp(y) < 0.1 * len(marks) and abs(y.mean() - len(marks) / 2) < 30


def test_the_pages_cure_writes_the_page_again(tab, data):
    pairs(data, lambda index: stripes(index, (7, 8, 11, 21, 23, 26, 33, 0)))
    run("scan", data, "--classes", 19, "--ignore", 255, "--html", "my page.html")
    tab.goto(Path("my page.html").absolute().as_uri())
    expect(tab.locator("header time")).to_contain_text(":")
    run(*shlex.split(tab.locator("#causes code").first.inner_text())[1:])
    tab.reload()
    expect(tab.locator("h1")).to_contain_text("No errors")


def test_classes_can_be_told_apart(tab, data):
    def lab(color):
        return cv2.cvtColor(np.float32([[color]]) / 255, cv2.COLOR_RGB2LAB)[0, 0]

    assert min(np.linalg.norm(lab(class_color(a)) - lab(class_color(b))) for a, b in combinations(range(21), 2)) > 24
    show(tab, scan(pairs(data, lambda index: stripes(index, (3, 8, 9))), classes=11))
    styles = tab.locator(".legend").first.locator(".swatch").evaluate_all("all => all.map(x => x.style.background)")
    assert len({np.argmax(json.loads(f"[{style[4:-1]}]")) for style in styles}) == 3  # Each leans to another primary.


def test_decisions_outlive_a_new_folder_new_names_and_other_clean_samples(tab, flawed, tmp_path):
    show(tab, scan(flawed))
    clean = tab.locator("#clean article").nth(1)
    name = clean.locator("h3").inner_text().split()[0]
    clean.get_by_text("Drop").click()
    clean.get_by_label("Comment").fill("off by a frame")
    card(tab, 3).get_by_text("Drop").click()
    card(tab, 12).get_by_text("Keep").click()
    expect(tab.locator("#unsaved")).to_contain_text("3 decisions not saved yet")

    moved = Path(shutil.move(flawed, tmp_path / "renamed"))
    pairs(moved, count=23, images="images/train/{}.jpg", labels="masks/train/{}.png", first=100)
    put(moved / "images/val/3.jpg", photo(70)), put(moved / "masks/val/3.png", stripes(70))
    put(moved / "masks/train/3.png", dotted(stripes(3), 9))
    show(tab, scan(moved))
    expect(tab.locator("#unsaved")).to_contain_text("3 decisions not saved yet")
    decisions(tab)
    assert run(*shlex.split(tab.locator("#message .command code").inner_text())[1:]).returncode == 0
    stored = json.loads((moved / "labelcheck-review.json").read_text())["decisions"]
    assert {(x["sample"], x["decision"], x["comment"]) for x in stored} == {
        (name, "drop", "off by a frame"),
        ("images/train/3", "drop", ""),
        ("12", "keep", ""),
    }
    show(tab, scan(moved))
    expect(tab.locator("#unsaved")).to_be_empty()


def test_the_page_shows_the_review_file_and_can_take_a_decision_back(tab, flawed):
    run("review", flawed, *FOUR, "--keep", "3", "--comment", "<b>sky</b>")
    show(tab, scan(flawed))
    expect(card(tab, 3).get_by_label("Comment")).to_have_value("<b>sky</b>")
    card(tab, 3).get_by_label("Take the decision back").click()
    assert decisions(tab) == {"3": "open"}
    run("review", flawed, *FOUR, "--import", "labelcheck-decisions.json")
    assert not scan(flawed).silenced


def test_another_browser_loads_a_download(tab, flawed):
    show(tab, scan(flawed))
    card(tab, 3).get_by_text("Drop").click()
    decisions(tab)
    tab.evaluate("localStorage.clear()"), tab.reload()
    tab.set_input_files("#file", put(Path("other.json"), "[]"))
    expect(tab.locator("#message")).to_contain_text("no decisions")
    tab.set_input_files("#file", "labelcheck-decisions.json")
    expect(card(tab, 3)).to_have_attribute("data-choice", "drop")
