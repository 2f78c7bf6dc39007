"""What a criterion demands of its arguments, read from the criterion itself."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, cast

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
    arguments: tuple[Any, ...],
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
        # Each part is guarded where it is called, so here it is enough that one of them takes a value.
        named = _ignored_in(_passed(criterion, arguments, keywords))
        named = named or set().union(*(_ignored_in(getattr(part, "__dict__", {})) for part in parts))
        ignore = tuple(sorted(named)) or (() if is_binary else (_DEFAULT_IGNORE_INDEX,))
        is_ignore_assumed = is_own and not named
    return Demands(classes, ignore, is_binary, takes_probabilities, is_own, is_ignore_assumed)


def is_guarded_where_called(part: nn.Module) -> bool:
    """The criterion around it may apply a sigmoid first, or drop ignored pixels."""
    return _code(part) in (*_TAKE_IDS, *_TAKE_PROBABILITIES)


def names_its_ignore_value(part: nn.Module) -> bool:
    """Also if that is None, as in a Dice loss that ignores nothing."""
    return "ignore_index" in vars(part) and not any(part.children())


def uncompiled(module: nn.Module) -> nn.Module:
    return cast(nn.Module, module._modules.get("_orig_mod", module))


def _passed(criterion: Callable[..., Any], arguments: tuple[Any, ...], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of this call by name. A function's defaults count, and a module has attributes for that."""
    is_module = isinstance(criterion, nn.Module)
    parameters = dict(_parameters(_code(criterion))[1:] if is_module else _parameters(criterion))
    return {**({} if is_module else parameters), **dict(zip(parameters, arguments, strict=False)), **keywords}


def _parameters(code: Callable[..., Any]) -> list[tuple[str, Any]]:
    """Each with its default."""
    try:
        return [(name, each.default) for name, each in inspect.signature(code).parameters.items()]
    except ValueError:  # It is built in.
        return []


def _ignored_in(place: Mapping[str, Any]) -> set[int]:
    values = (place.get(name) for name in _IGNORE_NAMES)
    return {int(value) for value in values if type(value) is not bool and isinstance(value, Integral)}


def _code(criterion: Any) -> Any:
    """The function that computes the loss. A subclass that overrides it may demand something else."""
    if isinstance(criterion, nn.Module):
        return type(uncompiled(criterion)).forward
    code = criterion.func if isinstance(criterion, partial) else criterion
    return inspect.unwrap(code) if hasattr(code, "_torchdynamo_orig_callable") else code
