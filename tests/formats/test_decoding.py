"""The shortcuts against their slow twins, the real libraries, on seeded mutations."""

import io
import random
import re
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from deflate_blocks import ILLEGAL, LEGAL, ZEROS, stream_with
from make import encoded, photo, png_of, raw_png, stripes, turned, with_palette
from mutants import ROUNDS, ask_libraries, is_refused, measured
from PIL import Image

from labelcheck.formats import jpeg, png
from labelcheck.measure import png_runs
from labelcheck.measure.counting import EXACT_VALUES, Counter
from labelcheck.model.facts import Facts
from labelcheck.model.loader import Loader


def png_seeds():
    label = stripes(1)[:12, :20]
    images = [label, photo(1, 12, 20), with_palette(label), label.astype(np.uint16) * 200, label > 1]
    images.append(np.dstack([photo(2, 12, 20), label]))
    return [[(kind, bytes(body)) for kind, body, _ in png.chunks(encoded(image, "PNG"))] for image in images]


EXTRA_CHUNKS = [
    (b"gAMA", (45455).to_bytes(4, "big")),
    (b"sRGB", b"\0"),
    (b"pHYs", bytes(9)),
    (b"tIME", b"\x07\xe0\1\1\1\1\1"),
    (b"cHRM", bytes(32)),
    (b"tEXt", b"Title\0x"),
    (b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0<x/>"),
    (b"zTXt", b"Title\0\0" + zlib.compress(b"x")),
    (b"iCCP", b"icc\0\0" + zlib.compress(bytes(200))),
    (b"tRNS", b"\0\1"),
    (b"bKGD", b"\0\1"),
    (b"bKGD", bytes(6)),
    (b"sBIT", b"\5\6\5"),
    (b"PLTE", bytes(range(12))),
    (b"acTL", bytes(8)),
    (b"IDAT", b""),
    (b"WXYZ", b""),
    (b"wxYz", b"1"),
]


def scrambled(body, rng):
    at = rng.randrange(len(body) + 1)
    return rng.choice(
        [
            body[:at],
            body + rng.randbytes(2),
            body[:at] + rng.randbytes(1) + body[at + 1 :],
            body[:at] + bytes(byte ^ 1 << rng.randrange(8) for byte in body[at : at + 1]) + body[at + 1 :],
        ]
    )


def mutated_png(seed_chunks, rng):
    chunks = list(seed_chunks)
    for _ in range(rng.choice([1, 1, 2, 3])):
        at, action = rng.randrange(len(chunks)), rng.randrange(8)
        kind, body = chunks[at]
        if action < 3:
            extra, content = rng.choice(EXTRA_CHUNKS)
            chunks.insert(max(1, at), (extra, scrambled(content, rng) if action == 0 else content))
        elif action == 3:
            chunks[at] = kind, scrambled(body, rng)
        elif action == 4 and len(chunks) > 2:
            chunks[at : at + 1] = rng.choice([[], [chunks[at]] * 2, [(kind, body[:5]), (kind, body[5:])]])
        elif action == 5:
            chunks.insert(rng.randrange(len(chunks)), chunks.pop(at))
        else:
            rows = zlib.decompress(next(body for kind, body in seed_chunks if kind == b"IDAT"))
            chunks = [(k, zlib.compress(scrambled(rows, rng)) if k == b"IDAT" else b) for k, b in chunks]
    return png_of(chunks)


def test_mutated_pngs_get_the_libraries_verdict():
    rng, seeds, verdicts = random.Random(1), png_seeds(), []
    for _ in range(ROUNDS):
        content = mutated_png(rng.choice(seeds), rng)
        image, label = measured(content), measured(content, "pillow")
        if is_refused(image) and image.rule == "too-large":
            continue
        pixels, other, chatter = ask_libraries(content)
        # libpng only warns of a wrong zlib checksum, though it proves the pixels spoilt.
        is_bad = pixels is None or other is None or bool(re.search(r"IDAT: (?!\.*Too m|Extra)", chatter))
        assert is_refused(image) == is_refused(label) == is_bad, (content, image, chatter)
        if not is_bad and pixels.ndim == 2:
            assert label.counts.values == np.unique(pixels).tolist(), content
        verdicts.append(is_bad)
    assert 0.2 < np.mean(verdicts) < 0.8


@pytest.mark.parametrize("kind", LEGAL | ILLEGAL)
@pytest.mark.parametrize("row", [1, 700])
def test_a_bad_code_table_in_any_block_of_a_large_png(kind, row):
    rows = np.random.default_rng(0).integers(0, 256, (800, ZEROS), np.uint8)
    rows[:, 0] = 0
    stream = stream_with((LEGAL | ILLEGAL)[kind], rows[:row].tobytes(), rows[row + 1 :].tobytes())
    content = raw_png(b"", ZEROS - 1, 800)[:33] + png_of([(b"IDAT", stream), (b"IEND", b"")])[8:]
    pixels, other, _ = ask_libraries(content)
    assert (pixels is None) == (other is None) == (kind in ILLEGAL)
    assert is_refused(measured(content)) == is_refused(measured(content, "ids")) == (kind in ILLEGAL)


@pytest.mark.parametrize("chunk", [1000, 1 << 15, 1 << 20])
def test_a_large_photo_is_judged_alike_however_its_stream_is_cut(chunk):
    rows = np.random.default_rng(0).integers(0, 5, (900, 1301), np.uint8)

    def is_intact(pixels, more=b""):
        stream = zlib.compress(pixels.tobytes(), 1)
        parts = [stream[start : start + chunk] for start in range(0, len(stream), chunk)] + [more] * bool(more)
        content = raw_png(b"", 1300, 900)[:33] + png_of([*((b"IDAT", part) for part in parts), (b"IEND", b"")])[8:]
        return png.is_intact(png.parse_plain(content, png.parse_header(content)))

    def with_five(row, column):
        changed = rows.copy()
        changed[row, column] = 5
        return changed

    assert is_intact(rows) and is_intact(with_five(700, 1))
    assert not any(is_intact(with_five(row, 0)) for row in (0, 403, 700, 899))
    assert not (is_intact(rows[:-1]) or is_intact(rows[[0, *range(900)]]) or is_intact(rows, bytes(1 << 18)))


def jpeg_seeds():
    picture = photo(3, 48, 64)
    return [
        encoded(picture, "JPEG"),
        encoded(picture, "JPEG", progressive=True),
        encoded(picture, "JPEG", subsampling=0, restart_marker_blocks=4),
        encoded(picture[..., 0], "JPEG", optimize=True),
        encoded(picture, "JPEG", exif=turned(), icc_profile=bytes(40)),
        encoded(picture, "JPEG", icc_profile=bytes(40)),
    ]


def test_mutated_jpegs_get_the_libraries_verdict():
    rng, seeds, verdicts = random.Random(2), jpeg_seeds(), []
    for _ in range(ROUNDS):
        seed = rng.choice(seeds)
        at = rng.randrange(3, len(seed))
        content = seed[:3] + rng.choice([scrambled(seed[3:], rng), seed[3:at] + seed[at + rng.randrange(40) :]])
        result = measured(content)
        if (is_refused(result) and result.rule == "too-large") or jpeg.is_exotic(content):
            continue
        pixels, other, chatter = ask_libraries(content)
        if pixels is None or other is None:
            assert is_refused(result), content
        elif not chatter:
            assert not is_refused(result), (content, result)
        elif any(words in chatter for words in ("premature end", "bad Huffman", "instead of RST")):
            assert is_refused(result), (content, chatter)
        verdicts.append(is_refused(result))
    assert 0.2 < np.mean(verdicts) < 0.9


@pytest.mark.parametrize("length", range(10, 17))
def test_a_short_colour_profile_gets_pillows_verdict(length):
    clean, body = encoded(photo(4), "JPEG"), b"ICC_PROFILE\0\1\1ab"[:length]
    content = clean[:20] + b"\xff\xe2" + (len(body) + 2).to_bytes(2, "big") + body + clean[20:]
    assert is_refused(measured(content)) == (ask_libraries(content)[0] is None) == (length in (12, 13))


@pytest.mark.parametrize("profile", [b"", bytes(40)])
def test_a_bare_marker_that_only_libjpeg_skips(profile):
    content = encoded(photo(4), "JPEG", icc_profile=profile).replace(b"\xff\xdb", b"\xff\x01\xff\xdb", 1)
    assert ask_libraries(content)[0] is None
    assert is_refused(measured(content))


def test_harmless_jpeg_warnings_hide_no_damage():
    clean = encoded(photo(4), "JPEG")
    oddities = [
        clean.replace(b"JFIF\0\1", b"JFIF\0\2"),
        clean.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
        clean[:-2] + bytes(30) + b"\xff\xd9",
        clean + b"more",
    ]
    for odd in oddities:
        assert not is_refused(measured(odd))
        assert measured(odd[:-300] + b"\xff\xd9").rule == "corrupt-file"
    assert measured(clean[:-400] + bytes(398) + b"\xff\xd9").rule == "corrupt-file"


def filtered(label, filters):
    rows, above = [], np.zeros(label.shape[1], int)
    for row, kind in zip(label.astype(int), filters, strict=True):
        left, corner = np.r_[0, row[:-1]], np.r_[0, above[:-1]]
        near = np.stack([left, above, corner])
        paeth = np.choose(np.abs(near - (left + above - corner)).argmin(0), near)
        rows.append(
            bytes([kind]) + (row - [0, left, above, (left + above) // 2, paeth][kind]).astype(np.uint8).tobytes()
        )
        above = row
    return b"".join(rows)


@pytest.mark.parametrize("is_accelerated", [True, False])
def test_counting_in_bands_equals_counting_pixels(is_accelerated, monkeypatch):
    if not is_accelerated:
        monkeypatch.setattr("labelcheck.formats.accelerators.kornia_rs", None)
    rng = np.random.default_rng(3)
    for turn in range(150):
        monkeypatch.setattr(png_runs, "_LARGE_PIXELS", 0 if turn % 3 else 1 << 20)
        height, width = rng.integers(1, 300), rng.integers(1, 120 if turn % 10 else 1500)
        label = np.zeros((height, width), np.uint8)
        for _ in range(rng.integers(8)):
            y, x = rng.integers(height), rng.integers(width)
            label[y : y + rng.integers(1, 90), x : x + rng.integers(1, 90)] = rng.integers(256)
        kinds = rng.choice(5, rng.integers(1, 5))
        content = raw_png(filtered(label, rng.choice(kinds, height)), width, height)
        assert np.array_equal(Image.open(io.BytesIO(content)), label)
        counts = png_runs.count(png.parse_plain(content, png.parse_header(content))).counts()
        values, firsts, pixels = np.unique(label, return_index=True, return_counts=True)
        assert (counts.values, list(counts.pixels), list(counts.firsts)) == (list(values), list(pixels), list(firsts))


@pytest.mark.parametrize("dtype", ["uint8", "int8", ">u2", "int32", "int64", "uint64", "float16", "float64"])
def test_counting_in_strips_equals_counting_pixels(dtype):
    label = np.random.default_rng(4).integers(0, 100, (50, 30)).astype(dtype).repeat(3, axis=1)
    counter = Counter()
    for strip in np.array_split(label, 7):
        counter.add(strip)
    counts = counter.counts()
    values, firsts, pixels = np.unique(label, return_index=True, return_counts=True)
    assert (counts.values, list(counts.pixels), list(counts.firsts)) == (list(values), list(pixels), list(firsts))


def test_too_many_values_keep_those_that_decide():
    label = np.arange(3 * EXACT_VALUES, dtype=np.float32)
    label[[5000, 6000, 7000]] = 5000.5, np.nan, -np.inf
    counter = Counter()
    counter.add(label)
    counts = counter.counts()
    assert counts.truncated and len(counts.values) < 200 and np.isnan(counts.values[-1])
    assert {-np.inf, 0, 5000.5, label[-1]} <= set(counts.values)


READERS = {
    "pillow": lambda content: np.asarray(Image.open(io.BytesIO(content))),
    "pillow-gray": lambda content: np.asarray(Image.open(io.BytesIO(content)).convert("L")),
    "opencv-gray": lambda content: cv2.imdecode(np.frombuffer(content, np.uint8), 0),
    "opencv-unchanged": lambda content: cv2.imdecode(np.frombuffer(content, np.uint8), -1),
}


@pytest.mark.filterwarnings("ignore:Palette images")
@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("extra", [[], EXTRA_CHUNKS[:1], EXTRA_CHUNKS[1:2], [(b"sBIT", b"\4")], EXTRA_CHUNKS[9:10]])
def test_each_view_is_the_real_readers(reader, extra):
    for chunks in png_seeds():
        content = png_of([*chunks[:-2], *extra, *chunks[-2:]])
        if is_refused(facts := measured(content, reader)):
            assert any(result is None for result in ask_libraries(content)[:2])
            continue
        pixels = READERS[reader](content)
        assert (facts.shape, facts.channels) == (pixels.shape[:2], pixels.shape[2] if pixels.ndim == 3 else 1)
        if pixels.ndim == 2:
            assert facts.counts.values == np.unique(pixels).tolist()


@pytest.mark.parametrize("format", ["BMP", "GIF", "WEBP", "PPM", "TIFF"])
def test_other_formats_whole_and_cut(format):
    for picture in (stripes(1), photo(1)):
        content = encoded(picture, format)
        assert measured(content).shape == picture.shape[:2]
        for end in (20, len(content) // 2, len(content) - 12):
            assert measured(content[:end]).rule == "corrupt-file"


def test_huge_metadata_is_valid_but_over_pillows_limit():
    chunks = png_seeds()[0]
    content = png_of([chunks[0], (b"zTXt", b"Title\0\0" + zlib.compress(bytes(3 << 20))), *chunks[1:]])
    assert "metadata" in measured(content).over_pillow_limit
    assert measured(content, "ids").counts


@pytest.mark.parametrize("pages", [2, 3, 4, 5])
@pytest.mark.parametrize("view", ["image", "ids"])
def test_a_few_grey_pages_are_a_volume(pages, view):
    stack, buffer = np.stack([stripes(1)] * pages), io.BytesIO()
    tifffile.imwrite(buffer, stack, photometric="minisblack")
    facts = measured(buffer.getvalue(), view)
    assert (facts.shape, facts.channels, facts.colored) == (stack.shape, 1, False)


def test_the_uint8_cast_comes_before_the_other_steps():
    assert Loader(cast_uint8=True, reduce_zero_label=True).see([-1, 3, 256, 300], Facts()) == [255, 2, 255, 43]
