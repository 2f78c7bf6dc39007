"""The rules of `--deep` that hold a label against its image."""

import math
from collections.abc import Iterable, Iterator, Sequence

from msgspec import structs

from labelcheck import phrases
from labelcheck.deep.misfits import strays_in, untold_in
from labelcheck.judge.fit_phrases import move_text
from labelcheck.judge.registry import DatasetRule, Hit, whole_dataset
from labelcheck.model.fits import BestFit, LabelKey, Sides
from labelcheck.model.sketches import stored_fit

_MOST_ON_FLAT = 0.6
_FEWEST_VOTERS, _CLEAR_MAJORITY = 8, 0.75


class _FitRule(DatasetRule):
    def _about(self, key: LabelKey, message: str, fit: BestFit | None = None) -> Hit:
        sample = self.survey.dataset.samples[key[0]]
        label, related = sample.labels[key[1]], (fit.image,) if fit and fit.image else ()
        return Hit(message, label.path, sample=sample, member=label.member, related=related, fit=fit)

    def _paths(self, keys: Iterable[LabelKey]) -> tuple[str, ...]:
        samples = self.survey.dataset.samples
        return tuple(dict.fromkeys(samples[sample].labels[place].path for sample, place in keys))


@whole_dataset.rule("label-misfit", "warning", needs=["deep"])
class LabelMisfit(_FitRule):
    """The label's outlines fit the image clearly better when it is moved, or they fit another image.

    Only `--deep` looks for this. It tries each flip and turn, shifts, letterboxes, and the images of other samples.
    Such a label is legal, so training runs and learns a wrong target.

    Look at the pair on the HTML page. Then mend the step that exported, renamed or augmented it.
    """

    def finish(self) -> Iterator[Hit]:
        for key, (stored, best, move, owner) in self.survey.misfits.items():
            if owner is None:
                how = move_text(move, is_volume=any(len(image.shape) > 2 for image in self.survey.images[key[0]]))
                message = f"fits its image when {how} (fit {stored:.1f} as stored, {best:.1f} when moved)"
                yield self._about(key, message, BestFit(stored, best, move))
            else:
                image = self.survey.dataset.samples[owner].images[0]
                name = image.path + f" ({image.member})" * bool(image.member)
                message = f"fits {name}, not its own image (fit {stored:.1f} on its own, {best:.1f} there)"
                yield self._about(key, message, BestFit(stored, best, image=image.path, member=image.member))


@whole_dataset.rule("fit-unknown", "note", needs=["deep"])
class FitUnknown(_FitRule):
    """`--deep` could not tell whether some labels fit their images.

    Such a label may belong to another image. Or its outline follows no edge that is visible at 128 x 128 pixels, which
    is common with tiny objects and with soft tissue. Empty labels and boxes have no outline to compare. Where the other
    labels all fit well, a label that fits nowhere gets a warning of its own.

    Look at a few of them with `labelcheck show`. The JSON report names all that have an outline, in `related`.
    """

    def finish(self) -> Iterator[Hit]:
        found, misfits = self.survey.comparisons, self.survey.misfits
        weak, bare = untold_in(found, misfits)
        strays = strays_in(found, misfits)
        for key, fit in found.fits.items():
            if fit and key in strays and fit.on_flat <= _MOST_ON_FLAT:
                message = f"fits far worse than the other labels (fit {fit.stored:.1f}, usually {strays[key]:.1f})"
                yield structs.replace(self._about(key, f"{message}: it may be another image's"), severity="warning")
        weak = sorted((key for key in weak if key not in strays), key=lambda key: stored_fit(found, key))
        related = self._paths(weak)
        reasons = []
        if weak:
            verb = "follows" if len(weak) == 1 else "follow"
            reasons.append(f"{len(weak):,} {verb} no edge in the image: {phrases.listing(related, 3)}")
        if bare:
            reasons.append(f"{bare:,} {'has' if bare == 1 else 'have'} no outline to compare, or no usable image")
        if reasons:
            count = f"{len(weak) + bare:,} of {phrases.plural(len(found.fits), 'label')}"
            yield Hit(f"--deep cannot judge {count}. Of those, {'. And '.join(reasons)}", related=related)


