"""Ways in which a check of a loader could pass, though something is wrong or was not looked at."""

import sys
from pathlib import Path

import numpy as np
import pytest
from live_sets import Files, as_ids, check, errors, listed
from make import FOUR, dotted, pairs, put, run, stripes
from PIL import Image

import labelcheck


class Forgiving(Files):
    """Where an item fails, it returns `instead(self, index)`."""

    def __init__(self, root, instead):
        super().__init__(root)
        self.instead, self.count = instead, len(list((root / "images").iterdir()))

    def __getitem__(self, index):
        try:
            return super().__getitem__(index)
        except OSError:
            return self.instead(self, index)


def next_sample(data, index):
    return data[(index + 1) % data.count]


def zeros(data, index):
    return np.zeros((3, 40, 60), np.float32), np.zeros((40, 60), np.int64)


def hidden(report):
    return [finding.path for finding in report.findings if finding.rule == "hidden-read-error"]


@pytest.mark.parametrize("instead", [next_sample, zeros])
@pytest.mark.parametrize("name", ["images/27.jpg", "masks/27.png"])
def test_a_damaged_file_is_named_though_the_dataset_catches_the_error(data, name, instead):
    put(pairs(data, count=30) / name, (data / name).read_bytes()[:60])
    report = check(Forgiving(data, instead), strict=True)
    assert (hidden(report), report.ok, listed(report)) == ([name], False, set())


def test_an_absent_file_is_named_where_another_sample_takes_its_place(data):
    (pairs(data, count=30) / "masks/27.png").unlink()
    assert hidden(check(Forgiving(data, next_sample))) == ["masks/27.png"]


def test_caught_errors_are_seen_where_most_items_have_one(data):
    pairs(data)
    for index in range(1, 10):
        put(data / f"images/{index}.jpg", b"broken")
    assert hidden(check(Forgiving(data, lambda self, _: self[0]))) == [f"images/{n}.jpg" for n in range(1, 10)]


def test_a_loader_may_try_several_names(data):
    def read(path):
        try:
            return Image.open(path)
        except FileNotFoundError:
            return Image.open(path.replace(".png", ".gif"))

    (pairs(data) / "masks/3.png").rename(data / "masks/3.gif")
    assert hidden(check(Files(data, read=read))) == []


def test_a_sound_archive_of_arrays_is_no_hidden_error(data):
    def read(path):
        if path.endswith("3.png"):
            np.load(data / "extra.npz").close()
        return Image.open(path)

    np.savez(pairs(data) / "extra.npz", one=stripes(0), other=stripes(1))
    assert hidden(check(Files(data, read=read))) == []


def test_a_file_that_also_fails_an_item_is_reported_once(data):
    class Careless(Forgiving):
        def __getitem__(self, index):
            return Files.__getitem__(self, 3) if index == 5 else super().__getitem__(index)

    put(pairs(data) / "masks/3.png", b"broken")
    assert [f.rule for f in check(Careless(data, next_sample)).findings if f.path == "masks/3.png"] == ["loader-error"]


def test_a_baseline_of_one_file_does_not_excuse_the_loader(data):
    put(pairs(data) / "masks/3.png", dotted(stripes(3), 37))
    check(Files(data)).write_quarantine("known.json")
    assert check(Files(data), baseline="known.json").ok
    smooth = Files(data, lambda mask: as_ids(mask.resize((90, 60), Image.Resampling.BILINEAR)))
    assert not check(smooth, baseline="known.json").ok


def test_items_that_failed_are_unchecked_where_the_rule_is_off(data):
    put(pairs(data) / "masks/3.png", b"broken")
    report = check(Files(data), disable=["loader-error"])
    assert [item.message for item in report.unchecked] == ["1 item that failed: loader-error is disabled"]


def test_one_fraction_among_many_float_ids():
    target = np.tile(np.arange(150, dtype=np.float32), (8, 1))
    target[4, 70] = 70.5
    assert [rule for rule, *_ in errors(check([(None, target)], classes=150))] == ["non-integer-class"]


def test_the_first_items_of_an_iterable_are_compared_with_their_files(data):
    def blurred(mask):
        return as_ids(mask.resize((61, 40), Image.Resampling.BILINEAR))

    pairs(data, lambda seed: np.random.default_rng(seed).permutation(20).astype(np.uint8).repeat(3)[None].repeat(40, 0))
    put(data / "masks/0.png", np.zeros((40, 60), np.uint8))
    indexed = Files(data, blurred)
    as_list, as_stream = (errors(check(each, classes=20)) for each in (indexed, (indexed[n] for n in range(10))))
    assert as_list == as_stream == [("altered-label", "1", "masks/1.png")]


def test_a_batch_that_cannot_be_taken_apart_is_unchecked(data):
    torch = pytest.importorskip("torch")

    def loader(collate):
        return torch.utils.data.DataLoader(Files(pairs(data)), batch_size=2, collate_fn=collate)

    report = check(loader(lambda items: {"answers": np.stack([target + 50 for _, target in items])}))
    assert [item.what for item in report.unchecked] == ["collate"]
    assert not check(loader(lambda items: items)).unchecked


def test_a_probe_keeps_the_list_by_which_the_dataset_skips_samples(data):
    put(pairs(data) / "masks/9.png", dotted(stripes(9), 37))
    run("scan", data, *FOUR)
    Path("train.py").write_text(
        f"import pathlib, sys\nsys.path[:0] = {sys.path!r}\nfrom live_sets import Files\n"
        f"whole = Files(pathlib.Path({str(data)!r}))\n"
        "class Skipping:\n  def __len__(self): return 9\n  def __getitem__(self, n): return whole[n]\n"
    )
    assert "keeps 1 earlier entry" in run("probe", "train.py:Skipping", *FOUR).stdout
    assert len(labelcheck.load_quarantine("labelcheck-quarantine.json")) == 2
    put(data / "masks/9.png", stripes(9))
    run("scan", data, *FOUR)
    assert len(labelcheck.load_quarantine("labelcheck-quarantine.json")) == 0
