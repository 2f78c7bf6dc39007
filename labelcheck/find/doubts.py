"""What discovery cannot vouch for, so that a report is never an all-clear on files that were not understood."""

from collections.abc import Iterator, Mapping

from labelcheck import globs
from labelcheck.find import leftovers, words
from labelcheck.find.claims import Pairs
from labelcheck.find.layout import pattern_of
from labelcheck.find.names import group_files, words_in
from labelcheck.find.pairing import pair_up
from labelcheck.phrases import plural
from labelcheck.samples import Dataset, Unchecked
from labelcheck.settings import Settings


def doubts(dataset: Dataset, passed_over: Mapping[str, list[str]], settings: Settings) -> Iterator[Unchecked]:
    def note(paths: list[str], noun: str, what: str, remedy: str) -> Unchecked:
        return Unchecked("unpaired", f"{plural(len(paths), noun)} {what} ({pattern_of(paths)}); {remedy}", len(paths))

    if unknown := passed_over.get(leftovers.UNKNOWN):
        yield note(unknown, "picture", "paired with nothing", "name them with --images or --labels, or --exclude them")
    if peers := passed_over.get(leftovers.PEER):
        yield note(peers, "label", "in further sets", "to check them, give --labels a glob that matches all the sets")
    if bare := _bare_training_images(dataset):
        yield note(bare, "image", "for which no label was found", "if there are labels, name them with --labels")
    is_pinned = any(pattern.startswith("/") for pattern in settings.labels)
    if is_pinned and (unasked := passed_over.get(leftovers.NOT_ASKED_FOR)):
        pair_up(group_files(unasked, {}), pairs := Pairs(), lambda paths: [None] * len(paths), edges=False, told=set())
        if pairs.by_label:
            yield note([*pairs.by_label], "pair", "outside `images` and `labels`", "add them there, or exclude them")
    for preset in () if settings.labels else settings.presets:
        for pattern in preset.labels[1:]:
            matches = globs.matcher([pattern], "/", ignore_case=True)
            samples = [sample for sample in dataset.samples if sample.split != "test"]
            if samples and not any(matches(path) for sample in samples for path in sample.labels):
                yield Unchecked("unpaired", f"the preset trains on {pattern} too, and there are none")


def _bare_training_images(dataset: Dataset) -> list[str]:
    if dataset.split_files:
        return []
    bare = (
        s.images[0] for s in dataset.samples if s.images and not (s.labels or s.missing) and s.split in ("train", "val")
    )
    return [path for path in bare if words.UNLABELLED.isdisjoint(words_in(path.rpartition("/")[0]))]
