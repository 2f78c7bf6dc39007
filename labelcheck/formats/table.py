"""The one table of formats, and what a file's name says about it. No decoder is imported here."""

from typing import NamedTuple

from labelcheck.files.paths import name_of


class Format(NamedTuple):
    name: str
    extensions: str
    """With spaces between them."""
    signature: bytes
    """A regular expression for the first bytes of a file."""
    module: str = "picture"
    """The module in this folder whose `read` opens it."""
    is_array: bool = False
    """Training code loads it as numbers, and not as a picture."""
    may_lack_signature: bool = False
    """Then the extension decides."""
    library: str = ""
    """What its module imports, beyond the usual decoders. The cache forgets its facts when that changes."""
    is_container: bool = False
    """A file holds several arrays by key. Its module also has a function `shapes`, which lists them."""


TABLE = (
    Format("PNG", "png", rb"\x89PNG\r\n\x1a\n"),
    Format("TIFF", "tif tiff", rb"II[*+]\0|MM\0[*+]", "tiff", library="tifffile"),
    Format("BMP", "bmp", rb"BM.{12}.\0\0\0"),
    Format("GIF", "gif", rb"GIF8[79]a"),
    Format("PNM", "pgm ppm pbm pnm", rb"P[1-7Ff]\s"),
    Format(
        "NIfTI",
        "nii.gz nii",
        rb".{344}n\+1\0|....n\+2\0",
        "nifti",
        is_array=True,
        may_lack_signature=True,
        library="nibabel",
    ),
    Format("NRRD", "nrrd nhdr", rb"NRRD000", "itk", is_array=True, library="SimpleITK"),
    Format(
        "MetaImage",
        "mha mhd",
        rb"(?:ObjectType|NDims) *=",
        "itk",
        is_array=True,
        may_lack_signature=True,
        library="SimpleITK",
    ),
    Format("NumPy", "npy", rb"\x93NUMPY", "npy", is_array=True),
    Format("NPZ", "npz", rb"PK\x03\x04.{26}[ -~]+\.npy", "npz", True, may_lack_signature=True, is_container=True),
    Format(
        "HDF5", "h5 hdf5", rb"\x89HDF\r\n", "hdf5", True, may_lack_signature=True, library="h5py", is_container=True
    ),
    Format("MATLAB", "mat", rb"MATLAB \d", "matlab", is_array=True, may_lack_signature=True, library="scipy"),
    Format("WebP", "webp", rb"RIFF....WEBP"),
    Format("JPEG", "jpg jpeg jpe jfif mpo", rb"\xff\xd8\xff"),
    Format("AVIF", "avif", rb"....ftypavi[fs]"),
    Format("JPEG2000", "jp2", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51"),
)
"""In the order in which they are preferred for labels."""

BY_NAME = {format.name: format for format in TABLE}
FORMATS = {extension: format.name for format in TABLE for extension in format.extensions.split()}
"""The name of the format for each extension, in the table's order."""

UNREAD = frozenset(["dcm", "dng", "exr", "hdr", "heic", "heif", "jxl", "pfm", "svs", "tga"]).difference(FORMATS)
"""Pictures and volumes that are paired, and counted as unchecked."""

_CONTAINERS = tuple(f".{extension}" for extension, name in FORMATS.items() if BY_NAME[name].is_container)
_DATA_FILES = {"mhd": ("raw", "zraw", "img"), "nhdr": ("raw", "raw.gz", "raw.bz2", "img")}
"""A header of these kinds may keep its voxels in a file beside it, with the same stem."""

TEXTS = frozenset(["txt", "lst", "list", "csv", "tsv", "json", "odgt", "jsonl", "yaml", "yml"])
PICKLES = frozenset(["pkl", "pickle"])


def split_extension(name: str) -> tuple[str, str]:
    """The stem, and the extension in lower case without its dot."""
    stem, dot, extension = name.rpartition(".")
    if not dot or "/" in extension:
        return name, ""
    extension = extension.lower()
    if extension == "gz":
        inner, dot, kind = stem.rpartition(".")
        if dot and f"{kind.lower()}.gz" in FORMATS:
            return inner, f"{kind.lower()}.gz"
    return stem, extension


def stem_of(path: str) -> str:
    return split_extension(name_of(path))[0]


def is_picture(path: str) -> bool:
    extension = split_extension(path)[1]
    return extension in FORMATS or extension in UNREAD


def is_yaml(path: str) -> bool:
    return split_extension(path)[1] in ("yaml", "yml")


def is_container(path: str) -> bool:
    return path.lower().endswith(_CONTAINERS)


def companions_of(path: str) -> list[str]:
    """The files that may hold this header's voxels."""
    stem, _, extension = path.rpartition(".")
    endings = _DATA_FILES.get(extension.lower())
    return [f"{stem}.{ending}" for ending in endings] if endings else []


def holds_array(path: str) -> bool:
    name = FORMATS.get(split_extension(path)[1])
    return name is not None and BY_NAME[name].is_array
