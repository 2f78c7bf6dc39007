"""The table of files that are no pictures: which of them hold data, and how a user gets that data checked."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from labelcheck.formats import split_extension

MOST_LIST_BYTES = 1 << 24
"""A larger JSON file nearly always holds annotations. It is not tried as a split file."""
_HEAD_BYTES = 1 << 16
_MOST_OPENED = 16


class DataKind(NamedTuple):
    noun: str
    remedy: str
    """The step after which a scan checks the data."""
    extensions: str = ""
    """With spaces between them."""
    content: bytes = b""
    """If given, the extension is not enough. This regular expression must be found near the start of the file."""


_DRAW = "To check the labels, draw them as masks, or export them as COCO, YOLO, VOC or labelme files"
_EXPORT = "Export the images and labels as files to check them"
_CONVERT = "Convert to PNG, TIFF or NIfTI to check that data"

ANNOTATIONS = DataKind("annotation file", _DRAW, "geojson shp gpkg kml")
LARGE_TEXT = DataKind(
    "text file", f"It is over {MOST_LIST_BYTES >> 20} MiB. If it is a list, name it with --split-file"
)
UNKNOWN = DataKind("file", "labelcheck does not know this type")
TABLE = (
    DataKind("archive", "Unpack to check that data", "zip tar tgz gz bz2 xz zst 7z rar"),
    DataKind(
        "record file", _EXPORT, "parquet arrow feather tfrecord tfrecords tfrec record rec mdb lmdb beton petastorm"
    ),
    DataKind("video", "Extract the frames to check them", "mp4 avi mov mkv webm mpg mpeg m4v wmv"),
    DataKind("raster file", _CONVERT, "dicom ima mgz mgh mnc img raw zraw vtk ndpi mrxs czi nd2 lif nc flo"),
    DataKind("point cloud", "labelcheck does not read points", "pcd ply las laz"),
    DataKind("pickle", "To check an info pickle, scan it by its name", "pkl pickle"),
    ANNOTATIONS,
    DataKind(
        "COCO file",
        "If it holds polygons or boxes, scan it by its name",
        "json",
        rb'"(?:file_name|segmentation|segments_info|iscrowd)"\s*:',
    ),
    DataKind(
        ANNOTATIONS.noun,
        _DRAW,
        "json jsonl ndjson odgt",
        rb'"(?:annotations?|shapes|regions|objects|polygons?|points|bbox|box2d|rle|lanes)"\s*:\s*[\[{"]',
    ),
    DataKind(ANNOTATIONS.noun, _DRAW, "xml", rb"(?i)<(?:\w+_)?annotations?[\s>]"),
    DataKind(
        "annotation table",
        _DRAW,
        "csv tsv",
        rb"(?i)\A[^\n]*(?:encoded_?pixels|(?<![a-z])(?:rle|x_?min|bbox|polygon|wkt)|region_shape)"
        rb'|[,\t]"?(?:\d+ ){7,}\d',
    ),
    DataKind("DICOM file", _CONVERT, "*", rb"(?s)\A.{128}DICM"),
)
"""The first row that fits counts. `*` stands for every extension that no text file has."""

DOCUMENTS = frozenset("txt lst list csv tsv json jsonl ndjson odgt xml yaml yml".split())  # noqa: SIM905
"""Text that may be anything. It is data if its content says so, or if there is one for each image."""

_BY_EXTENSION = {extension: kind for kind in TABLE if not kind.content for extension in kind.extensions.split()}
_SHARD = re.compile(r"-\d+-of-\d+$")
_NO_DATA = re.compile(
    r"""
    \.(?: py[cidx]?|ipynb|sh|bat|ps1|[chmr]|cc|cpp|hpp|cuh?|java|[jt]sx?|vue|scss|lua|go|rs|jl|css  # code
      | so|o|dll|exe|mex\w+
      | md|rst|pdf|html?|tex|bib|docx?|pptx?|svg|eps|ico|ttf|otf|cff|license|readme  # documents
      | toml|cfg|ini|conf|lock|prototxt|pbtxt|names|dvc|md5|sha\d+|bak|tmp|log|out|err  # settings and logs
      | pth?|ckpt|safetensors|onnx|pb|caffemodel|weights|tflite|engine|pdparams|keras|t7|model|index|meta  # weights
      | tfw|pgw|jgw|wld|prj|ovr|aux\.xml|shx|dbf|cpg  # what map tools keep beside a file
    )$
    | \.(?:pth?|ckpt)[-.][^/]*$ | tfevents | \.data-\d+-of-\d+$
    | (?:^|/)(?:readme|licen[cs]e|copying|notice|changelog|authors|requirements|makefile|dockerfile|labelcheck-)[^/]*$
    | (?:^|[/_-])(?:model|weight|checkpoint|ckpt|optimizer|history)s?(?![a-z])[^/]*\.(?:bin|pkl|pickle|tar|dat)$
    | (?:^|/)(?:logs?|wandb|mlruns|lightning_logs|checkpoints?|configs?|predictions?)/(?!.*\.(?:zip|tar|parquet)$)
    | (?:^|/)[^/]*submission[^/]*\.csv$
    | (?:^|[/_.-])log(?![a-z])[^/]*\.(?:txt|json|csv)$
    """,
    re.IGNORECASE | re.VERBOSE,
)


def extension_of(path: str) -> str:
    """Empty where the name ends in a number, as a DICOM UID does."""
    stem, extension = split_extension(_SHARD.sub("", path))
    if extension.isdecimal():
        inner = split_extension(stem)[1]  # A part of a split archive, such as `x.zip.001`.
        return inner if inner in _BY_EXTENSION else ""
    return extension


def is_no_data(path: str) -> bool:
    return bool(_NO_DATA.search(path))


def kind_by_name(path: str) -> DataKind | None:
    return _BY_EXTENSION.get(extension_of(path))


def kind_by_content(path: str, data: bytes) -> DataKind | None:
    extension = extension_of(path) if extension_of(path) in DOCUMENTS else "*"
    fitting = (kind for kind in TABLE if kind.content and extension in kind.extensions.split())
    return next((kind for kind in fitting if re.search(kind.content, data[:_HEAD_BYTES])), None)


def annotations_among(paths: Iterable[str], head_of: Callable[[str], bytes]) -> list[str]:
    """Of a few near the top, those whose content says so."""
    likely = (path for path in paths if extension_of(path) in ("json", "jsonl", "xml", "csv", "tsv"))
    some = sorted(likely, key=lambda path: path.count("/"))[:_MOST_OPENED]
    return [path for path in some if kind_by_content(path, head_of(path))]
