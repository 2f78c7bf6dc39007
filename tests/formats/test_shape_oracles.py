"""The trainers are the oracle: what they refuse or drop is reported, and what they take without harm is no error."""

import io
import json
import os
import random
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from make import HEIGHT, WIDTH, encoded, photo, put
from shape_sets import coco_document

import labelcheck
from labelcheck.shapes.coco import annotations as rle
from labelcheck.shapes.coco import facts as coco_facts
from labelcheck.shapes.measure import summarise
from labelcheck.shapes.yolo.format import Yolo
from labelcheck.shapes.yolo.screen import plain_shapes

COUNT = int(os.environ.get("MUTATIONS", 400))
ODD = [None, "", "x", [], [[]], {}, -1, 0, 2, 0.5, 1e4, float("nan"), float("inf"), [1, 2], [[1, 2, 3, 4]]]
ULTRALYTICS = """
import json, sys
from ultralytics.data.utils import verify_image_label
pairs, count, step = json.load(sys.stdin)
print(json.dumps([verify_image_label((*pair, "", count > 0, 3, count, step, False))[-2:] for pair in pairs]))
"""


def rules_by_sample(root, severity):
    rules = {}
    for finding in labelcheck.scan(root, jobs=1).findings:
        if finding.severity == severity and finding.sample:
            rules.setdefault(int(finding.sample), set()).add(finding.rule)
    return rules


def with_photos(folder):
    content = encoded(photo(0), "PNG")
    return [put(folder / f"{index}.png", content) for index in range(COUNT)]


def mutated_coco(seed, masks=()):
    """Each annotation has at most one change. The second result says which have none."""
    rng, untouched = random.Random(seed), set()
    document = json.loads(json.dumps(coco_document([f"{index}.png" for index in range(COUNT)])))
    for index, entry in enumerate(document["annotations"]):
        if masks and index % 3 == 0:
            entry["segmentation"] = json.loads(json.dumps(rng.choice(masks)))
        mask, key = entry["segmentation"], rng.choice(["bbox", "segmentation", "category_id", "id"])
        values = entry["bbox"] if key == "bbox" else mask[0] if isinstance(mask, list) else mask["counts"]
        step = rng.randrange(6)
        if step == 0:
            del entry[key]
        elif step == 1:
            entry[key] = rng.choice(ODD[:-2] if key == "id" else ODD)
        elif step == 2 and isinstance(values, str):
            at = rng.randrange(len(values))
            mask["counts"] = values[:at] + rng.choice(["", "1", "A", "7"]) + values[at + 1 :]
        elif step == 2:
            del values[rng.randrange(len(values)) :]
        elif step == 3 and isinstance(values, list):
            values[rng.randrange(len(values))] += rng.choice([-40, -3, -1, 1, 3, 40])
        else:
            untouched.add(index)
    return document, untouched


def is_refused(index, entry):
    """By pycocotools, or by a loader that builds a target from what it returns."""
    from pycocotools import mask as masks

    try:
        (loaded,) = index.loadAnns(index.getAnnIds(imgIds=[entry["image_id"]]))
        index.loadCats([loaded["category_id"]])
        encoding, (_, _, width, height) = index.annToRLE(loaded), loaded["bbox"]
        is_filled = masks.decode(encoding).shape == (HEIGHT, WIDTH)
        return loaded is not entry or not (is_filled and width > 0 and height > 0)
    except Exception:
        return True


def some_masks():
    from pycocotools import mask as masks

    rng = np.random.default_rng(0)
    pixels = [np.asfortranarray(rng.random((HEIGHT, WIDTH)) < share, np.uint8) for share in (0, 0.002, 0.02, 0.5, 1)]
    return [(each, masks.encode(each) | {"counts": masks.encode(each)["counts"].decode()}) for each in pixels]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_coco_against_pycocotools(data):
    api = pytest.importorskip("pycocotools.coco")
    document, untouched = mutated_coco(1, [{"size": [HEIGHT, WIDTH], "counts": [900, 700, 800]}])
    with_photos(data / "images")
    put(data / "train.json", json.dumps(document))
    errors = rules_by_sample(data, "error")

    def indexed(entries):
        index = api.COCO()
        index.dataset = document | {"annotations": entries}
        index.createIndex()
        return index

    def fails(entry):
        counts = entry["segmentation"].get("counts") if isinstance(entry.get("segmentation"), dict) else None
        if counts is not None and sum(counts) < HEIGHT * WIDTH:
            return True  # pycocotools leaves the pixels after the last run as it found them in memory.
        try:
            return is_refused(indexed([entry]), entry)
        except (KeyError, TypeError):
            return True

    refused = {place for place, entry in enumerate(document["annotations"]) if fails(entry)}
    assert len(refused) > COUNT // 5 and refused <= errors.keys() and untouched.isdisjoint(errors)
    # It takes these without a word, and then draws another shape, or loses one of two entries.
    for place in errors.keys() - refused:
        assert errors[place] <= {"invalid-polygon", "duplicate-id", "malformed-annotation"}
        entry = document["annotations"][place]
        assert entry["id"] != 100 + place or any(len(p) % 2 or len(p) < 6 for p in entry["segmentation"])


def test_compressed_runs_are_those_of_pycocotools():
    pytest.importorskip("pycocotools")
    for pixels, encoding in some_masks():
        runs = rle.runs_of(encoding, (HEIGHT, WIDTH))
        assert np.array_equal(np.repeat(np.arange(len(runs)) % 2, runs), pixels.ravel("F"))
        for counts in (encoding["counts"][:-1], encoding["counts"] + "1", encoding["counts"] + "é"):
            with pytest.raises(rle.InvalidRle):
                rle.runs_of(encoding | {"counts": counts}, (HEIGHT, WIDTH))


