"""Rules about one label's values, as the loss will see them."""

from msgspec.structs import replace

from labelcheck import phrases
from labelcheck.judge.offenders import FAILS, spot, valid_ids
from labelcheck.judge.registry import Hit, each_label, has_targets, with_setting
from labelcheck.judge.subjects import Label
from labelcheck.model.facts import Facts
from labelcheck.model.flat_greys import cuts_a_region, is_flat
from labelcheck.model.loader import Fate, is_gray

_FAINT = 1 / 8
_FEW_IDS = 16


def _spot_values(label: Label, fate: Fate, noun: str, remark: str) -> Hit:
    reading, facts = label.reading, label.facts
    if not (facts.counts and facts.counts.tally):
        return FAILS
    offenders = [index for index, each in enumerate(reading.fates) if each == fate]
    stored, seen = [reading.stored[i] for i in offenders], [reading.seen[i] or 0 for i in offenders]
    what = f"{noun}{'s' * (seen[0] != seen[-1])} {phrases.ranges(seen)}"
    if stored != seen and not facts.colored:
        what += f" (stored as {phrases.ranges(stored)})"
    return spot(facts, offenders, lambda index: phrases.number(reading.seen[index] or 0), what, remark)


def is_photo(label: Label) -> bool:
    facts = label.facts
    is_grainy = facts.counts and facts.counts.is_grainy and not label.settings.threshold
    return bool(is_grainy and label.settings.has_ids and label.has_values)


def _valid_ids(label: Label) -> str:
    return valid_ids(label.settings.classes or 1, label.settings.ignored)


@each_label.rule("lossy-label", "warning")
def lossy_label(label: Label) -> Hit | None:
    """The label is a JPEG.

    Compression invents values along every edge: a mask of 0 and 255 comes back with 1..8 and 247..254. As class ids
    these crash the loss, or silently become other classes.

    Export the labels as PNG. For binary masks, threshold in the loader, and pass `--threshold 128`.
    """
    is_lossy = label.facts.format == "JPEG" and not label.settings.threshold
    return Hit("a JPEG, which changes values along every edge") if is_lossy else None


@each_label.rule("photo-as-label", "warning")
def photo_as_label(label: Label) -> Hit | None:
    """The label looks like a photo or a scan: it has over 64 values, which change every few pixels.

    An export has probably saved the image in the label's place. Its brightness is then read as class ids.

    Export the label again. If all labels are like this, check which folder holds them.
    """
    return Hit("its values change every few pixels, as in a photo or a scan") if is_photo(label) else None


_ALPHA_LOST = {
    "shape": "the shape is only in the alpha channel, so the reader sees a blank mask",
    "cut-out": "a cut-out of a photo: the shape is in the alpha channel, and the reader sees the photo's brightness",
    "absent": "it has no alpha channel, so the reader sees a full mask",
}


@each_label.rule("alpha-only", "error", stops=True, rests_on=["reader"])
def alpha_only(label: Label) -> Hit | None:
    """The shape is in the alpha channel, and the reader drops it.

    The mask looks right in a viewer, and reaches the loss blank. Of a cut-out, the loss gets the photo's brightness.

    Read the alpha channel in the loader, and pass `--reader pillow-alpha`. Or save that channel as a grey PNG.
    """
    message = _ALPHA_LOST.get(label.facts.alpha)
    return Hit(message) if message and label.has_values else None


@each_label.rule("transparent-region", "warning")
def transparent_region(label: Label) -> Hit | None:
    """A transparent part of the label has the value of an opaque part, or is foreground.

    Readers drop the transparency. So a transparent frame around a tile is learnt as background, and a label that
    looks empty may be white all over.

    Paint the transparent part with the value that it should have, such as the ignore value.
    """
    if label.facts.alpha == "merged":
        return Hit("its transparent part is read as the same value as an opaque part")
    is_foreground = label.facts.alpha == "bright" and (not label.settings.has_ids or label.settings.threshold)
    return Hit("its transparent part is read as foreground") if is_foreground else None


