"""The data that a `.dvc` file stands for, and that has not been pulled."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from labelcheck.errors import BadInput
from labelcheck.files.paths import folder_of, is_below
from labelcheck.find import words
from labelcheck.find.draft import Draft
from labelcheck.find.file_kinds import is_no_data
from labelcheck.find.listing import files_of
from labelcheck.find.target import Target
from labelcheck.find.tokens import words_in
from labelcheck.model.shapes import Fault

_MOST_BYTES = 1 << 20
_OF_TRAINING = {"train", "val", "valid", "validation", *words.LABEL, *words.IMAGE} - {"raw", "original", "source"}


def account_for_dvc(draft: Draft, target: Target) -> None:
    """It is an error only where the name says that training needs it."""
    listing = target.listing
    pointers = [path for path in target.included(listing.others) if path.endswith(".dvc")]
    present = [*files_of(listing), *listing.skipped, *listing.strays] if pointers and not target.is_commit else []
    names = set(present)
    for pointer in pointers if present else ():
        if pointer.removesuffix(".dvc") in names:
            continue
        if not (outputs := list(_outputs(pointer, target))):
            draft.ledger.not_checked("dvc", f"what DVC keeps for {pointer}, which cannot be read")
        for path, expected in outputs:
            count = sum(is_below(each, path) for each in present)
            if count >= expected or is_no_data(path) or target.is_excluded(path):
                continue
            message = f"{count:,} of the {expected:,} files in {path} are here" if count else f"{path} is not here"
            if count or _OF_TRAINING.isdisjoint(words_in(path)):
                draft.ledger.not_checked("dvc", f"what DVC keeps for {pointer}: {message}. Run `dvc pull`")
            else:
                draft.ledger.blame(pointer, Fault("not-fetched", f"{message}. Run `dvc pull`"))


def _outputs(pointer: str, target: Target) -> Iterator[tuple[str, int]]:
    """Each path, with its number of files."""
    import yaml

    with suppress(BadInput, yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError, RecursionError):
        for output in yaml.safe_load(target.store.read(pointer, _MOST_BYTES))["outs"]:
            yield posixpath.normpath(posixpath.join(folder_of(pointer), output["path"])), int(output.get("nfiles", 1))
