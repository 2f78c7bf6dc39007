"""Why a file belongs to no sample. Where the reason is a guess, the file also counts as unchecked."""

from collections.abc import Sequence
from dataclasses import dataclass

from labelcheck.find import words
from labelcheck.find.pairing.renames import Rename
from labelcheck.model.facts import Look
from labelcheck.model.samples import Role


@dataclass(frozen=True)
class Reason:
    why: str
    is_guess: bool = False
    role: Role | None = None
    """The role that the files would play."""
    rule: Rename | None = None
    """The rule under which they would."""


RIVAL_LABELS = Reason("another set of labels", is_guess=True, role="label")
RIVAL_IMAGES = Reason("another set of images", is_guess=True, role="image")
UNPAIRED = Reason("no partner was found", is_guess=True)
PREDICTIONS = Reason("predictions or previews")
COLOR_PREVIEWS = Reason("colour previews of the labels")
INSTANCE_MAPS = Reason("instance maps beside the class maps")
RAW_BESIDE_TRAIN_IDS = Reason("raw ids beside the train ids")
NOT_ASKED_FOR = Reason("not among --images and --labels")


def by_product(own: frozenset[str], checked: frozenset[str], looks: Sequence[Look]) -> Reason | None:
    """What convention makes of files with these words, beside checked files with those."""
    own -= checked
    if own & words.PREDICTION:  # Beside infrared, `vis` is visible light.
        return None if own & words.PREDICTION == {"vis"} and checked & words.MODALITY else PREDICTIONS
    if own & (words.COLOR | {"rgb"}) and (not looks or any(look.colored or look.has_palette for look in looks)):
        return COLOR_PREVIEWS
    is_binary = bool(looks) and all(look.values <= 2 for look in looks)  # As the mask of a class called "object" is.
    marks = words.INSTANCE - words.OBJECTS if is_binary and "class" not in checked else words.INSTANCE
    if own & marks and not checked & words.INSTANCE:
        return INSTANCE_MAPS
    return RAW_BESIDE_TRAIN_IDS if "labelid" in own and "trainid" in checked else None
