"""More damage never gives a better verdict: each kind of dataset, each role of file, each damage.

A cell damages one file of its role, then most, then all. By default a seeded sample of the cells runs. `MATRIX=all`
runs every cell.
"""

import json
import os
import random
import shutil
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import pytest
from damage_kinds import CONFIG, KINDS, NOTES, SAMPLES, File
from damage_ways import DAMAGES, unrelated_name
from make import put, run
from versions import git

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SEED = 1
PATIENCE = 5  # Seconds, after which a command that has a FIFO open counts as hung.


class Verdict(IntEnum):
    CLEAN = 0
    FAILS_STRICT = 1
    FAILS = 2


class Cell(NamedTuple):
    kind: str
    is_pinned: bool
    role: str
    damage: str

    def __str__(self):
        return f"{self.kind}-{'pinned' if self.is_pinned else 'bare'}-{self.role}-{self.damage}"


@dataclass
class Case:
    """A cell at one extent."""

    cell: Cell
    root: Path
    damaged: list[File]
    spared: list[File]

    def has(self, role, damage, kind=None):
        """Each argument is a choice of words."""
        cell = self.cell
        return cell.role in role.split() and cell.damage in damage.split() and cell.kind in (kind or cell.kind).split()

    @property
    def is_bare(self):
        return not self.cell.is_pinned and not any(file.is_demanded for file in self.damaged)

    @property
    def is_all_background(self):
        """No one file is at fault. Only a rule about the whole dataset tells, and the hook says that it runs none."""
        return self.has("label", "empty", YOLO) and not self.spared

    @property
    def has_hook(self):
        """A commit that takes the config away takes the dataset from the hook."""
        return not (self.is_all_background or self.has("config", "deleted renamed case"))

    @property
    def spares_each_split(self):
        return {file.split for file in self.damaged} <= {file.split for file in self.spared}

    @property
    def has_valid_config(self):
        try:
            tomllib.loads((self.root / CONFIG.path).read_text())
        except tomllib.TOMLDecodeError:
            return False
        return True


MASKS = "masks voc_masks two_columns color_masks"
YOLO = "yolo_yaml yolo_classes"
NEED_NO_IMAGES = f"masks voc_masks color_masks {YOLO} yolo_masks voc_boxes labelme"

# All other damage must fail. Here what is left is a valid dataset, so the verdict may be as good as the one given.
EXCEPTIONS = {
    "labels can be checked alone, unless a list, a COCO file or a preset asks for the images": (
        Verdict.CLEAN,
        lambda c: c.has("image", "deleted", NEED_NO_IMAGES) and c.is_bare and not c.spared,
    ),
    "an image without a file of shapes is background, but a whole split is not": (
        Verdict.CLEAN,
        lambda c: c.has("label", "deleted", f"{YOLO} yolo_masks voc_boxes labelme") and c.spares_each_split,
    ),
    "an empty YOLO label is background, as long as any label holds a shape": (
        Verdict.CLEAN,
        lambda c: c.has("label", "empty", YOLO) and c.spared,
    ),
    "a dataset needs no config, and a config needs no key": (
        Verdict.CLEAN,
        lambda c: c.has("config", "deleted renamed case") or (c.has("config", "empty cut") and c.has_valid_config),
    ),
    "a dataset needs no list, description or class table": (
        Verdict.CLEAN,
        lambda c: c.has("list description table", "deleted renamed case") and c.is_bare,
    ),
    "a file of many images may have any name": (
        Verdict.CLEAN,
        lambda c: c.has("annotations", "renamed case") and c.is_bare,
    ),
    "a VOC or labelme file names its image, so it may be called anything": (
        Verdict.CLEAN,
        lambda c: c.has("label", "renamed" if c.cell.is_pinned else "renamed case", "voc_boxes labelme"),
    ),
    "a config pins folders, and images beside their labels have none of their own": (
        Verdict.CLEAN,
        lambda c: c.has("image", "deleted", "labelme") and not c.spared,
    ),
    "half a class name is a class name": (
        Verdict.CLEAN,
        lambda c: c.has("table", "cut", "yolo_classes"),
    ),
    "half a description of masks may be a whole config of other code": (
        Verdict.CLEAN,
        lambda c: c.has("description", "cut", "yolo_masks"),
    ),
    "a table that is cut after a number is valid, and an image without a row is background": (
        Verdict.CLEAN,
        lambda c: c.has("annotations", "cut", "run_lengths"),
    ),
    "an archive may have any name, and so may a whole series of shards": (
        Verdict.CLEAN,
        lambda c: c.has("pack", "renamed case") and c.is_bare and (c.cell.kind == "archives" or not c.spared),
    ),
    "nothing says that a further archive was there": (
        Verdict.CLEAN,
        lambda c: c.has("pack", "deleted", "archives") and c.is_bare and c.spared,
    ),
    "a mask in another letter case is found on some file systems": (
        Verdict.FAILS_STRICT,
        lambda c: c.has("image label", "case", MASKS) and c.is_bare,
    ),
}


