"""WebDataset shards, held to what `webdataset` reads."""

import random
import re
from pathlib import Path

import pytest
from make import FOUR, contents, dotted, found, photo, put, run, scan, stripes
from packed_sets import jpeg, png, shard_members, shards, tarred

import labelcheck

PAGE = (Path(__file__).parents[2] / "docs/packed.md").read_text()
LIST = "labelcheck-quarantine.json"


def spoilt(index):
    return dotted(stripes(index), 9) if index == 5 else stripes(index)


def read(paths):
    webdataset = pytest.importorskip("webdataset")
    return list(webdataset.WebDataset([str(path) for path in paths], shardshuffle=False, empty_check=False))


@pytest.mark.parametrize("ending", ["tar", "tar.gz"])
def test_the_documented_lines_skip_the_bad_sample_of_shards_that_webdataset_wrote(data, ending):
    webdataset = pytest.importorskip("webdataset")
    data.mkdir(exist_ok=True)
    with webdataset.ShardWriter(f"{data}/val-%06d.{ending}", maxcount=4, verbose=0) as writer:
        for index in range(10):
            writer.write({"__key__": f"city/a{index}", "jpg": photo(index), "png": spoilt(index), "json": {}})
    done = run("scan", data, *FOUR, "--strict")
    assert f"val-000001.{ending}/city/a5.png" in done.stdout and "(val 10)" in done.stdout
    assert "Not checked" not in done.stdout
    exec(re.search(r"# webdataset\n(.*?)```", PAGE, re.S)[1], names := {"shards": sorted(map(str, data.iterdir()))})
    assert [sample["__key__"] for sample in names["samples"]] == [f"city/a{n}" for n in range(10) if n != 5]


@pytest.mark.parametrize("seed", range(30))
def test_the_samples_that_pass_are_those_that_webdataset_gives_whole(data, seed):
    chance = random.Random(seed)
    prefix, suffix = chance.choice(["", "./", "a.b/"]), chance.choice(["mask.png", "MASK.PNG"])
    members = [(prefix + name.replace("mask.png", suffix), each) for name, each in shard_members(range(8))]
    place = chance.randrange(len(members))
    match seed % 5:
        case 0:
            members.insert(chance.randrange(len(members)), members.pop(place))
        case 1:
            del members[place]
        case 2:
            members.insert(place, chance.choice([("__meta__/x.json", b""), ("README", b""), ("other.txt", b"")]))
        case 3:
            members.insert(place, (f"{prefix}._{place}.jpg", b"\0\5"))
        case 4:
            chance.shuffle(members)
    shard = put(data / "train-000000.tar", tarred(members))
    given = [each for each in read([shard]) if each["__key__"][-3:].isdecimal()]
    broken = {each["__key__"] for each in given if not each.keys() >= {"jpg", "mask.png"}}
    report = scan(data)
    assert {sample.id for sample in report.dataset.samples} == {each["__key__"] for each in given}
    assert {sample.id for sample, _ in report.quarantined} == broken


def test_a_repeated_suffix_is_an_error_as_in_webdataset(data):
    members = shard_members(range(4))
    shard = put(data / "train-000000.tar", tarred([*members[:5], *members[4:]]))
    assert found(scan(data)) == {("broken-sample", "train-000000.tar/001.mask.png")}
    with pytest.raises(ValueError, match="duplicate"):
        read([shard])


def test_a_key_in_two_shards_is_skipped_by_its_key(data):
    run("scan", shards(data, spoilt, (range(3, 7), range(5, 9))), *FOUR)
    assert labelcheck.load_quarantine(LIST).ids == {"005", "train-000000.tar/005", "train-000001.tar/005"}


def test_a_gap_is_no_error_among_shards_that_are_named_or_excluded(data):
    (shards(data) / "train-000001.tar").unlink()
    assert found(scan(data)) == {("missing-shard", "train-000001.tar")}
    assert scan(data, exclude="*1.tar").ok and labelcheck.scan(*data.iterdir(), classes=4, ignore=255).ok
    assert "train-000001.tar" in run("fix", data, *FOUR, "--output", "out").stderr


def test_a_tar_of_a_flat_folder_is_no_shard(data):
    members = [(f"{n}.jpg", jpeg(n)) for n in range(6)] + [(f"{n}.png", png(stripes(n))) for n in range(6)]
    report = scan(put(data / "set.tar", tarred(members)))
    assert report.ok and report.to_dict()["summary"]["pairs"] == 6


def test_a_further_picture_is_unchecked_until_it_is_chosen(data):
    members = [each for n in range(6) for each in (*shard_members([n]), (f"{n:03}.inst.png", png(spoilt(n))))]
    put(data / "train-000000.tar", tarred(members))
    assert (report := scan(data)).ok and "inst" in report.unchecked[0].message
    assert found(scan(data, label_key="inst.png")) == {("class-out-of-range", "train-000000.tar/005.inst.png")}


def test_shards_for_classification_have_no_labels_to_check(data):
    put(data / "0.tar", tarred(each for n in range(6) for each in ((f"{n}.png", png(stripes(n))), (f"{n}.cls", "1"))))
    assert "no mask" in run("scan", data).stderr


def test_fix_writes_loose_pairs(data, tmp_path):
    done = run("fix", shards(data, spoilt), *FOUR, "--output", tmp_path / "out")
    copy = contents(tmp_path / "out")
    assert done.returncode == 1 and copy["images/train/004.jpg"] == jpeg(4) and "masks/train/005.png" not in copy
    assert labelcheck.scan(tmp_path / "out").to_dict()["summary"]["pairs"] == 11


def test_dots_in_the_keys_are_told(data):
    members = [(f"a{name[:3]}.rf.{name}".replace(".mask", ""), each) for name, each in shard_members(range(12))]
    report = scan(put(data / "train-000000.tar", tarred(members)))
    assert found(report, "warning") == {("broken-sample", "train-000000.tar")} and len(report.dataset.samples) == 12
