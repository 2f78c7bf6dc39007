"""The page's pictures of a suspect: the label, and a frame around the region."""

from collections.abc import Iterator, Mapping

from PIL import ImageDraw

from labelcheck.drawing import layers
from labelcheck.formats.refusals import Budget, corrupt
from labelcheck.model.drawings import Drawing
from labelcheck.model.findings import Ranked
from labelcheck.report.page.pictures import AS_STORED, CardSubject, Picture
from labelcheck.workers.jobs import FileJob


class DrawRegion(FileJob, frozen=True):
    box: tuple[int, ...]
    orientation: int
    side: int

    def run(self, budget: Budget) -> Drawing:
        if not (photo := layers.read_photo(self.file, budget)):
            raise corrupt("the image cannot be read")
        photo = layers.turned(photo, self.orientation)
        scale = self.side / max(photo.size)
        photo = photo.resize(layers.scaled(photo.size, scale))
        for color, width in (("white", 7), (layers.ALARM, 5)):
            ImageDraw.Draw(photo).rectangle([value * scale for value in self.box], outline=color, width=width)
        return layers.stacked(photo)


def with_region(regions: Mapping[str, tuple[Ranked, int]], subject: CardSubject) -> Iterator[Picture]:
    """`regions` also has the orientation of each photo."""
    ranked, orientation = regions.get(subject.sample.id, (None, 1))
    if ranked and ranked.box and subject.photo:
        yield from (Picture(picture.job, "The label.") for plan in AS_STORED for picture in plan(subject))
        yield Picture(
            DrawRegion(subject.resolve(subject.photo), ranked.box, orientation, subject.side), "The suspect region."
        )
