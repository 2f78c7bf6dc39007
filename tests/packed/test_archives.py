"""An archive is a folder."""

import gzip
import io
import pickle
import random
import shlex
import tarfile
import time
import warnings
import zipfile
from pathlib import Path

import pytest
from damage_kinds import KINDS
from make import FOUR, LFS_POINTER, contents, dotted, found, pairs, put, run, run_json, scan, stripes
from packed_sets import PACKERS, jpeg, loose, png, tarred, zipped

import labelcheck
from labelcheck.errors import Damaged
from labelcheck.files.packs import gzips

LIST = "labelcheck-quarantine.json"


def spoilt(index):
    return dotted(stripes(index), 9) if index == 3 else stripes(index)


def relative_findings(report, prefix=""):
    return [(x["rule"], (x["path"] or "").removeprefix(prefix), x["sample"]) for x in report["findings"]]


@pytest.mark.parametrize(
    ("kind", "form"), [(kind, [*PACKERS][n % 3]) for n, kind in enumerate(KINDS) if not KINDS[kind].is_packed]
)
def test_every_kind_of_dataset_gives_the_same_report_packed_and_loose(data, tmp_path, kind, form):
    files = list(KINDS[kind].build())
    for file in files:
        put(data / file.path, file.content)
    put(data / next(file.path for file in files if file.role == "image"), b"cut")
    archive = put(tmp_path / f"in/v1.{form}", PACKERS[form]({f"set/{p}": c for p, c in contents(data).items()}))
    flags = [f"{data}/{each}" if each == "label_colors.txt" else each for each in KINDS[kind].flags]
    expected = run_json(data, *flags, "--no-quarantine")
    report = run_json(archive, *(str(each).replace(str(data), f"{archive}/set") for each in flags))
    assert relative_findings(report, f"v1.{form}/set/") == relative_findings(expected) != []
    assert (report["summary"], report["classes"]) == (expected["summary"], expected["classes"])
    done = run("fix", archive, *flags, "--output", tmp_path / "out")
    run("fix", data, *flags, "--output", tmp_path / "expected")
    assert contents(tmp_path / "out").keys() == contents(tmp_path / "expected").keys() != set(), done.stderr


@pytest.mark.parametrize("form", PACKERS)
def test_members_in_any_order_are_checked_drawn_and_cached(data, form):
    members = list(loose(spoilt, 40).items())
    random.Random(1).shuffle(members)
    archive = put(data / f"v1.{form}", PACKERS[form](members))
    time.sleep(0.05)  # Its stamp is trusted once the clock has moved on.
    first = run("scan", archive, *FOUR, "--html", "page.html", "--deep", "--disable", "label-misfit,duplicate-label")
    assert f"v1.{form}/masks/3.png  id 9" in first.stdout and "data:image" in Path("page.html").read_text()
    assert "read 0 files" in run("scan", archive, *FOUR, "--deep", "-v").stderr
    assert labelcheck.load_quarantine(LIST).files == {f"v1.{form}/images/3.jpg", f"v1.{form}/masks/3.png"}
    put(archive, PACKERS[form](loose(count=40)))
    assert run("scan", archive, *FOUR).returncode == 0 and not labelcheck.load_quarantine(LIST).files


def test_a_config_in_an_archive_is_heeded_and_globs_start_inside(data):
    members = loose(spoilt, top="set/") | {"set/labelcheck.toml": "classes = 4\nignore = [255]\n"}
    archive = put(data / "v1.zip", zipped(members))
    expected = {("class-out-of-range", "v1.zip/set/masks/3.png")}
    assert found(labelcheck.scan(archive)) == found(labelcheck.scan(data)) == expected
    assert found(labelcheck.scan(f"{archive}/set/masks")) == found(labelcheck.scan(archive, labels="masks")) == expected
    plain = put(data / "v2.zip", zipped(loose(spoilt, top="set/")))
    assert scan(plain, exclude="masks/3.png").ok and scan(plain, exclude="set/masks/3.png").ok
    assert "9" in run("show", f"{archive}/set/masks/3.png", "--image", f"{archive}/set/images/3.jpg").stdout
    assert "no such file" in run("scan", f"{archive}/other").stderr


