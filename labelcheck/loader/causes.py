"""What is said about each mistake of a loader."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from labelcheck import phrases
from labelcheck.causes.registry import CAUSES
from labelcheck.loader.blame import Charge
from labelcheck.loader.comparison import Comparison, Mistake, given_ignored, stored_in, values_of
from labelcheck.model.findings import Diagnosis, Told
from labelcheck.model.loader import Loader

_WORDS: dict[Mistake, tuple[str, str]] = {
    "label-scaled": (
        "the class ids are divided by 255, as ToTensor() does",
        "Convert masks with torch.from_numpy(np.array(mask)).long().",
    ),
    "smooth-resize": (
        "the labels are resized smoothly, which puts false ids along borders{new}",
        "Resize and rotate masks with InterpolationMode.NEAREST, or cv2.INTER_NEAREST.",
    ),
    "fill-value": (
        "padding or a rotation fills the labels with {refused}, which the loss refuses and the files do not hold",
        "{fill}",
    ),
    "incomplete-map": (
        "the loader maps most stored ids, and lets {refused} through",
        "Add each of these to the map, as a class or as the ignore value. "
        "If one is no id of your dataset, mend the files that hold it.",
    ),
    "divided-twice": (
        "the masks are divided by 255 twice",
        "Divide only once. ToTensor() divides already.",
    ),
    "palette-as-gray": (
        "the labels have a palette, and the loader reads the brightness of its colours",
        "Read masks with np.array(Image.open(path)), without convert() and without OpenCV.",
    ),
    "photometric-label": ("a step for photos, such as ColorJitter or Normalize, changes the labels' values", ""),
    "merged-classes": ("the loader merges classes, so that a class of the files is in no target", ""),
    "class-as-padding": ("the loader pads the labels with a real class", "{fill}"),
    "lost-image": ("the loader turns the images into one flat colour", ""),
    "bgr-images": ("the images reach the model as BGR", ""),
    "image-moved-alone": ("a transform turns, zooms or crops the images, and not the labels", ""),
    "pairs-shuffled": (
        "the loader pairs images with the labels of other samples",
        "Two listings that are sorted apart do this, or a file that one lacks. Make each label's path from its image's "
        "name. `labelcheck scan` names the files that have no partner.",
    ),
    "swapped-axes": ("the boxes would fit their images if x and y changed places", ""),
}
_IF_NOT_IN_THE_FILES = {
    "smooth-resize": (
        "interpolated-label",
        "the targets look smoothly resized, with false ids along borders",
        "If your loader resizes or rotates masks, use the nearest neighbour. `labelcheck scan` checks the files.",
    ),
    "already-scaled": (
        "faint-mask",
        "the targets reach only 1/255, so they are divided by 255 once too often",
        "Take one division out of your loader. ToTensor() is one.",
    ),
}
"""For each of a scan's causes that blames files: its rule, and the words to use if only the tensors have the fault."""


def about_tensors(diagnoses: Sequence[Diagnosis], charges: Sequence[Charge]) -> Iterator[Diagnosis]:
    """A scan's diagnoses take the tensors for files. That holds only where the files were seen to have the fault."""
    in_files = {charge.finding.rule for charge in charges if charge.file or charge.is_common}
    for diagnosis in diagnoses:
        words = _IF_NOT_IN_THE_FILES.get(diagnosis.cause)
        yield replace(diagnosis, message=words[1], advice=words[2]) if words and words[0] not in in_files else diagnosis


def _fill_advice(loader: Loader) -> str:
    if not loader.has_ids:
        return "Fill masks with 0."
    if given := given_ignored(loader):
        return f"Fill masks with the loss's ignore value, {max(given)}."
    return "Fill masks with a valid id. Or set the loss's ignore_index to the fill, and pass it here as ignore."


def diagnosis_of(
    cause: Mistake,
    charges: Sequence[Charge],
    comparison: Comparison,
    failing: int,
    path_of: Callable[[Charge], str | None],
) -> Diagnosis:
    """`failing` counts the samples with errors of any cause."""
    message, advice = _WORDS[cause]
    items = [charge.seen for charge in charges]
    refused = set().union(
        *(comparison.refused(seen) - (stored_in(seen) if cause == "fill-value" else set()) for seen in items)
    )
    new = (
        set().union(*(values_of(seen.target) - stored_in(seen) for seen in items if seen.labels))
        - comparison.loader.ignored
    )
    count = f". {phrases.plural(len(new), 'value is', 'values are')} in a tensor and not in its file"
    advice = advice.format(fill=_fill_advice(comparison.loader)) or CAUSES[cause].advice
    if stored := set().union(*(charge.also_stored for charge in charges)):
        paths = list(dict.fromkeys(path_of(charge) or "" for charge in charges if charge.also_stored))
        advice += f" Then check again: the loss also refuses {phrases.ranges(stored)}, in {phrases.listing(paths, 3)}."
    elif cause not in ("incomplete-map", "pairs-shuffled") and all(seen.labels for seen in items):
        advice += " No file is at fault for this."
    explains = len({seen.index for seen in items})
    message = message.format(refused=phrases.ranges(refused), new=count * bool(new))
    return CAUSES[cause].diagnosis(Told(message, advice, explains=explains), failing)
