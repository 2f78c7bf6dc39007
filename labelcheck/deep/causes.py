"""Name the one cause where most labels of a dataset misfit in the same way."""

from collections import Counter
from statistics import median_low

from labelcheck.causes.registry import of_findings
from labelcheck.deep.misfits import untold_in
from labelcheck.judge.fit_phrases import move_text
from labelcheck.judge.verdicts import Judge
from labelcheck.model.findings import Told
from labelcheck.model.fits import POOR_FIT, Move

_FEWEST = 3
_SAME_SHIFT = 0.02


class _Misfits:
    def __init__(self, judge: Judge) -> None:
        self.found = found = judge.survey.comparisons
        self.misfits = misfits = judge.survey.misfits
        self.moves = [misfit.move for misfit in misfits.values() if misfit.owner is None]
        self.is_volume = any(len(image.shape) > 2 for images in judge.survey.images for image in images)
        self._fitting = sum(key in misfits or fit.stored >= POOR_FIT for key, fit in found.fits.items() if fit)
        weak, bare = untold_in(found, misfits)
        self._told, self._untold = len(found.fits) - len(weak) - bare, len(weak)

    @classmethod
    def of(cls, judge: Judge) -> "_Misfits | None":
        return cls(judge) if judge.fired["label-misfit"] and not judge.survey.dataset.shape_kind else None

    def told(self, count: int, what: str) -> Told | None:
        """None unless so many are most."""
        if count < _FEWEST or 2 * count <= self._fitting:
            return None
        if not self._untold:
            return Told(f"{count:,} of {self._told:,} labels {what}")
        rest = f"the other {self._untold:,} may well have the same fault"
        return Told(f"{count:,} of the {self._told:,} labels that could be told {what}; {rest}")


@of_findings.cause("pairs-shuffled")
def pairs_shuffled(judge: Judge) -> Told | None:
    """Most labels fit the image of another sample.

    Look at how the files were named. Two lists that were sorted apart, or a file missing from one, do this.
    """
    if not (seen := _Misfits.of(judge)):
        return None
    strays = {key for key, misfit in seen.misfits.items() if misfit.owner is not None}
    probes, tried = len(strays.intersection(seen.found.probes)), len(seen.found.probes)
    told = seen.told(len(strays), "fit another sample's image")
    if probes and (told or 2 * probes > tried):
        return Told(f"{probes} of {tried} labels that were tried on every image fit another sample's image")
    return told


@of_findings.cause("labels-flipped")
def labels_flipped(judge: Judge) -> Told | None:
    """Most labels fit their images when they are flipped or turned in one way.

    Look at the step that wrote them. Swapped axes, another origin, or an EXIF rotation do this.
    """
    if not (seen := _Misfits.of(judge)):
        return None
    turns = Counter(
        Move(x.turn, reverse_slices=x.reverse_slices) for x in seen.moves if x.turn != "none" or x.reverse_slices
    )
    for turn, count in turns.most_common(1):
        return seen.told(count, f"fit their images when {move_text(turn, is_volume=seen.is_volume)}")
    return None


@of_findings.cause("labels-shifted")
def labels_shifted(judge: Judge) -> Told | None:
    """Most labels fit their images when they are shifted or rescaled.

    Look for a crop, a padding or a resize that reached only the images, or only the labels.
    """
    seen = _Misfits.of(judge)
    if not (seen and (moves := [move for move in seen.moves if move.turn == "none" and not move.reverse_slices])):
        return None
    shifts = [move.shift for move in moves if move.scale == (1, 1)]
    how = "rescaled as by a letterbox" if 2 * len(shifts) < len(moves) else _shift_text(shifts, seen.is_volume)
    return seen.told(len(moves), f"fit their images when {how}")


def _shift_text(shifts: list[tuple[float, float]], is_volume: bool) -> str:
    x, y = (median_low(parts) for parts in zip(*shifts, strict=True))
    alike = sum(max(abs(across - x), abs(down - y)) <= _SAME_SHIFT for across, down in shifts)
    if 2 * alike > len(shifts):
        return move_text(Move(shift=(x, y)), is_volume=is_volume)
    return "shifted, each by its own amount"
