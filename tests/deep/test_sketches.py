"""A deep scan decodes most files once. It must give the plain scan's facts, and the sketch of the ordinary way."""

import random
import runpy
from pathlib import Path

import numpy as np
import pytest
from deflate_blocks import ILLEGAL, LEGAL, ZEROS, stream_with
from make import png_of, put, raw_png
from msgspec.structs import replace
from mutants import LIMIT, ROUNDS, is_refused, measured
from scenes import scene

from labelcheck.files.address import Ref
from labelcheck.formats import raster
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.measure.jobs import Measure
from labelcheck.measure.sketches import file_sketches
from labelcheck.measure.sketches.sketching import pixels_of

DECODING = runpy.run_path(str(Path(__file__).parents[1] / "formats/test_decoding.py"))


def deeply(name, view="image"):
    try:
        return Measure(Ref(str(name)), view, sketch=True).run(Budget(LIMIT))
    except Refusal as refusal:
        return refusal.problem


def assert_same_verdict(content, view="image"):
    plain, deep = measured(content, view), deeply("file", view)
    assert plain == (deep if is_refused(deep) else replace(deep, sketch=None))


def test_mutated_pngs_get_the_plain_verdict():
    rng, seeds = random.Random(1), list(DECODING["png_seeds"]())
    for _ in range(ROUNDS):
        assert_same_verdict(DECODING["mutated_png"](rng.choice(seeds), rng), rng.choice(["image", "image", "ids"]))


def test_mutated_jpegs_get_the_plain_verdict():
    rng, seeds = random.Random(1), list(DECODING["jpeg_seeds"]())
    for _ in range(ROUNDS // 2):
        assert_same_verdict(DECODING["scrambled"](rng.choice(seeds), rng))


@pytest.mark.parametrize("kind", LEGAL | ILLEGAL)
def test_a_bad_code_table_gets_the_plain_verdict(kind):
    rows = bytes(20 * ZEROS)
    stream = stream_with((LEGAL | ILLEGAL)[kind], rows, rows)
    assert_same_verdict(raw_png(b"", ZEROS - 1, 41)[:33] + png_of([(b"IDAT", stream), (b"IEND", b"")])[8:])


@pytest.mark.parametrize("suffix", ["png", "bmp", "npy"])
def test_the_sketch_does_not_depend_on_the_format(data, suffix):
    for pixels, view in zip(scene(0), ("image", "ids"), strict=True):
        sketches = [deeply(put(data / f"{view}.{each}", pixels), view).sketch for each in ("tif", suffix)]
        assert sketches[0] == sketches[1] and not sketches[0].is_flat


def test_a_jpeg_gives_about_the_same_sketch(data):
    photo = scene(0)[0].repeat(4, 0).repeat(4, 1)
    one, other = (pixels_of(deeply(put(data / name, photo)).sketch).astype(int) for name in ("a.png", "a.jpg"))
    assert np.abs(one - other).mean() < 6


@pytest.mark.parametrize("shape", [(50, 70), (3, 50, 70), (20, 50, 70)])
def test_the_sketch_does_not_depend_on_the_strips(data, monkeypatch, shape):
    monkeypatch.setattr(file_sketches, "_MOST_ROWS", 20)
    path = put(data / "a.npy", np.random.default_rng(0).random(shape, np.float32))
    whole = deeply(path).sketch
    monkeypatch.setattr(raster, "STRIP_PIXELS", 500)
    assert deeply(path).sketch == whole and len(whole.planes) == (7 if shape[0] == 20 else 1)


def test_one_bright_pixel_is_not_blank(data):
    pixels = np.zeros((900, 900), np.uint8)
    assert deeply(put(data / "a.png", pixels)).sketch.is_flat
    pixels[333, 335] = 90
    assert not deeply(put(data / "a.png", pixels)).sketch.is_flat
