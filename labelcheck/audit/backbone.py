"""A pretrained network's features for each patch of a photo."""

import inspect
import logging
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from itertools import groupby
from typing import Any

import numpy as np

from labelcheck.errors import LabelcheckError, MachineFault, install_hint
from labelcheck.formats.raster import Array
from labelcheck.formats.refusals import describe

DEFAULT = "facebook/dinov2-small"
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_PATCHES, _PATCHES_IF_FAST = 300, 576
"""The first keeps a CPU without bfloat16 under 0.25 s an image. The second ranks better."""


class Backbone:
    """It is loaded only if some photo is not in the cache."""

    def __init__(self, name: str) -> None:
        if name.startswith((".", "/")) and not os.path.isdir(name):
            raise LabelcheckError(f"--backbone: no such folder: {name}")
        if not (find_spec("torch") and find_spec("transformers")):
            raise LabelcheckError(
                f"audit needs a backbone, so {install_hint('torch transformers', 'audit')}. Or pass --predictions"
            )
        import torch

        self.name, self._torch = name, torch
        self._device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        abilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
        self._is_half = self._device == "cpu" and any(has for ability, has in abilities.items() if "bf16" in ability)
        self.patches = _PATCHES_IF_FAST if self._is_half or self._device != "cpu" else _PATCHES

    @property
    def identity(self) -> str:
        """Changes with the features that it gives."""
        files = sorted(os.scandir(self.name), key=lambda entry: entry.name) if os.path.isdir(self.name) else ()
        return f"{self.name} {self.patches} {[(x.name, x.stat().st_size, x.stat().st_mtime_ns) for x in files]}"

    @cached_property
    def _model(self) -> Any:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        options = {"use_safetensors": True, "trust_remote_code": False}  # Neither kind of file can run code.
        try:
            try:
                model = transformers.AutoModel.from_pretrained(self.name, local_files_only=True, **options)
            except OSError:
                if os.path.exists(self.name):
                    raise
                logging.getLogger("labelcheck").warning("downloading %s from Hugging Face, once", self.name)
                model = transformers.AutoModel.from_pretrained(self.name, **options)
        except Exception as error:
            advice = "Without a network, copy the model's folder here, and name it with --backbone"
            if os.path.exists(self.name):
                advice = "Name a folder that `save_pretrained` wrote, with config.json and weights in safetensors"
            raise MachineFault(f"cannot load the backbone {self.name}: {describe(error)}\n  {advice}") from None
        if "pixel_values" not in inspect.signature(model.forward).parameters:
            raise LabelcheckError(f"{self.name} is no model of images")
        return model.eval().to(self._device, self._torch.bfloat16 if self._is_half else self._torch.float32)

    @property
    def patch_side(self) -> int:
        side = getattr(self._model.config, "patch_size", 16)
        return side if isinstance(side, int) else 16

    def features(self, photos: Sequence[Array]) -> Iterator[tuple[Array, Array]]:
        """For each: those of its patches, as rows, columns and depth. And those of the whole."""
        torch, model = self._torch, self._model
        options = (
            {"interpolate_pos_encoding": True}
            if "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
            else {}
        )
        for _, group in groupby(photos, key=lambda photo: photo.shape):
            batch = ((np.stack(list(group)) / np.float32(255) - _MEAN) / _SPREAD).astype(np.float32)
            try:
                with torch.inference_mode():
                    pixels = torch.from_numpy(batch).permute(0, 3, 1, 2).to(self._device, model.dtype)
                    states = model(pixel_values=pixels, **options).last_hidden_state.float().cpu().numpy()
            except (RuntimeError, ValueError, TypeError, AttributeError) as error:
                raise MachineFault(f"the backbone {self.name} has failed: {describe(error)}") from None
            rows, columns = (side // self.patch_side for side in batch.shape[1:3])
            for state in states:
                if state.ndim == 3:  # A convolutional network.
                    yield np.moveaxis(state, 0, -1), state.mean(axis=(1, 2))
                elif len(state) >= rows * columns:
                    yield state[-rows * columns :].reshape(rows, columns, -1), state[0]
                else:
                    raise LabelcheckError(f"{self.name} gives no feature for each patch. Choose a ViT or a ResNet")
