"""Measure `label-misfit` on any datasets: its alarms on untouched pairs, and how many planted faults it finds.

Usage: python scripts/measure_deep.py [--most 40] FOLDER...

Each folder is read as `labelcheck scan FOLDER` reads it, with its labelcheck.toml. No file is changed: the faults are
planted in the sketches. In each of three rounds, every third label gets one.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np
from msgspec.structs import replace

from labelcheck import pipeline
from labelcheck.deep import label_fits
from labelcheck.deep.misfits import misfits_in, untold_in
from labelcheck.deep.sketchbook import Sketchbook
from labelcheck.discovery import discover
from labelcheck.formats.raster import Array
from labelcheck.measure.measurer import Measurer
from labelcheck.measure.sketches.sketching import pixels_of
from labelcheck.model.facts import Facts
from labelcheck.model.sketches import SIDE, Comparisons, Sketch

Pair = tuple[Sketch, Sketch]
Round = tuple[dict[int, str], Comparisons]
"""The faults by sample, and what the workers found."""

FAULTS = ("mirrored", "flipped", "turned", "transposed", "shifted", "letterboxed", "swapped")
_RUNS = 4


def spoiled(label: Sketch, fault: str, chance: random.Random) -> Sketch:
    """A shift is by 4% to 12% of the side, in any direction."""
    angle, length = chance.uniform(0, 2 * np.pi), chance.uniform(0.04, 0.12) * SIDE
    shift = np.array([[1, 0, length * np.cos(angle)], [0, 1, length * np.sin(angle)]])
    aspect = label.height / label.width if abs(label.height / label.width - 1) > 0.05 else 3 / 4
    x, y = (1, aspect) if aspect < 1 else (1 / aspect, 1)
    letterbox = np.array([[x, 0, (1 - x) * (SIDE - 1) / 2], [0, y, (1 - y) * (SIDE - 1) / 2]])
    changes: dict[str, Callable[[Array], Array]] = {
        "mirrored": np.fliplr,
        "flipped": np.flipud,
        "turned": np.rot90,
        "transposed": lambda plane: plane.swapaxes(0, 1),
        "shifted": lambda plane: cv2.warpAffine(plane, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE),
        "letterboxed": lambda plane: cv2.warpAffine(plane, letterbox, (SIDE, SIDE)),
    }
    planes = (np.ascontiguousarray(changes[fault](plane)) for plane in pixels_of(label))
    return replace(label, planes=tuple(cv2.imencode(".png", plane)[1].tobytes() for plane in planes))


def rounds_of(pairs: Sequence[Pair], measurer: Measurer) -> Iterator[Round]:
    """The first round is untouched. Swapped labels change places with one from half the dataset away."""
    chance = random.Random(len(pairs))
    for first in (len(pairs), 0, 1, 2):
        labels, faults = [label for _, label in pairs], dict[int, str]()
        for sample in range(first, len(pairs), 3):
            fault, other = chance.choice(FAULTS), (sample + len(pairs) // 2) % len(pairs)
            if sample in faults or labels[sample].is_flat:
                continue
            if fault != "swapped":
                labels[sample], faults[sample] = spoiled(labels[sample], fault, chance), fault
            elif other not in faults and not labels[other].is_flat and labels[other] != labels[sample]:
                labels[sample], labels[other] = labels[other], labels[sample]
                faults[sample] = faults[other] = fault
        with Sketchbook() as book:
            for (image, _), label in zip(pairs, labels, strict=True):
                book.add([Facts(sketch=image)], [Facts(sketch=label)])
            fits = label_fits.fit_labels(book, measurer)
            yield faults, Comparisons(fits, label_fits.find_owners(book, fits, [], measurer))


def tally(rounds: Sequence[Round]) -> Counter[str]:
    untouched = rounds[0][1]
    alarms = misfits_in(untouched)
    weak, bare = untold_in(untouched, alarms)
    counts = Counter(pairs=len(untouched.fits), alarms=len(alarms), untold=len(weak) + bare)
    for faults, found in rounds[1:]:
        misfits = misfits_in(found)
        for sample, fault in faults.items():
            counts.update([fault, "planted"] + [f"found {fault}", "found planted"] * ((sample, 0) in misfits))
    return counts


def line(name: str, counts: Counter[str]) -> str:
    found = ", ".join(f"{fault} {counts[f'found {fault}']}/{counts[fault]}" for fault in ("planted", *FAULTS))
    return f"{name}: {counts['pairs']} pairs, {counts['alarms']} alarms, {counts['untold']} not told; {found}"


def measure(folder: str, most: int) -> Counter[str]:
    """Takes the pairs in a few unbroken runs, so that neighbours in a video stay neighbours."""
    target = pipeline.target_of([folder], {"deep": True})
    with Measurer(target.settings) as measurer:
        source = discover(target, measurer)
        view = pipeline.settings_for(source, target.settings).view
        samples = [sample for sample in source.dataset.samples if sample.is_pair]
        if len(samples) > most:
            run = max(1, most // _RUNS)
            samples = [samples[n * (len(samples) - run) // (_RUNS - 1) + i] for n in range(_RUNS) for i in range(run)]
        images = list(source.facts((sample.images[0], "image") for sample in samples))
        labels = list(source.facts((sample.labels[0], view) for sample in samples))
        pairs = [(x.sketch, y.sketch) for x, y in zip(images, labels, strict=True) if x.sketch and y.sketch]
        return tally(list(rounds_of(pairs, measurer)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", metavar="FOLDER")
    parser.add_argument("--most", type=int, default=40, help="pairs of each dataset")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    for folder in arguments.folders:
        total.update(counts := measure(folder, arguments.most))
        print(line(folder, counts), flush=True)
    print(line("all", total))


if __name__ == "__main__":
    main()
