"""Rules about how the files of one sample fit together."""

from collections.abc import Iterator

from labelcheck import phrases
from labelcheck.files.paths import name_of
from labelcheck.judge import geometry
from labelcheck.judge.registry import Hit, declare_rule, each_file, each_sample, with_setting
from labelcheck.judge.subjects import Case, Label, MeasuredFile
from labelcheck.model.facts import MOST_CHANNELS, Facts, label_encoding
from labelcheck.model.samples import Missing


def _absent(missing: Missing, path: str | None) -> Hit:
    message = f"no {missing.role} {missing.why}"
    if not missing.partner:
        return Hit(message, path, member=missing.member, line=missing.line)
    guess = f"no {missing.role} has the right name. It may be {missing.partner}, which has no partner either"
    return Hit(guess, path, related=(missing.partner,))


@each_sample.rule("missing-label", "error", needs=["pair"])
def missing_label(case: Case) -> Iterator[Hit]:
    """An image has no label, though a split file lists it, a sibling has one, or the config says where it is.

    A loader that looks the label up fails. One that zips two sorted listings is worse: every later pair shifts by one.
    Unlisted VOC images and an unlabelled test split are normal. A train or val split without any label is not.
    In YOLO, such an image trains as background. That is a warning where most images of a folder have no label, or where
    empty labels are the usual mark of a background.

    Add the label, or set the image aside. If only some images are meant to have labels, and your loader starts from
    the labels, disable this rule.
    """
    for missing in case.sample.missing:
        if missing.role == "label":
            own = case.sample.files
            yield _absent(missing, own[0] if own else missing.path)


@each_sample.rule("missing-image", "error", needs=["pair"])
def missing_image(case: Case) -> Iterator[Hit]:
    """A label has no image, though a split file lists it or a sibling has one.

    It breaks loaders as `missing-label` does. The rule also covers a listed sample with no files at all, and an absent
    channel or camera. A folder of labels alone is normal.

    Add the image, or set the label aside.
    """
    sample = case.sample
    for missing in sample.missing:
        if missing.role == "image":
            present = [] if sample.is_entry else sample.label_files or sample.image_files
            yield _absent(missing, present[0] if present else missing.path)


declare_rule(
    __name__,
    "unlisted-image",
    "note",
    """Images have no label, and no list or annotation file names them. `related` holds them all.

    Training does not read them. That is usual in VOC. In an export, it may mean that the job was not finished.

    Label them, or leave them out with `--exclude`.
    """,
)


@each_file.rule("config-mismatch", "error", when=with_setting("encoding"))
def config_mismatch(file: MeasuredFile) -> Hit | None:
    """The dataset is no longer as `labelcheck.toml` pins it: a split or a required file is gone, a `pair` rule fits no
    file, or a label is encoded in another way.

    The loader was written for the dataset as it was. It now finds nothing, or reads other values.

    Undo the change. If it is meant, change the loader, and then edit the config, or delete it and run `init`.
    """
    pinned = file.settings.encoding
    if pinned and isinstance(file, Label) and (own := label_encoding(file.path, file.facts)) not in pinned:
        return Hit(f"it is stored as {own}, and the config's `encoding` allows only {phrases.listing(pinned)}")
    return None


@each_sample.rule("ambiguous-pair", "error")
def ambiguous_pair(case: Case) -> Iterator[Hit]:
    """Two files claim one place in a sample, such as `a.png` and `a.jpg` in the folder of masks.

    A loader that globs finds both and stops, and one that zips sorted listings shifts every later pair.

    Remove the one that does not belong.
    """
    sample = case.sample
    for rival in sample.rivals:
        stem = rival.rpartition(".")[0]
        holder = next((path for path in sample.files if path.startswith(stem)), sample.files[0])
        role = "image" if holder in sample.image_files else "label"
        yield Hit(f"a second {role} for this sample, beside {name_of(holder)}", rival)


def _image_shape(image: MeasuredFile) -> tuple[int, ...]:
    is_turned = image.facts.orientation > 4 and image.settings.image_library == "opencv"
    return image.facts.shape[::-1] if is_turned else image.facts.shape


def _has_extra_axis(facts: Facts, other: tuple[int, ...]) -> bool:
    """An array with many channels does not say which axis they are."""
    shape = facts.shape
    in_a_stack = len(shape) == 4 and other == (shape[0], *shape[2:])
    return not facts.geometry and len(shape) > 2 and (in_a_stack or other in (shape[1:], shape[:-1]))


def _is_one_picture(image: tuple[int, ...], label: tuple[int, ...]) -> bool:
    """Formats of volumes often hold a flat picture, with its channels where the slices would be."""
    return any(plane == other for plane in _planes(image, MOST_CHANNELS) for other in _planes(label, 1))


def _planes(shape: tuple[int, ...], most_channels: int) -> list[tuple[int, ...]]:
    """The heights and widths that the shape can have as a flat picture."""
    if len(shape) != 3:
        return [shape]
    return [plane for channels, plane in ((shape[0], shape[1:]), (shape[2], shape[:2])) if channels <= most_channels]


def _fits(image: MeasuredFile, label: Label) -> bool:
    if label.settings.nnunet:  # Its readers apply no EXIF rotation, and take no axis for channels by chance.
        return geometry.as_read(image).shape == geometry.as_read(label).shape
    shape = _image_shape(image)  # The user's own reader may resize the label, as the loader does the image.
    return shape == label.facts.shape or any(
        shape == other or _has_extra_axis(image.facts, other) or _is_one_picture(shape, other)
        for other in (label.facts.shape, label.facts.of_file.shape)
    )


