"""What nnU-Net's own integrity check refuses, beyond what any trainer does. These need `--preset nnunet`."""

from collections.abc import Iterator

from labelcheck.judge import geometry
from labelcheck.judge.registry import Hit, declare_rule, each_label, each_sample, with_setting
from labelcheck.judge.subjects import Case, Label, MeasuredFile
from labelcheck.settings.nnunet_loader import TIFF_3D, Spacing, array_shape, gives_colors, refusal


def _reader(case: Case) -> str:
    """Empty where nnU-Net's check does not read the case, or reads it in an unknown way."""
    loader, files = case.settings.nnunet, [*case.images, *case.labels]
    return loader.reader_for(files[0].facts) if loader and files and case.sample.split != "test" else ""


declare_rule(
    __name__,
    "invalid-description",
    "error",
    """nnU-Net's `dataset.json` lacks a key, has labels that nnU-Net refuses, or does not fit the files.

    nnU-Net stops before it reads a case. `numTraining` must count the cases, and `file_ending` must be theirs. The ids
    must run from `background`, which is 0, without a gap. This rule quarantines nothing.

    Correct `dataset.json`. Lower `numTraining` whenever you set a case aside.
    """,
)


@each_label.also("multi-channel", first=True, when=with_setting("nnunet"))
def palette_as_colors(label: Label) -> Hit | None:
    loader = label.settings.nnunet
    if loader and label.split != "test" and gives_colors(loader.reader_for(label.facts), label.facts):
        return Hit("a palette, which nnU-Net reads as three channels of colour; `labelcheck fix` writes plain ids")
    return None


@each_sample.also("unreadable-file", when=with_setting("nnunet"))
def refused_by_reader(case: Case) -> Iterator[Hit]:
    if reader := _reader(case):
        for file in (*case.images, *case.labels):
            if why := refusal(reader, file.facts):
                yield Hit(f"nnU-Net's {reader} cannot open it: {why}", file.path)


def _channels(case: Case) -> list[int]:
    """In each image file. Empty where that is not known."""
    loader, sample = case.settings.nnunet, case.sample
    if not loader or not loader.channels or sample.missing:
        return []
    if not case.images or len(case.images) < len(sample.images):
        # An unread picture may hold three channels. A volume holds one, as a rule.
        is_volume = not any(path.lower().endswith((".png", ".bmp", ".tif")) for path in sample.image_files)
        return [1] * len(sample.images) if is_volume else []
    reader = loader.reader_for(case.images[0].facts)
    return [1 if reader == TIFF_3D else array_shape(reader, image.facts)[0] for image in case.images]


@each_sample.also("missing-image", when=with_setting("nnunet"))
def absent_channel(case: Case) -> Iterator[Hit]:
    loader, sample = case.settings.nnunet, case.sample
    if loader and 0 < (found := sum(_channels(case))) < loader.channels:
        message = f"no image for one of its channels: it has {found}, and dataset.json names {loader.channels}"
        yield Hit(message, (sample.labels or sample.images)[0].path)


@each_sample.rule("surplus-channel", "error", when=with_setting("nnunet"))
def surplus_channel(case: Case) -> Iterator[Hit]:
    """An nnU-Net case has more channels than `dataset.json` names, or its files differ in their channels.

    nnU-Net stops with `Unexpected number of modalities`. An RGB or palette picture counts as three channels, and an
    RGBA picture as four. So does a `.tif` stack of three or four slices, unless nnU-Net reads it with `Tiff3DIO`.

    Remove the surplus file, convert the picture, or name every channel in `channel_names`. For thin stacks, set
    `overwrite_image_reader_writer` to `Tiff3DIO`.
    """
    loader, counts = case.settings.nnunet, _channels(case)
    if not loader or case.sample.split == "test":
        return
    if sum(counts) > loader.channels:
        message = f"nnU-Net reads {sum(counts)} channels in this case, and dataset.json names {loader.channels}"
        yield Hit(message, case.sample.images[-1].path)
    elif len(set(counts)) > 1:
        message = f"the files of this case hold {' and '.join(map(str, counts))} channels; nnU-Net needs them alike"
        yield Hit(message, case.sample.images[counts.index(max(counts))].path)


@each_sample.rule("spacing-mismatch", "error", needs=["pair"], when=with_setting("nnunet"))
def spacing_mismatch(case: Case) -> Iterator[Hit]:
    """The files of an nnU-Net case differ in spacing, by more than one part in 100,000.

    nnU-Net stops with `Spacing mismatch between segmentation and corresponding images`. A TIFF stack has its spacing in
    a JSON file beside it, and otherwise 1 x 1 x 1.

    If the voxels line up, copy the image's spacing to the other files. If not, resample them onto the image's grid.
    """
    loader, reader = case.settings.nnunet, _reader(case)
    if not (loader and reader and case.images):
        return

    def spacing_of(file: MeasuredFile) -> Spacing | None:
        if reader == TIFF_3D:
            return loader.spacings.get(file.path, (1.0, 1.0, 1.0))
        placed = geometry.as_read(file).geometry
        return placed.zooms if placed else ()

    files = [*(case.images[:1] if reader == TIFF_3D else case.images), *case.labels]
    first = spacing_of(files[0])
    for file in files:
        spacing = spacing_of(file)
        if spacing is None:
            yield Hit("the JSON file beside it must give `spacing` as three numbers above 0", file.path)
        elif first and spacing and not geometry.all_close(spacing, first):
            ours, theirs = (" x ".join(f"{step:.7g}" for step in each) for each in (spacing, first))
            yield Hit(f"its spacing is {ours}, and that of {files[0].path} is {theirs}", file.path)
