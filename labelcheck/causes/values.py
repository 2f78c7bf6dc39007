"""The causes that show in the labels' values, and that no flag cures."""

from typing import Any

from labelcheck.causes.census import is_tinted
from labelcheck.causes.numbering import MOST_IGNORED
from labelcheck.causes.registry import of_values
from labelcheck.causes.signs import holds_raw_ids, is_soft
from labelcheck.causes.trials import Trial, numbered_colors
from labelcheck.model.findings import Told
from labelcheck.settings.commands import as_flags
from labelcheck.settings.tables import RAW_IDS, VOID, RawIds


@of_values.cause("wide-color")
def wide_color(trial: Trial) -> Told | None:
    """The labels are 16-bit colour files.

    Read them with cv2.imread(path, -1), and save the channel that holds the ids as a grey PNG.
    """
    fails = trial.by_values or trial.learns_nothing
    if trial.settings.has_ids and trial.is_common(trial.kinds["wide-color"]) and fails:
        return Told("the labels are 16-bit colour files, of which Pillow and grey readers keep only the top 8 bits")
    return None


@of_values.cause("channel-per-class")
def channel_per_class(trial: Trial) -> Told | None:
    """The labels are arrays with a channel of 0 and 1 for each class.

    For cross-entropy, take the argmax over the channels and a background. If your loss takes a target for each
    channel, scan with --task binary --disable multi-channel.
    """
    is_seen = trial.is_common(trial.traits["planes"])
    return Told("these labels have a channel of 0 and 1 for each class") if is_seen else None


@of_values.cause("tables-disagree")
def tables_disagree(trial: Trial) -> Told | None:
    """Colour tables beside the labels give one colour to different classes, as those of two labelling jobs may.

    Convert each part by itself: run `labelcheck fix` on its folder, with its own table as --colors.
    """
    if trial.has_rival_tables and trial.is_common(trial.kinds["colored"]):
        return Told("the colour tables beside the labels give one colour to different classes")
    return None


@of_values.also("mapped-twice")
def reduced_twice(trial: Trial) -> Told | None:
    if trial.is_mapped_twice and trial.settings.reduce_zero_label:
        return Told("the ids start at 0 already", "Take reduce_zero_label out of your loader and settings.")
    return None


@of_values.cause("jpeg-noise")
def jpeg_noise(trial: Trial) -> Told | None:
    """The labels are JPEGs, so they hold false ids along every edge.

    Export them again as PNG. Or round each pixel to its class in your loader, and describe that with --reader
    FILE.py:NAME.
    """
    if trial.settings.has_ids and trial.is_common(trial.traits["jpeg"]):
        return Told("the labels are JPEGs, and compression has invented values along every edge")
    return None


@of_values.cause("not-a-mask")
def not_a_mask(trial: Trial) -> Told | None:
    """The files that were taken for labels hold as many values as photos do.

    Name the real labels with --labels, or export them again as ids.
    """
    is_explained = jpeg_noise(trial) or smoothed_colors(trial) or dithered_palette(trial)
    if trial.is_common(trial.kinds["busy"]) and not is_explained:
        return Told("these files hold very many values, like photos, scans, overlays or smoothed drawings")
    return None


@of_values.also("soft-mask")
def soft_for_many_classes(trial: Trial) -> Told | None:
    fails = (trial.settings.classes or 0) > 2 and trial.is_common(trial.rules["class-out-of-range"])
    if fails and is_soft(trial) and not (jpeg_noise(trial) or not_a_mask(trial)):
        return Told("the masks are black and white, with soft edges, and hold no class ids")
    return None


def _partly_raw(raw: RawIds, trial: Trial) -> Told | None:
    count = trial.rules["class-out-of-range"]
    if holds_raw_ids(raw, trial) and not trial.is_most(count):
        message = f"{count:,} labels hold raw {raw.dataset} label ids (0..{raw.last}), while the rest hold train ids"
        return Told(
            message, f"Convert those too, as with {raw.converter}. A map would spoil the ones that are converted."
        )
    return None


