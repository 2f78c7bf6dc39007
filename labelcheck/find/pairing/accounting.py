"""Say what became of every picture, so that a report is never an all-clear on files that were not read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from labelcheck.files import globs
from labelcheck.files.paths import folder_of
from labelcheck.find import words
from labelcheck.find.draft import Draft
from labelcheck.find.layout import pattern_of, sets_of
from labelcheck.find.pairing.pairs import Decision, Group, Pairs
from labelcheck.find.pairing.reasons import Reason
from labelcheck.find.pairing.renames import Rename
from labelcheck.model.samples import AppliedRule, Role
from labelcheck.phrases import plural
from labelcheck.sampling import spread

_MOST_EXAMINED = 500


def account(draft: Draft, pairs: Pairs) -> None:
    """Gives the draft its pairs and its rules, and the ledger the files that were passed over."""
    for maker, groups in pairs.samples.items():
        kind = (
            tuple((len(side.parts), side.words & words.ROLE) for side in maker) if isinstance(maker, Rename) else None
        )
        draft.kinds |= {group.images[0]: kind for group in groups}
        draft.dataset.samples += map(Group.as_sample, groups)
    draft.splits_by_name = pairs.tree.stem_splits
    flags_for: dict[Rename | None, tuple[str, ...]] = {}
    passed_over = _passed_over(pairs)
    rivals = [(reason.role, paths) for reason, paths in passed_over if reason.role]
    for reason, paths in passed_over:
        root = draft.dataset.root
        flags = _flags_that_check(reason.role, paths, rivals, pairs, root) if reason.role and reason.rule else ()
        flags_for |= {own.rule: flags for own in map(pairs.passed_over.get, paths) if own}
        draft.dataset.rows[pattern_of(paths)] = pairs.rows.get(paths[0], "")
        if reason.is_guess:
            remedy = "" if flags else ". Name data with --images or --labels, and --exclude the rest"
            message = f"{plural(len(paths), 'file')} in {pattern_of(paths)}: {reason.why}{remedy}"
            draft.ledger.doubt(paths, reason.why, message, flags)
        else:
            draft.ledger.pass_over(paths, reason.why)
    draft.dataset.renames = [_applied(each, flags_for.get(each.candidate.rule)) for each in pairs.decisions]


def _passed_over(pairs: Pairs) -> list[tuple[Reason, list[str]]]:
    """Each set with its reason, the largest first."""
    by_reason = defaultdict(list)
    for path, reason in pairs.passed_over.items():
        if reason:
            by_reason[id(reason)].append(path)
    sets: dict[object, tuple[Reason, list[str]]] = {}
    for paths in by_reason.values():
        reason = pairs.passed_over[paths[0]]
        assert reason
        if reason.rule and reason.role:
            side = getattr(reason.rule, reason.role)
            own = len(side.parts), side.words.difference(words.FOLDER_SPLITS)
            sets.setdefault((reason.why, own), (reason, []))[1].extend(paths)
        else:
            for members in sets_of(paths, pairs.tree):
                sets.setdefault((reason.why, pairs.tree.role_words(members[0])), (reason, []))[1].extend(members)
    return sorted(
        ((reason, sorted(paths)) for reason, paths in sets.values()), key=lambda item: (-len(item[1]), item[1])
    )


def _flags_that_check(
    role: Role, paths: Sequence[str], rivals: Sequence[tuple[Role, list[str]]], pairs: Pairs, root: str
) -> tuple[str, ...]:
    """Globs where they name just these files, since people know globs. Otherwise rules."""
    sets: list[tuple[Role, Sequence[str]]] = [(role, paths)]
    # Rival images and rival labels that have their folders to themselves are a second copy of the dataset.
    folders = _folders(paths)
    here = sorted(rival for rival in rivals if _folders(rival[1]) == folders)
    is_copy = [role for role, _ in here] == ["image", "label"]
    if is_copy and folders.isdisjoint(_folders([*pairs.by_image, *pairs.by_label])):
        sets = [*here]
    elif role == "image":
        sets.insert(0, (role, list(pairs.by_image)))
    patterns = [pattern_of(members) for _, members in sets]
    matches = globs.matcher(patterns, root)
    own = dict.fromkeys(path for _, members in sets for path in members)
    others = [path for path in (*pairs.by_label, *pairs.by_image, *pairs.passed_over) if path not in own]
    if all(map(matches, spread(list(own), _MOST_EXAMINED))) and not any(map(matches, spread(others, _MOST_EXAMINED))):
        return tuple(flag for (role, _), glob in zip(sets, patterns, strict=True) for flag in (f"--{role}s", glob))
    # Further images must find their samples made, or they would take the labels from the first.
    used = [each.candidate.rule for each in pairs.decisions if role == "image" and not isinstance(each.fate, Reason)]
    further = [reason.rule for reason in map(pairs.passed_over.get, paths) if reason and reason.rule]
    return tuple(flag for rule in dict.fromkeys(used + further) for flag in ("--pair", str(rule)))


def _folders(paths: Iterable[str]) -> set[str]:
    return {folder_of(path) for path in paths}


def _applied(decision: Decision, flags: tuple[str, ...] | None) -> AppliedRule:
    candidate, example, matches, fate, source, row = decision
    is_used = not isinstance(fate, Reason)
    outcome = fate.why if isinstance(fate, Reason) else f"more {fate}s of the same samples" if fate else "the best rule"
    return AppliedRule(
        str(candidate.rule),
        matches,
        (example.image, example.labels[0]),
        {} if source else {term: round(points, 2) + 0.0 for term, points in candidate.terms.items()},
        f"given by {source}" if source else f"{outcome} [{row}]",
        is_used,
        () if is_used else flags or ("--pair", str(candidate.rule)),
    )
