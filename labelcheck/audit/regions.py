"""The connected regions of a grid of classes."""

from collections.abc import Iterator

import cv2
import numpy as np

from labelcheck.formats.raster import Array

SMALLEST = 0.003
"""A region with a smaller share of the image is not judged."""
_RIM = 4
"""Cells count less within so many of a region's edge, where both models and people blur."""


def regions_in(codes: Array) -> Iterator[tuple[Array, Array]]:
    """Each one's mask, and weights for its cells that add up to 1. A negative code is no region."""
    least = SMALLEST * codes.size
    values, counts = np.unique(codes, return_counts=True)
    for code in values[(counts >= least) & (values >= 0)]:
        mask = (codes == code).view(np.uint8)
        _, parts, stats, _ = cv2.connectedComponentsWithStats(mask)
        depth = np.minimum(cv2.distanceTransform(mask, cv2.DIST_L2, 3), _RIM)
        for part in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= least) + 1:
            inside = parts == part
            yield inside, depth * inside / depth[inside].sum()
