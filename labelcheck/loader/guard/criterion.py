"""Put the checks in front of a criterion, and leave all else about it as it is."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from labelcheck.errors import LabelcheckError
from labelcheck.loader.guard.checks import check
from labelcheck.loader.guard.demands import demands_of, require_supported
from labelcheck.settings import values

_PREDICTION_NAMES = ("input", "inputs", "logits", "pred", "prediction", "output", "y_pred")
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
    guarded = _twin(criterion, every) if isinstance(criterion, nn.Module) else _Function(criterion)
    guarded.register_forward_pre_hook(hook, with_kwargs=True)
    return guarded


def _parsed(name: str, parse: values.Parser, value: object) -> Any:
    try:
        return parse(value, Path())
    except LabelcheckError as error:
        raise LabelcheckError(f"{name}: {error}") from None


def _twin(module: nn.Module, every: int) -> nn.Module:
    """Shares all but its hooks with the module. A wrapper would rename the weights, and no checkpoint would load."""
    twin = copy.copy(module)
    for name, table in vars(module).items():
        if name.startswith("_forward_pre_hooks"):
            setattr(twin, name, copy.copy(table))
    for key, hook in module._forward_pre_hooks.items():
        if isinstance(hook, _Hook):
            del twin._forward_pre_hooks[key]
    twin._modules = module._modules | {name: _inner(part, every) for name, part in module.named_children()}
    return twin


def _inner(part: nn.Module, every: int) -> nn.Module:
    """A BCELoss is guarded where it is called, because a sigmoid may or may not come before it."""
    if isinstance(part, nn.BCELoss):
        return guard(part, every=every)
    return _twin(part, every) if any(isinstance(each, nn.BCELoss) for each in part.modules()) else part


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
        criterion = module.function if isinstance(module, _Function) else module
        prediction, target = (
            arguments[position]
            if position < len(arguments)
            else next((keywords[n] for n in names if n in keywords), None)
            for position, names in enumerate((_PREDICTION_NAMES, _TARGET_NAMES))
        )
        demands = demands_of(criterion, keywords, self.classes, self.ignore, self.probabilities)
        check(prediction, target, demands, self.calls)
