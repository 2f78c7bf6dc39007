"""What the words in folder and file names say. Pairing knows no dataset, only these tables."""

import re
from collections.abc import Iterable
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


IMAGE = _set(
    "image img im ims photo picture pic input rgb leftimg frame original orig raw data src source scan volume sat"
)
_LABEL_TIERS = (
    "edge boundary boundaries contour",
    "mask msk seg segmentation segment segmented segmap semseg alpha matte trimap target class cls",
    "label lbl lab labelid annotation annot anno ann semantic",
    "gt groundtruth truth manual",
    "trainid",
)
LABEL = {word: tier for tier, words in enumerate(_LABEL_TIERS) for word in words.split()}
"""With the rank of each word among rival label sets: the higher wins."""
EDGE = _set(_LABEL_TIERS[0])
SECOND_CHOICE = _set("color colour colored coloured coarse fov roi old backup bak noisy pseudo scribble human pan ins")
"""Marks a label set that loses to a plain one."""
WEAK = _set("instance inst instanceid object panoptic saliency")
"""Marks labels that are taken only where there are no others."""
DERIVED = _set(
    "pred prediction predicted output out result vis viz visual visualization visualisation overlay preview "
    "thumbnail thumb depth disparity disp"
)
"""Marks what was made from the data. It is taken for labels only where there are no others, and it looks the part."""
ROLE = IMAGE | LABEL.keys() | SECOND_CHOICE | WEAK | DERIVED

SPLITS = {
    word: split
    for split, words in {
        "train": "train training trainset",
        "val": "val valid validation valset",
        "test": "test testing testset",
        "trainval": "trainval",
    }.items()
    for word in words.split()
}
FOLDER_SPLITS = SPLITS | {"tr": "train", "te": "test", "ts": "test"}
CHANNELS = _set("a b t pre post before after red green blue nir swir vv vh sar flair adc dwi")
"""Images that differ only in these words are parts of one input."""
COMPANIONS = _set("aug")
"""Marks a label set that is used together with the plain one, as VOC's is for training."""
UNLABELLED = _set("unlabeled unlabelled unannotated good normal negative background")
_EMPTY = _set("png jpg jpeg tif tiff bmp gif npy nii dir file folder map ground fine bit")
"""Words that tell neither a role nor a sample."""
_PLAIN = UNLABELLED | _set("labeled labelled annotated masked aug trainvaltest")

_KNOWN = ROLE | FOLDER_SPLITS.keys() | _EMPTY | _PLAIN
_SPELLINGS = {word + "s": word for word in _KNOWN if len(word) > 1} | {"classes": "class"} | {w: w for w in _KNOWN}


def _any_of(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=lambda word: (-len(word), word)))


_DISTINCTIVE = re.compile(
    f"({_any_of(w for w in _SPELLINGS if re.match('mask|label|image|annot|segmentation|instance', w))})"
)
_LONGEST_GLUED = 40


@lru_cache(1 << 16)
def split_word(letters: str) -> tuple[str, ...]:
    """Takes glued words apart, as in `trainannot` or `pedmasks`, and gives each known one in a single spelling."""
    words = _known_words(letters) if len(letters) <= _LONGEST_GLUED else None
    if words is None:
        words = tuple(word for part in _DISTINCTIVE.split(letters) if part for word in (_SPELLINGS.get(part, part),))
    return tuple(word for word in words if word not in _EMPTY)


def _known_words(letters: str) -> tuple[str, ...] | None:
    """The fewest known words that spell this."""
    if letters in _SPELLINGS:
        return (_SPELLINGS[letters],)
    for end in range(len(letters) - 2, 1, -1):
        if letters[:end] in _SPELLINGS and (rest := _known_words(letters[end:])):
            words = (_SPELLINGS[letters[:end]], *rest)
            # Two short words in a row are more often chance, as in `time` or `trim`.
            if max(map(len, words)) > 2:
                return words
    return None
