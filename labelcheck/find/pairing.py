"""Choose among the links: the best one claims its files, and one that mostly conflicts with it is a rival."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from labelcheck.facts import Look
from labelcheck.find import roles, words
from labelcheck.find.links import Link, Match, links_between, sides_of
from labelcheck.find.names import Group, Kind, loosened, shelve
from labelcheck.formats import FORMATS, split_extension
from labelcheck.samples import Role, Sample

_FORMAT_RANK = {format: rank for rank, format in enumerate(dict.fromkeys(FORMATS.values()))}
_NAMED = words.IMAGE | words.LABEL.keys() | words.WEAK | words.DERIVED


class Pairs:
    """The pairs so far."""

    def __init__(self) -> None:
        self.by_image: dict[str, Sample] = {}
        self.by_label: dict[str, Sample] = {}
        self.twins: set[str] = set()
        self.lost: dict[str, Role] = {}
        """Files whose partner has gone to a better set, with the role that they sought."""
        self.slots: dict[str, int] = {}
        """Of each label that is not in the first slot."""
        self.kinds: set[tuple[Kind, Role]] = set()

    def __contains__(self, path: str) -> bool:
        return path in self.by_image or path in self.by_label or path in self.twins

    def samples(self) -> Iterable[Sample]:
        return (sample for path, sample in self.by_image.items() if sample.images[0] == path)

    def has_played(self, kind: Kind, role: Role) -> bool:
        return (kind, role) in self.kinds or (kind._replace(look=None), role) in self.kinds

    def add(self, match: Match, slot: int = 0) -> Sample:
        sample = self.by_image.get(match.image)
        if sample is None:
            sample = self.by_image[match.image] = Sample((match.image,), (match.label,))
        elif match.label not in sample.labels:
            sample.labels += (match.label,)
        self.by_label[match.label] = sample
        if slot:
            self.slots[match.label] = slot
        if match.rivals:
            sample.rivals += tuple(path for path in match.rivals if path not in sample.files)
            self.twins.update(match.rivals)
        return sample

    def add_channel(self, image: str, sample: Sample) -> None:
        if image not in self:
            sample.images += (image,)
            self.by_image[image] = sample

    def conflicts(self, match: Match, slot: int) -> bool:
        sample = self.by_image.get(match.image)
        if self.lost.get(match.image) == "label" or self.lost.get(match.label) == "image":
            return True
        if sample is None:
            return match.label in self.by_label or match.image in self.by_label or match.label in self.by_image
        if match.label in sample.labels:
            return False
        return match.label in self or any(self.slots.get(label, 0) == slot for label in sample.labels)


def pair_up(groups: list[Group], pairs: Pairs, glance: roles.Glance, *, edges: bool, told: set[Role]) -> None:
    """Tries the surest evidence first. Each later round sees only the groups that are still untouched.

    A role in `told` goes only to the files that the user has given it.
    """

    def claim(links: list[Link]) -> None:
        for link in _ranked(links, edges=edges):
            if told <= {link.image.kind.given, link.label.kind.given}:
                _claim(link, pairs)

    unnamed = [group for group in groups if not group.kind.given and not _NAMED.intersection(group.kind.words)]
    if len(groups) > 1:
        roles.add_looks(_untouched(unnamed, pairs), glance)
    shelve(groups)
    claim(_links(groups, groups, roles.by_names))
    _beat_last_resorts(groups, pairs)
    if not _untouched(groups, pairs):
        return

    def fits(image: Kind, label: Kind) -> bool:
        # Two orphans of kinds that have paired elsewhere are no pair.
        is_new = not (pairs.has_played(image, "image") and pairs.has_played(label, "label"))
        return is_new and (roles.by_names(image, label) or roles.by_looks(image, label))

    if _share_ids(rest := _untouched(groups, pairs)):
        roles.add_looks(rest, glance)
        shelve(groups)
        plain = [group for group in rest if not roles.LAST_RESORT.intersection(group.kind.words)]
        claim(_links(plain, rest, fits, must_cover=True))
        _beat_last_resorts(groups, pairs)
        rest = _untouched(groups, pairs)
        claim(_links(rest, rest, fits, must_cover=True))
    loose = list(loosened(rest := _untouched(groups, pairs)))
    claim(_links(loose, rest, fits, must_cover=True) or _links(rest, loose, fits, must_cover=True))
    rest = _untouched(groups, pairs)
    claim([link for link in _links(rest, rest, fits, must_cover=True, heed_context=False) if len(link.matches) > 2])
    rest = _untouched(groups, pairs)
    claim(_links(rest, [group for group in rest if roles.looks_the_part(group.kind)], roles.as_last_resort))

    for group in _untouched(groups, pairs):  # Orphans rejoin their kind.
        if any((plain_kind := group.kind._replace(look=None), role) in pairs.kinds for role in ("image", "label")):
            group.kind = plain_kind
    shelve(groups)


def _beat_last_resorts(groups: list[Group], pairs: Pairs) -> None:
    """An instance map may stand in for a label only where no file of its kind has a rival."""
    links = _links(groups, _untouched(groups, pairs), roles.as_last_resort)
    beaten = {link.label.kind for link in links if any(match.image in pairs for match in link.matches)}
    for group in _untouched((group for group in groups if group.kind in beaten), pairs):
        pairs.lost.update((file.path, "label") for file in group.files)


def _links(
    images: list[Group],
    labels: list[Group],
    fits: Callable[[Kind, Kind], bool],
    *,
    must_cover: bool = False,
    heed_context: bool = True,
) -> list[Link]:
    """With `must_cover`, a few matches between two large kinds are put down to chance."""
    label_sides, links = sides_of(labels), []
    for left in label_sides if labels is images else sides_of(images):
        for right in label_sides:
            if fits(left.kind, right.kind):
                found = links_between(left, right, heed_context=heed_context)
                if not must_cover or 4 * sum(len(link.matches) for link in found) >= min(left.size, right.size):
                    links += found
    return links


def _untouched(groups: Iterable[Group], pairs: Pairs) -> list[Group]:
    return [group for group in groups if not any(file.path in pairs or file.path in pairs.lost for file in group.files)]


def _share_ids(groups: Sequence[Group]) -> bool:
    return len(groups) > 1 and len({file.id for g in groups for file in g.files}) < sum(len(g.files) for g in groups)


def _ranked(links: list[Link], *, edges: bool) -> list[Link]:
    covered: Counter[tuple[object, Kind]] = Counter()
    largest: Counter[tuple[object, Kind]] = Counter()
    for link in links:
        key = link.image.shelf, link.label.kind
        covered[key] += len(link.matches)
        largest[key] = max(largest[key], len(link.matches))
    best: Counter[object] = Counter()
    for (shelf, _), size in largest.items():
        best[shelf] = max(best[shelf], size)

    def rank(link: Link) -> tuple[object, ...]:
        image, label = link.image.kind, link.label.kind
        key = link.image.shelf, label
        own = roles.own_words(label, image)
        shared_words = {*image.words} & {*label.words} & words.LABEL.keys()
        return (
            image.given != "image",
            image.look == Look.FLAT,
            2 * covered[key] < best[link.image.shelf],
            -link.shared - len(shared_words),
            roles.merit(own, edges=edges),
            -(label.look or 0) if not own & words.LABEL.keys() else 0,
            not roles.own_words(image, label) & words.IMAGE,
            image.look or Look.PHOTO,
            2 * len(link.matches) < largest[key],
            len(link.image_variant) + len(link.label_variant) + len(own) + len(roles.own_words(image, label)),
            _FORMAT_RANK.get(FORMATS.get(split_extension(link.matches[0].label)[1], ""), len(_FORMAT_RANK)),
            link.label.folder != link.image.folder,
            sorted(link.image_variant),
            sorted(link.label_variant),
            link.image.folder,
            link.label.folder,
            link.matches[0],
        )

    return sorted(links, key=rank)


def _claim(link: Link, pairs: Pairs) -> None:
    slot = link.label.kind.slot
    free = [match for match in link.matches if not pairs.conflicts(match, slot)]
    if 2 * len(free) > len(link.matches):
        pairs.kinds |= {(link.image.kind, "image"), (link.label.kind, "label")}
        for match in free:
            pairs.add(match, slot)
    elif 2 * sum(match.image in pairs for match in link.matches) >= len(link.matches):
        pairs.lost.update((match.label, "label") for match in link.matches if match.label not in pairs)
    elif _is_channel(link):
        for match in link.matches:
            if match.label in pairs.by_label:
                pairs.add_channel(match.image, pairs.by_label[match.label])
            elif not pairs.conflicts(match, slot):
                pairs.add(match, slot)
    else:
        pairs.lost.update((match.image, "image") for match in link.matches if match.image not in pairs)


def _is_channel(link: Link) -> bool:
    """Whether these images are one part of an input, and no rivals to the other parts."""
    if link.image.kind.look == Look.FLAT or words.DERIVED.intersection(link.image.kind.words):
        return False
    is_volume = FORMATS.get(split_extension(link.matches[0].image)[1]) == "NIfTI"
    is_marked = any(token in words.CHANNELS or token[0] == "#" for token in link.image_variant)
    return link.image.kind.given == "image" or is_volume or is_marked
