"""Pictures through the real Pillow and OpenCV: their verdict on the file, and each reader's pixels."""

import re
import sys
import warnings
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from msgspec.structs import replace
from PIL import Image, features

from labelcheck.formats import decoders, jpeg, png
from labelcheck.formats.raster import Array, OpenFile, Raster, countable, in_strips, rows_per_strip
from labelcheck.formats.refusals import Budget, Refusal, corrupt, describe
from labelcheck.formats.unfiltering import stored_values
from labelcheck.model.facts import UNSUPPORTED, Facts, View, library_of

_DEPTHS = {"1": 1, "I;16": 16, "I;16B": 16, "I;16L": 16, "I": 32, "F": 32}
_OPENCV_MAX_SIDE, _OPENCV_MAX_PIXELS = 1_000_000, 1 << 30
_TENSOR_TYPES = {"I": np.int32, "I;16" if sys.byteorder == "little" else "I;16B": np.int16, "F": np.float32}
_OPENCV_FLAGS: dict[View, int] = {"opencv-gray": decoders.GRAY, "ultralytics": decoders.ANY_DEPTH}
_COMPLAINT = re.compile(r"libpng error: .*|(?<=TIFF_Error ).*")


def read(opened: OpenFile) -> Raster:
    """A file that a shortcut finds intact is decoded once, and not by both libraries."""
    data, budget, intact = opened.file.read(), opened.budget, None
    if opened.format == "JPEG":
        intact = jpeg.intact_facts(data, budget)
    elif opened.format == "PNG" and (header := png.parse_header(data)):
        budget.admit(shape := (header.height, header.width))
        if (plain := png.parse_plain(data, header)) and png.is_intact(plain):
            intact = header.facts()
            is_as_stored = (header.color, header.depth) == (png.GRAY, 8) and opened.view in ("ids", "target")
            if (
                is_as_stored
                and not budget.is_heavy(shape)
                and (grey := stored_values(plain.stream, *shape)) is not None
            ):
                return Raster(intact, partial(in_strips, grey))
    return open_picture(data, opened.format, opened.view, budget, intact)


def open_picture(data: bytes, format: str, view: View, budget: Budget, intact: Facts | None = None) -> Raster:
    """`intact` is what a shortcut found: with it, OpenCV's verdict is not needed."""
    facts, library = intact or Facts(format=format), library_of(view)
    if not (pillow_has(format) or opencv_has(format)):
        raise Refusal(UNSUPPORTED, f"neither the installed Pillow nor the installed OpenCV reads {format}")
    if format == "PNG" and not intact:
        if header := png.parse_header(data):
            budget.admit((header.height, header.width))
            facts = header.facts()
        if damage := png.find_damage(data):
            raise corrupt(damage)
    image, facts = (None, facts) if "pillow" in facts.refused_by else _ask_pillow(data, facts, budget)
    if not intact:
        is_animated = format == "WebP" and getattr(image, "is_animated", False)
        if budget.is_heavy(facts.shape):
            image = None  # One copy of a huge picture at a time.
        facts = _ask_opencv(data, facts, None if view == "image" else image, is_animated=is_animated)
        if image is None and "pillow" not in facts.refused_by and view != "image":
            image = _load(data, format, budget, big_metadata=bool(facts.over_pillow_limit))

    is_wide_color = facts.depth > 8 and facts.mode in ("RGB", "RGBA")
    if image is None and library == "pillow":
        raise Refusal("unreadable-file", f"Pillow cannot open this valid {format} file")
    if "pillow" in facts.refused_by and library is None:
        facts = replace(facts, read_by="OpenCV")
    if view == "image" and facts.mode not in ("F", "float32"):
        return Raster(facts, lambda: iter(()))
    if image is None or library == "opencv" or (view == "target" and is_wide_color):
        del image
        return _through_opencv(data, facts, view)
    if view == "pillow-alpha":
        return _through_alpha(image, facts)
    if view == "ultralytics":
        if image.mode not in ("P", "1"):
            return _through_opencv(data, facts, view)
        palette = image.getpalette() or []
        return _through_pillow(image, facts, gray=bool(palette) and palette[::3] == palette[1::3] == palette[2::3])
    raster = _through_pillow(image, facts, gray=view == "pillow-gray" or (view == "target" and facts.depth <= 8))
    return _as_tensor(raster, image.mode) if view == "to-tensor" else raster


