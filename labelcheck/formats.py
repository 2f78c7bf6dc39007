"""Which file extensions mean which format."""

FORMATS = {
    "png": "PNG",
    "tif": "TIFF",
    "tiff": "TIFF",
    "bmp": "BMP",
    "gif": "GIF",
    "pgm": "PNM",
    "ppm": "PNM",
    "pbm": "PNM",
    "pnm": "PNM",
    "nii.gz": "NIfTI",
    "nii": "NIfTI",
    "npy": "NumPy",
    "mat": "MATLAB",
    "webp": "WebP",
    "jpg": "JPEG",
    "jpeg": "JPEG",
    "jpe": "JPEG",
    "jfif": "JPEG",
}
"""In the order in which they are preferred for labels."""

UNREAD = frozenset(
    ["avif", "dcm", "exr", "h5", "hdf5", "hdr", "heic", "jp2", "jxl", "mha", "mhd", "npz", "nrrd", "pfm", "svs", "tga"]
)
"""Pictures and volumes that are paired, and counted as unchecked."""

TEXTS = frozenset(["txt", "lst", "list", "csv", "tsv", "json", "odgt", "jsonl"])
PICKLES = frozenset(["pkl", "pickle"])


def split_extension(name: str) -> tuple[str, str]:
    """The stem, and the extension in lower case without its dot."""
    stem, dot, extension = name.rpartition(".")
    if not dot or "/" in extension:
        return name, ""
    extension = extension.lower()
    if extension == "gz" and stem[-4:].lower() == ".nii":
        return stem[:-4], "nii.gz"
    return stem, extension


def stem_of(path: str) -> str:
    return split_extension(path.rpartition("/")[2])[0]


def is_picture(path: str) -> bool:
    extension = split_extension(path)[1]
    return extension in FORMATS or extension in UNREAD
