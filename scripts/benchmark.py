"""Time `labelcheck scan` beside other ways to check the same pairs, on a copy in the temporary folder."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

from labelcheck.discovery import discover
from labelcheck.find.target import locate
from labelcheck.measure.measurer import Measurer
from labelcheck.workers.pool import WORKER_ENVIRONMENT, usable_cores

ROUNDS = 3
ENOUGH_SECONDS = 15
"""A contender whose runs have taken so long is not run again."""
BASELINE, PEER = "Pillow script", "Ultralytics"


def pairs_in(data: str) -> list[tuple[Path, Path]]:
    target = locate([data], {"no_cache": True})
    with Measurer(target.settings) as measurer:
        samples = discover(target, measurer).dataset.samples
    root = Path(target.store.root)
    return [(root / sample.images[0].path, root / sample.labels[0].path) for sample in samples if sample.is_pair]


def with_comment(content: bytes, comment: bytes) -> bytes:
    """Keeps the copies of a JPEG or PNG from being reported as duplicates."""
    if content.startswith(b"\xff\xd8"):
        return content[:2] + b"\xff\xfe" + (2 + len(comment)).to_bytes(2, "big") + comment + content[2:]
    if content.startswith(b"\x89PNG"):
        chunk = b"tEXtComment\0" + comment
        return (
            content[:33]
            + (len(chunk) - 4).to_bytes(4, "big")
            + chunk
            + zlib.crc32(chunk).to_bytes(4, "big")
            + content[33:]
        )
    return content


def copy_pairs(pairs: list[tuple[Path, Path]], count: int, root: Path) -> None:
    for folder, files in zip(("images", "masks"), zip(*pairs, strict=True), strict=True):
        (root / folder).mkdir(parents=True)
        for index, file in enumerate(islice(cycle(files), count)):
            (root / folder / f"{index:07d}{file.suffix}").write_bytes(with_comment(file.read_bytes(), b"%d" % index))


def seconds(name: str, command: list[str], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, env=os.environ | environment)
    elapsed = time.perf_counter() - start
    if done.returncode > name.startswith("labelcheck"):  # Its status 1 means errors in the data.
        sys.exit(f"{name} failed:\n{done.stderr.decode(errors='replace')}")
    return float(done.stdout.split()[-1]) if name == PEER else elapsed


def compare(scratch: Path, options: argparse.Namespace) -> dict[str, list[float]]:
    """Each contender's times on the pairs in `scratch/data`. They take turns, so that a slow spell hits them all."""

    def script(name: str, folder: str = "data") -> list[str]:
        path = Path(__file__).with_name("benchmark_peers.py")
        return [sys.executable, *map(str, (path, name, scratch / folder, usable_cores(), options.classes))]

    scan = [sys.executable, "-m", "labelcheck", "scan", str(scratch / "data"), "--no-quarantine"]
    scan += ["--classes", str(options.classes), "--ignore", "255"]
    # An installed package has its bytecode.
    ours = {"LABELCHECK_CACHE_DIR": str(scratch / "cache"), "PYTHONDONTWRITEBYTECODE": ""}
    contenders = {BASELINE: (script(BASELINE), {})}
    if options.all:
        contenders["OpenCV script"] = script("OpenCV script"), {}
        contenders["entropy decoding alone"] = script("entropy decoding alone"), WORKER_ENVIRONMENT
    if find_spec("ultralytics"):
        shutil.copytree(scratch / "data", scratch / "peer")  # It rewrites JPEG files that it finds damaged.
        contenders[PEER] = script(PEER, "peer"), {}
    contenders |= {"labelcheck": ([*scan, "--no-cache"], ours), "labelcheck, cached": (scan, ours)}
    contenders["labelcheck --quick"] = [*scan, "--no-cache", "--quick"], ours
    if options.all:
        contenders["labelcheck --deep"] = [*scan, "--no-cache", "--deep"], ours
    if hasattr(os, "sync"):
        os.sync()  # Or the first runs would share the machine with the writing of the copies.
    seconds("labelcheck", scan, ours)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, contender in contenders.items():
            if sum(times[name]) < ENOUGH_SECONDS:
                times[name].append(seconds(name, *contender))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", metavar="DATA", help="a local dataset of photos and masks")
    parser.add_argument("--pairs", nargs="+", type=int, help="how many to time for each DATA; default: 1000")
    parser.add_argument("--classes", type=int, default=255, help="ids below this are legal, and 255 is ignored")
    parser.add_argument(
        "--all", action="store_true", help="also time --deep, an OpenCV script, and entropy decoding alone"
    )
    options = parser.parse_args()
    counts = options.pairs or [1000] * len(options.data)
    if len(counts) != len(options.data) or min(counts) < 1:
        parser.error("--pairs takes one positive number for each DATA")
    if not find_spec("ultralytics"):
        print("Ultralytics is not installed, so it is left out.")
    for data, count in zip(options.data, counts, strict=True):
        if not (pairs := pairs_in(data)):
            sys.exit(f"{data} holds no pairs")
        with tempfile.TemporaryDirectory() as scratch:
            copy_pairs(pairs, count, Path(scratch, "data"))
            times = compare(Path(scratch), options)
        print(f"{data}: {count:,} pairs made from {min(count, len(pairs)):,}, on {usable_cores()} cores")
        for name, runs in times.items():
            median = statistics.median(runs)
            ratio = statistics.median(times[BASELINE]) / median
            print(f"  {name:24}{median:8.2f} s{ratio:8.2f}x   runs: {len(runs)}", flush=True)


if __name__ == "__main__":
    main()