def _sign_in(image: tuple[int, ...], label: tuple[int, ...]) -> str:
    if sorted(image) == sorted(label):
        return "labels-turned"
    ratios = [one / other for one, other in zip(image, label, strict=False)]
    return "other-resolution" if max(ratios) < 1.02 * min(ratios) else "other-proportions"


@each_sample.also("multi-channel")
def one_hot_label(case: Case) -> Iterator[Hit]:
    for label in case.labels:
        if case.images and _has_extra_axis(label.facts, case.images[0].facts.shape) and not label.may_have_planes:
            yield Hit(f"an array of shape {label.facts.shape}; the loss needs one value for each pixel", label.path)


@each_sample.rule("size-mismatch", "error", needs=["pair"], rests_on=["resizes"])
def size_mismatch(case: Case) -> Iterator[Hit]:
    """An image and its label differ in size, as the readers see them.

    Transforms stop with a shape error, or resize both and train on misaligned pixels. OpenCV applies a photo's EXIF
    rotation and Pillow does not, so the verdict depends on `--image-reader`.

    Export the label at the image's size. If the two are transposed, rotate the photo's pixels and drop its tag. If
    your loader resizes both to one size, pass `--resizes`. Other proportions are an error all the same.
    """
    for label in case.labels:
        for image in case.images:
            if not _fits(image, label) and not _has_extra_axis(label.facts, image.facts.shape):
                sizes = f"the label is {phrases.size(label.facts.shape)}, the image {phrases.size(_image_shape(image))}"
                applies = "applies" if case.settings.image_library == "opencv" else "does not apply"
                tag = f"; {case.settings.image_library} {applies} the image's EXIF rotation"
                is_tagged, sign = image.facts.orientation > 4, _sign_in(_image_shape(image), label.facts.shape)
                sign = "exif-rotation" if is_tagged and sign == "labels-turned" else sign
                is_scaled = sign == "other-resolution"
                if not (is_scaled and case.settings.resizes):
                    yield Hit(sizes + tag * is_tagged, label.path, severity=None if is_scaled else "error", sign=sign)
                break


@each_sample.rule("exif-orientation", "warning")
def exif_orientation(case: Case) -> Iterator[Hit]:
    """The sizes agree, but a loader that treats the EXIF orientation the other way would misalign the pair.

    OpenCV, viewers and most labelling tools turn the photo. Pillow does not.

    Check which way the label was drawn. Then rotate the photo's pixels to match, and drop the tag.
    """
    for image in case.images:
        for label in case.labels:
            tags = image.facts.orientation, label.facts.orientation
            if tags == (1, 1) or not _fits(image, label):
                continue
            are_read_alike = (case.settings.image_library == "opencv") == (case.settings.reader == "opencv-gray")
            if tags[0] != tags[1] or not are_read_alike:
                file = image if tags[0] != 1 else label
                message = f"EXIF orientation {file.facts.orientation}: OpenCV applies it, and Pillow does not"
                yield Hit(message, file.path)
                break


@each_sample.rule("geometry-mismatch", "warning", needs=["pair"])
def geometry_mismatch(case: Case) -> Iterator[Hit]:
    """A volume and its label differ in spacing or orientation, beyond rounding. For nnU-Net, also in origin.
    Or a GeoTIFF label lies elsewhere on the map than its image.

    A pipeline that resamples by the header, as nnU-Net and MONAI do, stretches or flips one against the other.

    If the voxels line up, copy the image's affine to the label. If not, resample the label onto the image's grid.
    """
    for label in case.labels:
        for image in case.images if label.facts.geometry else ():
            of_image, of_label = geometry.as_read(image).geometry, geometry.as_read(label).geometry
            if not (of_image and of_label and _fits(image, label)):
                continue
            if not case.settings.nnunet and image.facts.shape != label.facts.shape:  # One axis holds channels.
                if image.facts.shape[-2:] != label.facts.shape[-2:]:
                    continue  # It is x, so the two headers do not speak of the same axes.
                of_image, of_label = geometry.flattened(of_image), geometry.flattened(of_label)
            as_nnunet = bool(case.settings.nnunet and case.settings.nnunet.readers) and case.sample.split != "test"
            if cause := geometry.difference(of_image, of_label, as_nnunet=as_nnunet):
                yield Hit(cause, label.path)
                break


@each_sample.also("geometry-mismatch")
def lies_elsewhere(case: Case) -> Iterator[Hit]:
    for label in case.labels:
        ours, theirs = label.facts.of_file.footprint, case.images[0].facts.footprint if case.images else None
        if not (ours and theirs):
            continue
        gap = max(abs(one - other) for one, other in zip(ours.corners, theirs.corners, strict=True))
        systems = f" (EPSG:{ours.system} and EPSG:{theirs.system})" * (0 != ours.system != theirs.system != 0)
        if gap > 1.01 * max(ours.pixel, theirs.pixel) > 0:
            away = f"{gap / max(ours.pixel, theirs.pixel):,.0f} pixels away"
            yield Hit(f"the label lies {away} from its image on the map{systems}", label.path)
        elif systems:
            yield Hit(f"the label and its image have one place in two coordinate systems{systems}", label.path)


@each_sample.also("exif-orientation")
def tiff_orientation(case: Case) -> Iterator[Hit]:
    files = [*case.images[:1], *case.labels]
    if len({file.facts.tiff_orientation for file in files}) > 1:
        file = max(files, key=lambda file: file.facts.tiff_orientation)
        tag = f"TIFF orientation {file.facts.tiff_orientation}"
        yield Hit(f"{tag}: Pillow and OpenCV apply it, and tifffile and GDAL do not", file.path)