@each_label.rule("multi-channel", "error", stops=True, rests_on=["reader", "colors"])
def multi_channel(label: Label) -> Hit | None:
    """The reader gives several channels where the loss needs one, and no colour table is set.

    PyTorch stops with `only batches of spatial targets supported`, or `Target size must be the same as input size`.

    For colour labels pass `--colors`, and do the same lookup in the loader. For ids repeated in each channel, read the
    file as grey. `labelcheck fix` writes plain one-channel copies of both.
    """
    if label.has_values:
        return None
    facts, values = label.facts, label.reading.stored
    if facts.alpha_only:
        content = ", with the shape in alpha"
    elif facts.colored and facts.counts:
        many = "thousands of colours" if facts.counts.truncated else phrases.plural(len(values), "colour")
        content = ", all the same grey values" if is_gray(values) else f", with {many}"
    else:
        content = ""
    return Hit(f"{facts.channels} channels ({facts.mode}){content}; the loss needs one value for each pixel")


@each_label.rule("unknown-color", "error", rests_on=["colors"])
def unknown_color(label: Label) -> Hit | None:
    """A colour that is not in the `--colors` table.

    Most loaders leave such pixels at 0, so they silently become the first class. Anti-aliased brushes, smooth resizes
    and JPEG all make them.

    Add the colour to the table, repaint the pixels, or run `labelcheck fix --invalid-to-ignore`.
    """
    reading, facts = label.reading, label.facts
    if "unknown-color" not in reading.present:
        return None

    def name(index: int) -> str:
        if facts.palette:
            return "#" + facts.palette[3 * index : 3 * index + 3].hex()
        value = reading.stored[index]
        return f"#{int(value):06x}" if facts.colored else f"grey {phrases.number(value)}"

    offenders = [index for index, fate in enumerate(reading.fates) if fate == "unknown-color"]
    what = f"colour{'s' * (len(offenders) > 1)} {phrases.listing(list(map(name, offenders)), 3)}"
    return spot(facts, offenders, name, what, "not in the colour table")


@each_label.rule("class-out-of-range", "error")
def class_out_of_range(label: Label) -> Hit | None:
    """A class id outside 0..N-1 that is not ignored.

    `cross_entropy` stops with `Assertion t >= 0 && t < n_classes failed` on a GPU, and `Target N is out of bounds` on a
    CPU. Neither names the file. In an info pickle, this rule checks the boxes' labels.

    In a few files, repaint the pixels, or run `labelcheck fix --invalid-to-ignore`. In most files, the settings or the
    loader are at fault: follow the diagnosis at the top of the report.
    """
    if "out-of-range" not in label.reading.present or not label.settings.has_ids:
        return None
    return _spot_values(label, "out-of-range", "id", _valid_ids(label))


@each_label.rule("unmapped-ignore", "error")
def unmapped_ignore(label: Label) -> Hit | None:
    """A customary void marker (255, 254, 250, 65535, -1, -100) outside 0..N-1 that `--ignore` does not name.

    PyTorch skips only `ignore_index`, which is -100 unless it is set. Any other marker is an id out of range.
    `cross_entropy` takes one such value, and `one_hot`, so most Dice losses, none.

    Pass `ignore_index` to the loss and `--ignore` here. Where there are two markers, map one to the other.
    """
    if "void" not in label.reading.present or ("out-of-range" in label.reading.present and is_photo(label)):
        return None
    is_alone = len(label.reading.counted - {0}) == 1 and (label.settings.classes or 0) <= 2
    noun = "value" if is_alone else "void marker"  # With no class beside it, it may be the foreground.
    return _spot_values(
        label, "void", noun, _valid_ids(label) + ", and no value is ignored" * (not label.settings.ignored)
    )


