"""Mutate a small dataset, and hold labelcheck's verdict to that of a real library.

ORACLE_ROUNDS=300 gives a long run. Each mutation runs alone first, and then in seeded pairs.
"""

import os
import random
import shutil
from contextlib import suppress
from traceback import format_exception_only

from make import put

import labelcheck
from labelcheck.explain.answer import symptoms_in

ROUNDS = int(os.environ.get("ORACLE_ROUNDS", "4"))


class Dropped(Exception):
    """The library went on without a word, and lost something."""


def hold(folder, build, mutations, ask, *, wrong=(), explained=(), least="warning", **settings):
    """`ask(root)` raises if the library refuses or drops anything.

    `wrong` names the mutations that spoil a target, and so may be errors although the library takes them.
    `explained` names those whose message `labelcheck explain` must know.
    """
    rng = random.Random(0)
    choices = [[], *([name] for name in mutations), *(rng.sample(list(mutations), 2) for _ in range(ROUNDS))]
    disagreements, refusals = [], 0
    for number, names in enumerate(choices):
        root = build(folder / f"set{number}")
        try:
            for name in names:
                mutations[name](root, random.Random(number))
        except (OSError, LookupError, ValueError):
            assert len(names) > 1, "only an earlier mutation may take away what this one needs"
            continue
        found = _severities(root, settings)  # First, since a library may write into the folder.
        try:
            ask(root)
        except Exception as error:
            refusals += 1
            if not names or not found & {"error", "warning", least}:
                disagreements.append(f"{names}: we pass what it refuses: {error!r}")
            if len(names) == 1 and names[0] in explained and not symptoms_in("".join(format_exception_only(error))):
                disagreements.append(f"{names}: explain does not know {error!r}")
        else:
            if "error" in found and set(names).isdisjoint(wrong):
                disagreements.append(f"{names}: we refuse what it takes")
        shutil.rmtree(root)
    assert refusals and not disagreements, "\n".join(disagreements)


def _severities(root, settings):
    given = {name: value(root) if callable(value) else value for name, value in settings.items()}
    with suppress(labelcheck.LabelcheckError):
        return {finding.severity for finding in labelcheck.scan(root, jobs=1, no_cache=True, **given).findings}
    return {"error"}


def swapping(path, old, new):
    def mutate(root, rng):
        text = (root / path).read_text()
        (root / path).write_text(text[: text.index(old)] + text[text.index(old) :].replace(old, new, 1))

    return mutate


def moving(old, new):
    def mutate(root, rng):
        (root / new).parent.mkdir(parents=True, exist_ok=True)
        (root / old).rename(root / new)

    return mutate


def removing(path):
    return lambda root, rng: (root / path).unlink()


def writing(path, content):
    """`content` may be a function of the root."""
    return lambda root, rng: put(root / path, content(root) if callable(content) else content)


def cutting(path):
    return lambda root, rng: (root / path).write_bytes((root / path).read_bytes()[: rng.randrange(8, 60)])
