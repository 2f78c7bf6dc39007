"""Put the checks in front of a criterion, and leave all else about it as it is."""

import copy
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import torch
from torch import nn

from labelcheck.errors import LabelcheckError
from labelcheck.loader.guard.checks import check
from labelcheck.loader.guard.demands import (
    demands_of,
    is_guarded_where_called,
    names_its_ignore_value,
    require_supported,
    uncompiled,
)
from labelcheck.settings import values

_PREDICTION_NAMES = ("input", "inputs", "logits", "pred", "prediction", "output", "y_pred")
_CAPTURED = "labelcheck.guard checks nothing in a CUDA graph, since a check has to wait for the device"
_TARGET_NAMES = ("target", "targets", "label", "labels", "mask", "y_true")


def guard(
    criterion: Callable[..., Any],
    *,
    classes: int | None = None,
    ignore: int | Iterable[int] | None = None,
    probabilities: bool = False,
    every: int = 1,
) -> nn.Module:
    """The same criterion, but it raises `LabelcheckError` on a value that would end in a device-side assert.

    The classes come from the prediction's shape, and the ignore value from the criterion. `classes` and `ignore`
    replace them. `probabilities` says that predictions must be from 0 to 1. `every=N` checks one call in N.
    """
    require_supported(criterion)
    hook = _Hook(
        None if classes is None else _parsed("classes", values.count, classes),
        None if ignore is None else _parsed("ignore", values.several(values.integer), ignore),
        _parsed("probabilities", values.switch, probabilities),
        _parsed("every", values.count, every),
    )
    guarded = _twin(criterion, hook) if isinstance(criterion, nn.Module) else _Function(criterion)
    guarded.register_forward_pre_hook(hook, with_kwargs=True)
    return guarded


def _parsed(name: str, parse: values.Parser, value: object) -> Any:
    try:
        return parse(value, Path())
    except LabelcheckError as error:
        raise LabelcheckError(f"{name}: {error}") from None


def _twin(module: nn.Module, outer: "_Hook") -> nn.Module:
    """Shares all but its hooks with the module. A wrapper would rename the weights, and no checkpoint would load."""
    if (plain := uncompiled(module)) is not module:
        context: Any = module.dynamo_ctx  # A guarded part would break a graph that must be whole.
        return cast(nn.Module, context(plain if getattr(context, "fullgraph", False) else _twin(plain, outer)))
    twin = copy.copy(module)
    for name, table in vars(module).items():
        if name.startswith("_forward_pre_hooks"):
            setattr(twin, name, copy.copy(table))
    for key, hook in module._forward_pre_hooks.items():
        if isinstance(hook, _Hook):
            del twin._forward_pre_hooks[key]
    twin._modules = module._modules | {name: _inner(part, outer) for name, part in module.named_children()}
    return twin


def _inner(part: nn.Module, outer: "_Hook") -> nn.Module:
    def is_guarded(module: nn.Module) -> bool:
        return is_guarded_where_called(module) or (outer.ignore is None and names_its_ignore_value(module))

    if not any(map(is_guarded, part.modules())):
        return part
    twin = _twin(part, outer)
    if is_guarded(part):
        classes = None if is_guarded_where_called(part) else outer.classes
        twin.register_forward_pre_hook(_Hook(classes, None, False, outer.every, is_optional=True), with_kwargs=True)
    return twin


class _Function(nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


@dataclass(eq=False)
class _Hook:
    classes: int | None
    ignore: tuple[int, ...] | None
    probabilities: bool
    every: int
    is_optional: bool = False
    """For a part of the user's own, which may take other arguments than a prediction and a target."""
    calls: int = 0

    def __call__(self, module: nn.Module, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        # Compiled, the count of calls would be a constant, and each call would compile again.
        compiler: Any = torch.compiler
        run = compiler.disable(self._run) if compiler.is_compiling() else self._run
        run(module, arguments, keywords)

    def _run(self, module: nn.Module, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.calls += 1
        if (self.calls - 1) % self.every:
            return
        cuda: Any = torch.cuda
        if cuda.is_initialized() and cuda.is_current_stream_capturing():
            warnings.warn(_CAPTURED, stacklevel=1)
            return
        criterion = module.function if isinstance(module, _Function) else module
        prediction, target = (
            arguments[position]
            if position < len(arguments)
            else next((keywords[n] for n in names if n in keywords), None)
            for position, names in enumerate((_PREDICTION_NAMES, _TARGET_NAMES))
        )
        if self.is_optional and not (isinstance(prediction, torch.Tensor) and isinstance(target, torch.Tensor)):
            return
        demands = demands_of(criterion, arguments, keywords, self.classes, self.ignore, self.probabilities)
        check(prediction, target, demands, self.calls)