def test_the_config_beside_an_archive_gives_its_classes_and_not_its_layout(data):
    put(data / "labelcheck.toml", 'classes = 4\nignore = [255]\nlabels = ["gt"]\nsplits = ["train"]\n')
    assert found(labelcheck.scan(put(data / "v1.zip", zipped(loose(spoilt))))) == {
        ("class-out-of-range", "v1.zip/masks/3.png")
    }


def test_loose_labels_pair_with_packed_images_and_are_copied_as_unzip_would(data, tmp_path):
    members = loose(spoilt)
    put(data / "images.zip", zipped({name: each for name, each in members.items() if "images" in name}))
    for name in [name for name in members if "masks" in name]:
        put(data / name, members[name])
    assert scan(data).to_dict()["summary"]["pairs"] == 6
    run("fix", data, *FOUR, "--output", tmp_path / "out")
    assert {*contents(tmp_path / "out")} >= {*members} - {"images/3.jpg", "masks/3.png"}


def test_beside_loose_pairs_the_report_gives_a_command_that_reads_them(data):
    for number in range(7):
        put(pairs(data) / f"more/v{number}.zip", zipped(loose(spoilt if number == 5 else stripes)))
    first = run("scan", data, *FOUR)
    command = first.stdout.partition("To check them: ")[2].splitlines()[0]
    assert first.returncode == 0 and "more/v5.zip/masks/3.png  id 9" in run(*shlex.split(command)[1:]).stdout


def test_apply_says_what_to_do_instead(data, tmp_path):
    archive = put(data / "v1.tar", tarred(loose(spoilt)))
    run("scan", archive, *FOUR)
    done = run("quarantine", "apply", LIST, "--to", tmp_path / "aside")
    assert done.returncode == 2 and "labelcheck fix" in done.stderr and not (tmp_path / "aside").exists()


def test_the_printed_fix_command_writes_beside_the_archive(data):
    archive = put(data / "v1.tar.gz", PACKERS["tar.gz"](loose(lambda index: stripes(index, (0, 255)))))
    (command,) = {each.fix_command for each in scan(archive, classes=2).diagnoses[:1]}
    assert run(*shlex.split(command)[1:]).returncode == 0 and (data / "v1-fixed/masks/0.png").is_file()


def test_a_report_can_be_pickled(data):
    report = scan(put(data / "v1.tar.gz", PACKERS["tar.gz"](loose(spoilt))))
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


def by_sample(count=8):
    return sorted(loose(spoilt, count).items(), key=lambda member: member[0].partition("/")[2])


def start_of(content, name):
    return tarfile.open(fileobj=io.BytesIO(content)).getmember(name).offset


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place:][1:]


TAR_DAMAGE = {
    "cut between members": lambda tar: tar[: start_of(tar, "images/6.jpg")],
    "cut in a header": lambda tar: tar[: start_of(tar, "images/6.jpg") + 99],
    "a damaged header before the fault": lambda tar: flipped(tar, start_of(tar, "images/1.jpg") + 9),
    "a second tar": lambda tar: tarred(by_sample()[:4]) + tarred(by_sample()[4:]),
    "a wrong gzip CRC": lambda tar: flipped(gzip.compress(tar), -6),
    "a cut gzip": lambda tar: gzip.compress(tar)[:-1500],
    "a cut gzip trailer": lambda tar: gzip.compress(tar)[:-3],
}


@pytest.mark.parametrize("damage", TAR_DAMAGE)
def test_a_damaged_tar_is_named_and_the_rest_is_checked(data, damage):
    archive = put(data / "v1.tar", TAR_DAMAGE[damage](tarred(by_sample())))
    assert found(scan(archive)) >= {("corrupt-file", "v1.tar"), ("class-out-of-range", "v1.tar/masks/3.png")}
    assert "v1.tar" in run("fix", archive, *FOUR, "--output", "out").stderr


