"""The page, as a user works with it in Chromium."""

import json
import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from browsing import PHONE, SHOWN, card, downloaded, dropped, show
from make import FOUR, dotted, pairs, photo, put, run, scan, stripes
from msgspec.structs import replace
from shape_sets import annotation, coco, yolo

import labelcheck
from labelcheck.files.address import Ref
from labelcheck.model.samples import Sample
from labelcheck.report.page.html import Room

expect = pytest.importorskip("playwright.sync_api").expect


def list_of(report):
    report.write_quarantine("scanned.json")
    return json.loads(Path("scanned.json").read_text())


def test_decisions_survive_a_reload_and_give_a_list_that_the_commands_take(tab, flawed):
    show(tab, report := scan(flawed))
    assert downloaded(tab) == list_of(report)
    card(tab, 2).get_by_text("Keep").click()
    card(tab, 12).get_by_text("Drop").click()
    tab.reload()
    assert dropped(tab) == {"1", "11", "12"}
    assert flawed / "masks/val/12.png" in labelcheck.load_quarantine("chosen.json")
    assert run("quarantine", "apply", "chosen.json", "--to", "aside").returncode == 0
    assert sorted(path.stem for path in Path("aside").rglob("*.[jp][pn]g")) == ["1", "1", "11", "11", "12", "12"]


def test_a_kept_sample_is_dropped_again_when_it_gets_another_fault(tab, flawed):
    show(tab, scan(flawed))
    tab.get_by_text("Keep all").click()
    tab.get_by_text("Yes").click()
    put(flawed / "masks/train/3.png", b"")
    show(tab, scan(flawed))
    assert dropped(tab) == {"3"}


def test_the_keys(tab, flawed):
    show(tab, scan(flawed))
    tab.select_option("[name=choice]", "open")
    tab.locator("h1").click()
    for key in ("ArrowRight", "d", "d", "d"):  # The third must not reach a clean sample.
        tab.keyboard.press(key)
    assert dropped(tab) == {"1", "2", "11", "3", "12"}
    for key in "z/d":
        tab.keyboard.press(key)
    expect(tab.get_by_role("searchbox")).to_have_value("d")
    assert dropped(tab) == {"1", "2", "11", "3"}


@pytest.mark.parametrize("keys", [["ArrowRight"], ["ArrowRight", "Enter"]])
def test_after_undo_the_next_key_decides_the_same_sample(tab, flawed, keys):
    show(tab, scan(flawed))
    tab.select_option("[name=choice]", "open")
    tab.locator("h1").click()
    for key in (*keys, "k", "z", "d"):
        tab.keyboard.press(key)
    tab.keyboard.press("Escape")
    assert dropped(tab) == {"1", "2", "11", "3"}


def test_search_takes_a_pasted_path_and_narrows_the_clean_samples_too(tab, flawed):
    show(tab, scan(flawed))
    for path in (flawed / "masks/val/11.png", "../data/images/val/11.jpg", r"data\masks\val\11.png"):
        tab.get_by_role("searchbox").fill(str(path))
        expect(tab.locator("main .sample:visible h3")).to_have_text(["11 val"])
    tab.get_by_role("searchbox").fill("val/12.")
    expect(tab.locator("main .sample:visible h3")).to_have_text(["12 val"])


def test_search_finds_a_leak_by_either_of_its_files(tab, flawed):
    put(flawed / "images/val/10.jpg", (flawed / "images/train/0.jpg").read_bytes())
    show(tab, scan(flawed))
    for name in ("train/0.jpg", "val/10.jpg"):
        tab.get_by_role("searchbox").fill(name)
        expect(tab.locator("#review .finding[data-rule=split-leak]:visible")).to_have_count(1)


def test_filters_and_counts_follow_each_other_also_after_back(tab, flawed):
    put(flawed / "images/train/2.jpg", b"")
    show(tab, scan(flawed))
    tab.locator(".rules [data-rule=class-out-of-range]").click()
    expect(tab.locator("#review .finding:visible")).to_have_count(2)
    expect(tab.locator("#count")).to_contain_text("2 of")
    tab.select_option("[name=split]", label="val")
    expect(tab.locator(".rules [data-rule=class-out-of-range] .number")).to_have_text("1")
    tab.goto(put(Path("other.html").absolute(), "<p>").as_uri())
    tab.go_back()
    expect(tab.locator("[name=split] :checked")).to_have_text("val")
    expect(tab.locator(SHOWN)).to_have_count(1)
    tab.select_option("[name=rule]", "")
    tab.get_by_role("searchbox").fill("VAL/12")
    tab.get_by_text("Drop all 1").click()
    assert dropped(tab) == {"1", "2", "11", "12"}


