"""Firefox keeps a storage of its own for each file, so a page under a new name starts empty."""

import shutil
from pathlib import Path

import pytest
from make import FOUR, free_port, photo, put, run

driver = pytest.importorskip("marionette_driver")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
OFFLINE = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False, "app.update.enabled": False}


@pytest.fixture
def firefox(tmp_path):
    from marionette_driver.marionette import Marionette

    if not FIREFOX:
        pytest.skip("no Firefox")
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    browser = Marionette(
        bin=FIREFOX, port=free_port(), headless=True, prefs=OFFLINE | downloads, gecko_log=str(tmp_path)
    )
    try:
        browser.start_session()
        browser.timeout.implicit = 20
        yield browser
    finally:
        browser.cleanup()


def test_decisions_outlive_a_rescan_and_reach_a_renamed_page_by_a_download(firefox, flawed, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def visit(name):
        run("scan", flawed, *FOUR, "--html", name)
        firefox.navigate("about:blank"), firefox.navigate(Path(name).absolute().as_uri())
        find("body.ready")

    visit("page.html")
    find("[data-choice=open] [data-choose=drop]").click()
    put(flawed / "images/train/5.jpg", photo(55))
    visit("page.html")
    assert "4 to drop" in find("#tally").text and "1 decision not saved yet" in find("#tally").text
    find("#save").click()
    download = tmp_path / "labelcheck-decisions.json"
    driver.Wait(firefox, 20).until(lambda _: download.is_file() and download.stat().st_size)

    visit("renamed.html")
    firefox.execute_script("document.querySelector('#file').hidden = false")  # The driver types only into what it sees.
    find("#file").send_keys(str(download))
    find("#message:not([hidden])")
    assert "4 to drop" in find("#tally").text
    run("review", flawed, *FOUR, "--import", download)
    visit("third.html")
    assert "4 to drop" in find("#tally").text and "not saved" not in find("#tally").text
