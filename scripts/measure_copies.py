"""Plant near copies among real photos, and compare `--deep` with ImageHash's perceptual hash.

    pip install ImageHash
    python scripts/measure_copies.py DATASET [DATASET ...] [--images GLOB] [--alarms alarms.jpg]

Each dataset gives up to 40 photos, shrunk to 384 pixels. Every second one gets one changed copy. A planted copy is
found if it is linked to its original, also through others. Any other link is an alarm. It may be a true copy that the
dataset came with, so look at the picture of the alarms.
"""

import argparse
import io
import itertools
from collections import Counter, defaultdict
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from labelcheck.api import find_layout
from labelcheck.deep.near_copies import find_copies
from labelcheck.deep.sketchbook import Sketchbook
from labelcheck.measure.measurer import Measurer
from labelcheck.measure.sketches.sketching import sketch_photo
from labelcheck.model.copies import groups_of
from labelcheck.model.facts import Facts
from labelcheck.settings import Settings

PHOTOS, SIDE = 40, 384


def saved(image, quality):
    image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(buffer)


def resized(image, random):
    factor, method = random.uniform(0.5, 0.9), Image.Resampling(random.choice([0, 2, 3]))
    return image.resize((round(image.width * factor), round(image.height * factor)), method)


def cropped(image, random):
    left, top, right, bottom = (random.uniform(0, 0.05, 4) * (image.size * 2)).round()
    return image.crop((left, top, image.width - right, image.height - bottom))


CHANGES = {
    "re-encoded": lambda image, random: saved(image, int(random.integers(40, 80))),
    "resized": resized,
    "flipped": lambda image, random: image.transpose(Image.Transpose(random.integers(2))),
    "turned": lambda image, random: image.transpose(Image.Transpose(random.integers(2, 5))),
    "brightened": lambda image, random: ImageEnhance.Brightness(image).enhance(random.choice([0.75, 1.15, 1.3])),
    "cropped": cropped,
    "mirrored, cropped and resized": lambda image, random: resized(cropped(ImageOps.mirror(image), random), random),
}


def photos_of(folder, images):
    if images:
        paths = sorted(Path(folder).glob(images))
    else:
        dataset = find_layout([folder], {"jobs": 1})
        paths = [dataset.store.locate(sample.images[0].path) for sample in dataset.samples if sample.images]
    for path in paths[:PHOTOS]:
        photo = Image.open(path).convert("RGB")
        photo.thumbnail((SIDE, SIDE))
        yield photo


def planted(photos, random):
    """Each copy with its original's place and its change. Flat photos are copies of nothing."""
    changes = itertools.cycle(random.permutation(list(CHANGES)))
    for place in range(0, len(photos), 2):
        if np.ptp(np.asarray(photos[place].convert("L"))) > 8:
            yield place, (change := str(next(changes))), saved(CHANGES[change](photos[place], random), 90)


def by_labelcheck(photos, measurer):
    with Sketchbook() as book:
        for photo in photos:
            book.add([Facts(sketch=sketch_photo([np.asarray(photo)], photo.size[::-1]))], [])
        return [(copy.original, copy.sample) for copy in find_copies(book, measurer)]


def by_hash(photos):
    """As it is usually run, and also on all eight turns of each photo."""
    small = [photo.convert("L").resize((32, 32), Image.Resampling.LANCZOS) for photo in photos]
    bits = np.array([[imagehash.phash(x).hash.ravel() for x in (s, *map(s.transpose, Image.Transpose))] for s in small])
    distances = (bits[:, None] != bits[None, :, :1]).sum(axis=3)
    for name, table in (("pHash", distances[..., 0]), ("pHash of 8 turns", distances.min(axis=2))):
        for most in (0, 4, 10):
            yield f"{name}, {most} bits", np.argwhere(np.triu(table <= most, 1)).tolist()


def score(links, originals, copies):
    """The changes that were found, and how many wrong merges there are: a group of n different photos has n - 1."""
    groups = groups_of(links)
    group_of = {sample: number for number, group in enumerate(groups) for sample in group}
    found = [c for i, (place, c, _) in enumerate(copies, originals) if group_of.get(i, -1) == group_of.get(place)]
    sources = [*range(originals), *(place for place, _, _ in copies)]
    merged = [sorted({sources[sample] for sample in group}) for group in groups]
    return found, [pair for group in merged for pair in itertools.pairwise(group)]


def draw(alarms, path, side=128, across=6):
    sheet = Image.new("RGB", (across * (2 * side + 12), (len(alarms) // across + 1) * (side + 6)), "white")
    for number, pair in enumerate(alarms):
        row, column = divmod(number, across)
        for place, photo in enumerate(pair):
            sheet.paste(photo.resize((side, side)), (column * (2 * side + 12) + place * side, row * (side + 6)))
    sheet.save(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--images", help="where the photos are in each dataset")
    parser.add_argument("--alarms", help="draw labelcheck's alarms to this file")
    arguments = parser.parse_args()
    total, found, wrong, alarms, count = Counter(), defaultdict(Counter), Counter(), [], 0
    with Measurer(Settings(jobs=1, no_cache=True)) as measurer:
        for seed, folder in enumerate(arguments.datasets):
            photos = list(photos_of(folder, arguments.images))
            copies = list(planted(photos, np.random.default_rng(seed)))
            total.update(change for _, change, _ in copies)
            count += len(photos)
            every = photos + [copy for _, _, copy in copies]
            for method, links in [("labelcheck", by_labelcheck(every, measurer)), *by_hash(every)]:
                changes, merges = score(links, len(photos), copies)
                found[method].update(changes)
                wrong[method] += len(merges)
                if method == "labelcheck":
                    alarms += [(photos[one], photos[other]) for one, other in merges]
                    print(f"{Path(folder).name}: {len(changes)} of {len(copies)} found, {len(merges)} alarms")
    print(f"\n{count} photos, {total.total()} planted copies")
    for method, changes in found.items():
        hits = changes.total()
        print(f"{method}: recall {hits / total.total():.1%}, precision {hits / max(1, hits + wrong[method]):.1%}")
        print(f"  {wrong[method]} alarms;", ", ".join(f"{c} {changes[c] / total[c]:.0%}" for c in CHANGES if total[c]))
    if arguments.alarms:
        draw(alarms, arguments.alarms)


if __name__ == "__main__":
    main()
