"""Find the pictures that may be copies of each other, without comparing all pairs.

A gist holds the 8 x 8 lowest cosine waves of a sketch. Flipping a picture changes only their signs, and transposing it
transposes them. So a tree that splits by their sizes keeps a picture and its turned copy in one leaf.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from msgspec import Struct

from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import Budget
from labelcheck.model.copies import GIST_BYTES
from labelcheck.model.facts import Problem
from labelcheck.model.fits import Turn

_TURNS: tuple[Turn, ...] = (
    "none",
    "mirror",
    "flip",
    "rotate-180",
    "transpose",
    "rotate-right",
    "rotate-left",
    "transverse",
)
_WAVES, _SIDE = 8, 16
_LEAST_LIKENESS, _CLOSE_SECOND = 0.8, 0.05
_ORDERS = np.arange(_WAVES)
_SIGNS = np.stack([np.outer(down**_ORDERS, across**_ORDERS) for down in (1, -1) for across in (1, -1)])
# The coarsest waves are much alike in all pictures, so they count least.
_WEIGHTS = np.hypot(*np.meshgrid(_ORDERS, _ORDERS)) ** 1.5
# The rim counts less, since a crop cuts it off.
_TAPER = np.sin((np.arange(_SIDE) + 0.5) * np.pi / _SIDE)
_WINDOW = np.outer(_TAPER, _TAPER).astype(np.float32)


class Gists(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    gists: bytes = b""


class TakeGists(Struct, frozen=True):
    planes: tuple[bytes, ...]

    def run(self, budget: Budget) -> Gists:
        small = (cv2.imdecode(np.frombuffer(plane, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_8) for plane in self.planes)
        return Gists(None, b"".join(gist_of(np.asarray(gray)).tobytes() for gray in small))


def gist_of(gray: Array) -> Array:
    small = cv2.resize(gray, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    waves = cv2.dct((small - small.mean()) * _WINDOW)[:_WAVES, :_WAVES] * _WEIGHTS
    return np.asarray(np.rint(waves * (127 / (np.abs(waves).max() or 1))), np.int8).ravel()


def likeliest_turns(original: Array, copy: Array) -> list[tuple[Turn, float]]:
    """Takes two gists. A picture that is nearly symmetric has two."""
    likeness = (_turned(_unit(original[None])) @ _unit(copy[None])[0])[:, 0]
    ranked = sorted(zip(_TURNS, likeness.tolist(), strict=True), key=lambda turn: -turn[1])
    return [turn for turn in ranked[:2] if turn[1] > ranked[0][1] - _CLOSE_SECOND]


class Lookalikes(Struct, frozen=True, array_like=True):
    problem: Problem | None = None
    triples: bytes = b""
    """Little-endian 32-bit integers: the places of an earlier and a later gist, and a score for how alike they are."""


class FindLookalikes(Struct, frozen=True):
    """Search one random tree of gists."""

    gists: bytes
    leaf: int
    each: int
    """How many lookalikes a gist may have."""
    seed: int

    def run(self, budget: Budget) -> Lookalikes:
        """For each gist, the likest earlier ones in its leaf. So many copies give a tree of links, not all pairs."""
        gists = np.frombuffer(self.gists, np.int8).reshape(-1, GIST_BYTES)
        triples = []
        for leaf in _leaves(gists, self.leaf, np.random.RandomState(self.seed)):
            units = _unit(gists[leaf])
            likeness = np.full((len(leaf), len(leaf)), -1, np.float32)
            for turned in _turned(units):
                np.maximum(likeness, units @ turned.T, out=likeness)
            likeness, rows = np.tril(likeness, -1), np.arange(len(leaf))
            for _ in range(self.each):
                columns = likeness.argmax(axis=1)
                best = likeness[rows, columns]
                triples.append(np.column_stack([leaf[columns], leaf, 1e6 * best])[best >= _LEAST_LIKENESS])
                likeness[rows, columns] = 0
        return Lookalikes(None, np.concatenate(triples).astype("<i4").tobytes())


def _leaves(gists: Array, most: int, random: np.random.RandomState) -> Iterator[Array]:
    """Halves the gists again and again, each time along the line through two of them."""
    sizes = np.abs(_unit(gists)).reshape(-1, _WAVES, _WAVES)
    sizes = (sizes + sizes.swapaxes(1, 2)).reshape(-1, GIST_BYTES)
    parts = [np.arange(len(gists))]
    while parts:
        if len(part := parts.pop()) <= most:
            yield np.sort(part)
        else:
            one, other = sizes[part[random.randint(len(part), size=2)]]
            parts += np.array_split(part[np.argsort(sizes[part] @ (one - other), kind="stable")], 2)


def _unit(gists: Array) -> Array:
    vectors = gists.astype(np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
    return vectors


def _turned(units: Array) -> Array:
    """By turn, in the order of `_TURNS`, and then by gist."""
    squares = units.reshape(-1, _WAVES, _WAVES)
    turned = [side * signs.astype(np.float32) for side in (squares, squares.swapaxes(1, 2)) for signs in _SIGNS]
    return np.stack(turned).reshape(len(_TURNS), -1, GIST_BYTES)
