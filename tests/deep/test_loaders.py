"""`check_dataset(deep=True)` tells a transform that reaches only the image or the mask from a bad file."""

import io

import numpy as np
import pytest
from PIL import Image
from scenes import deep_scan, scenes

import labelcheck
from labelcheck.report.page.cards import choose_cards


class Pairs:
    def __init__(self, root, mirrored=(), partners=None, channels_first=True, count=6):
        self.count = count
        self.root, self.mirrored, self.partners, self.channels_first = root, mirrored, partners or {}, channels_first

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        image = np.array(Image.open(self.root / f"images/{index:02d}.jpg"), np.float32) / 64 - 2
        mask = np.array(Image.open(self.root / f"masks/{self.partners.get(index, index):02d}.png"), np.int64)
        image = image[:, ::-1] if index in self.mirrored else image
        return image.transpose(2, 0, 1) if self.channels_first else image, mask


def misfits(data, **settings):
    report = labelcheck.check_dataset(
        data, classes=4, jobs=1, deep=True, severity={"label-misfit": "error"}, **settings
    )
    return [(x.sample, x.fit) for x in report.findings if x.fit], [sample.id for sample, _ in report.quarantined]


@pytest.mark.parametrize("channels_first", [True, False])
def test_a_flip_of_the_image_alone_is_one_finding_and_blames_no_file(data, channels_first):
    deep_scan(data, *scenes(), deep=False)
    ((sample, fit),), quarantined = misfits(Pairs(data, [2, 4], channels_first=channels_first))
    assert (sample, fit.move.turn, quarantined) == ("2", "mirror", [])


def test_a_flipped_file_is_blamed(data):
    photos, labels = scenes()
    labels[3] = np.flipud(labels[3])
    deep_scan(data, photos, labels, deep=False)
    ((sample, fit),), quarantined = misfits(Pairs(data))
    assert (sample, fit.move.turn, len(quarantined)) == ("3", "flip", 1)


def test_another_item_is_named_by_its_index(data):
    deep_scan(data, *scenes(), deep=False)
    ((sample, fit),), _ = misfits(Pairs(data, partners={1: 2}))
    assert (sample, fit.member) == ("1", "2")


def test_a_sound_loader_is_silent(data):
    deep_scan(data, *scenes(), deep=False)
    assert misfits(Pairs(data), passes=2) == ([], [])


def test_the_label_of_an_absent_image_is_not_blamed_on_the_loader(data):
    photos, labels = scenes(25)
    labels[3] = labels.pop()
    deep_scan(data, photos[:24], labels, deep=False)
    report = labelcheck.check_dataset(Pairs(data, count=24), classes=4, jobs=1, deep=True)
    (finding,) = (x for x in report.findings if x.rule == "fit-unknown")
    assert (finding.sample, finding.severity) == ("3", "warning") and "loader" not in finding.message


def pictures(report, sample):
    (drawings,) = report.draw([card for card in choose_cards(report, 9) if card.sample.id == sample])
    return drawings


def label_layer(drawing):
    return np.array(Image.open(io.BytesIO(drawing.label)))


def test_the_page_shows_the_target_moved_to_its_best_fit(data):
    deep_scan(data, *scenes(), deep=False)
    stored, best = pictures(labelcheck.check_dataset(Pairs(data, [2]), classes=4, jobs=1, deep=True), "2")
    assert best.caption == "The same label, mirrored left to right." and best.photo == stored.photo
    assert np.array_equal(label_layer(best), np.fliplr(label_layer(stored)))


def test_the_page_shows_the_target_over_the_image_that_it_fits(data):
    deep_scan(data, *scenes(), deep=False)
    report = labelcheck.check_dataset(Pairs(data, partners={1: 2}), classes=4, jobs=1, deep=True)
    (stored, best), (other,) = pictures(report, "1"), pictures(report, "2")
    assert best.caption == "The same label over the image of sample 2."
    assert (best.label, best.photo) == (stored.label, other.photo)
