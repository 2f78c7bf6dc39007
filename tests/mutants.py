"""What the mutation tests share: our verdict on some bytes, and the libraries'."""

import io
import os
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from labelcheck.files.address import Ref
from labelcheck.formats import decoders
from labelcheck.formats.refusals import Budget, Refusal
from labelcheck.measure.jobs import Measure

ROUNDS = int(os.environ.get("MUTATIONS", "600"))
LIMIT = 1 << 24


def measured(content, view="image", name="file"):
    """The facts or the problem. The file is left in the test's own working folder."""
    Path(name).write_bytes(content)
    try:
        return Measure(Ref(name), view).run(Budget(LIMIT))
    except Refusal as refusal:
        return refusal.problem


def is_refused(result):
    return hasattr(result, "rule")


def ask_libraries(content):
    """Pillow's pixels, OpenCV's pixels, and OpenCV's chatter. None where a library fails."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pixels = np.asarray(Image.open(io.BytesIO(content)))
    except Exception:
        pixels = None
    return pixels, *decoders.opencv_read(content, -1)
