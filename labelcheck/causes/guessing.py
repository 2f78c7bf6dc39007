"""Where nothing says how the labels are read, take the usual reading under which they make sense."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from labelcheck import phrases
from labelcheck.causes.courses import best_courses
from labelcheck.causes.suggestions import infer_task
from labelcheck.causes.trials import Trial, Trials, numbered_colors
from labelcheck.find.source import Source
from labelcheck.model.samples import Sample, Unchecked
from labelcheck.sampling import spread
from labelcheck.settings import Settings
from labelcheck.settings.commands import as_flags
from labelcheck.settings.layers import implied_by_steps
from labelcheck.settings.tables import Table

_VOTERS = 48
_OF_THE_READING = ("reader", "colors", "scale", "resizes")
_PHRASES = {
    "colors": "each colour for a class",
    "pillow-gray": "the labels as grey",
    "pillow-alpha": "the alpha channel",
}


class Guess(NamedTuple):
    settings: Settings
    unused: Sequence[Unchecked] = ()
    """The dataset's colour tables that were passed over."""


def guess(source: Source, given: Settings, trials_on: Callable[[list[Sample], Settings], Trials]) -> Guess:
    """Some labels decide. Only a table of colours needs them all."""
    samples = [sample for sample in source.dataset.samples if sample.labels]
    voters = spread(samples, _VOTERS)
    view = given.view if given.has_own_reader else "ids"
    facts = list(source.facts((sample.labels[0], view) for sample in voters))
    task = infer_task(facts)
    if given.has_own_reader or source.dataset.shape_kind:
        return Guess(given.taking({"task": task}, "guess"))
    unset = {name: getattr(given, name) for name in _OF_THE_READING if not getattr(given, name)}
    settings = given.taking({"task": task, **unset}, "guess")
    settings = replace(settings, **implied_by_steps({"task": task, "threshold": given.threshold}))
    trials = trials_on(voters, settings)
    found = _guess_from(trials)
    needs_all = found.settings.colors or found.unused
    return _guess_from(trials_on(samples, settings)) if needs_all and len(voters) < len(samples) else found


def _guess_from(trials: Trials) -> Guess:
    settings, start = trials.settings, trials.run({})
    is_painted = start.is_most(start.kinds["colored"] + start.kinds["gray-as-rgb"] + start.kinds["palette"])
    tables = trials.tables() if is_painted and settings.has_ids and not settings.threshold else {}
    objections = {path: _objection(table, trials) for path, table in tables.items()}
    fitting = {path: table for path, table in tables.items() if isinstance(table, Table) and not objections[path]}
    if fitting and not start.has_rival_tables and _agree(list(fitting.values()), start):
        table = next(iter(fitting.values()))
        known = {name: origin for name, origin in settings.origins.items() if origin != "guess" or name == "resizes"}
        return Guess(
            replace(settings, origins=known, names=table.names).taking(_with_table(table, settings), "dataset")
        )
    unused = [
        Unchecked("color-table", f"{path} was not used: {why or 'another table fits too, and gives other ids'}")
        for path, why in objections.items()
    ]
    changes = next((course.changes for course in best_courses(trials, {}, may_guess=False)), {})
    if not changes and start.is_most(start.traits["colored"]) and start.paints.colors and not settings.threshold:
        changes = {"colors": numbered_colors(start.paints.colors)}  # Their edges are smoothed.
    if "reader" in changes and not settings.is_guessed("reader"):
        changes = {}
    return Guess(settings.taking(changes, "guess"), unused)


def _with_table(table: Table, settings: Settings) -> dict[str, Any]:
    changes = {"task": "segmentation", "colors": table}
    return changes | implied_by_steps({**changes, "ignore": settings.ignore})


def _objection(table: Table | str, trials: Trials) -> str:
    """Why the table is not what these labels were painted with."""
    if isinstance(table, str):
        return table
    trial = trials.run(_with_table(table, trials.settings))
    if not (trial.is_most(trial.by_values) or trial.learns_nothing):
        return ""
    lacking = [f"#{color:06x}" for color in _colors_in(trials.run({})) if color not in table.ids]
    if lacking:
        return f"it lacks {phrases.listing(lacking, 3)}, which the labels are painted in"
    return f"{trial.by_values:,} of the {trial.labels:,} labels hold other colours too"


def _colors_in(trial: Trial) -> list[int]:
    return trial.colors.common or trial.paints.colors


def _agree(tables: Sequence[Table], trial: Trial) -> bool:
    return len({tuple(map(table.ids.get, _colors_in(trial))) for table in tables}) == 1


def unchecked_guess(settings: Settings) -> Iterator[Unchecked]:
    """A guess of plain class ids needs no words of its own: the report says that their range is not known."""
    guesses = settings.guesses
    if guesses and (guesses != {"task": "segmentation"} or settings.classes):
        said = [_PHRASES.get(name) or _PHRASES.get(value) for name, value in guesses.items()]
        said += ["the values for targets from 0 to 1" if not settings.has_ids else None]
        taken = " and ".join(filter(None, said)) or " ".join(as_flags(guesses))
        what = "what your loss takes" if settings.has_own_reader else "how your loader reads the labels"
        yield Unchecked("reading", f"{what}. The scan guessed, and took {taken}")
