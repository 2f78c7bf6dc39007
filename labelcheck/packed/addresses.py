"""A dataset in an archive is found with the archive as its root. Its report starts at the folder that holds it."""

import posixpath
from dataclasses import replace

from msgspec import structs

from labelcheck.files.address import Ref
from labelcheck.files.packed_store import PackedStore
from labelcheck.find.source import FileSource
from labelcheck.model.samples import Sample
from labelcheck.model.shapes import Fault


def from_home(source: FileSource) -> FileSource:
    """So `masks/003.png` becomes `v1.zip/masks/003.png`. Ids, patterns and flags stay as they are relative to PATH."""
    old, store = source.dataset, source.dataset.store
    if not (isinstance(store, PackedStore) and (inner := store.inner)):
        return source

    def path(own: str) -> str:
        return own if posixpath.isabs(own) else posixpath.normpath(inner + own) if own[:3] == "../" else inner + own

    def ref(own: Ref) -> Ref:
        return Ref(inner + own.path, own.key)

    def fault(place: str, own: Fault) -> tuple[str, Fault]:
        return path(place), structs.replace(own, related=tuple(map(path, own.related)))

    def sample(own: Sample) -> Sample:
        return structs.replace(
            own,
            images=tuple(map(ref, own.images)),
            labels=tuple(map(ref, own.labels)),
            missing=tuple(structs.replace(each, path=each.path and path(each.path)) for each in own.missing),
            rivals=tuple(map(path, own.rivals)),
            companions=tuple(map(path, own.companions)),
            faults=tuple(fault(*each) for each in own.faults),
        )

    dataset = replace(
        old,
        store=store.from_home(),
        start=inner,
        samples=list(map(sample, old.samples)),
        fates={path(own): fate for own, fate in old.fates.items()},
        faults=[fault(*each) for each in old.faults],
        description=old.description and path(old.description),
        class_lists=[structs.replace(each, paths=list(map(path, each.paths))) for each in old.class_lists],
    )
    for name in ("strays", "bystanders", "split_files", "annotation_files", "texts"):
        setattr(dataset, name, list(map(path, getattr(old, name))))
    amend = source.amend
    return replace(
        source,
        dataset=dataset,
        known={ref(own): facts for own, facts in source.known.items()},
        amend=amend and (lambda own, facts: amend(Ref(own.path.removeprefix(inner), own.key), facts)),
    )
