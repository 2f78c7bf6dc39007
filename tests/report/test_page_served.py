"""`labelcheck review` as a server on 127.0.0.1."""

import http.client
import json
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from browsing import SHOWN
from make import FOUR, dotted, pairs, put, scan, stripes

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def served(data):
    """The process and its address. Only sample 77 has class 3."""
    put(
        pairs(data, lambda index: stripes(index, (0, 1, 2 + (index == 77))), 120) / "masks/5.png",
        dotted(stripes(5, [0]), 9),
    )
    command = [sys.executable, "-m", "labelcheck", "review", data, *FOUR, "--jobs", 1]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[1]
        finally:
            process.terminate()


def status(url, path, method="GET", body=None, **headers):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)) as connection:
        connection.request(method, path, body, headers)
        return connection.getresponse().status


def test_it_answers_only_with_the_token_under_its_own_name_about_its_samples(served, data):
    url = served[1]
    own, drop = urlsplit(url).path, json.dumps([[1, "drop", ""]])
    assert urlsplit(url).hostname == "127.0.0.1" and status(url, own) == status(url, f"{own}119") == 200
    assert status(url, "/") == status(url, "/wrong/1") == status(url, own, Host="example.org") == 403
    assert status(url, "/x/decisions", "POST", drop) == 403
    assert {status(url, own + path) for path in ("120", "-1", "masks/1.png", "../labelcheck.toml")} == {404}
    assert status(url, f"{own}decisions", "POST", "[[1]]") == 400 and not (data / "labelcheck-review.json").exists()


def test_any_sample_is_found_by_its_class_drawn_and_decided(served, data, tab):
    process, url = served
    tab.goto(url)
    expect(tab.locator(f"{SHOWN} .marks")).to_have_count(1)
    tab.select_option("[name=class]", label="3")
    expect(tab.locator(f"{SHOWN} h4")).to_have_text(["77"])
    tab.locator(f"{SHOWN} .stack").click()
    expect(tab.locator("#large .photo")).to_be_visible()
    with tab.expect_response("**/decisions"):
        tab.keyboard.press("d")
    assert [sample.id for sample, _ in scan(data).listed] == ["5", "77"]
    tab.reload()
    expect(tab.locator("#large .sample")).to_have_attribute("data-choice", "drop")

    process.terminate(), process.wait()
    tab.locator("#large").get_by_text("Keep").click()
    expect(tab.locator("#unsaved")).to_contain_text("not saved yet: labelcheck review has ended")


def test_a_decision_about_files_that_are_gone_is_refused(served, data):
    (data / "images/0.jpg").unlink()
    assert status(served[1], f"{urlsplit(served[1]).path}decisions", "POST", '[[0, "drop", ""]]') == 400
