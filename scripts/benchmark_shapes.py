"""Compare the check of COCO and YOLO labels with pycocotools and Ultralytics. No photo is opened on either side.

Usage: python scripts/benchmark_shapes.py FOLDER [--images N] [--labels N] [--peer-python PYTHON] [--only KIND]

With `--photo JPEG`, each YOLO image is a link to that photo, and `scan --quick` is held against Ultralytics' check.
The datasets are made in FOLDER once, and kept. The COCO file is like train2017's. Each contender runs in a process
of its own. The CPU time leaves out a peer's import, and counts labelcheck's with that of its worker. The memory of
labelcheck is the sum of both processes' peaks.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

WIDTH, HEIGHT = 640, 480
ANNOTATIONS_PER_IMAGE = 860_000 / 120_000


def outline(rng: random.Random) -> list[float]:
    x, y, side = rng.uniform(0, WIDTH - 200), rng.uniform(0, HEIGHT - 200), rng.uniform(20, 200)
    return [round(start + side * rng.random(), 2) for _ in range(rng.randint(6, 39)) for start in (x, y)]


def make_coco(root: Path, images: int) -> None:
    rng = random.Random(0)
    (root / "train2017").mkdir(parents=True, exist_ok=True)
    bodies = []
    for index in range(20_000):
        points = outline(rng)
        x, y = min(points[::2]), min(points[1::2])
        box = [x, y, round(max(points[::2]) - x, 2), round(max(points[1::2]) - y, 2)]
        runs = [rng.randint(1, 500) for _ in range(400)] if index % 80 == 0 else []
        mask = {"counts": [*runs, WIDTH * HEIGHT - sum(runs)], "size": [HEIGHT, WIDTH]} if runs else [points]
        body = {"segmentation": mask, "area": rng.random() * 1e4, "iscrowd": int(bool(runs)), "bbox": box}
        bodies.append(json.dumps(body | {"category_id": 1 + index % 80}, separators=(",", ": "))[:-1])
    entries = []
    for index in range(images):
        name = f"{index:012d}.jpg"
        (root / "train2017" / name).touch()
        links = {"coco_url": f"http://images.example/train2017/{name}", "flickr_url": f"http://farm.example/{name * 3}"}
        entries.append({"id": index, "file_name": name, "width": WIDTH, "height": HEIGHT, "license": 1, **links})
    categories = [{"id": number, "name": f"class {number}"} for number in range(1, 81)]
    with open(root / "unfinished", "w") as file:
        file.write(json.dumps({"images": entries, "categories": categories})[:-1] + ', "annotations": [')
        for number in range(round(images * ANNOTATIONS_PER_IMAGE)):
            place = f',"image_id": {rng.randrange(images)},"id": {number + 1}}}'
            file.write("," * bool(number) + bodies[number % len(bodies)] + place)
        file.write("]}")
    (root / "unfinished").rename(root / "instances_train2017.json")


def make_yolo(root: Path, labels: int, photo: Path | None, *, boxes: bool = False) -> None:
    rng = random.Random(0)
    shapes = [
        [*outline(rng)[:2], rng.uniform(5, 90), rng.uniform(5, 90)] if boxes else outline(rng) for _ in range(5000)
    ]
    rows = [f"{n % 80} " + " ".join(f"{value / WIDTH:.6f}" for value in shape) for n, shape in enumerate(shapes)]
    for folder in ("images/train", "labels/train"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for index in range(labels):
        image = root / f"images/train/{index}.jpg"
        image.symlink_to(photo.resolve()) if photo else image.touch()
        (root / f"labels/train/{index}.txt").write_text("\n".join(rng.sample(rows, rng.randint(1, 13))))
    (root / "data.yaml").write_text("train: images/train\nval:\nnc: 80\n")


def has_photos(root: Path) -> bool:
    return (root / "images/train/0.jpg").is_symlink()


def with_labelcheck(root: Path) -> float:
    """A whole scan, but for the facts of the photos."""
    from labelcheck.discovery import discover
    from labelcheck.measure.measurer import Measurer
    from labelcheck.model.facts import Facts
    from labelcheck.pipeline import check, target_of

    class WithoutPhotos(Measurer):
        def facts(self, store, requests):
            requests, photo = list(requests), Facts(format="JPEG", mode="RGB", shape=(HEIGHT, WIDTH), channels=3)
            labels = super().facts(store, [request for request in requests if request[1] != "image"])
            return (photo if request[1] == "image" else next(labels) for request in requests)

    target = target_of([root], {"jobs": 1, "no_cache": True, "timeout": 3600, "quick": has_photos(root)})
    with (Measurer if has_photos(root) else WithoutPhotos)(target.settings) as measurer:
        report = check(discover(target, measurer), target.settings)
    assert report.ok and report.dataset.samples[0].is_pair, report
    return 0


def with_pycocotools(root: Path) -> float:
    from pycocotools.coco import COCO

    start = time.process_time()
    globals()["kept"] = COCO(root / "instances_train2017.json")  # Freeing it is no part of loading.
    return start


def with_ultralytics(root: Path) -> float:
    """What it does before training: list the images, check their labels, and store the result."""
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=str(root.parent))
    from ultralytics.data import YOLODataset, utils

    if not has_photos(root):
        utils.check_image = lambda _: ("", (HEIGHT, WIDTH))
    (root / "labels/train.cache").unlink(missing_ok=True)
    start = time.process_time()
    description = {"names": dict.fromkeys(range(80), ""), "channels": 3}
    dataset = YOLODataset(str(root / "images/train"), data=description, augment=False)
    (root / "labels/train.cache").unlink()
    assert len(dataset) == len(os.listdir(root / "images/train"))
    return start


CONTENDERS = {"labelcheck": with_labelcheck, "pycocotools": with_pycocotools, "Ultralytics": with_ultralytics}


def contend(name: str, root: str) -> None:
    unpaid = CONTENDERS[name](Path(root))
    uses = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    uses = uses if name == "labelcheck" else uses[:1]
    seconds = [use.ru_utime + use.ru_stime for use in uses]
    megabytes = sum(use.ru_maxrss for use in uses) / (1e6 if sys.platform == "darwin" else 1e3)
    in_worker = f" ({seconds[1]:.1f} s in the worker)" if seconds[1:] else ""
    print(f"  {name:12} {sum(seconds) - unpaid:6.1f} s CPU {megabytes:7,.0f} MB{in_worker}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=120_000)
    parser.add_argument("--labels", type=int, default=20_000)
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter that has Ultralytics")
    parser.add_argument("--only", choices=("coco", "yolo", "boxes"))
    parser.add_argument("--photo", type=Path, help="a sound JPEG of 640x480 pixels")
    options = parser.parse_args()
    yolo = partial(make_yolo, photo=options.photo)
    for kind, count, make, last, peer, python in (
        ("coco", options.images, make_coco, "instances_train2017.json", "pycocotools", sys.executable),
        ("yolo", options.labels, yolo, "data.yaml", "Ultralytics", options.peer_python),
        ("boxes", options.labels, partial(yolo, boxes=True), "data.yaml", "Ultralytics", options.peer_python),
    ):
        if options.only in (None, kind):
            root = options.folder.resolve() / f"{kind}-{count}{'-photos' * bool(options.photo)}"
            if not (root / last).exists():
                make(root, count)
            size = f", {(root / last).stat().st_size / 1e6:,.0f} MB" * (kind == "coco")
            print(f"{kind}: {count:,} images{size}", flush=True)
            for name, interpreter in (("labelcheck", sys.executable), (peer, python)):
                done = subprocess.run([interpreter, __file__, "--contend", name, root], capture_output=True, text=True)
                print((done.stderr if done.returncode else done.stdout).splitlines()[-1], flush=True)


if __name__ == "__main__":
    contend(*sys.argv[2:]) if sys.argv[1:2] == ["--contend"] else main()