def test_enlarging_and_views(tab, flawed):
    show(tab, scan(flawed))
    small = card(tab, 2).locator(".stack")
    small.click()
    large = tab.locator("dialog .stack")
    assert large.bounding_box()["width"] > 1.5 * small.bounding_box()["width"]
    for view, layers in (("Photo", ["photo"]), ("Label", ["label", "marks"]), ("Overlay", ["photo", "label", "marks"])):
        tab.locator("dialog").get_by_text(view, exact=True).click()
        assert [layer.get_attribute("class") for layer in large.locator("img:visible").all()] == layers
    tab.keyboard.press("k")
    expect(tab.locator("dialog code")).to_contain_text("11.png")
    tab.keyboard.press("Escape")
    assert dropped(tab) == {"1", "11"}


def test_keys_go_on_from_the_sample_that_was_enlarged_last(tab, flawed):
    show(tab, scan(flawed))
    card(tab, 2).locator(".stack").click()
    tab.keyboard.press("ArrowRight")
    tab.keyboard.press("Escape")
    expect(card(tab, 11)).to_be_focused()
    tab.keyboard.press("k")
    assert dropped(tab) == {"1", "2"}


def test_enter_leaves_the_search_for_its_first_match(tab, flawed):
    show(tab, scan(flawed))
    for key in ("/", "1", "2", "Enter", "d"):
        tab.keyboard.press(key)
    assert dropped(tab) == {"1", "2", "11", "12"}
    expect(tab.locator("#message")).to_contain_text("labelcheck quarantine apply")


def test_a_copied_command_runs(tab, data):
    show(tab, scan(pairs(data, lambda index: stripes(index, (7, 8, 11, 21, 23, 26, 33, 0))), classes=19, ignore=255))
    names = []
    for button in tab.locator("#causes .cause").first.locator("button").all():
        button.click()
        expect(button).to_have_text("Copied")
        _, *words = shlex.split(tab.evaluate("navigator.clipboard.readText()"))
        assert run(*words).returncode == 0
        names.append(words[0])
    assert names == ["scan", "fix"]


def test_failing_samples_without_room_are_still_listed(tab, flawed):
    report = scan(flawed)
    error, warning = (next(f for f in report.findings if f.severity == grade) for grade in ("error", "warning"))
    for index in range(900):
        sample = Sample(labels=(Ref(f"more/{index}.png"),), id=f"more/{index}", splits=("val",))
        finding = replace(error if index < 445 else warning, sample=sample.id, path=sample.files[0])
        report.dataset.samples.append(sample)
        report.findings.append(finding)
        report.quarantined += [(sample, [finding])] * (index < 445)
    show(tab, report, room=Room(2, 10**6, 20))
    assert [s["files"] for s in downloaded(tab)["samples"]] == [s["files"] for s in list_of(report)["samples"]]
    tab.select_option("[name=split]", label="val")
    expect(tab.locator("#left-out")).to_be_visible()
    expect(tab.locator(f".rules [data-rule={warning.rule}] .number")).to_have_text("456")
    tab.select_option("[name=rule]", error.rule)
    expect(tab.locator("#left-out")).to_be_hidden()
    for _ in range(2):
        tab.locator("#others .more").click()
    expect(tab.locator(SHOWN)).to_have_count(445)


@pytest.mark.parametrize("is_link", [False, True])
def test_a_file_that_a_kept_sample_needs_is_shared(tab, flawed, is_link):
    image = "images/train/2.jpg"
    if is_link:
        (flawed / "images/train/3.jpg").unlink()
        (flawed / "images/train/3.jpg").symlink_to("2.jpg")
    report = scan(flawed)
    if not is_link:
        next(s for s in report.dataset.samples if "masks/train/3.png" in s.files).images = (Ref(image),)
    show(tab, report)
    assert downloaded(tab) == list_of(report) and any(s.get("shared") == [image] for s in list_of(report)["samples"])
    card(tab, 3).get_by_text("Drop").click()
    assert not any("shared" in sample for sample in downloaded(tab)["samples"])


def test_an_entry_of_an_annotation_file_can_be_dropped(tab, data):
    coco(data, annotation(bbox=[10, 5, 0, 20]))
    show(tab, report := labelcheck.scan(data, jobs=1))
    assert downloaded(tab) == list_of(report)
    tab.locator("#clean article").first.get_by_text("Drop").click()
    downloaded(tab)
    run("quarantine", "filter", "chosen.json", data / "annotations/train.json", "--output", "clean.json")
    assert [image["id"] for image in json.loads(Path("clean.json").read_text())["images"]] == [1, 3, 4]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("cards", [0, 9])
