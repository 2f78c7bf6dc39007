"""Find the values that a loss refuses, with one read from the device, and say where they are."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from labelcheck.errors import LabelcheckError
from labelcheck.judge.offenders import valid_ids
from labelcheck.loader.guard.demands import Demands
from labelcheck.phrases import number, plural, ranges

_FIND_THE_CAUSE = "To learn whether a file or a transform is at fault, run labelcheck.check_dataset on the dataset."
_NAN_PREDICTION = (
    "The network's output is at fault, not the target. Look for NaN in the images, an infinite loss in an earlier "
    "step, fp16 overflow, or a learning rate that is too high."
)
_ROUNDING = 0.01
"""A smooth resize turns 1 into 1.0000001, or into a little more in half precision. Only BCELoss refuses that."""
_LOGIT_PREDICTION = "Apply a sigmoid first, or use BCEWithLogitsLoss."


@dataclass(frozen=True)
class _Check:
    role: str
    values: Tensor
    bad: Tensor
    """True where a value is refused. It stays on the device."""
    rule: str
    has_channels: bool


def check(prediction: object, target: object, demands: Demands, call: int) -> None:
    checks = list(_checks(_tensors(prediction), _tensors(target), demands))
    flags = [item.bad.any().to(checks[0].bad.device) for item in checks]
    for item, has_failed in zip(checks, torch.stack(flags).tolist(), strict=True):
        if has_failed:
            raise LabelcheckError(_message(item, demands, call))


def _tensors(value: object) -> list[Tensor]:
    """A network with several heads gives a list or a mapping."""
    if isinstance(value, Tensor):
        return [value.detach()]
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return [tensor for item in items for tensor in _tensors(item)]


def _checks(predictions: list[Tensor], targets: list[Tensor], demands: Demands) -> Iterator[_Check]:
    if not predictions or not targets or len(targets) not in (1, len(predictions)):
        raise LabelcheckError(
            "guard needs the prediction and the target as the criterion's first two arguments, in tensors; "
            "for another kind of criterion, guard the losses inside it"
        )
    # Where heads share a target, the first is the main one. The others may predict something else, such as edges.
    for prediction, target in zip(predictions, targets, strict=False):
        yield _target_check(prediction, target, demands)
    for prediction in predictions if demands.takes_probabilities else ():
        yield _Check("prediction", prediction, _outside(prediction, 1), "it must be from 0 to 1", prediction.ndim > 3)


def _target_check(prediction: Tensor, target: Tensor, demands: Demands) -> _Check:
    if not target.is_floating_point():
        target = target.long()  # A narrow type would wrap the numbers that it is compared with.
    has_channels = target.ndim == prediction.ndim
    classes = _classes(prediction, target, demands)
    is_lenient = not (classes or demands.takes_probabilities) and target.is_floating_point()
    bad = _outside(target, classes - 1 if classes else 1, _ROUNDING * is_lenient)
    if classes and target.is_floating_point():
        bad |= target != target.round()
    for value in demands.ignored:
        bad &= target != value
    rule = valid_ids(classes) if classes else "targets must be from 0 to 1"
    if demands.is_ignore_assumed:
        rule += ", and guard found no ignore value in the criterion"
    elif demands.ignored:
        rule += f", and {ranges(demands.ignored)} is ignored"
    is_pytorchs_ids = not (demands.is_binary or demands.is_own)
    return _Check("target", target, bad, rule, has_channels and (target.ndim > 3 or is_pytorchs_ids))


def _classes(prediction: Tensor, target: Tensor, demands: Demands) -> int | None:
    """None for targets from 0 to 1."""
    if demands.classes or demands.is_binary or not prediction.ndim:
        return demands.classes
    axis = min(1, prediction.ndim - 1)
    channels = prediction.shape[axis]
    has_a_plane_for_each = target.ndim == prediction.ndim and target.shape[axis] == channels
    return None if has_a_plane_for_each or (channels == 1 and demands.is_own) else channels


def _outside(values: Tensor, most: int, slack: float = 0) -> Tensor:
    return (values.clamp(-slack, most + slack) if slack else values.clamp(0, most)) != values  # True for NaN too.


def _message(failed: _Check, demands: Demands, call: int) -> str:
    bad, values = failed.bad.cpu(), failed.values.cpu()
    index: list[int] = []
    rest = int(bad.flatten().byte().argmax())
    for side in reversed(bad.shape):
        rest, position = divmod(rest, side)
        index.insert(0, position)
    value, refused = values[tuple(index)].item(), values[bad].double()
    lines = [f"the {failed.role} holds {number(value)}{_place(index, failed.has_channels)}; {failed.rule}."]
    others = ranges(refused[refused.isfinite()].tolist())
    count = f"This is call {call:,} of the criterion. It refuses {plural(len(refused), 'value')} in this batch"
    lines.append(f"{count}: {others}." if others and len(refused) > 1 else f"{count}.")
    if failed.role == "prediction":
        return "\n  ".join([*lines, _NAN_PREDICTION if refused.isnan().any() else _LOGIT_PREDICTION])
    if demands.is_own:
        lines.append("If your criterion takes such targets, tell guard with classes= or ignore=.")
    return "\n  ".join([*lines, _FIND_THE_CAUSE])


def _place(index: list[int], has_channels: bool) -> str:
    if not index:
        return ""
    item, *rest = index
    place = f" in batch item {item}"
    if has_channels and rest:
        place += f", channel {rest.pop(0)}"
    axes = " ".join(f"{axis}={position}" for axis, position in zip("xyzt", reversed(rest), strict=False))
    return f"{place}, at {axes}" if axes else place
