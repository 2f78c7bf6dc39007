"""Samples as plain paths, while they are paired and lists are applied to them."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields

from labelcheck.files.address import Ref
from labelcheck.files.stores import Store
from labelcheck.find.listing import Listing
from labelcheck.model.samples import Dataset, DatasetInfo, Sample, SampleOf


class PathSample(SampleOf[str], gc=False):
    """A sample whose images and labels are all whole files."""

    @property
    def files(self) -> tuple[str, ...]:
        return self.images + self.labels + self.rivals


@dataclass
class PathDataset(DatasetInfo):
    samples: list[PathSample]
    listed_folders: set[str] = field(default_factory=set)
    """Those whose files a split file names."""

    @classmethod
    def empty(cls, store: Store, listing: Listing, is_excluded: Callable[[str], bool], *, whole: bool) -> "PathDataset":
        """With what the listing alone tells."""
        return cls(
            store,
            [],
            strays=[path for path in listing.strays if not is_excluded(path)],
            closed_folders=[entry for entry in listing.closed_folders if not is_excluded(entry[1])],
            texts=[path for path in listing.texts if path.count("/") <= 2 and not is_excluded(path)][:200],
            whole=whole,
        )

    def with_refs(self) -> Dataset:
        """The one place where paths become references."""
        samples = [
            Sample(tuple(map(Ref, s.images)), tuple(map(Ref, s.labels)), s.id, s.splits, s.missing, s.rivals)
            for s in self.samples
        ]
        return Dataset(samples=samples, **{each.name: getattr(self, each.name) for each in fields(DatasetInfo)})
