"""A failure or a kill at each file operation of apply, restore and fix loses nothing."""

import builtins
import errno
import itertools
import json
import os
import random
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from make import contents, dotted, pairs, put, stripes

from labelcheck import LabelcheckError
from labelcheck.files import drafts
from labelcheck.files.originals import Originals
from labelcheck.files.quarantine import read_list
from labelcheck.find.target import locate
from labelcheck.repair import fixing, moving

OPERATIONS = ("open", "mkdir", "rename", "replace", "link", "symlink", "unlink", "rmdir", "fsync", "chmod", "utime")
CODES = (errno.ENOSPC, errno.EIO, errno.EACCES, errno.EROFS)
MOVED = ("images/a/1.jpg", "masks/1.png", "top.png")


class Killed(BaseException):
    pass


class Fault:
    """Operation number `step` fails. After a kill no later one has any effect, so nothing can be tidied up."""

    def __init__(self, step, *, kills):
        self.left, self.kills, self.random = step, kills, random.Random(step)

    @property
    def has_struck(self):
        return self.left < 0

    def count(self):
        self.left -= 1
        if self.kills and self.has_struck:
            raise Killed
        if self.left == -1:
            code = self.random.choice(CODES)
            raise OSError(code, os.strerror(code))

    def before(self, function):
        def guarded(*arguments, **options):
            self.count()
            return function(*arguments, **options)

        return guarded

    @contextmanager
    def injected(self):
        real_open = open

        def opened(path, mode="r", *arguments, **options):
            if not {*mode} & {*"wxa"}:
                return real_open(path, mode, *arguments, **options)
            self.count()
            return FailingFile(real_open(path, mode, buffering=0), self)

        with pytest.MonkeyPatch.context() as patch, suppress(Killed, LabelcheckError):
            for name in OPERATIONS:
                patch.setattr(os, name, self.before(getattr(os, name)))
            patch.setattr(drafts, "_renameat2", self.renameat2(drafts._renameat2()))
            patch.setattr(builtins, "open", opened)
            yield

    def renameat2(self, real):
        return lambda: real and self.before(real)


class FailingFile:
    """A write that fails leaves a part of its bytes."""

    def __init__(self, file, fault):
        self.file, self.fault = file, fault

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()

    def __getattr__(self, name):
        return getattr(self.file, name)

    def write(self, data):
        cut = self.fault.random.randint(0, len(data))
        self.file.write(data[:cut])
        self.fault.count()
        self.file.write(data[cut:])

    def writelines(self, pieces):
        self.write(b"".join(pieces))


@pytest.fixture(params=["local", "hard links only", "no hard links", "another device"])
def file_system(request, monkeypatch):
    def refusing(function, code, applies):
        def refuse(source, target, **options):
            if applies(Path(source), Path(target)):
                raise OSError(code, os.strerror(code))
            return function(source, target, **options)

        return refuse

    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # It only costs time here.
    monkeypatch.setattr(shutil, "_USE_CP_SENDFILE", False)  # So that a copy is made of writes.
    if request.param != "local":
        monkeypatch.setattr(drafts, "_renameat2", lambda: None)
    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", refusing(os.link, errno.EPERM, lambda *_: True))
    if request.param == "another device":
        for name in ("link", "rename"):
            monkeypatch.setattr(os, name, refusing(getattr(os, name), errno.EXDEV, lambda a, b: a.parent != b.parent))


class Move:
    def __init__(self, folder):
        self.root, self.store = folder / "set", folder / "aside"
        for name in (*MOVED, "masks/2.png"):
            put(self.root / name, random.Random(name).randbytes(300))
        document = {"version": 1, "root": str(self.root), "scanned": 9, "samples": [{"files": MOVED}]}
        self.stored = read_list(put(folder / "list.json", json.dumps(document)))
        self.before = contents(self.root)

    def apply(self):
        moving.move_out(self.stored, self.root, Originals(str(self.root)), self.store, dry_run=False, force=False)

    def restore(self):
        moving.move_back(self.store, None)


@pytest.mark.parametrize("kills", [False, True], ids=["failure", "kill"])
@pytest.mark.parametrize("command", ["apply", "restore"])
def test_a_move_loses_nothing_and_can_be_finished_or_undone(tmp_path, file_system, command, kills):
    for step in itertools.count():
        move, fault = Move(tmp_path / str(step)), Fault(step, kills=kills)
        if command == "restore":
            move.apply()
        with fault.injected():
            getattr(move, command)()
        for name, content in move.before.items():
            found = [path.read_bytes() for path in (move.root / name, move.store / name) if path.exists()]
            assert {*found} == {content}, (step, name)

        if fault.random.random() < 0.5:
            move.apply()
            assert contents(move.root).keys() == {"masks/2.png"}, step
        if (move.store / "labelcheck-moved.json").exists():
            move.restore()
        after = contents(move.root)
        if not kills:  # A removal that fails may leave labelcheck's own file.
            after = {name: content for name, content in after.items() if ".labelcheck-" not in name}
        assert after == move.before, step
        if not fault.has_struck:
            break
    assert step > 15


@pytest.mark.parametrize("kills", [False, True], ids=["failure", "kill"])
@pytest.mark.parametrize("link", [False, True], ids=["copies", "links"])
def test_a_copy_is_complete_or_refused(data, link, kills):
    put(pairs(data, count=3) / "masks/1.png", dotted(stripes(1), 9))
    put(data / "train.txt", "0\n1\n2\n")
    put(data / "README.md", "credits")
    before, flags = contents(data), {"classes": 4, "ignore": 255, "jobs": 1}

    def fix(output):
        return fixing.fix([data], flags, fixing.FixOptions(output, link=link))

    fix(Path("whole"))
    for step in itertools.count():
        fault, output, copy = Fault(step, kills=kills), Path(str(step)), None
        with fault.injected():
            copy = fix(output)
        assert contents(data) == before, step
        written = {name: content for name, content in contents(output).items() if ".labelcheck-" not in name}
        if written != contents(Path("whole")):
            assert copy is None, step
            for path in (output, *output.glob("masks")) if written else ():
                with pytest.raises(LabelcheckError, match="not finished"):
                    locate([path], flags)
        if not fault.has_struck:
            break
    assert step > 20
