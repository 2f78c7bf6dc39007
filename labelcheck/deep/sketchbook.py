"""The sketches of all samples, in a temporary file. Memory holds sixteen bytes for each sample."""

import tempfile
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import msgspec

from labelcheck.errors import MachineFault
from labelcheck.model.facts import Facts
from labelcheck.model.sketches import Sketch


class Page(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Parallel to a sample's images and labels. None where a file could not be read."""

    images: tuple[Sketch | None, ...]
    labels: tuple[Sketch | None, ...]


_decode = msgspec.msgpack.Decoder(Page).decode


class Sketchbook:
    """`book[i]` is the page of `dataset.samples[i]`."""

    def __init__(self, *, heeds_exif: bool = False) -> None:
        self._heeds_exif = heeds_exif
        self._file: IO[bytes] | None = None
        self._starts, self._lengths, self._end = array("Q"), array("Q"), 0

    def close(self) -> None:
        if self._file:
            self._file.close()

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, sample: int) -> Page:
        with self._at(self._starts[sample]) as file:
            return _decode(file.read(self._lengths[sample]))

    def add(self, images: Sequence[Facts], labels: Sequence[Facts]) -> None:
        self._starts.append(0)
        self._lengths.append(0)
        self._write(-1, Page(tuple(map(self._as_read, images)), tuple(label.sketch for label in labels)))

    def set_label(self, sample: int, place: int, sketch: Sketch) -> None:
        page = self[sample]
        self._write(sample, Page(page.images, (*page.labels[:place], sketch, *page.labels[place + 1 :])))

    def _write(self, sample: int, page: Page) -> None:
        rest = msgspec.msgpack.encode(page)
        self._starts[sample], self._lengths[sample] = self._end, len(rest)
        with self._at(self._end) as file:
            self._end += len(rest)
            while rest:
                rest = rest[file.write(rest) :]

    def _as_read(self, image: Facts) -> Sketch | None:
        if image.sketch and self._heeds_exif:
            return msgspec.structs.replace(image.sketch, orientation=image.orientation)
        return image.sketch

    @contextmanager
    def _at(self, offset: int) -> Iterator[IO[bytes]]:
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._file.seek(offset)
            yield self._file
        except OSError as error:
            raise MachineFault(
                f"cannot keep the sketches in a temporary file: {error.strerror}. Set TMPDIR to a disk with free space"
            ) from None