@pytest.mark.parametrize(
    ("content", "rule"), [(zipped(loose())[:-30], "corrupt-file"), (LFS_POINTER, "not-fetched")], ids=["cut", "pointer"]
)
def test_an_archive_that_cannot_be_listed_is_an_error_beside_a_sound_one(data, content, rule):
    assert found(scan(put(data / "a.zip", content))) == {(rule, "a.zip")}
    put(data / "b.zip", zipped(loose(spoilt)))
    assert found(scan(data)) == {(rule, "a.zip"), ("class-out-of-range", "b.zip/masks/3.png")}


def test_a_wrong_crc_is_found_where_no_decoder_would_notice(data):
    content = zipped(loose(), zipfile.ZIP_STORED)
    archive = put(data / "v1.zip", flipped(content, content.index(jpeg(2)) + 14))
    assert found(scan(archive)) == {("corrupt-file", "v1.zip/images/2.jpg")}


@pytest.mark.parametrize("form", PACKERS)
def test_a_member_past_the_limit_is_refused_with_the_limit(data, form):
    archive = put(data / f"v1.{form}", PACKERS[form](loose() | {"masks/2.png": bytes(200_000)}))
    (finding,) = [each for each in scan(archive, max_pixels=100_000).findings if each.severity == "error"]
    assert (finding.rule, finding.path) == ("too-large", f"v1.{form}/masks/2.png") and "100,000" in finding.message


def with_header_field(content, name, offset, value):
    """In the list of members at the zip's end."""
    place = content.rindex(name.encode()) - 46 + offset
    return content[:place] + value + content[place + len(value) :]


def test_a_member_that_inflates_past_its_declared_size_is_corrupt(data):
    content = with_header_field(zipped(loose() | {"masks/2.png": bytes(1 << 24)}), "masks/2.png", 24, b"\x10\0\0\0")
    assert found(scan(put(data / "v1.zip", content))) == {("corrupt-file", "v1.zip/masks/2.png")}


@pytest.mark.parametrize(("offset", "value", "said"), [(8, b"\1\0", "encrypted"), (10, b"\x09\0", "Deflate64")])
def test_what_cannot_be_unpacked_is_unchecked_and_not_corrupt(data, offset, value, said):
    content = zipped(loose() | {"train.txt": "0\n1\n"})
    for name in ("masks/2.png", "train.txt"):
        content = with_header_field(content, name, offset, value)
    report = scan(put(data / "v1.zip", content))
    assert report.ok and [said in each.message for each in report.unchecked] == [True, True]


@pytest.mark.parametrize("form", ["zip", "tar"])
def test_names_that_leave_the_folder_are_told_and_never_written(data, tmp_path, form):
    names = ["../escaped.png", "a/../../escaped.png", "..\\escaped.png", f"{tmp_path}/escaped.png"]
    archive = put(data / f"v1.{form}", PACKERS[form](loose() | dict.fromkeys(names, png(stripes(0)))))
    assert found(scan(archive), "warning") == {("odd-member", f"v1.{form}")}
    run("fix", archive, *FOUR, "--output", tmp_path / "out")
    assert all(path.is_relative_to(tmp_path / "out") for path in tmp_path.rglob("*escaped.png"))
    assert (tmp_path / "out/masks/0.png").is_file()


