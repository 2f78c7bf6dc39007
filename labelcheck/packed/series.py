"""Shards are numbered, so a gap shows that one is missing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from labelcheck.files.packs.pack import ENDING
from labelcheck.files.paths import name_of
from labelcheck.find.draft import Draft
from labelcheck.find.target import Target
from labelcheck.model.shapes import Fault
from labelcheck.phrases import listing

_OF_ALL = re.compile(r"(.*?)(\d{1,6})(-of-(\d{1,6}))(?:-[0-9a-f]{8,})?(\.[^/]+)")
"""As in `train-00001-of-00004.parquet`. Older files of `datasets` end in a hash."""
_PADDED = re.compile(r"(.*?)(?<!\d)(0\d{1,7})()()(\.[^/\d]+)")


def is_numbered(path: str) -> bool:
    return bool(_OF_ALL.fullmatch(path) or _PADDED.fullmatch(path))


def find_gaps(draft: Draft, target: Target, paths: list[str]) -> None:
    """Only a scan of a whole folder can tell."""
    if target.scope.starts == ("",) and not target.scope.packs:
        others = (*target.listing.others, *(path for path, _ in target.listing.closed_folders))
        draft.dataset.faults += _gaps({*paths, *filter(ENDING.search, others)}, target)


def _gaps(paths: set[str], target: Target) -> Iterator[tuple[str, Fault]]:
    series: dict[tuple[str, int, str, str], dict[int, str]] = defaultdict(dict)
    for path in sorted(paths):
        if match := _OF_ALL.fullmatch(path) or _PADDED.fullmatch(path):
            series[match[1], len(match[2]), match[3], match[5]][int(match[2])] = path
    for (start, width, total, ending), present in series.items():
        if total:
            count = int(total.removeprefix("-of-"))
            numbers = range(count in present, count + (count in present))
        else:
            numbers = range(min(present), max(present))
        # Numbers that are far apart are names, such as those of patients.
        if not total and len(numbers) > 2 * len(present):
            continue
        names = (f"{start}{number:0{width}}{total}{ending}" for number in numbers if number not in present)
        if absent := [name for name in names if not target.is_excluded(name)]:
            more = f", nor {listing(list(map(name_of, absent[1:])), 3)}" * (len(absent) > 1)
            yield (
                absent[0],
                Fault("missing-shard", f"it is not there{more}, though {name_of(present[min(present)])} is"),
            )
