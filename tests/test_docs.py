"""The snippets in the docs, run as they stand."""

import re
import shutil
from pathlib import Path

import pytest
from make import run

PROJECT = Path(__file__).parents[1]
DEMO_FLAGS = ("--classes", 19, "--ignore", 255)


def snippet(name):
    return re.search(rf"<!-- snippet: {name} -->\n```python\n(.*?)```", (PROJECT / "docs/repair.md").read_text(), re.S)[
        1
    ]


@pytest.fixture
def demo():
    """The demo's 18 training pairs, of which 4 are bad."""
    root = Path(shutil.copytree(PROJECT / "fixtures/demo", "data"))
    run("scan", root, *DEMO_FLAGS, "--keep-lists", "lists")
    return root, [(f"data/images/train/{i:04d}.jpg", f"data/masks/train/{i:04d}.png") for i in range(18)]


def test_the_pytorch_dataset(demo):
    pytest.importorskip("torch")
    exec(snippet("with labelcheck"), names := {})
    assert len(names["Pairs"](*demo)) == 14


def test_the_lines_that_need_no_labelcheck(demo):
    exec(snippet("without labelcheck"), names := dict(zip(("root", "pairs"), demo, strict=True)))
    assert len(names["pairs"]) == 14


def test_the_mmsegmentation_config(demo):
    """Paths are put together as in `BaseSegDataset.load_data_list`."""
    exec(snippet("mmseg"), names := {})
    config = names["dataset"]
    root, folders = Path(config["data_root"]), config["data_prefix"]
    lines = (root / config["ann_file"]).read_text().split()
    assert len(lines) == 14
    for line in lines:
        assert (root / folders["img_path"] / (line + config["img_suffix"])).is_file()
        assert (root / folders["seg_map_path"] / (line + config["seg_map_suffix"])).is_file()


def test_the_readme_shows_todays_output():
    shutil.copytree(PROJECT / "fixtures/demo", "data")
    assert run("scan", "data/", *DEMO_FLAGS).stdout in (PROJECT / "README.md").read_text()


def test_links_between_pages_lead_somewhere():
    for page in (PROJECT / "README.md", *PROJECT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
