"""Which fields of a sample are its image and its label: the suffixes in a shard, or the columns of a table."""

import shlex
from collections.abc import Mapping, Sequence

from labelcheck.errors import BadInput
from labelcheck.files.stores import Store
from labelcheck.find import words
from labelcheck.find.containers import Keys, keys_in
from labelcheck.find.draft import Draft
from labelcheck.find.tokens import words_in
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Flatness
from labelcheck.phrases import listing, plural
from labelcheck.sampling import spread
from labelcheck.settings.options import Settings

_MOST_GLANCED, _FIRST = 8, 64


def roles_of(fields: Mapping[str, Sequence[str]], store: Store, measurer: Measurer, settings: Settings) -> Keys:
    """`fields` has the paths of each. Their names decide, and then their look."""
    for flag, given in (("--image-key", settings.image_key), ("--label-key", settings.label_key)):
        if unknown := [key for key in given if key not in fields]:
            raise BadInput(f"{flag} {shlex.quote(unknown[0])} names no picture; a sample has {listing([*fields], 8)}")
    keys = keys_in(dict.fromkeys(fields), settings)
    if keys.labels and len(fields) > 1:
        return keys
    flatness = {name: _flatness(paths, store, measurer) for name, paths in fields.items()}
    pictures = [name for name in fields if flatness[name] is not None]
    rest = [name for name in pictures if name not in (keys.images or settings.image_key)]
    if len(fields) == 1:
        is_label = bool(settings.label_key) or not words.LABEL.keys().isdisjoint(words_in(next(iter(fields))))
        return Keys(labels=tuple(fields)) if is_label else Keys(tuple(fields))
    likely = [name for name in rest if flatness[name] and words.DEMOTING.isdisjoint(words_in(name))]
    if not likely:
        return Keys(tuple(pictures[:1]), others=tuple(pictures[1:]))
    label = max(likely, key=lambda name: (flatness[name], name != "jpg"))
    images = keys.images or tuple(name for name in pictures if name != label)[:1]
    return Keys(images, (label,), tuple(name for name in pictures if name not in (*images, label)))


def _flatness(paths: Sequence[str], store: Store, measurer: Measurer) -> Flatness | None:
    """That of most. None if they are no pictures."""
    seen = measurer.facts(store, [(path, "glance") for path in spread(paths[:_FIRST], _MOST_GLANCED)])
    looks = sorted(facts.look.flatness for facts in seen if facts.look)
    return looks[len(looks) // 2] if looks else None


def note_others(draft: Draft, keys: Keys, fields: Mapping[str, Sequence[str]], noun: str) -> None:
    """Further pictures of a sample may be what training reads."""
    paths = [path for name in fields if name not in keys.images + keys.labels for path in fields[name]]
    if others := [name for name in fields if name in keys.others]:
        remedy = "name those that training reads with --image-key and --label-key"
        count = sum(len(fields[name]) for name in others)
        message = f"{plural(count, 'picture')} under the {noun} {listing(others, 4)}; {remedy}"
        draft.ledger.not_checked("unread-data", message, count)
    draft.ledger.enter(paths, "no data")
