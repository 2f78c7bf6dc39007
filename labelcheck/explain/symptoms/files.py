"""Errors that come from a file that is absent, damaged or disguised."""

from labelcheck.explain.symptom import NNUNET, Scan, Symptom

_STRAY = {"stray-file": "a file such as ._x.png"}
_DISGUISED = {"wrong-extension": "a file whose content is another format than its name says"}
_UNPAIRED = {"missing-label": "an image without a label", "missing-image": "a label without an image"}
_DATA_FILE = r"(?:mask|label|ann|gt|seg|image|img)[^\n'\"]{0,200}\.(?:png|jpe?g|tiff?|bmp|gif|nii|nrrd|mha)\b"

SYMPTOMS = (
    Symptom(
        "no-pairs",
        "A list came out empty. In a loader, that means that it could not pair its files, or found none.",
        (
            "Either no mask or multiple masks found",
            "Either no image or multiple images found",
            "got num_samples=0",
            "need at least one array to concatenate",
        ),
        scans=(Scan("", {**_UNPAIRED, "ambiguous-pair": "two files with one stem", **_STRAY}),),
        elsewhere=("the loader's path, suffix or extension is wrong", "the class list in the config is wrong"),
    ),
    Symptom(
        "absent-file",
        "The loader asked for an image or a label that is not there.",
        patterns=(rf"(?:No such file[a-z ]*|file does not exist): *['\"]?[^\n'\"]{{0,300}}{_DATA_FILE}",),
        scans=(Scan("", _UNPAIRED),),
        elsewhere=("the loader's path, suffix or extension is wrong",),
    ),
    Symptom(
        "nnunet-files",
        "The files do not fit nnU-Net's dataset.json.",
        (
            "some image files are missing for case",
            "could not find label file for case",
            "not all training cases have a label file",
            "Did not find the expected number of training cases",
            "Unexpected number of modalities",
        ),
        scans=(Scan(NNUNET, {**_UNPAIRED, "invalid-description": "a wrong numTraining"}),),
    ),
    Symptom(
        "damaged-file",
        "A file is incomplete, or is no picture.",
        (
            "image file is truncated",
            "Truncated File Read",
            "cannot identify image file",
            "broken data stream when reading image",
            "unrecognized data stream contents when reading image",
            "broken PNG file",
            "Invalid JPEG data",
            "Invalid PNG data",
            "Unknown image file format. One of JPEG",
            "IReadBlock failed at X offset",
            "TIFFReadEncodedStrip() failed",
            "TIFFReadEncodedTile() failed",
            "not recognized as * supported file format",
            "Read failed. See previous exception",
            "IMCD_LZW_CORRUPT",
            "returned LIBDEFLATE_BAD_DATA",
            "Cannot load file containing pickled data",
            "This file contains pickled (object) data",
        ),
        scans=(Scan("", {"corrupt-file": "a partial download", "not-fetched": "a Git LFS pointer", **_STRAY}),),
        elsewhere=("the file was still being written",),
    ),
    Symptom(
        "damaged-jpeg",
        "A JPEG is damaged. The decoder goes on, and may return spoilt pixels.",
        ("Corrupt JPEG data", "Premature end of JPEG file"),
        scans=(Scan("", {"corrupt-file": "a partial download"}),),
        elsewhere=("the file was still being written",),
        kind="sign",
    ),
    Symptom(
        "disguised-file",
        "A file is not of the format that its name says.",
        ("not a PNG file", "Not a JPEG file", "not a TIFF file"),
        scans=(Scan("", {**_DISGUISED, "not-fetched": "a Git LFS pointer"}),),
    ),
    Symptom(
        "nothing-read",
        "The code got None or an empty array where it needs pixels. In a loader, that is how cv2.imread fails.",
        (
            "!_src.empty()",
            "!ssize.empty()",
            "imread_ * can't open/read file",
            "'NoneType' object has no attribute 'shape'",
            "'NoneType' object has no attribute 'astype'",
        ),
        scans=(Scan("--image-reader opencv", {"corrupt-file": "a damaged file", **_DISGUISED, **_UNPAIRED}),),
        elsewhere=("the path is wrong", "the path is not ASCII, on Windows", "outside the loader, any other None"),
    ),
    Symptom(
        "damaged-png",
        "A PNG is damaged.",
        ("bad adaptive filter value", "IDAT: CRC error", "libpng error"),
        scans=(Scan("--no-cache", {"corrupt-file": "a PNG that is cut off, or has a bad filter byte or checksum"}),),
        elsewhere=("faulty RAM or storage, if it comes and goes: scan twice, and compare",),
    ),
    Symptom(
        "pillow-limit",
        "Pillow refuses a file for its size, or for the size of its metadata.",
        ("DecompressionBombError", "Decompressed data too large"),
        scans=(Scan("", {"over-pillow-limit": "a huge picture or metadata chunk", "too-large": "a damaged header"}),),
        elsewhere=("Pillow's limits have not been raised",),
    ),
    Symptom(
        "color-profile",
        "This warning is about harmless metadata. It does not change a pixel, and it did not stop your training.",
        ("iCCP: known incorrect sRGB profile", "libpng warning: iCCP"),
        kind="sign",
    ),
)
