"""Name the one cause where most labels of a dataset misfit in the same way."""

from collections import Counter
from collections.abc import Iterator
from statistics import median_low

from labelcheck.judge.fit_phrases import move_text
from labelcheck.judge.misfits import Misfit, untold_in
from labelcheck.model.fits import POOR_FIT, LabelKey, Move
from labelcheck.model.sketches import Comparisons

_FEWEST = 3
_SAME_SHIFT = 0.02


def misplacements(
    found: Comparisons, misfits: dict[LabelKey, Misfit], *, is_volume: bool = False
) -> Iterator[tuple[str, str, str]]:
    """The cause, what was seen, and what to do. No flag cures these."""
    fitting = sum(key in misfits or fit.stored >= POOR_FIT for key, fit in found.fits.items() if fit)
    weak, bare = untold_in(found, misfits)
    told, untold = len(found.fits) - len(weak) - bare, len(weak)
    rest = f"; the other {untold:,} may well have the same fault" if untold else ""

    def is_most(count: int) -> bool:
        return count >= _FEWEST and 2 * count > fitting

    def of_all(count: int) -> str:
        return f"{count:,} of the {told:,} labels that could be told" if untold else f"{count:,} of {told:,} labels"

    strays = {key: misfit.owner for key, misfit in misfits.items() if misfit.owner is not None}
    probes = sum(key in strays for key in found.probes)
    if is_most(len(strays)) or 2 * probes > len(found.probes):
        seen = (
            f"{probes} of {len(found.probes)} labels that were tried on every image" if probes else of_all(len(strays))
        )
        yield (
            "pairs-shuffled",
            f"{seen} fit another sample's image{'' if probes else rest}",
            "Look at how the files were named. Two lists that were sorted apart, or a file missing from one, do this.",
        )

    moves = [misfit.move for misfit in misfits.values() if misfit.owner is None]
    turns = Counter(
        Move(x.turn, reverse_slices=x.reverse_slices) for x in moves if x.turn != "none" or x.reverse_slices
    )
    for turn, count in turns.most_common(1):
        if is_most(count):
            yield (
                "labels-flipped",
                f"{of_all(count)} fit their images when {move_text(turn, is_volume=is_volume)}{rest}",
                "Look at the step that wrote them. Swapped axes, another origin, or an EXIF rotation do this.",
            )

    if moves := [move for move in moves if move.turn == "none" and not move.reverse_slices]:
        shifts = [move.shift for move in moves if move.scale == (1, 1)]
        if is_most(len(moves)):
            how = "rescaled as by a letterbox" if 2 * len(shifts) < len(moves) else _shift_text(shifts, is_volume)
            yield (
                "labels-shifted",
                f"{of_all(len(moves))} fit their images when {how}{rest}",
                "Look for a crop, a padding or a resize that reached only the images, or only the labels.",
            )


def _shift_text(shifts: list[tuple[float, float]], is_volume: bool) -> str:
    x, y = (median_low(parts) for parts in zip(*shifts, strict=True))
    alike = sum(max(abs(across - x), abs(down - y)) <= _SAME_SHIFT for across, down in shifts)
    if 2 * alike > len(shifts):
        return move_text(Move(shift=(x, y)), is_volume=is_volume)
    return "shifted, each by its own amount"