@each_label.rule("non-integer-class", "error", rests_on=["task"])
def non_integer_class(label: Label) -> Hit | None:
    """A fractional value among class ids.

    `.long()` cuts it down to another class without a word. The label was probably resampled with interpolation.

    Resample it again from the original, with the nearest neighbour.
    """
    if "fractional" not in label.reading.present:
        return None
    return _spot_values(label, "fractional", "value", "class ids are whole numbers")


@each_label.rule("value-out-of-range", "error", rests_on=["scale"], when=has_targets)
def value_out_of_range(label: Label) -> Hit | None:
    """A target outside [0,1] after scaling. Soft values inside are fine.

    `binary_cross_entropy` asserts `target_val >= zero && target_val <= one`. Its `with_logits` form checks nothing, and
    gives a negative loss.

    Divide by the right number in the loader and say so with `--scale`, or clip what overshoots.
    """
    if "out-of-range" not in label.reading.present or label.settings.has_ids:
        return None
    divisor = label.reading.divisor
    scaled = "" if divisor == 1 else f" after dividing by {phrases.number(divisor)}"
    return _spot_values(label, "out-of-range", "value", f"outside [0,1]{scaled}")


def is_faint(label: Label) -> bool:
    """Whether it holds only ids, and the loader scales them as greys. The rim of a soft mask is no id."""
    reading, counts = label.reading, label.facts.counts
    if (
        label.settings.has_ids
        or label.settings.threshold
        or reading.divisor < 255
        or not counts
        or None in reading.counted
    ):
        return False
    top = max((value or 0 for value in reading.counted), default=0)
    if reading.divisor * _FAINT > 255 and 0 < top <= 255 and label.facts.depth <= 8:  # Among masks of 16 bits.
        return True
    if reading.counted <= {0, 1} or not 0 < top < _FAINT * 255 or label.facts.format == "JPEG":
        return top == 1 and reading.counted <= {0, 1}
    drawn = [index for index, seen in enumerate(reading.seen) if seen and seen in reading.counted]
    pixels, runs = counts.pixels, counts.runs
    return not counts.tally or is_flat(sum(pixels[i] for i in drawn), sum(runs[i] for i in drawn))


@each_label.rule("faint-mask", "error", rests_on=["scale"], when=has_targets)
def faint_mask(label: Label) -> Hit | None:
    """A mask of 0 and 1, or of other ids below 32, that will be divided by 255, or is far below `--threshold`.

    A foreground of 1 becomes 0.004, so the sample teaches "nothing here". Losses that divide by the mask's sum
    explode.

    Multiply the mask by 255. If all masks are like this, do not divide, and pass `--scale 1`. If they
    hold several classes, pass `--classes`.
    """
    if not is_faint(label):
        return None
    reading = label.reading
    top = max(value or 0 for value in reading.counted)
    remark = f"it is the highest, so dividing by {phrases.number(reading.divisor)} leaves almost nothing"
    highest = [index for index, seen in enumerate(reading.seen) if seen == top]
    return spot(label.facts, highest, lambda _: phrases.number(top), f"value {phrases.number(top)}", remark)


@each_label.also("faint-mask", when=with_setting("threshold"))
def below_the_threshold(label: Label) -> Hit | None:
    """The foreground is stored on another scale: as small ids, or as indices of white in a palette."""
    settings, facts = label.settings, label.facts
    if not (settings.threshold and facts.counts):
        return None
    stored, threshold = label.reading.stored, settings.threshold
    values = replace(settings.loader_for(label.path), threshold=None).see(stored, facts)
    if facts.counts.tally and cuts_a_region(zip(values, facts.counts.pixels, strict=True), threshold):
        return Hit(f"much of its foreground lies just below --threshold {phrases.number(threshold)}, and is lost")
    drawn = {index: value for index, value in enumerate(values) if value and value not in settings.ignored - {255}}
    faint = [index for index, value in drawn.items() if 0 < value < _FAINT * threshold]
    is_white = any(min(facts.palette[3 * index : 3 * index + 3], default=0) >= threshold for index in faint)
    if is_white or (0 < len(faint) == len(drawn) <= _FEW_IDS and facts.format != "JPEG"):
        held = phrases.ranges(drawn[index] for index in faint)
        return Hit(
            f"its foreground is stored as {held}, far below --threshold {phrases.number(threshold)}, and is lost"
        )
    return None


