"""Decide from the measured fits which labels are misplaced, and on which nothing can be told."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median, quantiles

from labelcheck import phrases
from labelcheck.model.fits import GOOD_FIT, POOR_FIT, Fit, LabelKey, Misfit, Move, OwnerSearch
from labelcheck.model.samples import Unchecked
from labelcheck.model.sketches import Comparisons

_NEEDED: dict[OwnerSearch, float] = {"turn": 5, "letterbox": 6, "shift": 6.5, "scale": 7, "turn-and-shift": 9}
"""The more places a search tries, the higher the best of them is by chance."""
_NEEDED_OF_AN_OWNER, _NEEDED_OF_A_SWAP = 8, 5.5
_GAIN = 1.8
_SPECK, _GAIN_OF_A_SPECK = 24, 4
"""A label with a shorter outline has no shape of its own: it fits any dot."""
_LEAD = 1.55
"""Over the best fit at another shift."""
_TYPICAL_SHARE = 0.35
_WEAK_DATA, _WARINESS = 6, 1.4
_FEWEST_WITNESSES, _NEEDED_OF_A_WITNESS = 8, 5
_FEWEST_PEERS, _MOST_STRAYS = 20, 0.25


def misfits_in(found: Comparisons) -> dict[LabelKey, Misfit]:
    """The whole dataset says what a true fit looks like. Where few labels fit anywhere, a claim needs more."""
    fits = {key: fit for key, fit in found.fits.items() if fit}
    claims = {key: [*_claims(key, fit, found)] for key, fit in fits.items()}
    typical = median([max([fit.stored, *(x.best for _, x in claims[key])]) for key, fit in fits.items()] or [0])
    misfits = {}
    for key, made in claims.items():
        if upheld := [(x.best - needed, x) for needed, x in made if x.best >= _bar(needed, typical)]:
            misfits[key] = max(upheld, key=lambda pair: pair[0])[1]
    return _shared_fault(fits, found) | misfits


def _shared_fault(fits: dict[LabelKey, Fit], found: Comparisons) -> dict[LabelKey, Misfit]:
    """Weak fits prove little one by one. But chance does not move most labels alike, or give each its own image."""
    by_move: dict[Move | None, dict[LabelKey, Misfit]] = defaultdict(dict)
    for key, fit in fits.items():
        needed = max(_NEEDED_OF_A_WITNESS, _GAIN * fit.stored)
        best = max(fit.attempts, key=lambda attempt: attempt.fit, default=None)
        # The search on its own image shows how far chance takes this label.
        if (owner := found.owners.get(key)) and owner.fit >= max(needed, best.fit if best else 0):
            by_move[None][key] = Misfit(fit.stored, owner.fit, owner=owner.sample)
        if best and best.fit >= needed:
            by_move[best.move][key] = Misfit(fit.stored, best.fit, best.move)

    def witnesses(alike: dict[LabelKey, Misfit]) -> int:
        return len({(key[0] if x.owner is None else x.owner, key[1]) for key, x in alike.items()})

    most = max(by_move.values(), key=witnesses, default={})
    return most if witnesses(most) >= _FEWEST_WITNESSES and 2 * witnesses(most) > len(fits) else {}


def strays_in(found: Comparisons, misfits: dict[LabelKey, Misfit]) -> dict[LabelKey, float]:
    """The labels that fit nowhere, though labels like them all fit well. Each comes with the usual fit."""
    strays: dict[LabelKey, float] = {}
    for place in {place for _, place in found.fits}:
        fits = {key: fit for key, fit in found.fits.items() if fit and key[1] == place and key not in misfits}
        peers = [fit for fit in fits.values() if fit.stored >= POOR_FIT]
        if len(peers) < max(_FEWEST_PEERS, (1 - _MOST_STRAYS) * len(fits)):
            continue
        # Where sound labels trail off towards chance, the weakest of them is no fault. Nor is a small object.
        deciles = quantiles([fit.stored for fit in peers], n=10)
        if deciles[0] >= GOOD_FIT:
            shortest = max(_SPECK, min(fit.outline for fit in peers))
            strays |= {key: deciles[4] for key, x in fits.items() if x.stored < POOR_FIT and x.outline >= shortest}
    return strays


def untold_in(found: Comparisons, misfits: dict[LabelKey, Misfit]) -> tuple[list[LabelKey], int]:
    """The labels whose fit is too weak to prove anything, and the number of labels with nothing to compare."""
    bests = {key: misfits[key].best if key in misfits else fit.stored for key, fit in found.fits.items() if fit}
    bar = _bar(_NEEDED["turn"], median([*bests.values()] or [0]))
    return [key for key, best in bests.items() if best < bar and key not in misfits], len(found.fits) - len(bests)


def _bar(needed: float, typical: float) -> float:
    return max(needed * (_WARINESS if typical < _WEAK_DATA else 1), _TYPICAL_SHARE * typical)


def unchecked_fits(found: Comparisons, misfits: dict[LabelKey, Misfit]) -> Iterator[Unchecked]:
    """Where most labels with an outline could not be told, a clean report would be a false all-clear."""
    weak, bare = untold_in(found, misfits)
    if 2 * len(weak) > len(found.fits) - bare or 0 < bare == len(found.fits):
        count = len(weak) + bare
        message = f"whether {count:,} of {phrases.plural(len(found.fits), 'label')} fit their images"
        yield Unchecked("label-fit", f"{message} (see fit-unknown)", count)


def _claims(key: LabelKey, fit: Fit, found: Comparisons) -> Iterator[tuple[float, Misfit]]:
    """Each way in which the label fits clearly better, with the fit that it needs."""
    gain = _GAIN_OF_A_SPECK if fit.outline < _SPECK else _GAIN
    for attempt in fit.attempts:
        if attempt.fit >= max(_NEEDED[attempt.search], gain * fit.stored, _LEAD * attempt.rival):
            yield _NEEDED[attempt.search], Misfit(fit.stored, attempt.fit, attempt.move)
    if owner := found.owners.get(key):
        other = owner.sample, key[1]
        rightful, in_return = found.fits.get(other), found.owners.get(other)
        needed = _NEEDED_OF_A_SWAP if in_return and in_return.sample == key[0] else _NEEDED_OF_AN_OWNER
        # If the other image's own label fits it better, that image only looks like the true one.
        if owner.fit >= max(needed, gain * fit.stored, 0.95 * rightful.stored if rightful else 0):
            yield needed, Misfit(fit.stored, owner.fit, owner=owner.sample)
