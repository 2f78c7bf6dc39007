"""Spoil a tenth of a dataset's labels, and give the share of the audit's top tenth that was spoilt. Chance is 0.10.

Usage: python scripts/measure_audit.py DATA[:BACKGROUND] ...

DATA has images/ and masks/, whose PNGs hold class ids, and 255 for void. An object that is left out is never of the
class BACKGROUND. Where cleanlab is installed, its soft minimum gets the same probabilities.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from PIL import Image

from labelcheck.audit import auditing, scoring
from labelcheck.audit.grids import stretched
from labelcheck.report.outputs import Outputs

KINDS, SEEDS, VOID = ("another class", "left out", "swapped"), 3, 255


def region_of(label: np.ndarray, random: np.random.Generator, spared: int) -> np.ndarray | None:
    """One that covers 1% to 30% of the image."""
    regions = []
    for value in {*np.unique(label).tolist()} - {VOID, spared}:
        _, parts, stats, _ = cv2.connectedComponentsWithStats((label == value).astype(np.uint8))
        regions += [(parts, part) for part in range(1, len(stats)) if 0.01 <= stats[part, -1] / label.size < 0.3]
    return np.equal(*regions[random.integers(len(regions))]) if regions else None


def spoilt(
    label: np.ndarray, kind: str, random: np.random.Generator, classes: list[int], background: int
) -> np.ndarray | None:
    if kind == "swapped":
        large = np.flatnonzero(np.bincount(label.ravel())[:VOID] >= 0.01 * label.size)
        if len(large) < 2:
            return None
        one, other = random.choice(large, 2, replace=False)
        return np.select([label == one, label == other], [other, one], label)
    if (region := region_of(label, random, background if kind == "left out" else VOID)) is None:
        return None
    if kind == "another class":
        return np.where(region, random.choice([each for each in classes if each != label[region][0]]), label)
    around = label[(cv2.dilate(region.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0) & ~region & (label != VOID)]
    return np.where(region, np.bincount(around).argmax(), label) if around.size else None


def orders(root: Path, classes: int) -> dict[str, list[str]]:
    """The samples, the most suspect first: by the audit, and by cleanlab."""
    qualities = []

    def also_cleanlab(labels, views: Iterable[scoring.Seen]) -> Iterator[scoring.Seen]:
        from cleanlab.segmentation.rank import get_label_quality_scores

        for index, seen in enumerate(views):
            label = labels(index)
            shares = stretched(seen.prediction, label.shape)[label >= 0].T[None, :, None]
            known = label[label >= 0][None, None]
            qualities.append(get_label_quality_scores(known, shares, verbose=False)[0][0] if known.size else 1)
            yield seen

    def rank(labels, count, views, classes):
        return scoring.rank(labels, count, also_cleanlab(labels, views) if find_spec("cleanlab") else views, classes)

    flags = {"classes": classes, "ignore": VOID}
    with patch.object(auditing, "rank", rank):
        report, _ = auditing.audit([root], flags, auditing.AuditOptions(), Outputs(None, True, None, None))
    failing = {*(sample.id for sample in report.dataset.samples)} - {each.sample for each in report.ranking}
    ids = [sample.id for sample in report.dataset.samples if sample.id not in failing]
    return {"labelcheck": [each.sample for each in report.ranking], "cleanlab": [ids[i] for i in np.argsort(qualities)]}


def measure(data: Path, background: int) -> None:
    labels = {path.stem: np.array(Image.open(path)) for path in sorted((data / "masks").iterdir())}
    classes = sorted({value for label in labels.values() for value in np.unique(label).tolist()} - {VOID})
    shares = defaultdict(list)
    for kind, seed in ((kind, seed) for kind in KINDS for seed in range(SEEDS)):
        random, planted = np.random.default_rng(seed), set()
        with tempfile.TemporaryDirectory() as name:
            (root := Path(name)).joinpath("images").symlink_to((data / "images").absolute())
            (root / "masks").mkdir()
            for stem in random.permutation(list(labels)).tolist():
                is_wanted = len(planted) < len(labels) // 10
                if is_wanted and (wrong := spoilt(labels[stem], kind, random, classes, background)) is not None:
                    planted.add(stem)
                    Image.fromarray(wrong.astype(np.uint8)).save(root / f"masks/{stem}.png")
                else:
                    (root / f"masks/{stem}.png").symlink_to((data / f"masks/{stem}.png").absolute())
            for tool, order in orders(root, max(classes) + 1).items():
                shares[kind, tool].append(len(planted.intersection(order[: len(planted)])) / len(planted))
    print(
        data.name,
        *(f"{kind}, {tool}: {np.mean(own):.2f}" for (kind, tool), own in shares.items()),
        sep="; ",
        flush=True,
    )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        folder, _, number = argument.partition(":")
        measure(Path(folder), int(number or VOID))
