"""What the tests in a browser share."""

import json
import shutil
from pathlib import Path

import pytest
from make import dotted, pairs, put, stripes

from labelcheck.report.page.html import render

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


OFFLINE = [
    *["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"],
    *["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
]


DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}


SHOWN = "#review .sample:visible"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("no Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def tab(browser):
    """No script may fail in it, and nothing may be fetched."""
    with browser.new_context(viewport=DESKTOP, permissions=["clipboard-read", "clipboard-write"]) as context:
        tab, faults = context.new_page(), []
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on(
            "request",
            lambda sent: (
                sent.url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:")) or faults.append(sent.url)
            ),
        )
        yield tab
    assert not faults


@pytest.fixture
def flawed(data):
    """Three samples fail: train 1 and 2, and val 11. Train 3 and val 12 have only a warning."""
    pairs(data, images="images/train/{}.jpg", labels="masks/train/{}.png")
    pairs(data, images="images/val/{}.jpg", labels="masks/val/{}.png", first=10)
    put(data / "masks/train/1.png", b"")
    for name in ("train/2", "val/11"):
        put(data / f"masks/{name}.png", dotted(stripes(2), 9))
    for name in ("train/3", "val/12"):
        put(data / f"masks/{name}.png", stripes(0, (255,)))
    return data


def show(tab, report, **options):
    tab.goto(put(Path("page.html").absolute(), render(report, **options)).as_uri())
    tab.wait_for_selector("body.ready")


def card(tab, name):
    return tab.locator(".sample", has=tab.locator("code", has_text=f"/{name}.png")).first


def downloaded(tab, frame=None):
    with tab.expect_download() as download:
        (frame or tab).locator("#download").click()
    download.value.save_as(Path("chosen.json").absolute())
    return json.loads(Path("chosen.json").read_text())


def dropped(tab):
    return {Path(sample["files"][0]).stem for sample in downloaded(tab)["samples"]}
