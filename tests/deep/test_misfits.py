"""`--deep` finds labels that are legal but misplaced, and says how they fit."""

import runpy
import time
from pathlib import Path

import numpy as np
import pytest
from make import found, put, run_json, scan, turned
from PIL import Image
from scenes import HEIGHT, WIDTH, deep_scan, misfits, scene, scenes

from labelcheck import pipeline
from labelcheck.deep import label_fits
from labelcheck.deep.misfits import misfits_in, untold_in
from labelcheck.measure.measurer import Measurer
from labelcheck.measure.moves import moved
from labelcheck.model.fits import Attempt, Fit, Move
from labelcheck.model.sketches import Comparisons
from labelcheck.workers.pool import Pool


def resized(label):
    return np.array(Image.fromarray(np.ascontiguousarray(label)).resize((WIDTH, HEIGHT), Image.Resampling.NEAREST))


def shifted(label):
    return np.roll(label, (6, -15), (0, 1))


FAULTS = {
    "mirror": np.fliplr,
    "flip": np.flipud,
    "rotate-180": lambda label: label[::-1, ::-1],
    "rotate-right": lambda label: resized(np.rot90(label)),
    "rotate-left": lambda label: resized(np.rot90(label, -1)),
    "transpose": lambda label: resized(label.T),
    "shift": shifted,
    "mirror and shift": lambda label: shifted(np.fliplr(label)),
    "letterbox": lambda label: resized(np.pad(label, ((20, 20), (0, 0)))),
    "letterbox to another shape": lambda label: resized(np.pad(label, ((0, 0), (32, 32)))),
    "padded below": lambda label: resized(np.pad(label, ((0, 40), (0, 0)))),
}


def causes(report):
    return [diagnosis.cause for diagnosis in report.diagnoses]


def test_sound_pairs_are_silent(data):
    report = deep_scan(data, *scenes())
    assert (report.findings, report.diagnoses, report.unchecked) == ([], [], [])


def test_the_best_fit_undoes_each_fault(data):
    photos, labels = scenes(2 * len(FAULTS))
    stored = [fault(label) for fault, label in zip(FAULTS.values(), labels, strict=False)] + labels[len(FAULTS) :]
    report = deep_scan(data, photos, stored)
    fits = misfits(report)
    assert list(fits) == [f"{number:02d}" for number in range(len(FAULTS))]
    for number, (name, fit) in enumerate(zip(FAULTS, fits.values(), strict=True)):
        assert (resized(moved(stored[number], fit.move)) == labels[number]).mean() > 0.97, name
        assert fit.best > 2 * fit.stored
    assert report.ok and not report.quarantined and not report.diagnoses


def test_a_letterbox_that_reached_only_the_photo(data):
    photos, labels = scenes(3)
    photos[1] = np.array(Image.fromarray(np.pad(photos[1], ((0, 0), (45, 45), (0, 0)))).resize((WIDTH, HEIGHT)))
    assert misfits(deep_scan(data, photos, labels))["01"].move.scale == pytest.approx((0.64, 1), abs=0.02)


def test_swapped_labels_name_their_owners(data):
    photos, labels = scenes(10)
    labels[1], labels[8], labels[4] = labels[8], labels[1], labels[5]
    related = {finding.sample: finding.related for finding in deep_scan(data, photos, labels).findings if finding.fit}
    assert related == {"01": ("images/08.jpg",), "08": ("images/01.jpg",), "04": ("images/05.jpg",)}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda labels: map(np.flipud, labels), "labels-flipped"),
        (lambda labels: map(shifted, labels), "labels-shifted"),
        (lambda labels: labels[3:] + labels[:3], "pairs-shuffled"),
    ],
)
def test_one_cause_for_the_whole_dataset(data, change, cause):
    photos, labels = scenes(8)
    assert causes(deep_scan(data, photos, change(labels))) == [cause]


def test_a_shuffle_is_found_where_no_pool_holds_the_owners(data, monkeypatch):
    monkeypatch.setattr(label_fits, "_POOL_PLANES", 6)
    monkeypatch.setattr(label_fits, "_PROBES", 4)
    monkeypatch.setattr(label_fits, "_RUN", 1)
    photos, labels = scenes(20)
    report = deep_scan(data, photos, labels[10:] + labels[:10])
    assert causes(report) == ["pairs-shuffled"] and len(misfits(report)) < 10


def test_labels_that_follow_no_edge_are_no_all_clear(data):
    photos, labels = scenes()
    noise = np.random.default_rng(0).integers(0, 255, np.shape(photos), np.uint8)
    report = deep_scan(data, noise, labels, strict=True)
    assert [finding.rule for finding in report.findings] == ["fit-unknown"]
    assert [(item.what, item.files) for item in report.unchecked] == [("label-fit", 6)] and not report.ok


def test_a_photo_that_is_blank_under_the_label(data):
    photos, labels = scenes(3)
    photos[2][25:] = 128
    assert found(deep_scan(data, photos, labels), "warning") == {("blank-image", "images/02.jpg")}


def test_a_large_object_that_looks_like_the_others_is_not_inverted(data):
    photos, labels = scenes(10, classes=2)
    labels[4] = 1 - labels[4]
    photos[4] = np.array([(60, 70, 60), (200, 120, 90)], np.uint8)[labels[4]]
    assert not found(deep_scan(data, photos, [255 * label for label in labels], task="binary"), "warning")


