"""Make one finding of all items with the same fault of the loader, and one finding for each bad file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from labelcheck import phrases
from labelcheck.loader.blame import Charge
from labelcheck.loader.records import Observation
from labelcheck.model.findings import Finding

_MOST_UNTOLD = 10
_SEEN_IN_A_FEW = ("merged-classes", "class-as-padding", "lost-image", "bgr-images", "image-moved-alone")


def acquit_common(charges: Sequence[Charge], samples: int) -> list[Charge]:
    """Takes the blame off the files where most have the same fault. Then the loader or the settings are wrong."""

    def kind(charge: Charge) -> str | None:
        files = [file for file in charge.seen.files or () if file.path == charge.file]
        is_damaged = charge.seen.failure and any(file.facts and file.facts.problem for file in files)
        return charge.finding.rule if (charge.file or charge.owner is not None) and not is_damaged else None

    owners = {(kind(charge), charge.file if charge.owner is None else charge.owner) for charge in charges}
    counts = Counter(rule for rule, _ in owners if rule)
    common = {rule for rule, count in counts.items() if count > max(2, samples / 2)}
    return [each._replace(file=None, owner=None, is_common=True) if kind(each) in common else each for each in charges]


def fold(
    charges: Iterable[Charge], seed: int, name: str, path_of: Callable[[Charge], str | None]
) -> Iterator[tuple[Finding, Charge]]:
    """Each finding, with the first charge that it stands for."""
    groups: dict[object, dict[int, Charge]] = defaultdict(dict)
    for charge in sorted(
        charges, key=lambda each: (each.finding.severity != "error", _is_borrowed(each), not each.also_stored)
    ):
        failure, rule = charge.seen.failure, charge.finding.rule
        if charge.file or charge.owner is not None:
            key: object = rule, charge.file, charge.owner
        else:
            place = failure and (failure.name, failure.place)
            key = charge.cause or (rule, charge.is_told, charge.is_common, charge.of_image, place)
        groups[key].setdefault(charge.seen.index, charge)
    for group in groups.values():
        members = list(group.values())
        are_apart = not members[0].is_told and len(members) <= _MOST_UNTOLD
        for part in [[member] for member in members] if are_apart else [members]:
            first = part[0]
            message = _message(first, sorted(charge.seen.index for charge in part[1:]), seed, name)
            sample = first.seen.index if first.owner is None else first.owner
            yield replace(first.finding, path=path_of(first), sample=str(sample), message=message), first


def _is_borrowed(charge: Charge) -> bool:
    return bool(charge.file) and charge.owner != charge.seen.index


def _message(charge: Charge, others: Sequence[int], seed: int, name: str) -> str:
    seen, finding = charge.seen, charge.finding
    parts = [f"sample {seen.index}: {finding.message}"]
    if not seen.failure and finding.rule not in (*seen.unfit, "classless-pixels"):
        told = "it comes from the file" if charge.file else "it comes from the loader"
        told = "most files are like this, so the loader or the settings must change" if charge.is_common else told
        parts.append(told if charge.is_told else f"its key is {seen.key}" if seen.key else "its file is not known")
    if charge.also_stored:
        parts.append(f"but the file holds {phrases.ranges(charge.also_stored)}, which the loss refuses too")
    if _is_borrowed(charge) and charge.owner is None:
        parts.append("the item mixes files, and it is not known whose this one is, so nothing is quarantined for it")
    elif _is_borrowed(charge):
        parts.append(f"that file belongs to sample {charge.owner}")
    if others:
        parts.append(f"also in {phrases.plural(len(others), 'more sample')} ({phrases.ranges(others, 4)})")
        parts[-1] += " of those compared with their files" * (charge.cause in _SEEN_IN_A_FEW)
    if finding.rule not in seen.unfit and not (seen.is_crop and charge.file and finding.values is None):
        parts.append(f"to get it again: {_replay_call(seen, seed, name)}")
    return "; ".join(parts)


def _replay_call(seen: Observation, seed: int, name: str) -> str:
    given = {"seed": seed, "epoch": seen.epoch, "split": name}
    keywords = "".join(f", {key}={value!r}" for key, value in given.items() if value)
    return f"labelcheck.replay(data, {seen.index}{keywords})"