def _load(data: bytes, format: str, budget: Budget, *, big_metadata: bool) -> Image.Image:
    with decoders.pillow_unlimited(metadata=big_metadata):
        image = decoders.pillow_open(data, format)
        budget.admit(image.size[::-1])
        image.load()
    return image


def _ask_pillow(data: bytes, facts: Facts, budget: Budget, limit: str = "") -> tuple[Image.Image | None, Facts]:
    try:
        image = _load(data, facts.format, budget, big_metadata=bool(limit))
    except budget.SIGNALS:
        raise
    except Exception as error:
        if not limit and facts.format == "PNG" and isinstance(error, ValueError):  # As Pillow's limits raise it.
            return _ask_pillow(data, facts, budget, "a metadata chunk that inflates past 1 MB")
        if not pillow_has(facts.format) or is_rare_variant(data, facts.format):
            return None, replace(facts, refused_by=("pillow",))
        raise corrupt(describe(error)) from None
    shape = image.size[::-1]
    return image, replace(
        facts,
        mode=image.mode,
        depth=facts.depth if facts.format == "PNG" else _DEPTHS.get(image.mode, 8),
        shape=shape,
        orientation=1 if facts.format == "TIFF" else decoders.exif_orientation(image),
        over_pillow_limit=limit or decoders.pillow_limit(shape),
    )


def _ask_opencv(data: bytes, facts: Facts, label: Image.Image | None, *, is_animated: bool) -> Facts:
    """`label` is what Pillow made of the file, where its values matter."""
    if facts.shape and (max(facts.shape) > _OPENCV_MAX_SIDE or facts.shape[0] * facts.shape[1] > _OPENCV_MAX_PIXELS):
        return replace(facts, refused_by=("opencv",))
    pixels, chatter = decoders.opencv_read(data, decoders.UNCHANGED)
    complaint = _COMPLAINT.search(chatter)
    if pixels is None:
        is_excused = is_animated or is_rare_variant(data, facts.format) or not opencv_has(facts.format)
        if is_excused and not facts.refused_by:
            return replace(facts, refused_by=("opencv",))
        raise corrupt(complaint[0].strip() if complaint else f"OpenCV cannot decode this {facts.format} file")
    if facts.format == "TIFF" and complaint:
        raise corrupt(complaint[0].strip())
    if facts.format == "JPEG" and (damage := jpeg.find_damage(data, chatter)):
        raise corrupt(damage)
    if facts.refused_by:
        facts = replace(facts, mode=pixels.dtype.name, shape=pixels.shape[:2])
    elif label and facts.format != "JPEG" and _differ(label, pixels):
        facts = replace(facts, ambiguity=f"values that Pillow and OpenCV scale differently ({facts.format})")
        facts = replace(facts, is_scaled=facts.format == "PNM")
    return replace(facts, depth=max(facts.depth, 16)) if pixels.itemsize > 1 else facts


def _differ(label: Image.Image, pixels: Array) -> bool:
    """Palettes and single bits are left out: their mode tells that they differ."""
    is_gray = pixels.ndim == 2 and label.mode not in ("P", "1") and len(label.getbands()) == 1
    return is_gray and not np.array_equal(np.asarray(label), pixels, equal_nan=label.mode == "F")


