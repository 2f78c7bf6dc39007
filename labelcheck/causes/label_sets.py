"""Tell sets of labels that mean different things, and so cannot share one map."""

from collections import Counter, defaultdict

from labelcheck import phrases
from labelcheck.files.paths import folder_of, name_of
from labelcheck.find import words
from labelcheck.find.layout import pattern_of
from labelcheck.find.tokens import words_in
from labelcheck.judge.survey import Survey
from labelcheck.model.facts import Number

_MOST_SETS, _FEWEST_LABELS = 8, 3
_MOST_OF_A_SET = 0.9


def unlike_sets(survey: Survey) -> str:
    """A sentence, if nearly all labels of one set hold a value that another set never holds.

    Sets have other words for their role, as `masks` and `trimaps`, or other folders within one sample.
    """
    patterns = list(survey.patterns)
    paths: dict[object, list[str]] = defaultdict(list)
    held: dict[object, Counter[Number]] = defaultdict(Counter)
    for sample, number in zip(survey.dataset.samples, survey.pattern_of, strict=True):
        if len(labels := patterns[number].labels) == len(sample.labels):
            for ref, (facts, _) in zip(sample.labels, labels, strict=True):
                folder = folder_of(ref.path)
                key = name_of(folder) if len(labels) > 1 else frozenset(words.LABEL.keys() & words_in(folder))
                paths[key].append(ref.path)
                held[key].update(facts.counts.values if facts.counts and not facts.colored else ())
    sets = [key for key in paths if len(paths[key]) >= _FEWEST_LABELS and held[key]]
    for one in sets if len(sets) <= _MOST_SETS else ():
        usual = {value for value, count in held[one].items() if count >= _MOST_OF_A_SET * len(paths[one])}
        for other in (key for key in sets if usual - held[key].keys()):
            return ", and ".join(f"{pattern_of(paths[key])} holds {phrases.ranges(held[key])}" for key in (one, other))
    return ""
