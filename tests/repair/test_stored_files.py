"""Damaged quarantine lists and records of moved files are refused by name, or used without loss."""

import copy
import json
import random
from contextlib import suppress
from pathlib import Path

import pytest
from make import contents, put

from labelcheck import LabelcheckError, load_quarantine
from labelcheck.cli.quarantine import apply
from labelcheck.files.quarantine import read_list, root_of
from labelcheck.repair.move_record import read_record
from labelcheck.repair.moving import move_back

FILES = ["images/1.jpg", "masks/1.png"]
ODD = [
    *(None, True, 0, -1, 2, 1.5, 10**30, float("inf"), float("nan"), [], {}, [[]], [None], {"files": 1}, FILES),
    *("", ".", "..", "../mine.txt", "a\0b", "\ud800", "\udcff", "x" * 5000, "masks", "masks/1.png/x", "masks//1.png"),
    *("labelcheck-moved.json", ".labelcheck-lock"),
]


def places(value):
    for key in list(value if isinstance(value, dict) else range(len(value))):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mutant(document, seed):
    rng, document = random.Random(seed), copy.deepcopy(document)
    if seed % 4 == 0:
        data = bytearray(json.dumps(document).encode())
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 9999])] = rng.choice([b"", b"[" * 5000, b"9" * 5000, rng.randbytes(2)])
        return bytes(data)
    holder, key = rng.choice(list(places(document)))
    if seed % 8 == 1:
        del holder[key]
    else:
        holder[key] = rng.choice(ODD)
    return json.dumps(document, indent=2).encode()


def opens(read, argument, name):
    try:
        read(argument)
    except LabelcheckError as error:
        assert name in str(error)
        return False
    return True


def test_mutated_lists(tmp_path):
    opened = 0
    for seed in range(400):
        folder = tmp_path / str(seed)
        root, store = folder / "set", folder / "aside"
        originals = {put(root / name, name).read_bytes() for name in FILES}
        mine = put(folder / "mine.txt", "mine")
        sample = {"id": "1", "files": FILES, "shared": FILES[1:], "reasons": [{"rule": "r", "path": FILES[0]}]}
        document = {"version": 1, "root": str(root), "scanned": 9, "split_files": ["a.txt"], "info_file": None}
        path = put(folder / "list.json", mutant(document | {"samples": [sample]}, seed))
        assert isinstance(root_of(str(path)), str | None)
        if opens(read_list, path, "list.json"):
            opened += 1
            assert "masks/2.png" not in load_quarantine(path)
            with suppress(LabelcheckError):
                apply(str(path), store, dry_run=False, force=False, root=str(root))
        assert originals <= {*contents(folder).values()} and mine.exists(), seed
    assert 40 < opened < 360


def test_mutated_records(tmp_path):
    opened = 0
    for seed in range(300):
        folder = tmp_path / str(seed)
        root, store = put(folder / "set/other.png", "other").parent, folder / "aside"
        originals = {put(store / name, name).read_bytes() for name in FILES}
        mine = put(folder / "mine.txt", "mine")
        put(store / "labelcheck-moved.json", mutant({"version": 1, "root": str(root), "files": FILES}, seed))
        if opens(read_record, store, "labelcheck-moved.json"):
            opened += 1
            with suppress(LabelcheckError):
                move_back(store, root)
        assert originals <= {*contents(folder).values()} and mine.exists(), seed
        assert not [name for name in contents(root) if "labelcheck" in name], seed
    assert 20 < opened < 280


def test_a_text_is_no_list_of_files():
    put(Path("aside/labelcheck-moved.json"), '{"version": 1, "root": "set", "files": "abc"}')
    with pytest.raises(LabelcheckError, match="damaged"):
        read_record(Path("aside"))
