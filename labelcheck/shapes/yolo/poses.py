"""YOLO text with keypoints after each box. How many numbers make a keypoint is not in the file, so both are tried."""

import math
from collections.abc import Mapping, Sequence
from typing import BinaryIO

from msgspec.structs import replace

from labelcheck.files.address import Ref
from labelcheck.model.facts import Facts
from labelcheck.model.shapes import Drawn, Fault, KeypointShape, Pose, Sign
from labelcheck.shapes.values import MALFORMED
from labelcheck.shapes.yolo.rows import BOX_COLUMNS, LEAST, MOST, drawn_of, not_numbers, rows_in

_UNDECLARED = "the keypoints, since no single `kpt_shape` describes them. Their boxes were checked"


def read_poses(file: BinaryIO) -> Drawn:
    rows = dict(rows_in(file))
    drawn = drawn_of([(line, cells[:BOX_COLUMNS]) for line, cells in rows.items()])
    drawn.faults = [kept for fault in drawn.faults if (kept := _beside_keypoints(fault, rows[fault.line]))]
    poses = []
    for shape in drawn.shapes:
        cells = rows[shape.line]
        try:
            values = shape.keypoints = tuple(map(float, cells[BOX_COLUMNS:]))
        except ValueError:
            drawn.faults.append(not_numbers(cells, shape.line))
            continue
        if any(map(math.isnan, values)):
            drawn.faults.append(Fault(MALFORMED, "a keypoint holds NaN", shape.member, shape.line))
        poses.append(Pose(shape.line, len(cells), (_stray(values, 2), _stray(values, 3))))
    drawn.poses = tuple(poses)
    return drawn


def _beside_keypoints(fault: Fault, cells: Sequence[str]) -> Fault | None:
    """In a row with keypoints, Ultralytics sets the box no upper limit."""
    if fault.rule != "outside-image" or min(box := list(map(float, cells[1:BOX_COLUMNS]))) < LEAST:
        return fault
    return replace(fault, message=f"{max(box):g} in the box is not between 0 and 1") if fault.sign else None


def _stray(values: Sequence[float], step: int) -> tuple[int, float] | None:
    """The first number that Ultralytics refuses, after its place. A visibility has no upper limit."""
    return next(((i, v) for i, v in enumerate(values) if v < LEAST or (v > MOST and i % step < 2)), None)


def held_to(keypoints: Mapping[str, KeypointShape], ref: Ref, facts: Facts) -> Facts:
    """`keypoints` has the `kpt_shape` of each label. The cached facts do not depend on it."""
    if not ((shapes := facts.shapes) and shapes.poses):
        return facts
    if not (declared := keypoints.get(ref.path)):
        return replace(facts, shapes=replace(shapes, unread=(_UNDECLARED,)))
    faults = [*shapes.faults, *(fault for pose in shapes.poses if (fault := _fault(pose, *declared)))]
    return replace(facts, shapes=replace(shapes, faults=tuple(sorted(faults, key=lambda fault: fault.line))))


def _fault(pose: Pose, count: int, step: int) -> Fault | None:
    member, needed = f"line {pose.line}", BOX_COLUMNS + count * step
    if pose.columns != needed:
        message = f"{pose.columns} columns, and `kpt_shape: [{count}, {step}]` needs {needed}"
        return Fault("malformed-annotation", message, member, pose.line)
    if not (stray := pose.strays[step - 2]):
        return None
    place, value = stray
    what = f"keypoint {place // step + 1} has {('x', 'y', 'visibility')[place % step]} = {value:g}"
    message = f"{what}, which is {'below 0' if value < 0 else 'above 1'}, so Ultralytics drops the image"
    sign: Sign = "pixel-coordinates" if value >= 2 else ""
    return Fault("outside-image", message, member, pose.line, "error", sign)
