"""Odd text files and folders are read, or refused by name. None hangs a scan or crashes it."""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pytest
from make import pairs, put, scan

from labelcheck import LabelcheckError
from labelcheck.files import textfile
from labelcheck.find.listing import walk
from labelcheck.find.splits import resolving
from labelcheck.find.splits.parsing import parse_list
from labelcheck.settings.layers import resolve
from labelcheck.settings.table_files import parse_class_names, parse_colors, parse_map
from labelcheck.settings.table_rows import rows_of


def test_pipes(data, monkeypatch):
    monkeypatch.setattr(textfile, "_PIPE_SECONDS", 0)
    os.mkfifo(pairs(data, count=3) / "train.txt")
    assert [(each.rule, each.path) for each in scan(data).findings] == [("unreadable-file", "train.txt")]
    with pytest.raises(LabelcheckError, match=r"train\.txt"):
        scan(data, split_file=data / "train.txt")
    source, sink = os.pipe()
    os.write(sink, b"1\n2\n")
    os.close(sink)
    assert textfile.read_bytes(f"/dev/fd/{source}") == b"1\n2\n"
    os.close(source)


def test_folders_that_link_to_each_other(data):
    for index in range(10):
        put(data / f"r{index}/a.png", b"")
        for other in {*range(10)} - {index}:
            (data / f"r{index}/to{other}").symlink_to(f"../r{other}")
    pictures = walk(str(data), [""], lambda _: False).pictures
    assert {f"r{index}/a.png" for index in range(10)} <= {*pictures} and len(pictures) < 300


def test_many_plain_links_to_one_folder_are_all_followed(data, tmp_path):
    put(tmp_path / "shared/a.png", b"")
    for index in range(40):
        (data / f"s{index}").mkdir(parents=True)
        (data / f"s{index}/masks").symlink_to(tmp_path / "shared")
    assert len(walk(str(data), [""], lambda _: False).pictures) == 40


@pytest.mark.parametrize(
    ("setting", "name", "content"),
    [
        ("colors", "t.json", "[" * 900 + "]" * 900),
        ("map", "t.json", "[[" + "1" * 5000 + ", 1]]"),
        ("map", "t.csv", "1," * 9000),
        ("split_file", "l.json", "[" * 900 + "]" * 900),
        ("split_file", "l.txt", "1\n" + "x " * 9000),
        ("config", "c.toml", "ignore=" + "[" * 5000 + "]" * 5000),
        ("config", "c.toml", "ignore" + ".a" * 2000 + "=1"),
        ("config", "c.toml", "classes=" + "1" * 5000),
        ("config", "c.toml", "#" * (2 << 20)),
    ],
    ids=range(9),
)
def test_what_is_past_a_limit_is_refused_by_name(data, setting, name, content):
    with pytest.raises(LabelcheckError, match=name):
        scan(pairs(data, count=2), **{setting: str(put(Path(name), content))})


def test_only_real_brackets_count_as_nesting():
    document = ["[" * 99, '"{\\', "", "]"]
    for _ in range(textfile.MOST_LEVELS - 1):
        document = {"[": document, "": []}
    assert textfile.parse_json(json.dumps(document), "x") == document
    with pytest.raises(LabelcheckError):
        textfile.parse_json(json.dumps([document]), "x")


@pytest.mark.parametrize(
    "row", ["z{}/image.png", "z{}/in/image.png", "c{}/in/image", "in/{}.png", "/far/c{}/in/image.png"]
)
def test_the_work_on_a_list_grows_with_its_length(monkeypatch, row):
    calls = []
    for name in ("folded", "split_extension"):
        real = getattr(resolving, name)
        monkeypatch.setattr(resolving, name, lambda text, real=real: calls.append(text) or real(text))
    file = parse_list("\n".join(map(row.format, range(300))).encode(), "train.txt", "")
    cells = resolving.Resolver([f"c{index}/in/image.png" for index in range(300)]).resolve(file)
    assert len(calls) < 30 * 300
    assert {len(cell.candidates) for (cell,) in cells} == {int("c{}" in row)}


SEEDS = {
    "list": [
        'image,mask,split\n"a/1.jpg",b/1.png,train\na/2.jpg,b/2.png,val\n',
        "1\n2\na/1\n",
        "1 2 3",
        '{"train": [["a/1.jpg", "b/1.png"], "2"], "x": 1}',
        '{"image": "a/1.jpg"}\n{"image": "a/2.jpg"}\n',
    ],
    "table": [
        "id,name,r,g,b\n0,a,0,0,0\n1,b,9,8,7\n",
        "a:0,0,0::\nb:1,2,3::",
        '{"a": [1, 2, 3]}',
        "to;from\n1;2",
        "[[1,2]]",
    ],
    "config": ['classes = 4\nignore = [255]\nexclude = ["a/*"]\nmap = "1=2"\n[severity]\nempty-mask = "note"\n'],
}
PIECES = [
    *'[]{}",;:=#.-*\\\t\r\n\0 \x1a\ufeff\xa0²',
    "```\n",
    "// ",
    "1e99",
    "NaN",
    "null",
    "true",
    "9" * 30,
    ".png",
    "[]",
    "{}",
]


def read_list(data):
    file = parse_list(data, "list", "")
    resolving.Resolver(["a/1.jpg", "a/2.jpg", "b/1.png"]).resolve(file)
    assert file.without([]) == file.text and len(file.without(file.rows)) <= len(file.text)


def read_table(data):
    parse_class_names(data, "table")
    with suppress(LabelcheckError):
        parse_map(rows_of(data, "table"), "table")
    assert all(0 <= color < 1 << 24 for color in parse_colors(rows_of(data, "table"), "table").ids)


def read_config(data):
    resolve({}, os.getcwd(), put(Path("labelcheck.toml"), data))


@pytest.mark.parametrize(("kind", "read"), [("list", read_list), ("table", read_table), ("config", read_config)])
def test_mutated_text_is_read_or_refused(kind, read):
    rng, outcomes = random.Random(0), set()
    for _ in range(3000):
        text = rng.choice(SEEDS[kind])
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(PIECES) * rng.randint(0, 2) + text[at + rng.choice([0, 0, 1, 4]) :]
        try:
            read(text.encode(rng.choice(["utf-8", "utf-8", "utf-16", "cp1252"]), "replace"))
            outcomes.add("read")
        except LabelcheckError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
