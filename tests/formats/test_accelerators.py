import random
import shutil
from pathlib import Path

import pytest
from make import put

from labelcheck import scan

DEMO = Path(__file__).parents[2] / "fixtures/demo"


@pytest.mark.new_processes
def test_the_findings_are_the_same_without_the_accelerators(data, tmp_path, monkeypatch):
    shutil.copytree(DEMO, data)
    chance = random.Random(0)
    for path in sorted(data.glob("*/train/000*")):
        content = bytearray(path.read_bytes())
        content[chance.randrange(len(content))] ^= 0xFF
        path.write_bytes(content)

    def findings():
        return [(item.rule, item.path) for item in scan(data, classes=19, ignore=255, no_cache=True, jobs=1).findings]

    expected = findings()
    for name in ("kornia_rs", "simplejpeg", "zlib_ng"):
        put(tmp_path / f"site/{name}.py", f"open('tried-{name}', 'w')\nraise ImportError")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert findings() == expected and len(expected) > 10
    assert len(list(Path().glob("tried-*"))) == 3
