"""Rules about one file, image or label."""

import math

from labelcheck import phrases
from labelcheck.formats import FORMATS, split_extension
from labelcheck.judge.offenders import spot
from labelcheck.judge.registry import Hit, declare_rule, each_file, with_setting
from labelcheck.judge.subjects import Label, MeasuredFile
from labelcheck.model.shapes import TRAINER_REFUSES
from labelcheck.settings.nnunet_loader import SIMPLE_ITK

declare_rule(
    __name__,
    "corrupt-file",
    "error",
    """The file is damaged: Pillow or OpenCV fails on it, or returns spoilt pixels.

    Pillow raises in the middle of an epoch, or pads the picture without a word. `cv2.imread` returns None, which some
    loaders turn into NaN. Harmless oddities, such as bytes after the end marker, do not count, nor does a valid file
    that the libraries do not support. JPEG has no checksum, so most single flipped bits are invisible to any decoder.
    A JPEG with "extraneous bytes" that are not zeros counts, though it loads: damage in its middle looks the same.

    Fetch or export the file again. If the fault comes and goes under `--no-cache`, suspect the RAM or the disk.
    """,
)
declare_rule(
    __name__,
    "not-fetched",
    "error",
    """A Git LFS or git-annex pointer, or a dangling link, stands where the file should be.

    The loader fails with `cannot identify image file`. CI checkouts leave pointers by default.

    Run `git lfs pull` or `git annex get`. To check only what is present, pass `--disable not-fetched`: the rest is then
    counted as unchecked.
    """,
)
declare_rule(
    __name__,
    "unreadable-file",
    "error",
    """The file cannot be read: no permission, an I/O error, a decoder that crashed or timed out, or a valid file that
    the chosen reader does not support.

    Training would stop, or hang, on the same file. What depends on the moment is never cached.

    The message names the cause. For very large files on slow storage, raise `--timeout`.
    """,
)
declare_rule(
    __name__,
    "too-large",
    "error",
    """The header declares more pixels than `--max-pixels`.

    Such a header is usually damaged, and decoding it would exhaust the memory. The file is refused before any
    allocation.

    If the size is real, raise `--max-pixels`.
    """,
)


def _library(file: MeasuredFile) -> str | None:
    """The one that the user has named for this file."""
    settings = file.settings
    return settings.label_library if isinstance(file, Label) else settings.image_reader or settings.label_library


@each_file.also("unreadable-file")
def unsupported_image(file: MeasuredFile) -> Hit | None:
    settings, facts = file.settings, file.facts
    if not facts.refused_by or isinstance(file, Label):
        return None
    if _library(file) in facts.refused_by:
        return Hit(f"{settings.image_library} cannot open this valid {facts.format} file ({facts.mode})")
    return None


@each_file.also("unreadable-file")
def not_gzipped(file: MeasuredFile) -> Hit | None:
    loader = file.settings.nnunet
    if "nibabel" in file.facts.refused_by and not (loader and loader.reader_for(file.facts) == SIMPLE_ITK):
        return Hit("it is not gzipped, so nibabel cannot open it as .nii.gz")
    return None


@each_file.rule(TRAINER_REFUSES, "warning", when=with_setting("trainer"))
def trainer_refuses(file: MeasuredFile) -> Hit | None:
    """A trainer or a tool stops at this, or drops it without a word. The message says which.

    Others take it, so this is an error only where you have named that trainer. For example, MMDetection drops an object
    whose `area` is 0, and torchvision keeps it.

    Correct the file. If you do not use that trainer, disable this rule.
    """
    trainer = file.settings.trainer
    suffixes = () if not trainer else trainer.label_suffixes if isinstance(file, Label) else trainer.image_suffixes
    if suffixes and not file.path.endswith(suffixes):
        return Hit(f"the trainer takes only names that end in {' or '.join(suffixes)}", severity="error")
    return None


@each_file.rule("non-finite", "error")
def non_finite(file: MeasuredFile) -> Hit | None:
    """A label or an image holds NaN or infinity.

    One such pixel makes the loss NaN, then the weights, and the assert that follows blames the prediction.

    Replace the values, often a no-data marker, before training.
    """
    counts = file.facts.counts
    if counts is None or counts.code not in "fd":
        return None
    values = counts.values
    ends = sorted({0, max(0, len(values) - 2), len(values) - 1})  # Where -inf, inf and NaN sort.
    names = {index: phrases.number(values[index]) for index in ends if not math.isfinite(values[index])}
    what = " and ".join(names.values()).replace("nan", "NaN")
    return spot(file.facts, list(names), names.__getitem__, what) if names else None


@each_file.rule("nodata", "warning")
def nodata(file: MeasuredFile) -> Hit | None:
    """An image holds a marker for missing data, such as -9999 or -3.4e38.

    A loader that does not replace it feeds it to the network. Batch normalisation then turns the loss into NaN.

    Replace the marker with a usual value, and make the label ignore those pixels.
    """
    if isinstance(file, Label) or not (counts := file.facts.counts):
        return None
    names = {index: f"{value:g}" for index, value in enumerate(counts.values) if value and math.isfinite(value)}
    return spot(file.facts, list(names), names.__getitem__, f"nodata ({', '.join(names.values())})") if names else None


@each_file.rule("wrong-extension", "warning")
def wrong_extension(file: MeasuredFile) -> Hit | None:
    """The content is another format than the name says.

    Pillow and OpenCV go by the content, but TensorFlow's and some of torchvision's decoders go by the name.

    Rename or convert the file. Where you have named the reader, this is only a note.
    """
    extension = split_extension(file.path)[1]
    format = file.facts.of_file.format
    if FORMATS.get(extension, format) == format or not format:
        return None
    return Hit(f"a {format} file that is named .{extension}", severity="note" if _library(file) else None)


@each_file.rule("over-pillow-limit", "warning")
def over_pillow_limit(file: MeasuredFile) -> Hit | None:
    """A valid file that Pillow refuses by default: over 179 megapixels, or with a huge metadata chunk.

    `Image.open` raises `DecompressionBombError` or `Decompressed data too large`.

    Raise `Image.MAX_IMAGE_PIXELS` or `PngImagePlugin.MAX_TEXT_CHUNK` in the training code, or tile the picture.
    """
    limit = file.facts.over_pillow_limit
    return Hit(f"Pillow refuses it by default: {limit}") if limit and _library(file) != "opencv" else None