@each_label.rule("empty-mask", "note", saliency="error", edge="warning", when=has_targets)
def empty_mask(label: Label) -> Hit | None:
    """A [0,1] target that holds nothing but zeros. Or one of a few such volumes of ids.

    Saliency losses divide by the mask's sum, so one empty mask gives an infinite loss, and then the assert on the
    prediction. An edge map is rarely empty on purpose. For other binary tasks it is just a negative example.

    Draw the mask again, or set the sample aside.
    """
    return Hit("nothing but zeros") if not label.settings.has_ids and label.reading.counted == {0} else None


@each_label.rule("full-mask", "warning", binary="note", when=has_targets)
def full_mask(label: Label) -> Hit | None:
    """A [0,1] target that holds nothing but foreground.

    Most loaders take it. One that scales each mask by its minimum and maximum divides by zero, and the loss turns NaN.
    For saliency and edges it is rarely meant.

    Draw the mask again, or set the sample aside.
    """
    reading = label.reading
    if label.settings.has_ids or len(reading.counted) != 1 or reading.present != {"fine"}:
        return None
    (value,) = reading.counted
    return Hit("nothing but foreground") if 2 * (value or 0) > reading.divisor else None


@each_label.rule("all-ignored", "warning")
def all_ignored(label: Label) -> Hit | None:
    """No pixel of the label counts. The test split is exempt, since benchmarks publish blank labels there.

    A batch of such samples gives a NaN loss, as a mean over no pixels.

    Set the sample aside, above all with small batches.
    """
    if label.reading.counted or label.split == "test":
        return None
    return Hit(f"every pixel is ignored ({phrases.ranges(v for v in label.reading.seen if v is not None)})")


@each_label.rule("interpolated-label", "warning")
def interpolated_label(label: Label) -> Hit | None:
    """False class ids lie along the borders between classes.

    A smooth resize averages neighbouring ids: between 2 and 8 it puts 3, 5 and 7, which are valid, and false. The rule
    fires if well over a tenth of the borders pass through such ids. One thin class between two others does not count.

    Resize the original labels again, with the nearest neighbour.
    """
    seams = label.facts.seams
    if not seams or not label.settings.has_ids or label.settings.threshold or label.facts.format == "JPEG":
        return None
    # The same ids may be true classes elsewhere in the label, so their pixels are neither counted nor marked.
    what = f"stored id{'s' * (len(seams) > 1)} {phrases.ranges(seams)}"
    return Hit(f"{what} along the borders between other ids, as a smooth resize leaves them")


def is_dithered(facts: Facts) -> bool:
    """Whether a palette's indices alternate from pixel to pixel over most of what is drawn."""
    if not (facts.palette and facts.counts and facts.counts.tally):
        return False
    rows = sorted(zip(facts.counts.pixels, facts.counts.runs, strict=True))
    specks = [pixels for pixels, runs in rows if pixels < 2.5 * runs]
    drawn = sum(pixels for pixels, _ in rows[:-1])
    is_web_palette = all(part % 51 == 0 for part in facts.palette) and any(0 < part < 255 for part in facts.palette)
    return len(specks) > (1 if is_web_palette else 8) and sum(specks) > max(64, drawn / 2)


@each_label.rule("dithered-label", "warning")
def dithered_label(label: Label) -> Hit | None:
    """Each region of a palette file is speckled with several ids.

    Pillow's `convert("P")`, and many GIF writers, scatter each colour over the nearest entries of a fixed palette. The
    label looks right from afar, and its ids mean nothing.

    Export the labels again. Turn the colours into ids with a table, and never with `convert("P")`.
    """
    is_ids = label.settings.has_ids and not label.settings.threshold
    return Hit("its colours were dithered into a palette") if is_ids and is_dithered(label.facts) else None