@pytest.mark.parametrize("seed", range(3))
def test_the_quick_pass_hides_nothing(monkeypatch, seed):
    document = mutated_coco(seed, [{"size": [HEIGHT, WIDTH], "counts": "e0e0fY2"}])[0]
    document["annotations"] += [entry | {"id": f"copy {n}"} for n, entry in enumerate(document["annotations"][::7])]
    content = json.dumps(document, indent=seed or None).encode()
    quick = coco_facts.annotations_in(io.BytesIO(content))

    class Doubting(coco_facts.Screen):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            assert self.is_fine.any()
            self.is_fine[:] = False

    monkeypatch.setattr(coco_facts, "Screen", Doubting)
    assert quick == coco_facts.annotations_in(io.BytesIO(content))


def mutated_rows(rng, columns=0):
    rows = [
        [str(rng.randrange(3)), *(f"{rng.uniform(0.1, 0.9):.4f}" for _ in range(width))]
        for width in [columns or rng.choice([4, 6, 10])] * rng.randint(1, 3)
    ]
    row, step = rng.choice(rows), rng.randrange(7)
    if step < 3:
        odd = ["3", "-1", "1.0", "1.5", "1.009", "1.02", "-0.009", "-0.02", "0", "37", "nan", "inf", "0,5", "a", "1e-1"]
        row[rng.randrange(len(row))] = rng.choice(odd)
    elif step == 3:
        del row[rng.randrange(1, len(row)) :]
    elif step == 4:
        rows.append(rng.choice([row, ["0", "0.5", "0.5", "0.2", "0.2"], [*row, "0.9"]]))
    lines = [rng.choice([" ", "\t", "  "]).join(cells) for cells in rows]
    return rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n", "\n\n"]).join(lines) + rng.choice(["", "\n"])


def test_the_shortcut_for_yolo_gives_the_parsers_facts():
    rng, taken = random.Random(0), 0
    for _ in range(5 * COUNT):
        content = bytearray(mutated_rows(rng).replace("\t", " ").replace("  ", " ").encode())
        if rng.random() < 0.5:
            content.insert(rng.randrange(len(content) + 1), rng.choice(b"0123456789. \r\n-e"))
        if plain := plain_shapes(bytes(content)):
            taken += 1
            assert plain == summarise(Yolo().read(io.BytesIO(content)))
    assert taken > COUNT // 10


@pytest.mark.parametrize(("count", "step"), [(0, 0), (3, 2), (2, 3)], ids=["shapes", "points", "visibilities"])
def test_yolo_against_ultralytics(data, tmp_path, count, step):
    """ULTRALYTICS_PYTHON may name an interpreter that has it."""
    python = os.environ.get("ULTRALYTICS_PYTHON") or (find_spec("ultralytics") and sys.executable)
    if not python:
        pytest.skip("Ultralytics is not installed")
    rng = random.Random(0)
    texts = [mutated_rows(rng, count and 4 + count * step) for _ in with_photos(data / "images/train")]
    for index, text in enumerate(texts):
        put(data / f"labels/train/{index}.txt", text)
    put(
        data / "data.yaml",
        "train: images/train\nval: images/train\nnc: 3" + f"\nkpt_shape: [{count}, {step}]" * bool(count),
    )
    copy = shutil.copytree(data, tmp_path / "copy")  # Ultralytics rewrites images that it finds damaged.
    pairs = [[f"{copy}/images/train/{i}.png", f"{copy}/labels/train/{i}.txt"] for i in range(COUNT)]
    offline = os.environ | {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_CONFIG_DIR": str(tmp_path)}
    done = subprocess.run(
        [python, "-c", ULTRALYTICS],
        input=json.dumps([pairs, count, step]),
        env=offline,
        capture_output=True,
        text=True,
        check=True,
    )
    verdicts = json.loads(done.stdout.splitlines()[-1])
    report = labelcheck.scan(data, jobs=1)
    # A file of boxes among files of polygons is a fault of the whole, which Ultralytics finds in a later step.
    is_mixed = {str(i) for i, text in enumerate(texts) if {len(row.split()) for row in text.splitlines()} <= {0, 5}}
    errors = {}
    for finding in report.findings:
        if finding.severity == "error" and not (finding.sample in is_mixed and "polygons" in finding.message):
            errors.setdefault(int(finding.sample), set()).add(finding.rule)
    dropped = {index for index, (is_corrupt, _) in enumerate(verdicts) if is_corrupt}
    assert len(dropped) > COUNT // 5 and dropped <= errors.keys()
    # It keeps a box without area, and a polygon of under three points, though neither shows an object.
    # Beside keypoints, it also keeps a box in pixels.
    in_pixels = {
        int(finding.sample)
        for finding in report.findings
        if "37 in the box" in finding.message or "3 in the box" in finding.message
    }
    kept = errors.keys() - dropped - in_pixels
    assert (
        set().union(*(errors[index] for index in kept)) <= {"invalid-box", "invalid-polygon"} and not report.unchecked
    )
    thinned = {index for index, (_, message) in enumerate(verdicts) if "duplicate" in message}
    assert thinned and thinned <= {int(f.sample) for f in report.findings if f.rule == "duplicate-annotation"} | {
        *errors
    }
