"""What the layout of the package promises."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from make import pairs, put, stripes

import labelcheck
from labelcheck.files.address import EntryKey, Ref
from labelcheck.files.stores import Store
from labelcheck.measure import cache
from labelcheck.model.facts import Counts, Facts
from labelcheck.model.samples import Dataset, Sample
from labelcheck.pipeline import check, settings_for
from labelcheck.settings import Settings

PACKAGE = Path(labelcheck.__file__).parent


def python(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("module", ["formats/npy.py", "report/text.py"])
def test_the_fingerprint_changes_with_any_module(tmp_path, monkeypatch, module):
    copy = shutil.copytree(PACKAGE, tmp_path / "labelcheck", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(labelcheck, "__file__", str(copy / "__init__.py"))
    before = cache.fingerprint()
    (copy / module).write_text("changed = True")
    assert cache.fingerprint() != before


def test_the_fingerprint_changes_with_the_user_and_with_opencvs_variables(monkeypatch):
    seen = {cache.fingerprint()}
    monkeypatch.setenv("OPENCV_IO_MAX_IMAGE_PIXELS", "100")
    seen.add(cache.fingerprint())
    monkeypatch.setattr("os.geteuid", lambda: 4321)
    assert len({*seen, cache.fingerprint()}) == 3


def test_the_calling_process_imports_no_decoder(data):
    code = (
        "import labelcheck, sys\n"
        "print(labelcheck.scan(sys.argv[1], classes=4, ignore=255).ok, {'numpy', 'PIL', 'cv2'} & {*sys.modules})"
    )
    assert python(code, pairs(data)) == ["True set()"]


def test_a_source_needs_no_files():
    class Memory:
        def __init__(self):
            samples = [Sample(labels=(Ref("", EntryKey(str(value))),), id=str(value)) for value in (1, 2, 9)]
            self.dataset, self.implied = Dataset(Store("/nowhere"), samples), {"task": "segmentation", "classes": 3}

        def facts(self, requests):
            for ref, _ in requests:
                yield Facts(shape=(1, 2), counts=Counts("B", bytes([0, int(ref.member)]), bytes([1, 1, 0, 1])))

    report = check(source := Memory(), settings_for(source, Settings()))
    assert [(finding.rule, finding.sample) for finding in report.findings] == [("class-out-of-range", "9")]
    assert [sample.files for sample, _ in report.quarantined] == [()]


def test_a_scan_of_single_files_says_who_read_them(data):
    plain = put(data / "plain.png", stripes(1))
    tifffile.imwrite(data / "wide.tif", stripes(1).astype(np.float64))
    for path, rules in ((data / "wide.tif", ["other-reader"]), (plain, [])):
        assert [finding.rule for finding in labelcheck.scan(path, classes=4, ignore=255, jobs=1).findings] == rules
