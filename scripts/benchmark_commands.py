"""Time every command on copies of a dataset's pairs, beside the Pillow script.

Usage: python scripts/benchmark_commands.py DATA CLASSES PAIRS [PAIRS ...]

Each is run once, in this order, so the later ones find the cache that the first scan has filled.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmark import BASELINE, copy_pairs, pairs_in, seconds
from PIL import Image, ImageOps

from labelcheck.workers.pool import usable_cores

CHANGES = 100
DATASET = """
import glob, numpy, PIL.Image
class Pairs:
    files = list(zip(sorted(glob.glob("data/images/*")), sorted(glob.glob("data/masks/*"))))
    def __len__(self): return len(self.files)
    def __getitem__(self, index): return tuple(numpy.asarray(PIL.Image.open(path)) for path in self.files[index])
pairs = Pairs()
"""


def commands(classes: str) -> Iterator[tuple[str, list[str]]]:
    """Between two commands, it prepares the current folder for the next."""
    ours, flags = [sys.executable, "-m", "labelcheck"], ["--classes", classes, "--ignore", "255"]
    masks = sorted(Path("data/masks").iterdir())
    peers = Path(__file__).with_name("benchmark_peers.py")
    yield BASELINE, [sys.executable, str(peers), BASELINE, "data", str(usable_cores()), classes]
    scan = [*ours, "scan", "data", *flags]
    yield "scan", scan
    yield "scan, cached", scan
    yield "Python API, cached", [sys.executable, "-c", f"import labelcheck; labelcheck.scan('data', classes={classes})"]
    yield "scan --quick", [*scan, "--quick", "--no-cache"]
    yield "scan --html, cached", [*scan, "--html", "page.html"]
    yield "scan --deep", [*scan, "--deep"]
    yield "layout", [*ours, "layout", "data"]
    yield "stats", [*ours, "stats", "data", *flags]
    yield "stats, cached", [*ours, "stats", "data", *flags]
    yield "fix", [*ours, "fix", "data", *flags, "--no-cache", "--map", "0=1,1=0", "--output", "copy"]
    shutil.rmtree("copy")
    Path("train.py").write_text(DATASET)
    yield "probe", [*ours, "probe", "train.py:pairs", *flags]

    shutil.copytree("data", "newer")
    for mask in masks[:CHANGES]:
        ImageOps.mirror(Image.open(mask)).save(Path("newer/masks", mask.name))
    yield "diff", [*ours, "diff", "data", "newer", *flags]
    yield "diff, cached", [*ours, "diff", "data", "newer", *flags]

    git = [
        "git",
        "-c",
        "user.name=benchmark",
        "-c",
        "user.email=benchmark",
        "-c",
        "core.compression=0",
        "-c",
        "gc.auto=0",
    ]
    for step in (["init"], ["add", "data"], ["commit", "-m", "data"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    shutil.copy(Path("newer/masks", masks[0].name), masks[0])
    yield "hook, one mask", [*ours, "hook", *flags, str(masks[0])]

    for mask in masks[: min(CHANGES, len(masks) // 4)]:
        mask.write_bytes(b"")
    subprocess.run(scan, capture_output=True)
    yield "quarantine apply", [*ours, "quarantine", "apply", "labelcheck-quarantine.json", "--to", "aside"]


def main(data: str, classes: str, *counts: str) -> None:
    pairs = pairs_in(data)
    for count in map(int, counts):
        with tempfile.TemporaryDirectory() as scratch:
            copy_pairs(pairs, count, Path(scratch, "data"))
            os.chdir(scratch)
            print(f"{count:,} pairs made from {min(count, len(pairs)):,}, on {usable_cores()} cores")
            environment = {"LABELCHECK_CACHE_DIR": f"{scratch}/.cache", "PYTHONDONTWRITEBYTECODE": ""}
            for name, command in commands(classes):
                elapsed = seconds(name if name == BASELINE else f"labelcheck {name}", command, environment)
                print(f"  {name:24}{elapsed:8.2f} s", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
