"""The docs are true: their snippets run as they stand, and their outputs are today's."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from make import found, run, scan

import labelcheck
from labelcheck.explain.rule_pages import causes_markdown, rules_markdown
from labelcheck.settings.options import OPTIONS, key_of
from labelcheck.settings.presets import PRESETS

PROJECT = Path(__file__).parents[1]
README = (PROJECT / "README.md").read_text()
DEMO_FLAGS = ("--classes", 19, "--ignore", 255)
GOOD = [f"{index:04d}" for index in range(18) if index not in (3, 7, 11, 14)]


def snippet(name):
    page = (PROJECT / "docs/repair.md").read_text()
    return re.search(rf"<!-- snippet: {name} -->\n```python\n(.*?)```", page, re.S)[1]


@pytest.fixture
def demo():
    """The demo's 18 training pairs, of which 4 are bad."""
    root = Path(shutil.copytree(PROJECT / "fixtures/demo", "data"))
    assert run("scan", root, *DEMO_FLAGS, "--keep-lists", "lists").returncode == 1
    return root, [(f"data/images/train/{i:04d}.jpg", f"data/masks/train/{i:04d}.png") for i in range(18)]


def test_the_pytorch_dataset(demo):
    pytest.importorskip("torch")
    exec(snippet("with labelcheck"), names := {})
    assert len(names["Pairs"](*demo)) == len(GOOD)


def test_the_lines_that_need_no_labelcheck(demo):
    exec(snippet("without labelcheck"), names := dict(zip(("root", "pairs"), demo, strict=True)))
    assert [Path(image).stem for image, _ in names["pairs"]] == GOOD


def test_the_mmsegmentation_config(demo):
    """Paths are put together as in `BaseSegDataset.load_data_list`."""
    exec(snippet("mmseg"), names := {})
    config = names["dataset"]
    root, folders = Path(config["data_root"]), config["data_prefix"]
    lines = (root / config["ann_file"]).read_text().split()
    assert [Path(line).name for line in lines] == GOOD
    for line in lines:
        assert (root / folders["img_path"] / (line + config["img_suffix"])).is_file()
        assert (root / folders["seg_map_path"] / (line + config["seg_map_suffix"])).is_file()


def test_the_readme_shows_todays_output():
    shutil.copytree(PROJECT / "fixtures", "fixtures")
    commands, outputs = re.findall(r"^scripts/run (.*)", README, re.M), re.findall(r"```text\n(.+?)```", README, re.S)
    for command, shown in zip(commands, outputs, strict=True):
        done = run(*shlex.split(command))
        assert (done.returncode, done.stdout, done.stderr) == (1, shown, "")
    for rule in ("corrupt-file", "class-out-of-range", "unmapped-ignore", "value-out-of-range"):
        assert rule in "".join(outputs)


def test_the_other_demos_have_the_faults_that_the_readme_names():
    fixtures = Path(shutil.copytree(PROJECT / "fixtures", "fixtures"))
    assert found(scan(fixtures / "demo", classes=19, ignore=255, deep=True), "warning") == {
        ("label-misfit", "masks/train/0009.png"),
        ("split-leak", "images/val/0023.jpg"),
    }
    assert found(scan(fixtures / "demo-saliency", task="saliency")) == {("value-out-of-range", "masks/0004.npy")}
    assert found(labelcheck.scan(fixtures / "demo-yolo")) == {
        ("class-out-of-range", "labels/train/0001.txt"),
        ("outside-image", "labels/train/0002.txt"),
    }
    done = run("probe", fixtures / "demo_loader.py:train_set", *DEMO_FLAGS, "--format", "json")
    assert [each["cause"] for each in json.loads(done.stdout)["diagnoses"]] == ["smooth-resize"]


def test_the_rule_page_is_current():
    assert (PROJECT / "docs/rules.md").read_text() == rules_markdown(), "run scripts/write_rule_docs.py"
    assert (PROJECT / "docs/causes.md").read_text() == causes_markdown(), "run scripts/write_rule_docs.py"


@pytest.mark.parametrize(("page", "names"), [("configuration.md", OPTIONS), ("layouts.md", PRESETS)])
def test_every_setting_and_preset_is_named(page, names):
    text = (PROJECT / "docs" / page).read_text()
    assert names and [name for name in names if f"`{key_of(name)}`" not in text] == []


def test_links_between_pages_lead_somewhere():
    for page in (PROJECT / "README.md", PROJECT / "CHANGELOG.md", *PROJECT.glob("docs/*.md")):
        for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
            titles = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], page.name


def test_the_readme_lists_every_page():
    assert [page.name for page in PROJECT.glob("docs/*.md") if f"(docs/{page.name})" not in README] == []