def test_thin_lines_in_a_large_edge_map(data):
    photos, labels = scenes(2)
    photos, labels = ([x.repeat(8, 0).repeat(8, 1) for x in each] for each in (photos, labels))
    lines = [np.uint8(255) * ((x != np.roll(x, 1, 0)) | (x != np.roll(x, 1, 1))) for x in labels]
    report = deep_scan(data, photos, [lines[0], np.fliplr(lines[1])], task="edge")
    assert {sample: fit.move.turn for sample, fit in misfits(report).items()} == {"01": "mirror"}


def test_volumes_are_compared_slice_by_slice(data):
    photos, labels = scenes(12)
    volume, ids = np.stack(photos)[..., 0].astype(np.float32) * 9 - 1000, np.stack(labels).astype(np.int16)
    labels = [ids, ids[:, ::-1], ids[::-1], np.roll(ids, 16, 2)]
    report = deep_scan(data, [volume + n for n in range(4)], labels, "npy", "npy")
    assert {sample: (fit.move.turn, fit.move.reverse_slices) for sample, fit in misfits(report).items()} == {
        "01": ("flip", False),
        "02": ("none", True),
        "03": ("none", False),
    }
    assert [finding.message.partition(" (")[0] for finding in report.findings if finding.fit] == [
        "fits its image when flipped along the y axis",
        "fits its image when flipped along the z axis",
        "fits its image when shifted by -10% along the x axis",
    ]


@pytest.mark.parametrize(("library", "turns"), [("pillow", ["rotate-180"]), ("opencv", [])])
def test_a_photo_is_turned_as_its_reader_turns_it(data, library, turns):
    photo, label = scene(0)
    put(data / "images/0.jpg", np.ascontiguousarray(photo[::-1, ::-1]), exif=turned(3))
    put(data / "masks/0.png", label)
    assert [fit.move.turn for fit in misfits(scan(data, deep=True, image_reader=library)).values()] == turns


def test_a_damaged_file_costs_only_its_own_fit(data):
    photos, labels = scenes(3)
    deep_scan(data, photos, [labels[0], labels[1], np.flipud(labels[2])])
    put(data / "images/00.jpg", b"\xff\xd8\xff nothing")
    report = scan(data, deep=True)
    assert found(report) == {("corrupt-file", "images/00.jpg")} and list(misfits(report)) == ["02"]


def test_a_second_deep_scan_needs_no_worker(data, monkeypatch):
    photos, labels = scenes(4)
    labels[0] = np.fliplr(labels[0])
    assert not deep_scan(data, photos, labels, deep=False).findings
    time.sleep(0.05)  # A file that has just been written is not cached.
    first = scan(data, deep=True)
    monkeypatch.setattr(Pool, "submit", lambda *_: pytest.fail("work was done again"))
    assert scan(data, deep=True).findings == first.findings and list(misfits(first)) == ["00"]


def test_a_plain_scan_makes_no_sketch(data):
    deep_scan(data, *scenes(1))
    target = pipeline.target_of([data], {})
    with Measurer(target.settings) as measurer:
        source = pipeline.discover(target, measurer)
        assert [facts.sketch for facts in source.facts([(source.dataset.samples[0].images[0], "image")])] == [None]


def test_the_json_report_holds_the_best_fit(data):
    photos, labels = scenes(2)
    deep_scan(data, photos, [labels[0], shifted(labels[1])])
    put(data / "labelcheck.toml", "deep = true\nclasses = 4\n")
    (finding,) = run_json(data)["findings"]
    assert finding["fit"]["move"]["shift"] == pytest.approx([15 / WIDTH, -6 / HEIGHT], abs=0.01)


@pytest.mark.parametrize(("outline", "count"), [(8, 0), (200, 1)])
def test_a_speck_that_fits_a_clearer_dot_is_no_misfit(outline, count):
    fit = Fit(3, (Attempt("turn", Move("mirror"), 10),), outline=outline)
    assert len(misfits_in(Comparisons({(0, 0): fit}))) == count


def test_a_fit_that_is_too_weak_to_show_a_flip_is_not_told():
    weak, strong = (Comparisons({(n, 0): Fit(fit) for n, fit in enumerate(fits)}) for fits in ([5.5] * 3, [5.5, 9, 9]))
    assert (len(untold_in(weak, {})[0]), len(untold_in(strong, {})[0])) == (3, 0)


def test_labels_without_images_are_no_all_clear(data):
    for number in range(3):
        put(data / f"masks/{number}.png", scene(number)[1])
    assert [item.what for item in scan(data, deep=True).unchecked] == ["label-fit"]


def test_a_cluster_gives_the_same_findings(data):
    cluster = runpy.run_path(str(Path(__file__).parents[1] / "measure/test_cluster.py"))["cluster"]
    photos, labels = scenes(4)
    local = deep_scan(data, photos, [labels[1], labels[0], np.flipud(labels[2]), labels[3]])
    with cluster(1) as (address, _):
        assert scan(data, deep=True, no_cache=True, scheduler=address).findings == local.findings
    assert len(misfits(local)) == 3
