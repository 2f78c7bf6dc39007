"""What a criterion demands of its arguments, read from the criterion itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

from torch import nn
from torch.nn import functional

from labelcheck.errors import LabelcheckError

_TAKE_IDS = (nn.CrossEntropyLoss.forward, nn.NLLLoss.forward, functional.cross_entropy, functional.nll_loss)
_TAKE_PROBABILITIES = (nn.BCELoss.forward, functional.binary_cross_entropy)
_TAKE_LOGITS = (nn.BCEWithLogitsLoss.forward, functional.binary_cross_entropy_with_logits)
_IGNORE_NAMES = ("ignore_index", "ignore_label", "ignore_lb", "ignore_value", "ignore")
_DEFAULT_IGNORE_INDEX = -100


@dataclass(frozen=True)
class Demands:
    classes: int | None
    """None where the prediction's shape tells."""
    ignored: tuple[int, ...]
    is_binary: bool
    """Targets are from 0 to 1 whatever their shape."""
    takes_probabilities: bool
    is_own: bool
    """Not one of PyTorch's, so that the demands are inferred."""
    is_ignore_assumed: bool
    """One's own criterion names no ignore value, and may still have one."""


def require_supported(criterion: object) -> None:
    if not callable(criterion) or isinstance(criterion, type):
        raise LabelcheckError(f"guard takes a criterion, such as torch.nn.CrossEntropyLoss(), not {criterion!r}")
    code = _code(criterion)
    is_pytorchs = getattr(code, "__module__", "") in ("torch.nn.modules.loss", "torch.nn.functional")
    if is_pytorchs and code not in (*_TAKE_IDS, *_TAKE_PROBABILITIES, *_TAKE_LOGITS):
        name = code.__qualname__.removesuffix(".forward")
        raise LabelcheckError(f"guard checks class ids and targets from 0 to 1, and {name} demands neither")


def demands_of(
    criterion: Callable[..., Any],
    keywords: Mapping[str, Any],
    classes: int | None,
    ignore: tuple[int, ...] | None,
    probabilities: bool,
) -> Demands:
    """The last three are what the user told `guard`."""
    code = _code(criterion)
    parts = list(criterion.modules()) if isinstance(criterion, nn.Module) else [criterion]
    is_binary = code in (*_TAKE_PROBABILITIES, *_TAKE_LOGITS)
    takes_probabilities = probabilities or code in _TAKE_PROBABILITIES
    is_own = not is_binary and code not in _TAKE_IDS
    is_ignore_assumed = False
    if ignore is None:
        preset = criterion.keywords if isinstance(criterion, partial) else {}
        places = [keywords, preset, *(getattr(part, "__dict__", {}) for part in parts)]
        found = (place.get(name) for place in places for name in _IGNORE_NAMES)
        # The outermost wins: a criterion may drop its own ignored pixels before it calls its parts.
        named = next((int(value) for value in found if type(value) is not bool and isinstance(value, Integral)), None)
        ignore = (named,) if named is not None else () if is_binary else (_DEFAULT_IGNORE_INDEX,)
        is_ignore_assumed = is_own and named is None
    return Demands(classes, ignore, is_binary, takes_probabilities, is_own, is_ignore_assumed)


def _code(criterion: Any) -> Any:
    """The function that computes the loss. A subclass that overrides it may demand something else."""
    if isinstance(criterion, nn.Module):
        return type(criterion).forward
    return criterion.func if isinstance(criterion, partial) else criterion
