"""Tell whether a label's transparency says something that its values do not.

- `shape`: the values are all one, so only the alpha channel shows anything.
- `cut-out`: the opaque part is a piece of a photo.
- `merged`: the transparent part has the value of a large opaque region, as a transparent frame around black has.
- `bright`: the transparent part is white, so a viewer shows nothing where the loss sees foreground.
- `absent`: the reader takes the alpha channel, and the file has none.
"""

from collections.abc import Iterable

import numpy as np

from labelcheck.formats.raster import Array, Raster
from labelcheck.model.facts import Alpha

_ROWS = 128
_PHOTO_VALUES, _PHOTO_CHANGES = 16, 0.3
_LEAST_SHARE = 0.01


def alpha_in(raster: Raster, values: Iterable[Array], *, is_plain: bool) -> Alpha:
    """`values` are strips, with colours packed. A plain label has one value. Transparency changes no palette index."""
    facts = raster.facts
    if (facts.palette and not is_plain) or (alpha := raster.alpha()) is None:
        return facts.alpha
    if is_plain and alpha.min() < alpha.max():
        return "shape"
    if alpha.shape != facts.shape or (facts.channels > 1 and not facts.colored):
        return ""
    step = len(alpha) // _ROWS + 1
    seen, alpha = np.concatenate(list(values))[::step], alpha[::step]
    is_solid = alpha >= 0.98 * alpha.max() if alpha.any() else np.zeros(alpha.shape, bool)
    solid, clear = seen[is_solid], seen[alpha == 0]
    is_busy = len(np.unique(solid)) > _PHOTO_VALUES and np.mean(solid[1:] != solid[:-1]) > _PHOTO_CHANGES
    if is_busy and alpha.min() < 128:
        return "cut-out"
    if clear.size < _LEAST_SHARE * seen.size:
        return ""
    hidden = np.sort(clear)[clear.size // 2]
    if np.count_nonzero(solid == hidden) >= _LEAST_SHARE * seen.size:
        return "merged"
    return "bright" if not facts.colored and not facts.palette and hidden >= 128 else ""
