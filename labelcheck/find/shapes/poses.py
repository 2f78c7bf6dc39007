"""Hold YOLO rows with keypoints to the `kpt_shape` of their description. The cached facts do not depend on it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import tee

from msgspec.structs import replace

from labelcheck.files.address import Ref
from labelcheck.find.source import FileSource
from labelcheck.model.facts import Facts, View
from labelcheck.model.shapes import KeypointShape, Pose, ShapeFault, Sign

_BOX_COLUMNS = 5
_UNDECLARED = "the keypoints, since no single `kpt_shape` describes them. Their boxes were checked"


@dataclass
class PoseSource(FileSource):
    keypoints: Mapping[str, KeypointShape] = field(default_factory=dict)
    """By the path of each label that has one."""

    def facts(self, requests: Iterable[tuple[Ref, View]]) -> Iterator[Facts]:
        every, ahead = tee(requests)
        answers = zip(every, super().facts(ahead), strict=True)
        return (_held_to(self.keypoints.get(ref.path), facts) for (ref, _), facts in answers)


def _held_to(declared: KeypointShape | None, facts: Facts) -> Facts:
    if not ((shapes := facts.shapes) and shapes.poses):
        return facts
    if not declared:
        return replace(facts, shapes=replace(shapes, unread=(_UNDECLARED,)))
    faults = [*shapes.faults, *(fault for pose in shapes.poses if (fault := _fault(pose, *declared)))]
    return replace(facts, shapes=replace(shapes, faults=tuple(sorted(faults, key=lambda fault: fault.line))))


def _fault(pose: Pose, count: int, step: int) -> ShapeFault | None:
    member, needed = f"line {pose.line}", _BOX_COLUMNS + count * step
    if pose.columns != needed:
        message = f"{pose.columns} columns, and `kpt_shape: [{count}, {step}]` needs {needed}"
        return ShapeFault("malformed-annotation", message, member, pose.line)
    if not (stray := pose.strays[step - 2]):
        return None
    place, value = stray
    what = f"keypoint {place // step + 1} has {('x', 'y', 'visibility')[place % step]} = {value:g}"
    message = f"{what}, which is {'below 0' if value < 0 else 'above 1'}, so Ultralytics drops the image"
    sign: Sign = "pixel-coordinates" if value >= 2 else ""
    return ShapeFault("outside-image", message, member, pose.line, "error", sign)
