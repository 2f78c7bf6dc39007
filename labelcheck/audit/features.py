"""The features of all photos: from the cache or the backbone, and then made small."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import xxhash

from labelcheck.audit.backbone import Backbone
from labelcheck.audit.grids import Packed, ShrinkPhoto, grid_for, packed
from labelcheck.audit.shelf import Shelf
from labelcheck.errors import LabelcheckError
from labelcheck.files.address import Ref
from labelcheck.files.stores import Store
from labelcheck.formats.raster import Array
from labelcheck.measure.cache import Cache
from labelcheck.measure.measurer import Measurer
from labelcheck.sampling import spread

STEP = 16
"""Whitened features are kept as bytes, in sixteenths. That covers eight deviations."""
_DIMENSIONS = 128
_PHOTOS_TO_FIT, _AT_ONCE = 80, 8
_CACHE_BYTES = 32 << 30
_FOLDS, _NEAR_COPY = 5, 0.9


class Photo(NamedTuple):
    ref: Ref
    size: tuple[int, ...]
    orientation: int
    digest: str


class Features:
    def __init__(self, backbone: Backbone, store: Store, measurer: Measurer, *, is_cached: bool) -> None:
        self._backbone, self._store, self._measurer = backbone, store, measurer
        seed = xxhash.xxh3_64_intdigest(backbone.identity.encode(errors="replace"))
        self._cache, self._prefix = Cache("features", seed, _CACHE_BYTES) if is_cached else None, f"{seed:x}"
        self._first: dict[Photo, tuple[Array, Array]] = {}

    def close(self) -> None:
        if self._cache:
            self._cache.close(tidy=True)

    def shelve(self, photos: Sequence[Photo], shelf: Shelf, ticks: Iterator[object]) -> Array:
        """Puts each photo's patches on the shelf, and returns each one's fold."""
        some = spread(photos, _PHOTOS_TO_FIT)
        for photo, own in zip(some, self._of(some), strict=True):
            self._first[photo] = own
            next(ticks, None)
        project = _projection(np.concatenate([own.reshape(-1, own.shape[-1]) for own, _ in self._first.values()]))
        wholes, rest = [], self._of([photo for photo in photos if photo not in self._first])
        for photo in photos:
            patches, whole = self._first.get(photo) or next(rest)
            shelf.append(project(patches))
            wholes.append(whole.astype(np.float16))
            if photo not in self._first:
                next(ticks, None)
        next(ticks, None)
        return folds_of(np.array(wholes, np.float32))

    def _of(self, photos: Sequence[Photo]) -> Iterator[tuple[Array, Array]]:
        for start in range(0, len(photos), 256):
            chunk = photos[start : start + 256]
            keys = [(f"{self._prefix} {x.digest} {x.ref.member} {x.orientation}".encode(), b"") for x in chunk]
            known = self._cache.get(keys) if self._cache else [None] * len(chunk)
            fresh = self._computed([photo for photo, answer in zip(chunk, known, strict=True) if not answer])
            for key, answer in zip(keys, known, strict=True):
                if not answer:
                    answer = next(fresh)
                    if self._cache:
                        self._cache.put(key, answer)
                steps, scales, whole = (each.array for each in msgspec.msgpack.decode(answer, type=list[Packed]))
                yield steps * scales, whole

    def _computed(self, photos: Sequence[Photo]) -> Iterator[bytes]:
        """As the cache holds them: a byte for each number, and a scale for each patch."""
        side, patches = self._backbone.patch_side, self._backbone.patches
        sizes = (grid_for(photo.size, patches) for photo in photos)
        answers = self._measurer.run(
            ShrinkPhoto(self._store.resolve(photo.ref), (rows * side, columns * side), photo.orientation)
            for photo, (rows, columns) in zip(photos, sizes, strict=True)
        )
        for start in range(0, len(photos), _AT_ONCE):
            batch = [(photo, next(answers)) for photo in photos[start : start + _AT_ONCE]]
            for photo, answer in batch:
                if answer.problem:  # The scan has just read it.
                    raise LabelcheckError(f"cannot read {photo.ref.path}: {answer.problem.message}")
            for own, whole in self._backbone.features([answer.array for _, answer in batch]):
                scales = np.abs(own).max(axis=-1, keepdims=True) / 127 + np.float32(1e-9)
                yield msgspec.msgpack.encode([*map(packed, (np.rint(own / scales).astype(np.int8), scales, whole))])


def _projection(patches: Array) -> Callable[[Array], Array]:
    """To the directions in which these patches differ most, each with the same spread."""
    centre = patches.mean(axis=0)
    variances, axes = np.linalg.eigh((patches - centre).T @ (patches - centre) / len(patches))
    variances, axes = variances[-_DIMENSIONS:].clip(0), axes[:, -_DIMENSIONS:]
    whiten = axes / np.sqrt(variances + 1e-3 * variances.mean() + 1e-9) * STEP
    return lambda features: np.rint((features - centre) @ whiten).clip(-127, 127).astype(np.int8)


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def folds_of(wholes: Array) -> Array:
    """Runs of neighbouring files, which keeps the frames of a video together. A near copy joins its original.

    No fold grows past half, or a dataset of look-alikes would leave the others nothing to learn from.
    """
    directions = unit(wholes - wholes.mean(axis=0))
    folds = np.arange(len(wholes)) * _FOLDS // len(wholes)
    sizes = np.bincount(folds)
    for start in range(1, len(wholes), 128):
        for index, likeness in enumerate(directions[start : start + 128] @ directions[: start + 128].T, start):
            likest = likeness[:index].argmax()
            if likeness[likest] >= _NEAR_COPY and 2 * sizes[folds[likest]] < len(wholes):
                sizes[folds[index]] -= 1
                sizes[folds[likest]] += 1
                folds[index] = folds[likest]
    return folds
