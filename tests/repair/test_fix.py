import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from make import FOUR, binary, contents, dotted, pairs, put, run, stripes, with_palette
from PIL import Image

OUT = Path("out")


def fix(root, *flags):
    before = contents(root)
    done = run("fix", root, "--output", OUT, *flags)
    assert contents(root) == before
    return done


def label(name):
    pixels = np.array(Image.open(OUT / "masks" / name))
    assert np.array_equal(pixels, cv2.imread(str(OUT / "masks" / name), -1))
    return pixels


@pytest.mark.parametrize(
    ("stored", "flags"),
    [
        (lambda ids: with_palette(ids), ()),
        (lambda ids: np.dstack([ids] * 3), ()),
        (lambda ids: with_palette(ids).convert("RGB"), ("--colors", "voc")),
        (lambda ids: ids + np.uint8(1), ("--reduce-zero-label",)),
        (lambda ids: np.where(ids == 3, 900, ids.astype(np.uint16)), ("--map", "900=3")),
    ],
    ids=["palette", "grey as rgb", "colours", "one-based", "map"],
)
def test_the_loaders_steps_are_baked_in(data, stored, flags):
    done = fix(pairs(data, lambda seed: stored(stripes(seed)), count=3), *FOUR, *flags)
    assert done.returncode == 0 and "--classes 4 --ignore 255\n" in done.stdout
    assert label("1.png").dtype == np.uint8 and np.array_equal(label("1.png"), stripes(1))
    assert run("scan", OUT, "--strict").returncode == 0


def test_large_ids_get_16_bits(data):
    assert fix(pairs(data, count=2), "--classes", 400, "--map", "255=399").returncode == 0
    assert label("1.png").max() == 399


def test_arrays_become_pngs_and_the_split_file_follows(data):
    pairs(data, lambda seed: stripes(seed, (0, 1, -1), np.int64), count=3, labels="masks/{}.npy")
    put(data / "masks/1.npy", b"")
    put(data / "train.txt", "".join(f"images/{i}.jpg masks/{i}.npy\r\n" for i in range(3)))
    assert "--classes 2 --ignore 255" in fix(data, "--classes", 2, "--ignore", -1).stdout
    assert set(label("2.png").flat) == {0, 1, 255}
    assert (OUT / "train.txt").read_bytes() == b"images/0.jpg masks/0.png\r\nimages/2.jpg masks/2.png\r\n"


def test_what_cannot_be_repaired_is_left_out_whole(data):
    pairs(data)
    put(data / "masks/1.png", dotted(stripes(1), 9))
    put(data / "masks/2.png", with_palette(stripes(2, (0, 1))).convert("RGB"))
    put(data / "masks/3.png", np.dstack([binary(3) * 0] * 3 + [binary(3)]))
    put(data / "README.md", "credits")
    put(data / "labelcheck.toml", 'map = "3=2"')
    assert fix(data, *FOUR, "--link").returncode == 1
    assert {sample["id"] for sample in json.loads((OUT / "labelcheck-left-out.json").read_text())["samples"]} == {
        *"123"
    }
    assert contents(data).keys() - contents(OUT).keys() == {
        f"{f}/{i}.{e}" for f, e in [("images", "jpg"), ("masks", "png")] for i in "123"
    }
    assert (OUT / "images/0.jpg").is_symlink() and "map" not in (OUT / "labelcheck.toml").read_text()


def test_the_copy_is_checked_as_the_original_was(data):
    fix(pairs(data, count=2), *FOUR, "--group-by", "(.)", "--deep", "--max-pixels", 1 << 31)
    lines = (OUT / "labelcheck.toml").read_text().splitlines()
    assert {'group-by = "(.)"', "deep = true", f"max-pixels = {1 << 31}"} <= set(lines)


def test_invalid_pixels_become_void_on_request(data):
    put(pairs(data) / "masks/1.png", dotted(stripes(1), 9))
    assert fix(data, "--classes", 4, "--invalid-to-ignore").returncode == 2
    assert "2 invalid pixels" in fix(data, *FOUR, "--invalid-to-ignore").stdout
    assert np.array_equal(label("1.png"), dotted(stripes(1), 255))


@pytest.mark.parametrize(("flags", "on"), [(("--classes", 2), 1), (("--task", "binary"), 255)])
def test_threshold_cleans_jpeg_masks(data, flags, on):
    assert fix(pairs(data, binary, count=3, labels="masks/{}.jpg"), *flags, "--threshold", 128).returncode == 0
    assert np.array_equal(label("1.png"), binary(1) // 255 * on) and not (OUT / "masks/1.jpg").exists()


def test_soft_targets_keep_their_values(data):
    pairs(data, lambda seed: stripes(seed, (0, 0.25, 1), np.float32), count=2, labels="masks/{}.npy")
    assert fix(data, "--task", "binary").returncode == 0
    assert contents(OUT / "masks") == contents(data / "masks")


def test_a_copy_of_a_part_holds_no_unconverted_labels(data):
    put(pairs(data, count=4) / "train.txt", "0\n1\n")
    put(data / "labelcheck.toml", '[severity]\nabsent-class = "note"')
    assert "so not copied: images/2.jpg" in fix(data, *FOUR, "--map", "3=2", "--split-file", "train.txt").stdout
    assert contents(OUT / "masks").keys() == {"0.png", "1.png"} and run("scan", OUT, "--strict").returncode == 0


def test_the_output_must_be_new_and_apart(data):
    put(OUT / "mine.txt", "x")
    for output in (OUT, pairs(data, count=2), data / "copy", data.parent):
        assert run("fix", data, *FOUR, "--output", output).returncode == 2


def test_a_mask_that_to_tensor_leaves_unscaled_keeps_its_strength(data, tmp_path):
    pairs(data, lambda seed: stripes(seed, (0, 1), np.uint16), count=3)
    assert run("fix", data, "--task", "binary", "--reader", "to-tensor", "--output", tmp_path / "out").returncode == 0
    assert np.unique(Image.open(tmp_path / "out/masks/0.png")).tolist() == [0, 255]


def test_threshold_mends_a_mask_that_it_would_erase(data):
    put(pairs(data, binary) / "masks/1.png", binary(1) // 255)
    put(data / "masks/2.png", binary(1) * 0)
    assert fix(data, "--classes", 2, "--threshold", 128).returncode == 0
    assert all(np.array_equal(label(f"{index}.png"), binary(index) // 255) for index in (1, 3))


def test_threshold_refuses_the_indices_of_white(data):
    def drawn(seed):
        image = Image.fromarray(dotted(binary(seed) // 255, 200))
        image.putpalette(bytes(3) + b"\xff" * 765)
        return image

    done = fix(pairs(data, drawn), "--classes", 2, "--threshold", 128)
    assert done.returncode == 2 and "--threshold" in done.stderr and not OUT.exists()


def test_threshold_may_choose_one_of_several_greys(data):
    put(pairs(data, lambda seed: stripes(seed, (0, 100, 200))) / "masks/1.png", stripes(1, (0, 100)))
    assert fix(data, "--classes", 2, "--threshold", 150).returncode == 0 and not label("1.png").any()


def test_a_copy_does_not_pass_for_its_original(data):
    pairs(data / "raw", binary)
    assert run("fix", data / "raw", "--classes", 2, "--map", "255=1", "--output", data / "fixed").returncode == 0
    done = run("scan", data, "--classes", 2)
    assert done.returncode == 1 and "Not checked: fixed has its own" in done.stdout
    shutil.rmtree(data / "raw")
    assert run("scan", data, "--classes", 2).returncode == 0
