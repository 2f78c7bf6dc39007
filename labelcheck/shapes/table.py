"""The one table of annotation formats."""

from collections.abc import Sequence

from labelcheck.files.stores import Store
from labelcheck.formats.table import split_extension
from labelcheck.shapes.coco.format import Coco
from labelcheck.shapes.cvat import Cvat
from labelcheck.shapes.labelme import Labelme
from labelcheck.shapes.protocol import AnnotationFormat
from labelcheck.shapes.runs.format import RunLengths
from labelcheck.shapes.voc import Voc
from labelcheck.shapes.yolo.format import Yolo

ANNOTATION_FORMATS: tuple[AnnotationFormat, ...] = (Yolo(), Coco(), Cvat(), Voc(), Labelme(), RunLengths())
"""In the order in which they are preferred, where a dataset has been exported several times."""
FORMAT_NAMES = ", ".join(each.name for each in ANNOTATION_FORMATS[:-1]) + f" or {ANNOTATION_FORMATS[-1].name}"


def format_of(
    store: Store, path: str, formats: Sequence[AnnotationFormat] = ANNOTATION_FORMATS
) -> AnnotationFormat | None:
    """Of one file by itself."""
    extension = split_extension(path)[1]
    return next((each for each in formats if each.extension == extension and each.recognise(store, [path])), None)
