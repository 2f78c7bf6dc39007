"""One export of a dataset: its samples in one format, while they are being found."""

from collections.abc import Callable
from dataclasses import dataclass, field

from labelcheck.files.address import Ref
from labelcheck.find.shapes.images import Images
from labelcheck.find.target import Target
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Facts
from labelcheck.model.samples import Dataset
from labelcheck.model.shapes import Form, KeypointShape


@dataclass
class Search:
    """What every format's finder is given."""

    target: Target
    measurer: Measurer
    images: Images
    files: list[str]
    """All that is no picture, and not excluded."""
    is_excluded: Callable[[str], bool]
    named: list[str]
    """The files that the user gave as PATH."""

    @property
    def is_narrowed(self) -> bool:
        """Whether some of the dataset's files are left out, so that their absence means nothing."""
        settings = self.target.settings
        return bool(settings.images or settings.labels or settings.exclude) or not self.target.whole


@dataclass
class Export:
    form: Form
    dataset: Dataset
    used: set[str] = field(default_factory=set)
    """The files that were read, pictures aside."""
    rivals: set[str] = field(default_factory=set)
    """Other labels in this format for the same images. They were not read."""
    among_labels: set[str] = field(default_factory=set)
    """The text files in folders of YOLO labels that have no image, and no row of a label."""
    known: dict[Ref, Facts] = field(default_factory=dict)
    classes: int | None = None
    keypoints: dict[str, KeypointShape] = field(default_factory=dict)
    """What the description declares, by the path of each label."""
    lists: list[tuple[str, str | None]] = field(default_factory=list)
    """The split files that the format brings, each with its split if its name does not tell."""
    described_by: str | None = None
    """The file that says where each split is. Its trainer reads no other list."""
    panoptic: list[str] = field(default_factory=list)
    """The names with which the folders of panoptic masks begin."""
    outside: list[str] = field(default_factory=list)
    """Folders beyond the root that hold its images or labels."""

    @property
    def pairs(self) -> int:
        return sum(sample.is_pair for sample in self.dataset.samples)

    @property
    def label_files(self) -> set[str]:
        """Those that --labels could name."""
        own = (ref.path for sample in self.dataset.samples for ref in sample.labels)
        return {*self.dataset.annotation_files, *self.rivals, *own}
