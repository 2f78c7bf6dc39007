"""Time `labelcheck scan` on the same pairs lying loose and packed in each way, and give its peak memory.

Usage: python scripts/benchmark_packed.py DATA PAIRS [FLAG ...]

The pairs of DATA are repeated up to PAIRS, in the temporary folder. The tar.gz has its members in a random order.
"""

import os
import random
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
from benchmark import ROUNDS, copy_pairs, pairs_in

ROWS_IN_A_GROUP = 100
"""As `datasets` writes pictures."""
SCAN = """
import atexit, re, sys
from labelcheck.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr))
main()
"""


def pack(loose: Path, folder: Path) -> dict[str, Path]:
    pairs = list(zip(*(sorted((loose / name).iterdir()) for name in ("images", "masks")), strict=True))
    files = [path for role in zip(*pairs, strict=True) for path in role]
    paths = {kind: folder / f"set.{kind}" for kind in ("zip", "tar", "tar.gz", "parquet")}
    with zipfile.ZipFile(paths["zip"], "w", zipfile.ZIP_DEFLATED) as zipped, tarfile.open(paths["tar"], "w") as tar:
        for path in files:
            zipped.write(path, path.relative_to(loose))
            tar.add(path, path.relative_to(loose))
    with tarfile.open(paths["tar.gz"], "w:gz", compresslevel=6) as tar:
        for path in random.Random(0).sample(files, len(files)):
            tar.add(path, path.relative_to(loose))
    cell = pyarrow.struct({"bytes": pyarrow.binary(), "path": pyarrow.string()})
    with pyarrow.parquet.ParquetWriter(paths["parquet"], pyarrow.schema({"image": cell, "label": cell})) as writer:
        for start in range(0, len(pairs), ROWS_IN_A_GROUP):
            roles = zip(*pairs[start : start + ROWS_IN_A_GROUP], strict=True)
            image, label = ([{"bytes": path.read_bytes(), "path": path.name} for path in role] for role in roles)
            writer.write_table(pyarrow.table({"image": image, "label": label}, writer.schema))
    return {"loose": loose, **paths}


def measured(path: Path, flags: list[str], cache: Path) -> tuple[float, int]:
    """The seconds, and the main process's peak in MB."""
    command = [sys.executable, "-c", SCAN, "scan", path, "--no-quarantine", *flags]
    start = time.perf_counter()
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"LABELCHECK_CACHE_DIR": str(cache)}
    )
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) // 1000


def main(data: str, count: str, *flags: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        copy_pairs(pairs_in(data), int(count), loose := Path(name, "loose"))
        paths = pack(loose, Path(name))
        runs: dict[str, list[tuple[float, int, float]]] = {kind: [] for kind in paths}
        for turn in range(ROUNDS):
            for kind, path in paths.items():
                first, again = (measured(path, list(flags), Path(name, f"cache-{turn}")) for _ in range(2))
                runs[kind].append((*first, again[0]))
        print(f"{int(count):,} pairs, {paths['tar'].stat().st_size / 1e6:,.0f} MB")
        medians = {kind: list(map(statistics.median, zip(*own, strict=True))) for kind, own in runs.items()}
        for kind, (seconds, peak, again) in medians.items():
            ratio = medians["loose"][0] / seconds
            print(f"{kind:8} {seconds:6.2f} s  {ratio:.2f} of loose  {peak:4.0f} MB  rescan {again:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
