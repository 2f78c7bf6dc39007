"""The recipes of docs/architecture.md work as they are written, in a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from make import FOUR, pairs, photo, put, stripes

import labelcheck

PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text()


def blocks(title):
    return re.findall(r"```\w+\n(.*?)```", PAGE.partition(f"## {title}\n")[2].partition("\n## ")[0], re.S)


class Package:
    def __init__(self, folder):
        self.root = shutil.copytree(Path(labelcheck.__file__).parent, folder / "labelcheck")

    def append(self, module, code):
        with open(self.root / module, "a") as file:
            file.write(f"\n\n{code}")

    def insert(self, module, after, code, imports=""):
        text, count = re.subn(after, lambda match: match[0] + code, (self.root / module).read_text(), count=1)
        assert count
        (self.root / module).write_text(f"{imports}\n{text}")

    def scan(self, *arguments):
        command = [sys.executable, "-m", "labelcheck", "scan", *map(str, arguments), "--format", "json", "--no-cache"]
        done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONPATH": str(self.root.parent)})
        assert done.stdout, done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def package(tmp_path):
    return Package(tmp_path / "copy")


def found(report):
    return {(finding["rule"], finding["path"]) for finding in report["findings"]}


def test_add_a_rule_and_a_cause(package, data):
    package.append("rules/labels.py", blocks("Add a rule")[0])
    package.append("rules/readers.py", blocks("Add a rule")[1])
    package.append("causes/findings.py", blocks("Add a cause")[0])
    put(pairs(data) / "masks/3.png", stripes(3, [1]))
    (data / "masks/4.png").unlink(), put(data / "masks/4.bmp", stripes(4)), put(data / "masks/.DS_Store", "x")
    report = package.scan(data, *FOUR)
    assert found(report) >= {("one-class", "masks/3.png"), ("mixed-formats", None)}
    assert [each["cause"] for each in report["diagnoses"]] == ["many-strays"]


def test_add_a_format_of_pixels(package, data):
    module, line = blocks("Add a format of pixels")
    package.append("formats/grid.py", module)
    package.insert("formats/table.py", r"\nTABLE\b.*\n", line)
    pairs(
        data, lambda seed: b"GRID(<" + stripes(seed, (0, 1, 2, 3 + 6 * (seed == 3))).tobytes(), labels="masks/{}.grid"
    )
    assert found(package.scan(data, *FOUR)) == {("class-out-of-range", "masks/3.grid")}


def test_add_a_format_of_annotations(package, data):
    package.append("shapes/boxes.py", blocks("Add a format of annotations")[0])
    package.insert("shapes/table.py", r"Labelme\(\)", ", Boxes()", "from labelcheck.shapes.boxes import Boxes")
    pairs(data, lambda seed: f"BOXES\ncat 3 1 {seed + 3} 9\n", count=4, labels="labels/{}.box")
    assert found(package.scan(data)) == {("invalid-box", "labels/0.box")}


def test_add_a_source(package, data):
    package.append("find/pair_list.py", blocks("Add a source")[0])
    package.insert("discovery.py", r"\nSOURCES\b.*\n", "pair_list.find,", "from labelcheck.find import pair_list")
    put(pairs(data, count=3) / "samples.tab", "".join(f"images/{i}.jpg\tmasks/{2 - i}.png\n" for i in range(3)))
    put(data / "extra.jpg", photo(9))
    report = package.scan(data, *FOUR, "--exclude", "1.jpg")
    assert report["summary"]["pairs"] == 2 and "extra.jpg" in report["unchecked"][0]["message"]