def test_of_two_members_with_one_name_the_last_is_checked(data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        archive = put(data / "v1.zip", zipped([*loose().items(), ("masks/3.png", png(spoilt(3)))]))
    report = scan(archive)
    assert (found(report), found(report, "warning")) == (
        {("class-out-of-range", "v1.zip/masks/3.png")},
        {("odd-member", "v1.zip")},
    )


def test_names_as_other_tools_write_them(data):
    members = {name.replace("/", "\\").replace("3", "XX"): each for name, each in loose(spoilt).items()}
    content = zipped(members).replace(b"XX.", "é.".encode())
    assert found(scan(put(data / "v1.zip", content))) == {("class-out-of-range", "v1.zip/masks/é.png")}
    archive = put(data / "v2.tar", tarred({f"./{name}": each for name, each in loose(spoilt).items()}))
    assert found(scan(archive)) == {("class-out-of-range", "v2.tar/masks/3.png")}


def test_links_are_followed_only_inside_the_archive(data, tmp_path):
    def link(name, target, kind):
        info = tarfile.TarInfo(name)
        info.type, info.linkname = kind, str(target)
        return info, b""

    members = [member for member in loose(spoilt).items() if member[0][:7] not in ("masks/0", "masks/1", "masks/2")]
    members += [link("masks/0.png", "masks/3.png", tarfile.LNKTYPE), link("masks/1.png", "3.png", tarfile.SYMTYPE)]
    members += [link("masks/2.png", put(tmp_path / "outside.png", stripes(2)), tarfile.SYMTYPE)]
    rules = {path[-5]: rule for rule, path in found(scan(put(data / "v1.tar", tarred(members))))}
    assert rules == dict.fromkeys("013", "class-out-of-range") | {"2": "not-fetched"}


def test_a_gzip_stream_gives_the_right_bytes_from_anywhere_with_few_marks(data, monkeypatch):
    monkeypatch.setattr(gzips, "_MOST_MARKS", 4)
    chance = random.Random(2)
    plain = b"".join(chance.choice([bytes, chance.randbytes])(chance.randrange(900_000)) for _ in range(16))
    path = put(data / "x.gz", gzip.compress(plain[:777], 1) + gzip.compress(plain[777:], 1) + bytes(9))
    stream = gzips.Inflated(str(path), path.stat().st_size)
    for _ in range(80):
        start, size = stream.seek(chance.randrange(len(plain) + 99)), chance.choice([1, 512, 2_000_000])
        assert stream.read(size) == plain[start : start + size]
    assert len(stream._marks) <= 4
    with pytest.raises(Damaged):
        gzips.Inflated(str(path), path.stat().st_size // 2).read(len(plain))


def test_a_gzipped_tar_is_inflated_a_few_times_and_not_once_for_each_member(data, monkeypatch):
    members = [(name, each + random.Random(0).randbytes(40_000)) for name, each in loose(count=150).items()]
    random.Random(1).shuffle(members)
    archive, inflated, inflate = put(data / "v1.tar.gz", PACKERS["tar.gz"](members)), [], gzips._inflate
    monkeypatch.setattr(gzips, "_inflate", lambda *given: inflated.append((answer := inflate(*given))[1]) or answer)
    assert scan(archive).ok and sum(inflated) < 3 * archive.stat().st_size


@pytest.mark.parametrize("form", PACKERS)
def test_no_damage_to_an_archive_ends_in_a_crash_or_loses_a_sample_in_silence(data, form):
    sound, chance = PACKERS[form](loose()), random.Random(3)
    for _ in range(25):
        place = chance.randrange(len(sound))
        content = chance.choice(
            [sound[:place], flipped(sound, place), sound[:place] + bytes(600) + sound[place + 600 :]]
        )
        report = scan(put(data / f"v1.{form}", content), no_cache=True)
        assert not report.ok or report.unchecked or report.to_dict()["summary"]["pairs"] == 6


def test_a_copy_keeps_the_splits_that_the_archives_are_named_after(data, tmp_path):
    for number, split in enumerate(("train", "val")):
        put(
            data / f"{split}.zip", zipped({k: v for k, v in loose(count=12).items() if int(Path(k).stem) % 2 == number})
        )
    run("fix", data, *FOUR, "--output", tmp_path / "out")
    assert labelcheck.scan(tmp_path / "out").split_sizes() == {"train": 6, "val": 6}


def test_two_archives_in_one_folder_share_no_list(data):
    run("scan", put(data / "v1.zip", zipped(loose(spoilt))), *FOUR, "--quarantine", "list.json")
    run("scan", put(data / "v2.zip", zipped(loose())), *FOUR, "--quarantine", "list.json")
    assert labelcheck.load_quarantine("list.json").ids == set()


def test_a_zip_in_parts_is_not_corrupt(data):
    done = run("scan", put(data / "v1.zip", with_header_field(zipped(loose()), "masks/5.png", 34, b"\1\0")))
    assert done.returncode == 2 and "several parts" in done.stderr


def test_the_images_before_a_cut_are_checked(data):
    content = tarred(loose() | {"images/1.jpg": b"x"})
    archive = put(data / "v1.tar", content[: start_of(content, "images/4.jpg")])
    assert found(scan(archive)) == {("corrupt-file", "v1.tar"), ("corrupt-file", "v1.tar/images/1.jpg")}
