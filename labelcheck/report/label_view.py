"""What `labelcheck show` prints and draws."""

import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from labelcheck import phrases
from labelcheck.drawing.damage import DrawDamaged
from labelcheck.files.address import Ref
from labelcheck.files.paths import absolute
from labelcheck.files.writing import OutputKind
from labelcheck.measure.measurer import Measurer
from labelcheck.model.drawings import Drawing
from labelcheck.model.facts import Facts, Reader
from labelcheck.model.loader import is_gray
from labelcheck.report.page.classes import share_text
from labelcheck.report.page.pictures import CardSubject, shapes_on_photo
from labelcheck.report.result import ScanResult
from labelcheck.settings import Settings

CALLS: dict[Reader, str] = {
    "pillow": "np.array(Image.open(p))",
    "pillow-gray": 'Image.open(p).convert("L")',
    "opencv-gray": "cv2.imread(p, 0)",
    "opencv-unchanged": "cv2.imread(p, -1)",
    "to-tensor": "ToTensor()(Image.open(p))",
    "pillow-alpha": "the alpha channel",
}
_MOST_VALUES, _SIDE = 24, 800
_ROW, _LEGEND_WIDTH = 24, 330


@dataclass
class LabelView:
    facts: Facts
    """Under the settings' own view."""
    by_reader: dict[Reader, Facts]
    drawing: Drawing
    settings: Settings

    @property
    def header(self) -> Facts | None:
        """None if no reader can open the file."""
        return next((facts for facts in (self.facts, *self.by_reader.values()) if not facts.problem), None)

    @property
    def legend(self) -> list[str]:
        return _legend_lines(self.drawing, self.facts, self.settings)

    @property
    def title(self) -> str:
        """For the legend."""
        counts = self.facts.counts
        if self.facts.colored and not self.settings.colors and counts and not is_gray(counts.values):
            return "The loss needs one value for each pixel, so pass --colors or a grey --reader. By brightest channel:"
        return "As the loss sees it:"


def draw_shapes(report: ScanResult, measurer: Measurer) -> tuple[Drawing, list[str]]:
    """The report's one sample, and the lines of its legend."""
    (picture,) = shapes_on_photo(CardSubject(report, report.dataset.samples[0], report.findings, _SIDE, {}))
    (drawing,) = measurer.run([picture.job])
    names = {str(value): name for value, name in report.settings.names.items()}
    return drawing, [f"{swatch.value} {names.get(swatch.value, '')}".strip() for swatch in drawing.legend]


def draw_damaged(file: str, settings: Settings) -> Drawing:
    with Measurer(settings) as measurer:
        job = DrawDamaged(Ref(absolute(file)), "ids", _SIDE)
        (drawing,) = measurer.run([job])
    return drawing


def reader_lines(views: Mapping[Any, Facts]) -> Iterator[str]:
    for name, facts in views.items():
        if facts.alpha != "absent" and (name != "pillow-alpha" or not (facts.is_array or facts.problem)):
            yield f"  {name:17}{CALLS.get(name, ''):28}{_values(facts)}"


def _values(facts: Facts) -> str:
    if facts.problem or not facts.counts:
        return facts.problem.message if facts.problem else ""
    values = facts.counts.values
    channels = f"{facts.channels} channels: " * (facts.channels > 1)
    if facts.colored:
        return channels + phrases.listing([f"#{int(value):06x}" for value in values], 6)
    if facts.divisor > 1:
        values = [round(value / facts.divisor, 3) for value in values]
    if len(values) <= _MOST_VALUES:
        return channels + ", ".join(map(phrases.number, values))
    many = "thousands of" if facts.counts.truncated else f"{len(values):,}"
    return f"{channels}{many} values from {phrases.number(values[0])} to {phrases.number(values[-1])}"


def _legend_lines(drawing: Drawing, facts: Facts, settings: Settings) -> list[str]:
    total = math.prod(facts.shape) * (1 if facts.colored else facts.channels)
    known = {str(value): name for value, name in settings.names.items()}
    ignored = {*map(str, settings.loader.ignored)}
    return [
        f"{swatch.value} {known.get(swatch.value, '')}".strip()
        + f": {phrases.plural(swatch.pixels, 'pixel')} ({share_text(swatch.pixels / total)})"
        + ", invalid" * (not swatch.is_valid)
        + ", ignored" * (swatch.value in ignored)
        for swatch in drawing.legend
    ]


def flattened(drawing: Drawing) -> Image.Image:
    """The layers as one picture, as the page shows them in its overlay."""
    picture = Image.new("RGB", drawing.size, "gray")
    for content, opacity in ((drawing.photo, 1), (drawing.label, 0.5 if drawing.photo else 1), (drawing.marks, 1)):
        if content:
            layer = Image.open(io.BytesIO(content)).convert("RGBA")
            picture.paste(layer, mask=layer.getchannel("A").point([round(alpha * opacity) for alpha in range(256)]))
    return picture


def with_legend(drawing: Drawing, lines: list[str]) -> bytes:
    picture = flattened(drawing)
    page = Image.new("RGB", (picture.width + _LEGEND_WIDTH, max(picture.height, _ROW * (len(lines) + 1))), "white")
    page.paste(picture)
    pen, font, left = ImageDraw.Draw(page), ImageFont.load_default(15), picture.width + 12
    for row, (swatch, line) in enumerate(zip(drawing.legend, lines, strict=True)):
        top = 12 + row * _ROW
        pen.rectangle((left, top, left + 16, top + 16), fill=swatch.color, outline="gray")
        pen.text((left + 24, top), phrases.printable(line), fill="black", font=font)
    buffer = io.BytesIO()
    mark = PngImagePlugin.PngInfo()
    mark.add_text("Software", "labelcheck")
    page.save(buffer, "PNG", pnginfo=mark)
    return buffer.getvalue()


def is_own_picture(path: str) -> bool:
    """Whether the file is empty or came from `with_legend`, and so is nobody's label."""
    with open(path, "rb") as file:
        head = file.read(100)
    return not head or b"tEXtSoftware\0labelcheck" in head


OWN_PICTURE = OutputKind("picture that labelcheck drew", is_own_picture)


def terminal_picture(drawing: Drawing, columns: int) -> Iterator[str]:
    """Two pixels to a character."""
    picture = flattened(drawing)
    picture.thumbnail((columns, 48), Image.Resampling.NEAREST)
    data, width = picture.tobytes(), picture.width

    def ink(x: int, y: int) -> str:
        return ";".join(map(str, data[3 * (y * width + x) :][:3]))

    for y in range(0, picture.height - 1, 2):
        yield "".join(f"\x1b[38;2;{ink(x, y)};48;2;{ink(x, y + 1)}m\u2580" for x in range(width)) + "\x1b[0m"


def terminal_swatch(color: str) -> str:
    return f"\x1b[48;2;{';'.join(map(str, bytes.fromhex(color[1:])))}m  \x1b[0m "
