"""The cases of an nnU-Net dataset, from its description and nnU-Net's own naming rule. Nothing is guessed."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from labelcheck import phrases
from labelcheck.files.address import Ref
from labelcheck.files.paths import absolute, folder_of, joined, name_of, slashed
from labelcheck.files.stores import Store
from labelcheck.find.listing import Listing
from labelcheck.formats import is_picture, stem_of
from labelcheck.model.samples import Missing, Sample
from labelcheck.nnunet.description import CaseFiles, Description

_FOLDERS = {"train": ("imagesTr", "labelsTr"), "val": ("imagesVa", "labelsVa"), "test": ("imagesTs", "labelsTs")}
_CHANNEL = re.compile(r"_\d{4}$")
_CHANNEL_LENGTH = len("_0000")


@dataclass
class Cases:
    samples: list[Sample] = field(default_factory=list)
    """The training cases come first, in nnU-Net's order. A path that leaves the root is absolute."""
    faults: list[str] = field(default_factory=list)
    """Where the description does not fit the files."""


def find_cases(description: Description, store: Store, listing: Listing) -> Cases:
    is_numbered = not description.is_decathlon or _has_channel_numbers(listing.pictures)
    if description.cases is None:
        cases = _training_cases(description, listing, is_numbered=is_numbered)
    else:
        pictures = set(listing.pictures)
        samples = [_listed_case(name, files, store, pictures) for name, files in description.cases.items()]
        cases = Cases(samples, list(_count_faults(description, len(samples))))
    taken = {path for sample in cases.samples for path in sample.files}
    rest = [path for path in listing.pictures if path not in taken]
    for split in ("val", "test") if description.is_decathlon else ("test",):
        cases.samples += _by_name(split, rest, description.ending, is_numbered=is_numbered)
    return cases


def _has_channel_numbers(pictures: Sequence[str]) -> bool:
    """The first nnU-Net added them to the Decathlon's form. Without them, a case may be called `amos_0001`."""
    images, labels = ({*map(stem_of, _inside(folder, pictures))} for folder in _FOLDERS["train"])
    return any(f"{case}_0000" in images for case in labels)


def _inside(folder: str, paths: Sequence[str], ending: str = "") -> list[str]:
    return [path for path in paths if folder_of(path) == folder and path.endswith(ending)]


def _training_cases(description: Description, listing: Listing, *, is_numbered: bool) -> Cases:
    cases, ending, folder = Cases(), description.ending, _FOLDERS["train"][0]
    images = _inside(folder, listing.pictures)
    if images and not _inside(folder, images, ending):
        # The files are still worth checking, under the ending that they have.
        ending = Counter(path[len(f"{folder}/{stem_of(path)}") :] for path in images).most_common(1)[0][0]
        cases.faults.append(f"`file_ending` is {description.ending}, but the files in {folder} end in {ending}")
    samples = _by_name("train", listing.pictures, ending, is_numbered=is_numbered)
    found = sum(bool(sample.images) for sample in samples)
    for sample in samples:
        if not sample.labels:
            sample.missing += (Missing("label", "though every training case needs one"),)
        elif not sample.images:
            sample.missing = (Missing("image", "though every training case needs one"),)
    if description.is_decathlon:
        cases.samples = [*samples, *_absent(description.training, samples)]
        return cases
    # nnU-Net starts from the images. It misses the image of a lone label only if `numTraining` counts that case.
    cases.samples = [sample for sample in samples if sample.images or description.count != found]
    if description.count != len(samples):
        cases.faults += _count_faults(description, found)
    if strays := _inside(folder, listing.strays, ending):
        cases.faults.append(f"nnU-Net takes {phrases.listing(strays, 3)} for training data; delete such files")
    return cases


def _count_faults(description: Description, found: int) -> Iterator[str]:
    if description.count not in (None, found):
        yield f"`numTraining` is {description.count!r:.40}, but nnU-Net finds {phrases.plural(found, 'training case')}"


def _by_name(split: str, pictures: Sequence[str], ending: str, *, is_numbered: bool) -> list[Sample]:
    """`imagesTr/CASE_0000.png` is the first channel of `labelsTr/CASE.png`."""
    images, labels = (_inside(folder, pictures, ending) for folder in _FOLDERS[split])

    def stem(path: str) -> str:
        return name_of(path).removesuffix(ending) if ending else stem_of(path)

    samples: dict[str, Sample] = defaultdict(lambda: Sample(splits=(split,)))
    for path in labels:
        samples[stem(path)].labels += (Ref(path),)
    numbered = {stem(path)[:-_CHANNEL_LENGTH] for path in images if _CHANNEL.search(stem(path))}
    for path in images:
        name = stem(path)
        if is_numbered and _CHANNEL.search(name):
            samples[name[:-_CHANNEL_LENGTH]].images += (Ref(path),)
        elif not is_numbered or split != "train":
            samples[name].images += (Ref(path),)
        elif name[:-_CHANNEL_LENGTH] not in numbered:  # Otherwise nnU-Net counts it with that case, and skips it.
            # It spoils no case but its own, so it must not take a good one into quarantine.
            sample = samples[path if name in numbered else name]
            sample.images += (Ref(path),)
            sample.missing = (Missing("image", f"with a channel number: nnU-Net needs {name}_0000{ending}"),)
    for name, sample in samples.items():
        sample.id = name
    return [samples[name] for name in sorted(samples)]


def _absent(listed: Sequence[str], samples: Sequence[Sample]) -> Iterator[Sample]:
    present = {sample.id for sample in samples}
    for path in dict.fromkeys(map(posixpath.normpath, listed)):
        if stem_of(path) not in present:
            gone = Missing("image", "though dataset.json lists it, and no label either", path)
            yield Sample(id=path, splits=("train",), missing=(gone,))


def _listed_case(name: str, files: CaseFiles, store: Store, pictures: set[str]) -> Sample:
    sample = Sample(id=name, splits=("train",))
    for written in files.images:
        if path := _locate(written, store, pictures):
            sample.images += (Ref(path),)
        else:
            sample.missing += (Missing("image", f"at {written}, where dataset.json lists it", written),)
    if path := _locate(files.label, store, pictures):
        sample.labels = (Ref(path),)
    elif sample.images:
        sample.missing += (Missing("label", f"at {files.label}, where dataset.json lists it", files.label),)
    return sample


def _locate(written: str, store: Store, pictures: set[str]) -> str | None:
    """None if there is no such file."""
    if not store.is_local:
        return path if (path := posixpath.normpath(written)) in pictures else None
    location = absolute(joined(store.root, os.path.expandvars(written)))
    path = location.removeprefix(store.locate("")).removeprefix(slashed(os.path.realpath(store.root)) + "/")
    # The listing has the last word on what it covers, since the hook lists the commit and not the disk.
    is_covered = path != location and is_picture(path) and "/." not in f"/{path}"
    return path if (path in pictures if is_covered else os.path.lexists(location)) else None
