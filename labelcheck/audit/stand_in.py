"""Small classifiers on the features stand in for a model. Each sample is seen by those of the other folds."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from labelcheck.audit.features import STEP, unit
from labelcheck.audit.grids import on_cells
from labelcheck.audit.regions import regions_in
from labelcheck.audit.scoring import Seen
from labelcheck.audit.shelf import Shelf
from labelcheck.formats.raster import Array

_MOST_CELLS, _MOST_REGIONS = 40_000, 10_000
"""What the two classifiers learn from, however large the dataset is."""
_STEPS, _BATCH, _RATE, _MOMENTUM, _DECAY = 200, 512, 0.5, 0.9, 1e-3
_SHRINKAGE, _HEAT, _HEAT_OF_NEIGHBOURS = 0.3, 3.0, 0.07

Classifier = Callable[[Array], Array]
_Example = tuple[Array, int, int]
"""Features, class and fold."""


def seen_by_other_folds(labels: Callable[[int], Array], features: Shelf, folds: Array, classes: int) -> Iterator[Seen]:
    """Nothing, if some fold has no other to learn from."""
    cells, regions = _examples(labels, features, folds, classes)
    models = {}
    for fold in np.unique(folds):
        tables = [[example for example in own if example[2] != fold] for own in (cells, regions)]
        if not all(tables):
            return
        models[fold] = _of_patches(*_table(tables[0], classes)), _of_regions(*_table(tables[1], classes))
    for index, fold in enumerate(folds):
        (of_patches, of_regions), grid = models[fold], features[index]
        patches, patch_of = _patches(grid, labels(index).shape)
        yield Seen(
            of_patches(patches).T.reshape(classes, *grid.shape[:2]), partial(_opinion, of_regions, patches, patch_of)
        )


def _examples(
    labels: Callable[[int], Array], features: Shelf, folds: Array, classes: int
) -> tuple[list[_Example], list[_Example]]:
    counts = sum(
        (np.bincount(labels(i).ravel() + 1, minlength=classes + 1) for i in range(len(folds))), np.zeros(classes + 1)
    )
    chance = (counts + 800) ** -0.5  # Halfway to balanced classes. The 800 keep a speck from being drawn whole.
    chance[0] = 0
    chance *= _MOST_CELLS / max(chance @ counts, 1e-9)
    random = np.random.default_rng(0)
    cells: list[_Example] = []
    regions: list[_Example] = []
    for index in random.permutation(len(folds)).tolist():
        label = labels(index)
        patches, patch_of = _patches(features[index], label.shape)
        drawn = random.random(label.shape) < chance[label + 1]
        cells += [(own, value, folds[index]) for own, value in zip(patches[patch_of[drawn]], label[drawn], strict=True)]
        for inside, weights in regions_in(label) if len(regions) < _MOST_REGIONS else ():
            regions.append((_pooled(patches, patch_of, weights), label[inside][0], folds[index]))
    return cells, regions


def _patches(grid: Array, cells: tuple[int, ...]) -> tuple[Array, Array]:
    """The features as rows, and the row of each cell."""
    rows, columns, depth = grid.shape
    return grid.reshape(-1, depth).astype(np.float32) / STEP, on_cells(
        np.arange(rows * columns).reshape(rows, columns), cells
    )


def _pooled(patches: Array, patch_of: Array, weights: Array) -> Array:
    return np.bincount(patch_of.ravel(), weights.ravel(), len(patches)).astype(np.float32) @ patches


def _opinion(classifier: Classifier, patches: Array, patch_of: Array, weights: Array) -> Array:
    return classifier(_pooled(patches, patch_of, weights))


def _table(examples: list[_Example], classes: int) -> tuple[Array, Array]:
    return np.array([each[0] for each in examples]), np.eye(classes, dtype=np.float32)[[each[1] for each in examples]]


def _of_patches(features: Array, targets: Array) -> Classifier:
    """Softmax regression."""
    random = np.random.default_rng(0)
    weights, bias = np.zeros((features.shape[1], targets.shape[1]), np.float32), np.log(targets.mean(axis=0) + 1e-6)
    speed, bias_speed = np.zeros_like(weights), np.zeros_like(bias)
    for step in range(_STEPS):
        batch = random.integers(len(features), size=_BATCH)
        error = (_softmax(features[batch] @ weights + bias) - targets[batch]) / _BATCH
        speed = _MOMENTUM * speed + features[batch].T @ error + _DECAY * weights
        bias_speed = _MOMENTUM * bias_speed + error.sum(axis=0)
        weights -= _RATE * (1 - step / _STEPS) * speed
        bias -= _RATE * (1 - step / _STEPS) * bias_speed
    return lambda patches: _softmax(patches @ weights + bias)


def _of_regions(features: Array, targets: Array) -> Classifier:
    """The mean of a linear discriminant and a vote of the nearest regions. Regions are few, so both are kept unsure."""
    counts = targets.sum(axis=0) + 1e-3
    means = targets.T @ features / counts[:, None]
    within = (features.T @ features - means.T * counts @ means) / len(features)
    within += (_SHRINKAGE * within.diagonal().mean() + 1e-6) * np.eye(len(within))
    weights = np.linalg.solve(within, means.T)
    bias, directions = np.log(counts) - (means * weights.T).sum(axis=1) / 2, unit(features)

    def classify(region: Array) -> Array:
        votes = _softmax(directions @ unit(region) / _HEAT_OF_NEIGHBOURS) @ targets
        return np.asarray((_softmax((region @ weights + bias) / _HEAT) + votes) / 2)

    return classify


def _softmax(logits: Array) -> Array:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))
