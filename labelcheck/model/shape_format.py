"""What the shared stages may know of an annotation format. `shapes/protocol.py` has the rest of the protocol."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import BinaryIO, ClassVar

from labelcheck.model.facts import Facts
from labelcheck.model.shapes import Shape


class ShapeFormat(ABC):
    name: ClassVar[str]
    extension: ClassVar[str]
    lists_many: ClassVar[bool] = False
    """One file holds the labels of many images."""
    takes_classes: ClassVar[bool] = False
    """Its classes are ids from 0, so `--classes` gives their range."""
    has_backgrounds: ClassVar[bool] = False
    """An image without a label file is trained on, as background."""
    is_relative: ClassVar[bool] = False
    """Its coordinates are shares of the image's width and height."""
    turns_photos: ClassVar[bool] = False
    """Its trainer applies a photo's EXIF rotation, whatever `--image-reader` says."""

    follows_image_path: ClassVar[bool] = False
    """Its tool opens the image that a label names, and never the one with the label's stem."""
    orders_classes: ClassVar[bool] = False
    """Trainers number the classes by their ids, or by their order in each file."""

    @abstractmethod
    def measure(self, file: BinaryIO) -> Facts:
        """In a worker. The facts hold `annotations` if the file lists many images, and else `shapes`."""

    @abstractmethod
    def shapes_of(self, file: BinaryIO, spans: bytes, size: tuple[int, ...]) -> Iterable[Shape]:
        """In a worker: one sample's shapes, in pixels. `size` is its image's height and width."""

    def headings(self, paths: Sequence[str]) -> set[int]:
        """The classes that these files declare only to group the others."""
        return set()

    def __str__(self) -> str:
        """Its name in the cache."""
        return type(self).__name__