def best_allowed(case):
    return min((verdict for verdict, applies in EXCEPTIONS.values() if applies(case)), default=Verdict.FAILS)


def every_cell():
    return [
        Cell(name, is_pinned, role, damage)
        for name, kind in KINDS.items()
        for is_pinned in (False, True)
        for role in dict.fromkeys(file.role for file in kind.files(is_pinned) if file is not NOTES)
        for damage in DAMAGES
    ]


def sampled(cells):
    """Each role of each kind, and each kind and each damage both bare and pinned, at least once."""
    seen, chosen = set(), set()
    shuffled = random.Random(SEED).sample(cells, len(cells))
    for news in (3, 2, 1):  # Cells that cover the most come first, which keeps the sample small.
        for cell in shuffled:
            covers = {(cell.kind, cell.role), (cell.kind, cell.is_pinned), (cell.damage, cell.is_pinned)}
            if len(covers - seen) >= news:
                seen |= covers
                chosen.add(cell)
    return [cell for cell in cells if cell in chosen]


CELLS = every_cell() if os.environ.get("MATRIX") == "all" else sampled(every_cell())


def extents(cell):
    """Yields a name, the files to damage and the files to spare. Each extent holds the one before."""
    files = [file for file in KINDS[cell.kind].files(cell.is_pinned) if file.role == cell.role]
    random.Random(f"{SEED} {cell}").shuffle(files)
    names = {len(files) * 3 // 4: "most", 1: "one", len(files): "all"}
    for count in sorted(names.keys() - {0}):
        yield names[count], files[:count], files[count:]


@pytest.fixture(autouse=True)
def own_git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.delenv("PRE_COMMIT_LOCAL_BRANCH", raising=False)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Gives the folder of a sound dataset, which is built once. A pinned one has its git history beside it."""
    built = {}

    def folder(kind, is_pinned):
        pytest.importorskip(KINDS[kind].needs)
        if (kind, is_pinned) not in built:
            root = tmp_path_factory.mktemp(kind) / "set"
            for file in KINDS[kind].build():
                put(root / file.path, file.content)
            if is_pinned:
                done = run("init", root, *KINDS[kind].flags, cwd=root)
                assert done.returncode == 0, shown(done)
                git(root, "init", "--template=")
                git(root, "add", "-A")
                git(root, "commit", "-m", "Sound")
                (root / ".git").rename(root.with_name("history"))
            built[kind, is_pinned] = root
        return built[kind, is_pinned]

    return folder


def flags_of(kind, is_pinned):
    return () if is_pinned else KINDS[kind].flags


def scan(root, *flags):
    return run("scan", root, *flags, "--no-quarantine", "--verbose", cwd=root)


def judged(root, flags):
    done = scan(root, *flags)
    if done.returncode:
        return Verdict.FAILS, done
    return Verdict.FAILS_STRICT if scan(root, *flags, "--strict").returncode else Verdict.CLEAN, done


def shown(done):
    return f"{done.args[0]} exits {done.returncode}:\n{done.stdout}{done.stderr}"


def count_samples(root, flags=()):
    done = scan(root, *flags, "--format", "json")
    return json.loads(done.stdout)["summary"]["samples"] if done.returncode in (0, 1) else 0


def count_files(root):
    """Without labelcheck's own, which would make up for a file that a copy has lost."""
    return sum(not path.is_dir() and "labelcheck" not in path.name.lower() for path in root.rglob("*"))


@contextmanager
def noting_hangs(paths):
    """Whoever opens a FIFO waits for a writer. After a while one comes, so that the test fails and does not hang."""
    hung, is_over = set(), threading.Event()

    def release():
        is_over.wait(PATIENCE)
        while not is_over.wait(0.05):
            for path in filter(Path.is_fifo, paths):
                with suppress(OSError):  # Nobody is reading.
                    os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
                    hung.add(path.name)

    thread = threading.Thread(target=release)
    thread.start()
    try:
        yield hung
    finally:
        is_over.set()
        thread.join()


def naming_faults(case, done):
    output = (done.stdout + done.stderr).replace(str(case.root), "").lower()
    is_gone = case.cell.damage in ("deleted", "renamed")
    if (is_gone or case.is_all_background) and not case.spared and output.strip():
        return

    if case.has("label", "deleted", YOLO) or (case.has("image label", "case", "nnunet") and not case.spared):
        return  # The report names the split or the folder that training finds empty.

    def is_named(file):
        path = Path(file.path)
        names = [path.name, *file.traces, unrelated_name(path)] if is_gone else [path.name]
        if case.cell.damage == "case":  # Under its old name it is gone too.
            names += file.traces
        return any(name.lower() in output for name in names)

    unnamed = [file.path for file in case.damaged if not is_named(file)]
    # A scan that cannot be done may stop at the first file.
    if len(unnamed) == len(case.damaged) or (unnamed and done.returncode != 2):
        yield f"not named: {', '.join(unnamed)}"


def fix_faults(root, flags, verdict):
    copy = root.with_name("copy")
    done = run("fix", root, *flags, "--output", copy, cwd=root)
    if done.returncode:
        return
    if verdict == Verdict.FAILS:
        yield f"the scan fails, but {shown(done)}"
    elif (kept := count_files(copy)) < (given := count_files(root)):
        yield f"the copy has {kept} of {given} files, but {shown(done)}"
    elif (kept := count_samples(copy)) < (given := count_samples(root, flags)):
        yield f"the copy has {kept} of {given} samples, but {shown(done)}"


def hook_faults(root, history, verdict):
    shutil.copytree(history, root / ".git")
    git(root, "add", "-A")
    done = run("hook", cwd=root)
    if bool(done.returncode) != (verdict == Verdict.FAILS):
        yield f"unlike the scan, {shown(done)}"


@pytest.mark.parametrize("is_pinned", [False, True], ids=["bare", "pinned"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_sound_dataset_is_clean_and_is_copied_whole(sound, data, kind, is_pinned):
    """Or else every cell could pass by failing."""
    root, flags = shutil.copytree(sound(kind, is_pinned), data), flags_of(kind, is_pinned)
    verdict, done = judged(root, flags)
    assert verdict == Verdict.CLEAN, shown(done)
    copy = root.with_name("copy")
    done = run("fix", root, *flags, "--output", copy, cwd=root)
    assert done.returncode == 0, shown(done)
    assert count_files(copy) >= count_files(root)
    assert count_samples(copy) == count_samples(root, flags) == len(SAMPLES)


@pytest.mark.parametrize("kind", KINDS)
def test_the_hook_lets_a_sound_dataset_in(sound, data, kind):
    root = shutil.copytree(sound(kind, True), data)
    git(root, "init", "--template=")
    git(root, "add", "-A")
    done = run("hook", cwd=root)
    assert done.returncode == 0, shown(done)


@pytest.mark.parametrize("cell", CELLS, ids=str)
def test_damage(sound, tmp_path, cell):
    original, flags = sound(cell.kind, cell.is_pinned), flags_of(cell.kind, cell.is_pinned)
    worst, failures = Verdict.CLEAN, []
    for extent, damaged, spared in extents(cell):
        root = shutil.copytree(original, tmp_path / extent / "set")
        paths = [root / file.path for file in damaged]
        for path in paths:
            DAMAGES[cell.damage](path)
        case = Case(cell, root, damaged, spared)
        best, faults = best_allowed(case), []
        with noting_hangs(paths) as hung:
            verdict, done = judged(root, flags)
            if best > Verdict.CLEAN:
                if verdict < best:
                    faults.append(f"the verdict must be at least {best.name}")
                if verdict < worst:
                    faults.append(f"the verdict is better than {worst.name}, which less damage got")
                faults += naming_faults(case, done)
            faults += fix_faults(root, flags, verdict)
            if cell.is_pinned and cell.damage != "unreadable" and case.has_hook:  # git cannot hold a FIFO.
                faults += hook_faults(root, original.with_name("history"), verdict)
        if hung:
            faults.append(f"a command hangs on {', '.join(sorted(hung))}")
        worst = max(worst, verdict)
        if faults:
            heading = f"== {extent} ({', '.join(file.path for file in damaged)}): {verdict.name}"
            failures.append("\n".join([heading, *(f"* {fault}" for fault in faults), shown(done)]))
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)
