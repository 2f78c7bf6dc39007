"""`--threshold`, and the user's own reader."""

import numpy as np
import pytest
from make import binary, dotted, found, pairs, photo, put, raw_png, run, run_json, scan, stripes
from PIL import Image

from labelcheck import LabelcheckError

SOURCE = (
    "import numpy as np\nfrom PIL import Image\ndef read(path):\n    return np.array(Image.open(path))[..., 1] // {}\n"
)


def in_green(seed):
    ids = stripes(seed, range(4))
    return np.dstack([photo(seed)[..., 0], 10 * (dotted(ids, 7) if seed == 2 else ids), ids])


def test_a_threshold_leaves_two_classes_and_no_warning_of_jpeg(data):
    report = scan(pairs(data, binary, labels="masks/{}.jpg"), task="segmentation", threshold=128, strict=True)
    assert report.ok and {row.value for row in report.classes} == {"0", "1"}


def test_a_mask_that_the_threshold_erases_is_an_error(data):
    put(pairs(data, binary) / "masks/2.png", binary(2) // 255)
    assert found(scan(data, classes=2, threshold=128)) == {("faint-mask", "masks/2.png")}


def test_a_file_of_code_is_run_afresh_each_time(data, tmp_path):
    code = put(tmp_path / "mine.py", SOURCE.format(10))
    flags = pairs(data, in_green), "--classes", 4, "--reader", f"{code}:read"
    assert [(x["rule"], x["path"]) for x in run_json(*flags)["findings"]] == [("class-out-of-range", "masks/2.png")]
    put(code, SOURCE.format(100))
    assert {row["value"] for row in run_json(*flags)["classes"]} == {"0"}


def test_fix_and_the_page_take_what_the_reader_gives(data, tmp_path):
    flags = pairs(data, in_green), "--classes", 8, "--reader", f"{put(tmp_path / 'mine.py', SOURCE.format(10))}:read"
    assert run("fix", *flags, "--output", tmp_path / "out").returncode == 0
    assert np.array_equal(np.array(Image.open(tmp_path / "out/masks/1.png")), stripes(1, range(4)))
    assert run("scan", *flags, "--deep", "--html", "page.html").returncode == 0


def test_targets_are_judged_unscaled_and_may_be_resized(data):
    def halved(path):
        return np.array(Image.open(path))[::2, ::2]

    pairs(data, binary)
    assert {rule for rule, _ in found(scan(data, task="binary", reader=halved))} == {"value-out-of-range"}
    assert scan(data, task="binary", reader=lambda path: np.stack([halved(path) / 255] * 2), strict=True).ok


def test_damage_that_the_reader_would_pass_is_found(data):
    put(pairs(data) / "masks/1.png", raw_png(bytes(61 * 20), 60, 40))
    assert found(scan(data, reader=lambda path: np.array(Image.open(path)))) == {("corrupt-file", "masks/1.png")}


def test_a_reader_that_raises_blames_the_file_unless_it_fails_on_all(data):
    def read(path):
        return {"1": None}.get(path[-5], np.array(Image.open(path))) + 0

    assert found(scan(pairs(data), reader=read)) == {("unreadable-file", "masks/1.png")}
    with pytest.raises(LabelcheckError, match=r"gave no target for any label.*ZeroDivisionError"):
        scan(data, reader=lambda path: 1 / 0)


@pytest.mark.parametrize(
    ("code", "words"), [("import absent\n", "absent"), ("", "has no 'read'"), ("read = 3", "no function")]
)
def test_code_that_cannot_be_loaded_ends_the_job(data, tmp_path, code, words):
    done = run("scan", pairs(data), "--reader", f"{put(tmp_path / 'mine.py', code)}:read")
    assert done.returncode == 2 and words in done.stderr


def test_a_config_never_runs_code(data):
    put(pairs(data) / "mine.py", "open('ran', 'w')\n")
    assert run("init", data, "--classes", 4, "--reader", "mine.py:read", cwd=data).returncode == 2
    put(data / "labelcheck.toml", 'reader = "mine.py:read"\n')
    done = run("scan", data, cwd=data)
    assert done.returncode == 2 and "never runs code" in done.stderr and not (data / "ran").exists()
