"""Take the loaders out of a Lightning DataModule, as a Trainer does."""

from collections.abc import Iterator, Mapping
from typing import Any

from labelcheck.errors import LabelcheckError
from labelcheck.loader.feeds import Feed, Pick, feed_of
from labelcheck.model.samples import Unchecked
from labelcheck.usercode.naming import is_data_module, users_code

_STAGES = {"fit": ("train", "val"), "test": ("test",)}
_BATCH_HOOKS = ("on_before_batch_transfer", "transfer_batch_to_device", "on_after_batch_transfer")


def feeds_of(data: Any, pick: Pick | None = None) -> tuple[dict[str, Feed], list[Unchecked]]:
    """By name, such as `val`, or `val.1` for one of several. Plain data has one feed, whose name is empty."""
    if not is_data_module(data):
        return {"": feed_of(data, pick)}, []
    feeds: dict[str, Feed] = {}
    unchecked = [Unchecked("batch-hook", f"what your {hook} does") for hook in _BATCH_HOOKS if _defines(data, hook)]
    _call(data, "prepare_data")
    for stage, splits in _STAGES.items():
        try:
            if splits := tuple(split for split in splits if _defines(data, f"{split}_dataloader")):
                _call(data, "setup", stage)
            for split in splits:
                loaders = _loaders(split, _call(data, f"{split}_dataloader"))
                feeds |= {name: feed_of(loader, pick) for name, loader in loaders}
        except LabelcheckError as error:
            if stage == "fit":
                raise
            unchecked.append(Unchecked("items", f"the test loader: {error}"))  # Training does not need it.
    if not feeds:
        raise LabelcheckError(f"{type(data).__name__} gives no loader for training, validation or testing")
    return feeds, unchecked


def _defines(module: Any, hook: str) -> bool:
    """Lightning's own hooks do nothing, or raise."""
    code = getattr(module, hook, None)
    return callable(code) and not getattr(code, "__qualname__", "").startswith("DataHooks.")


def _call(module: Any, hook: str, *arguments: str) -> Any:
    with users_code(f"{type(module).__name__}.{hook}"):
        return getattr(module, hook)(*arguments) if hasattr(module, hook) else None


def _loaders(name: str, given: Any) -> Iterator[tuple[str, Any]]:
    given = getattr(given, "iterables", given)  # A CombinedLoader.
    if not isinstance(given, Mapping | list | tuple):
        yield from [(name, given)] * (given is not None)
        return
    for key, part in given.items() if isinstance(given, Mapping) else enumerate(given):
        yield from _loaders(f"{name}.{key}" if len(given) > 1 else name, part)
