"""The page draws no file at a size that only its header declares."""

import sys
import zlib
from pathlib import Path

import pytest
from make import FOUR, encoded, pairs, photo, png_chunk, put, run

resource = pytest.importorskip("resource")


def tall_bmp():
    data = bytearray(encoded(photo(2, 480, 640), "BMP"))
    data[24] ^= 2
    return bytes(data)


def huge_png():
    header = (20_000).to_bytes(4, "big") * 2 + bytes([8, 2, 0, 0, 0])
    return b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + png_chunk(b"IDAT", zlib.compress(bytes(99_999))[:-9])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
@pytest.mark.parametrize(("name", "content"), [("images/{}.bmp", tall_bmp), ("images/{}.png", huge_png)])
def test_a_damaged_header_costs_no_memory(data, name, content):
    put(pairs(data, count=4, images=name) / name.format(2), content())

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (3 << 29,) * 2)

    done = run("scan", data, *FOUR, "--html", "page.html", "--jobs", 1, preexec_fn=limit)
    assert done.returncode == 1 and name.format(2) in Path("page.html").read_text()
