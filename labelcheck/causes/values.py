"""The causes that show in the labels' values, and that no flag cures."""

from labelcheck.causes.numbering import holds_raw_ids, is_soft
from labelcheck.causes.registry import of_values
from labelcheck.causes.trials import Trial
from labelcheck.model.findings import Told
from labelcheck.settings.tables import RAW_IDS, RawIds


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

    Export them again as PNG. For two classes, use mask > 127 in your loader.
    """
    if trial.settings.has_ids and trial.is_common(trial.traits["jpeg"]):
        return Told("the labels are JPEGs, and compression has invented values along every edge")
    return None


@of_values.cause("not-a-mask")
def not_a_mask(trial: Trial) -> Told | None:
    """The files that were taken for labels hold as many values as photos do.

    Name the real labels with --labels, or export them again as ids.
    """
    if trial.is_common(trial.kinds["busy"]) and not jpeg_noise(trial):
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
    if trial.is_common(trial.rules["interpolated-label"]) and not is_soft(trial):
        return Told("the labels were resized with interpolation, which has put false ids along every edge")
    return None