def test_names_stay_text_and_reach_the_list_unchanged(tab, data, cards):
    names = ["<img src=x onerror=alert(1)>", "\"'&amp;<!--<script>", os.fsdecode(b"caf\xe9\x1b"), "__proto__", "猫🐈"]
    pairs(data)
    for index, name in enumerate(names):
        put(data / f"images/{name}.jpg", photo(50 + index))
        put(data / f"masks/{name}.png", dotted(stripes(index), 9))
    show(tab, report := scan(data), room=Room(cards, 10**6, 100))
    titles = {text.strip() for text in tab.locator("#review .sample :is(h3, h4)").all_text_contents()}
    assert titles == {*names} - {names[2]} | {"caf\\xe9\\x1b"}
    assert downloaded(tab) == list_of(report)


def test_a_phone_shows_whole_paths_and_needs_no_sideways_scrolling(tab, flawed):
    tab.set_viewport_size(PHONE)
    show(tab, scan(flawed), room=Room(2, 10**6, 100))
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    paths = tab.locator("#review .finding code").all()
    assert len(paths) >= 5 and all(path.bounding_box()["height"] < 45 for path in paths)
    for link in tab.locator("nav a").all():
        link.click()
        expect(tab.locator(link.get_attribute("href"))).to_be_in_viewport()


def test_known_errors_are_marked(tab, flawed):
    list_of(scan(flawed))
    put(flawed / "masks/train/4.png", b"")
    run("scan", flawed, *FOUR, "--baseline", "scanned.json", "--html", "page.html")
    tab.goto(Path("page.html").absolute().as_uri())
    expect(tab.locator(".known")).to_have_count(3)
    expect(card(tab, 4).locator(".known")).to_have_count(0)


def test_the_offending_id_is_in_the_legend_among_many(tab, data):
    label = dotted(np.tile(np.arange(60, dtype=np.uint8) // 2, (40, 1)), 99)
    show(tab, scan(put(data / "a.png", label), classes=30))
    expect(tab.locator(".legend .invalid:visible")).to_contain_text("99")


def test_a_loaders_report_works_in_a_notebook(tab):
    items = [(photo(i), (dotted(stripes(i), 9) if i == 3 else stripes(i)).astype(np.int64)) for i in range(8)]
    report = labelcheck.check_dataset(items, classes=4, ignore=[255], jobs=1)
    tab.goto(put(Path("notebook.html").absolute(), report._repr_html_()).as_uri())
    frame = tab.frame_locator("iframe")
    expect(frame.locator("#download")).to_be_visible()
    frame.locator("nav a").last.click()
    expect(frame.locator("#review .marks")).to_have_count(1)
    frame.get_by_text("Drop all 1").click()
    assert [sample["id"] for sample in downloaded(tab, frame)["samples"]] == ["3"]


def test_shapes_have_a_legend_with_the_names_of_their_classes(tab, data):
    show(tab, labelcheck.scan(yolo(data, "1 .2 .2 .1 .1\n0 .7 .7 .1 .1\n", row=".5 .5 .2 .2"), jobs=1))
    expect(tab.locator(".legend")).to_have_text(["0 cat", "1 dog", "0 cat 1 dog", "1 dog", "0 cat", "1 dog"])


def test_on_a_phone_a_name_keeps_its_spaces_and_the_enlarged_view_has_one_row_of_buttons(tab, data):
    pairs(data)
    put(data / "images/a  b.jpg", photo(9))
    put(data / "masks/a  b.png", dotted(stripes(2), 9))
    tab.set_viewport_size(PHONE)
    show(tab, scan(data))
    assert tab.locator("#review article code").first.inner_text() == "masks/a  b.png"
    tab.get_by_label("Enlarge").first.click()
    assert len({button.bounding_box()["y"] for button in tab.locator("[data-step], [data-close]").all()}) == 1


def test_a_finding_that_stands_for_several_faults_counts_once(tab, data):
    report = labelcheck.scan(yolo(data, "7 0.2 0.2 0.8 0.2 0.5 0.7\n8 0.1 0.2 0.8 0.2 0.5 0.7\n"), jobs=1)
    assert [finding.count for finding in report.findings] == [2]
    show(tab, report)
    expect(tab.locator("#count")).to_have_text("1")
