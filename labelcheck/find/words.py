"""What the words in folder and file names say. Pairing knows no dataset, only these tables."""

import re
from collections.abc import Iterable
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


IMAGE = _set(
    "image imagery imaging img im ims photo picture pic input rgb leftimg frame original orig raw data src source "
    "scan volume sat"
)
EDGE = _set("edge boundary boundaries contour outline")
SIDE_MAPS = EDGE | {"trimap"}
"""The labels where there are no others. Beside masks, they are made from those."""
LABEL = {
    word: points
    for points, words in (
        (1.2, " ".join(SIDE_MAPS)),
        (2.4, "mask msk seg segmentation segment segmented segmap semseg alpha matte target class cls"),
        (2.7, "label lbl lab labelid annotation annot anno ann semantic"),
        (3.2, "gt groundtruth truth manual"),
        (3.7, "trainid"),
    )
    for word in words.split()
}
"""With the points that each word gives a set of labels."""

PREDICTION = _set(
    "pred predict prediction predicted vis viz visual visualization visualisation overlay preview thumbnail thumb"
)
"""By convention, no loader reads these."""
COLOR = _set("color colour colored coloured colormap human")
INSTANCE = _set("instance inst instanceid object panoptic pan ins")
"""By convention, no loader reads colour previews or instance maps where class maps lie beside them."""
RESULTS = _set("result inference")
OUTPUT = RESULTS | _set("output out run exp experiment checkpoint log saliency")
"""Usually what a model wrote, but sometimes the data."""
MARKERS = _set("tra track marker")
"""Dots that follow objects, and do not outline them."""
SECOND_CHOICE = _set("coarse fov roi brain old backup bak copy noisy pseudo scribble dilated 2nd 3rd 4th 5th")
"""Labels, but seldom the ones that are trained on."""
MODALITY = _set("depth disparity disp hha thermal infrared ir flow dsm dem")
"""An input that often comes beside the photos, and may or may not be read."""
DEMOTING = PREDICTION | COLOR | INSTANCE | OUTPUT | MARKERS | SECOND_CHOICE | MODALITY
OBJECTS = _set("brain human object pan track marker log")
"""These may also name what a mask shows."""
ROLE = IMAGE | LABEL.keys() | DEMOTING

SPLITS = {
    word: split
    for split, words in {
        "train": "train training trainset",
        "val": "val valid validation valset eval vali vaild",
        "test": "test testing testset",
        "trainval": "trainval",
    }.items()
    for word in words.split()
}
SPLIT_GLUE = _set("crop cropped patch tile slice chip resized small full new my split set sample")
"""Words that folders glue to a split, as in `traincrop`. Any word would not do: `valve` and `testis` are no splits."""
FOLDER_SPLITS = SPLITS | {"tr": "train", "te": "test", "ts": "test"}
CHANNELS = _set("a b t time pre post before after red green blue nir swir band vv vh sar flair ce adc dwi")
"""Images that differ only in these words and in numbers are parts of one input."""
COMPANIONS = _set("aug")
"""Marks a label set that is used together with the plain one, as VOC's is for training."""
UNLABELLED = _set("unlabeled unlabelled unannotated good normal negative background")
WITHOUT_LABELS = UNLABELLED | _set("extra demo demovideo inference")
"""A folder of images that is called so needs no labels."""
_EMPTY = _set("png jpg jpeg tif tiff bmp gif npy nii dir file folder map ground fine bit 1st trainvaltest")
PREPARED = _set("prep prepared processed preprocessed encoded idx indexed")
"""Marks the labels that were made ready for training, beside those that were drawn."""
PAINTED = _set("labeled labelled annotated masked segmented blend blended")
"""Marks photos that a mask may have been painted on."""

KNOWN = ROLE | FOLDER_SPLITS.keys() | UNLABELLED | COMPANIONS | PAINTED | _EMPTY
"""Every other token may be a part of a sample's id."""
SINGULAR = {word + "s": word for word in KNOWN if len(word) > 1} | {"classes": "class"} | {w: w for w in KNOWN}


def _any_of(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=lambda word: (-len(word), word)))


_ANYWHERE = _any_of(w for w in SINGULAR if re.match("mask|label|image|annot|segmentation|instance|groundtruth", w))
_DISTINCTIVE = re.compile(f"({_ANYWHERE}|(?:class|gt|seg|img)$)")
_LONGEST_GLUED = 40


@lru_cache(1 << 16)
def split_word(letters: str) -> tuple[str, ...]:
    """Takes glued words apart, as in `trainannot` or `pedmasks`."""
    known = _known_words(letters) if len(letters) <= _LONGEST_GLUED else None
    return known or tuple(filter(None, _DISTINCTIVE.split(letters)))


def _known_words(letters: str) -> tuple[str, ...] | None:
    """The fewest known words that spell this."""
    if letters in SINGULAR:
        return (letters,)
    for end in range(len(letters) - 2, 1, -1):
        if letters[:end] in SINGULAR and (rest := _known_words(letters[end:])):
            words = (letters[:end], *rest)
            # Two short words in a row are more often chance, as in `time` or `trim`.
            if max(map(len, words)) > 2:
                return words
    return None