def _through_pillow(image: Image.Image, facts: Facts, *, gray: bool) -> Raster:
    def strips() -> Iterator[Array]:
        step = rows_per_strip(facts.shape)
        for top in range(0, image.height, step):
            with decoders.pillow_unlimited():
                box = 0, top, image.width, min(top + step, image.height)
                strip = image if step >= image.height else image.crop(box)
                pixels = np.asarray(strip.convert("L") if gray else strip)
            yield pixels

    channels = 1 if gray else len(image.getbands())
    palette = bytes(image.getpalette() or ()).ljust(768, b"\0") if image.mode == "P" and not gray else b""
    facts = replace(facts, channels=channels, colored=channels > 1, palette=palette)
    return Raster(facts, strips, "last" if channels > 1 else "none", lambda: _alpha_of(image))


def _as_tensor(raster: Raster, mode: str) -> Raster:
    """As torchvision's `to_tensor`: a cast that depends on the mode, after which only bytes are divided."""
    kind = _TENSOR_TYPES.get(mode, np.uint8)

    def strips() -> Iterator[Array]:
        for strip in raster.strips():
            yield countable(strip) * np.uint8(255) if mode == "1" else strip.astype(kind, copy=False)

    facts = replace(raster.facts, divisor=255 if kind is np.uint8 else 1)
    return Raster(facts, strips, raster.planes, raster.alpha)


def _through_opencv(data: bytes, facts: Facts, view: View) -> Raster:
    pixels = decoders.opencv_read(data, _OPENCV_FLAGS.get(view, decoders.UNCHANGED))[0]
    if pixels is None:
        raise Refusal("unreadable-file", f"cv2.imread gives None for this valid {facts.format} file ({facts.mode})")
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    facts = replace(facts, shape=pixels.shape[:2], channels=channels, colored=channels > 1 and pixels.dtype == np.uint8)

    def alpha() -> Array | None:
        return None if "pillow" in facts.refused_by else _alpha_of(decoders.pillow_open(data, facts.format))

    rgb = pixels[..., 2::-1] if facts.colored and channels > 2 else pixels
    return Raster(facts, lambda: in_strips(rgb), "last" if channels > 1 else "none", alpha)


def _through_alpha(image: Image.Image, facts: Facts) -> Raster:
    alpha = _alpha_of(image)
    pixels = np.broadcast_to(np.uint8(255), facts.shape) if alpha is None else alpha
    return Raster(replace(facts, alpha="" if image.has_transparency_data else "absent"), lambda: in_strips(pixels))


def _alpha_of(image: Image.Image) -> Array | None:
    if not image.has_transparency_data:
        return None
    with decoders.pillow_unlimited():
        alpha = np.asarray((image if "A" in image.getbands() else image.convert("RGBA")).getchannel("A"))
    return None if alpha.min() == 255 else alpha


_PILLOW_FEATURES = {"WebP": "webp", "AVIF": "avif", "JPEG2000": "jpg_2000"}
_OPENCV_EXTENSIONS = {"JPEG2000": "jp2"}


@cache
def pillow_has(format: str) -> bool:
    with warnings.catch_warnings():  # An older Pillow warns of a feature that it has never heard of.
        warnings.simplefilter("ignore")
        return format not in _PILLOW_FEATURES or bool(features.check(_PILLOW_FEATURES[format]))


@cache
def opencv_has(format: str) -> bool:
    """OpenCV builds each format's reader and writer together, and only the writer can be asked for without a file."""
    import cv2

    return cv2.haveImageWriter("." + _OPENCV_EXTENSIONS.get(format, format.lower()))


def is_rare_variant(data: bytes, format: str) -> bool:
    """Legal files that one library may not support. They are corrupt only if both fail."""
    if format == "BMP":
        return data[14] != 40 or data[30:31] not in (b"\0", b"\1", b"\2") or data[28:29] == b"\x10"
    if format == "JPEG":
        return jpeg.is_exotic(data)
    return format in ("AVIF", "JPEG2000") or (format == "PNM" and data[1] in b"7Ff")