for _raw in RAW_IDS:
    of_values.also(_raw.cause)(lambda trial, raw=_raw: _partly_raw(raw, trial))


@of_values.cause("smooth-resize")
def smooth_resize(trial: Trial) -> Told | None:
    """The labels were resized with interpolation, in the files or by the loader.

    Resize the originals again with the nearest neighbour. No setting can undo this.
    """
    if trial.is_common(trial.rules["interpolated-label"]) and not (is_soft(trial) or dithered_palette(trial)):
        return Told("the labels were resized with interpolation, which has put false ids along every edge")
    return None


@of_values.cause("smoothed-colors")
def smoothed_colors(trial: Trial) -> Told | None:
    """The labels are painted in a few colours, with blends of them along the edges.

    Export them again without smoothing. Or give each pixel the nearest colour's class in your loader, and describe
    that with --reader FILE.py:NAME.
    """
    settings, colors = trial.settings, trial.paints.colors
    is_failing = trial.is_common(trial.traits["colored"]) and (trial.colors.blur or trial.kinds["busy"])
    if not (is_failing and settings.has_ids and any(map(is_tinted, colors))):
        return None
    if settings.colors and colors - settings.colors.ids.keys():
        return None
    changes: dict[str, Any] = {} if settings.declared("colors") else {"colors": numbered_colors(colors)}
    changes |= {"classes": len(colors)} if changes and len(colors) > (settings.classes or len(colors)) else {}
    changes |= {} if settings.ignored else {"ignore": (VOID,)}
    message = f"the labels are painted in {len(colors)} colours, with smoothed edges"
    message += f". A copy can ignore the blends, which are about {trial.paints.blended:.0%} of the pixels"
    return Told(message, fix_flags=(*as_flags(changes), "--invalid-to-ignore"))


@of_values.cause("dithered-palette")
def dithered_palette(trial: Trial) -> Told | None:
    """The labels' colours were dithered into a palette, as by convert("P").

    Export them again from the colours, with a table from colours to ids. No setting can undo this.
    """
    is_seen = trial.is_common(trial.fired["dithered-label"])
    return Told("the colours were dithered into a palette, which scatters each over several ids") if is_seen else None


@of_values.cause("scaled-ids")
def scaled_ids(trial: Trial) -> Told | None:
    """The files' headers make the reader scale the ids, so 3 may come back as 2.99998, or as 51.

    Save the labels again as plain integers, or undo the scaling and round in your loader.
    """
    is_seen = trial.traits["scaled"] and trial.rules["non-integer-class"]
    return Told("the headers scale the stored ids, so they come back as fractions") if is_seen else None


@of_values.cause("several-meanings")
def several_meanings(trial: Trial) -> Told | None:
    """The scan has joined sets of labels that mean different things, such as masks and trimaps.

    Scan each set by itself, with --labels. One map for all would mix up their classes.
    """
    ids = trial.ids
    is_sparse = not trial.settings.classes and any(x > (ids.top or 0) and x not in ids.voids for x in ids.regular)
    sets = trial.settings.task == "segmentation" and (trial.invalid or is_sparse) and trial.unlike_sets()
    return Told(f"these sets of labels differ: {sets}") if sets else None


@of_values.cause("nodata-in-labels")
def nodata_in_labels(trial: Trial) -> Told | None:
    """The labels hold GDAL's marker of missing data for floats, which is too large for an ignore_index.

    Replace it with 255 in the files, and ignore that.
    """
    is_seen = any(abs(value) > MOST_IGNORED for value in trial.ids.extents)
    flags = () if trial.settings.ignored else ("--ignore", str(VOID))
    message = "the labels hold a nodata value that no loss can be told to ignore"
    return Told(message, fix_flags=(*flags, "--invalid-to-ignore")) if is_seen else None