@whole_dataset.rule("blank-image", "warning", needs=["deep"])
class BlankImage(_FitRule):
    """The image is one flat colour, or most of its label's outline lies where it is flat.

    Only `--deep` looks for this. A failed download, render or crop leaves such an image. The network is asked to see
    what is not there.

    Fetch or export the image again, or leave the sample out.
    """

    def finish(self) -> Iterator[Hit]:
        found, samples = self.survey.comparisons, self.survey.dataset.samples
        for number, place in found.flat_images:
            image = samples[number].images[place]
            yield Hit("it is one flat colour", image.path, sample=samples[number], member=image.member)
        on_flat = {key: fit.on_flat for key, fit in found.fits.items() if fit and fit.on_flat > _MOST_ON_FLAT}
        misfits = self.survey.misfits
        for number, share in {key[0]: share for key, share in on_flat.items() if key not in misfits}.items():
            image = samples[number].images[0]
            message = f"it is flat under {share:.0%} of its label's outline"
            yield Hit(message, image.path, sample=samples[number], member=image.member)


@whole_dataset.rule("inverted-mask", "warning", needs=["deep"])
class InvertedMask(_FitRule):
    """Foreground and background are swapped in a binary label.

    Only `--deep` looks for this, by the value that lies along the picture's border. The network is taught the opposite
    of what the other labels teach. Where the labels fall into two large groups, as after two sources were merged, one
    finding names the smaller group. Either group may be the wrong one.

    Invert the label.
    """

    def finish(self) -> Iterator[Hit]:
        settings = self.survey.settings
        if settings.has_ids and (settings.classes or len(self.survey.all_files())) > 2:
            return
        sides = {key: fit.sides for key, fit in self.survey.comparisons.fits.items() if fit and fit.sides}
        for place in sorted({place for _, place in sides}):  # Each kind of label has its own habits.
            alike = {key: each for key, each in sides.items() if key[1] == place}
            usual, odd = _camps(alike)
            if len(usual) >= _CLEAR_MAJORITY * len(alike):
                for key, share in odd.items():
                    message = f"looks inverted: the object covers {share:.0%} of its border, unlike in the other labels"
                    yield self._about(key, message)
            elif 2 * len(odd) > len(alike) - len(usual) and len(usual) + len(odd) >= _CLEAR_MAJORITY * len(alike):
                related = self._paths(odd)
                message = f"the labels disagree on which value is the object: {len(odd):,} look inverted"
                yield Hit(f"{message} beside {len(usual):,} others: {phrases.listing(related, 3)}", related=related)


def _camps(sides: dict[LabelKey, Sides]) -> tuple[list[LabelKey], dict[LabelKey, float]]:
    """The labels with the usual value along the border, and those that look inverted, with the other value's share."""
    is_dark = 2 * sum(each.on_frame < 0.5 for each in sides.values()) >= len(sides)
    shares = {key: each.on_frame if is_dark else 1 - each.on_frame for key, each in sides.items()}
    usual = [key for key, share in shares.items() if share <= 0.3]
    # Where objects of every size touch the border, as in map tiles, the largest of them is no fault.
    between = sum(0.45 < share < 0.7 for share in shares.values())
    if len(sides) < _FEWEST_VOTERS or between > 0.04 * len(sides):
        return [], {}
    look = _shared_direction([sides[key].contrast for key in usual])
    # An object that looks like the other objects is just large.
    alike = {key for key, each in sides.items() if look and _dot(each.contrast, look) > 0}
    return usual, {key: share for key, share in shares.items() if share >= 0.7 and key not in alike}


def _shared_direction(contrasts: Sequence[Sequence[float]]) -> list[float] | None:
    """How the foreground's colour differs from the background's, if that is the same in nearly all pictures."""
    units = [[part / (math.hypot(*contrast) or 1) for part in contrast] for contrast in contrasts]
    mean = [sum(parts) for parts in zip(*units, strict=True)]
    return mean if sum(_dot(unit, mean) > 0 for unit in units) >= 0.9 * len(units) else None


def _dot(one: Sequence[float], other: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(one, other, strict=True))
