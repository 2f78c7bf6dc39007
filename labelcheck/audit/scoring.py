"""Hold labels against what a model sees. The score of a region is a sum of logarithms.

Its weights began as a logistic fit on three datasets, and their optimum is flat.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from labelcheck.audit.grids import on_cells, stretched
from labelcheck.audit.regions import SMALLEST, regions_in
from labelcheck.formats.raster import Array

_LOOKS, _OWN, _WHOLE = 2.0, 0.75, 1.25
"""For a region that looks like one other class, and unlike its own: cell by cell, and as a whole."""
_SIZE, _LARGE = 3.0, 0.05
_RARE_OWN, _RARE_LOOKS, _COMMON = 1.0, 0.5, 300
"""A model is trusted less on a class that few samples hold."""
_HABIT = 30.0
"""It is taken off, times the squared share of a class that the model usually takes for the other."""
_LEAST, _LEAST_OF_A_WHOLE, _DOUBT_OF_AN_ID = 1e-4, 3e-3, 5e-3
_SURE_ERRORS, _SURE_SKILL, _SURE_FIT = 3.0, 0.05, 0.85


class Seen(NamedTuple):
    prediction: Array
    """Ids, or probabilities with the classes first."""
    opinion: Callable[[Array], Array] | None = None
    """From the weights of a region's cells to the probabilities of its class."""


class Suspect(NamedTuple):
    sample: int
    score: float
    labelled: int
    looks_like: int
    box: tuple[float, ...]
    """In shares of the image."""


def rank(labels: Callable[[int], Array], count: int, views: Iterable[Seen], classes: int) -> list[Suspect] | None:
    """Each sample's most suspect region, the highest first. None if the model is no better than chance."""
    habits, holders, recalls = np.zeros((classes, classes)), np.zeros(classes), np.zeros(classes)
    candidates, fits = [], []
    for index, seen in enumerate(views):
        label = labels(index)
        shares = _shares(seen.prediction, label.shape, classes)
        candidates.append(np.array(list(_candidates(label, shares, seen)), np.float32).reshape(-1, 7))
        held, means = _means_by_class(label, shares)
        # A sample has one vote, so a few large faults do not pass for a habit. The power keeps only what is sure.
        habits[held] += _means_by_class(label, np.square(shares * shares))[1]
        recalls[held] += means[:, held].diagonal()
        holders[held] += 1
        others, other_means = _means_by_class(on_cells(labels((index + count // 2) % count), label.shape), shares)
        if len(held) and len(others):
            fits.append((means[:, held].diagonal().mean(), other_means[:, others].diagonal().mean()))
    if np.count_nonzero(holders) < 2 or not _beats_chance(np.array(fits)):
        return None
    trust = np.log(np.minimum(holders + 1, _COMMON) / _COMMON)
    credit = _RARE_LOOKS * trust + np.log(recalls / (holders + 1) + 0.02)
    allowance = _RARE_OWN * trust[:, None] + credit - _HABIT * (habits / (holders[:, None] + 1)) ** 2
    suspects = []
    for index, rows in enumerate(candidates):
        if len(rows):
            own, looks = rows[:, 1:3].astype(int).T
            best = (scores := rows[:, 0] + allowance[own, looks]).argmax()
            score = 1 / (1 + np.exp(-scores[best] / 4))
            suspects.append(Suspect(index, float(score), int(own[best]), int(looks[best]), (*rows[best, 3:].tolist(),)))
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _beats_chance(fits: Array) -> bool:
    """Each row says how a prediction fits its own label, and a stranger's. So "the sky is at the top" earns nothing."""
    if len(fits) < 2:
        return bool(len(fits) and fits[0, 0] >= _SURE_FIT)
    gains = fits[:, 0] - fits[:, 1]
    skill, errors = (
        gains.mean() / (1 - fits[:, 1].mean() + 1e-6),
        gains.mean() / (gains.std(ddof=1) + 1e-6) * len(gains) ** 0.5,
    )
    return bool((errors >= _SURE_ERRORS and skill >= _SURE_SKILL) or fits[:, 0].mean() >= _SURE_FIT)


def _shares(prediction: Array, cells: tuple[int, ...], classes: int) -> Array:
    """With the classes last. Ids are blurred, so that a thin disagreement is a weak one."""
    if prediction.ndim == 3:
        return stretched(prediction, cells)
    planes = (cv2.GaussianBlur((prediction == value).astype(np.float32), (0, 0), 1) for value in range(classes))
    return np.asarray(np.stack(list(planes), -1).clip(_DOUBT_OF_AN_ID))


def _candidates(label: Array, shares: Array, seen: Seen) -> Iterator[tuple[float, ...]]:
    """Evidence, class, likely class and box: of each labelled region, and of each blob in one that looks otherwise."""
    likeliest = shares.argmax(axis=-1)
    said = seen.prediction if seen.prediction.shape == label.shape else likeliest  # Ids, before their blur.
    blobs = np.where((label >= 0) & (likeliest != label), label * shares.shape[-1] + likeliest, -1)
    for inside, weights in (region for codes in (label, blobs) for region in regions_in(codes)):
        own, mean, size = int(label[inside][0]), weights[inside] @ shares[inside], inside.mean()
        if not seen.opinion and (said[inside] == own).all():
            continue
        looks = int(np.where(np.arange(len(mean)) == own, -1, mean).argmax())
        evidence = _LOOKS * np.log(mean[looks] + _LEAST) + _SIZE * np.log(size / (size + _LARGE))
        evidence -= (_OWN if seen.opinion else _WHOLE) * np.log(mean[own] + _LEAST)
        if seen.opinion:
            evidence -= _WHOLE * np.log(seen.opinion(weights)[own] + _LEAST_OF_A_WHOLE)
        left, top, width, height = np.divide(cv2.boundingRect(inside.view(np.uint8)), label.shape[::-1] * 2)
        yield evidence, own, looks, left, top, left + width, top + height


def _means_by_class(label: Array, shares: Array) -> tuple[Array, Array]:
    """The classes that the label holds, and the mean probabilities over each."""
    held = np.flatnonzero(np.bincount(label.ravel() + 1)[1:] >= SMALLEST * label.size)
    masks = (label.ravel() == held[:, None]).astype(np.float32)
    return held, masks @ shares.reshape(label.size, -1) / masks.sum(axis=1, keepdims=True)
