"""What `--deep` can tell only by holding each label against the others."""

import numpy as np
import pytest
from make import found
from scenes import deep_scan, scenes

from labelcheck.deep.causes import labels_flipped
from labelcheck.deep.misfits import misfits_in, strays_in, unchecked_fits
from labelcheck.files.stores import Store
from labelcheck.judge.verdicts import Judge
from labelcheck.model.facts import Facts
from labelcheck.model.fits import Attempt, Fit, Move, Owner
from labelcheck.model.samples import Dataset
from labelcheck.model.sketches import Comparisons
from labelcheck.settings.options import Settings


def of_rule(report, rule):
    return [finding for finding in report.findings if finding.rule == rule]


def compared(fits, owners=()):
    return Comparisons(
        {(n, 0): fit for n, fit in enumerate(fits)}, {(n, 0): Owner(owner, 6) for n, owner in enumerate(owners)}
    )


@pytest.mark.parametrize("count", [4, 6, 8])
def test_two_sources_that_disagree_on_the_object(data, count):
    photos, labels = scenes(12, classes=2)
    stored = [255 * (1 - label if n < count else label) for n, label in enumerate(labels)]
    report = deep_scan(data, photos, stored, task="binary", strict=True)
    (finding,) = of_rule(report, "inverted-mask")
    fewer = range(count) if count <= 6 else range(count, 12)
    assert finding.related == tuple(f"masks/{n:02d}.png" for n in fewer) and not report.ok


def test_many_large_objects_are_no_second_source(data):
    photos, labels = scenes(12, classes=2)
    for n in range(5):
        labels[n] = 1 - labels[n]
        photos[n] = np.array([(60, 70, 60), (200, 120, 90)], np.uint8)[labels[n]]
    assert not found(deep_scan(data, photos, [255 * label for label in labels], task="binary"), "warning")


def test_the_label_of_an_absent_image_stands_out(data):
    photos, labels = scenes(25)
    labels[3] = labels.pop()
    report = deep_scan(data, photos[:24], labels, strict=True)
    assert found(report, "warning") == {("fit-unknown", "masks/03.png")} and not report.ok


def test_among_few_labels_the_note_names_it(data):
    photos, labels = scenes(5)
    labels[3] = labels.pop()
    (note,) = deep_scan(data, photos[:4], labels).findings
    assert note.severity == "note" and "masks/03.png" in note.message


@pytest.mark.parametrize(
    ("others", "outline", "count"), [([15] * 30, 300, 1), ([15] * 30, 100, 0), ([15] * 24 + [6] * 6, 300, 0)]
)
def test_a_small_object_or_the_end_of_a_weak_tail_is_no_stray(others, outline, count):
    fits = [Fit(1, outline=outline), *(Fit(fit, outline=300) for fit in others)]
    assert len(strays_in(compared(fits), {})) == count


@pytest.mark.parametrize(
    ("owners", "chance", "count"),
    [([*range(1, 12), 0], 4, 12), ([11] * 11 + [0], 4, 0), ([*range(1, 12), 0], 6.4, 0), ([1, 2, 3, 4], 4, 0)],
    ids=["each has its own", "one busy image", "no better than chance", "too few"],
)
def test_weak_fits_on_other_images_add_up(owners, chance, count):
    fits = [Fit(1, (Attempt("shift", Move(shift=(n / 50, 0.1)), chance),), outline=300) for n in range(12)]
    assert len(misfits_in(compared(fits, owners))) == count


@pytest.mark.parametrize(("turns", "count"), [(["mirror"], 12), (["mirror", "flip", "transpose"], 0)])
def test_weak_fits_after_one_turn_add_up(turns, count):
    fits = [Fit(1, (Attempt("turn", Move(turn), 5.5),), outline=300) for turn in turns * (12 // len(turns))]
    assert len(misfits_in(compared(fits))) == count


def test_no_fit_at_all_is_unchecked_and_no_accusation():
    (item,) = unchecked_fits(compared([Fit(1)] * 5), {})
    assert item.files == 5 and "paired" not in item.message and not item.flags


def test_the_cause_counts_the_labels_that_could_not_be_told():
    mirrored = Fit(1, (Attempt("turn", Move("mirror"), 12),), outline=300)
    found = compared([mirrored] * 4 + [Fit(1)] * 7)
    judge = Judge(Dataset(Store("/"), []), Settings())
    judge.survey.comparisons, judge.survey.misfits, judge.fired["label-misfit"] = found, misfits_in(found), 4
    seen = labels_flipped(judge).message
    assert "4 of the 4" in seen and "7" in seen
    judge.survey.images = [(Facts(shape=(3, 4, 5)),)]
    assert "along the x axis" in labels_flipped(judge).message


@pytest.mark.parametrize("wrong", [0, 1])
def test_a_conflict_is_charged_to_the_label_that_fits_worse(data, wrong):
    photos, labels = scenes(3)
    photos[1], labels[1] = photos[0], labels[0]
    labels[wrong] = np.roll(labels[wrong], 12, 1)
    (finding,) = of_rule(deep_scan(data, photos, labels), "conflicting-labels")
    assert (finding.path, finding.related) == (f"masks/0{wrong}.png", (f"masks/0{1 - wrong}.png",))
