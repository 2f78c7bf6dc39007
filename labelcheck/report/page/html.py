"""The HTML report: one file that opens offline, with the pictures inside it."""

import base64
import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any

import jinja2
from markupsafe import Markup, escape

from labelcheck import phrases
from labelcheck.features import RULES
from labelcheck.files.paths import is_url
from labelcheck.measure.measurer import Measurer
from labelcheck.model.findings import SEVERITIES
from labelcheck.model.samples import Sample
from labelcheck.report import summary
from labelcheck.report.change_text import change_lines
from labelcheck.report.page.cards import Card, choose_cards, draw_files, with_all_to_review
from labelcheck.report.page.classes import class_names, class_table, share_text
from labelcheck.report.page.data import packed_data
from labelcheck.report.result import ScanResult
from labelcheck.settings.commands import review_command, with_page


@dataclass(frozen=True)
class Room:
    cards: int
    picture_bytes: int
    findings: int
    """Those that are told with their messages."""
    is_served: bool = False
    """A server draws each picture when it is wanted, so the page lists all samples."""


FILE = Room(150, 5_000_000, 30_000)
SERVED = Room(0, 3_000_000, 300_000, is_served=True)
NOTEBOOK = Room(24, 1_200_000, 3_000)


def render(report: ScanResult, measurer: Measurer | None = None, room: Room = FILE, path: str | None = None) -> str:
    """`path` is where the page is written. Without a measurer, workers are started."""
    if measurer is None:
        with Measurer(report.settings) as measurer:
            return render(report, measurer, room, path)
    verdict, report = summary.verdict_text(report), with_all_to_review(report)
    cards = choose_cards(report, room.cards)
    for card, drawings in zip(cards, (report.draw or partial(draw_files, report, measurer))(cards), strict=True):
        card.drawings = drawings
    faulty = [card for card in cards if not card.is_clean]
    clean = [card for card in cards if card.is_clean and card.drawings]
    clean = list(_within(clean, room.picture_bytes // 3 if faulty else room.picture_bytes))
    faulty = sorted(_within(faulty, room.picture_bytes - sum(card.weight for card in clean)), key=_urgency)
    has_files = not (report.is_of_loader or is_url(report.root))
    return (
        _environment()
        .get_template("report.html")
        .render(
            report=report,
            verdict=verdict,
            time=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M:%S %Z"),
            groups=summary.by_rule(report.findings),
            cards=faulty,
            clean=clean,
            names=class_names(report),
            classes=class_table(report),
            change_lines=list(change_lines(report.changes)) if report.changes else [],
            is_served=room.is_served,
            with_page=partial(with_page, page=path),
            review=partial(review_command, report.settings, report.root) if has_files else None,
            data=packed_data(report, [*faulty, *clean], room.findings, measurer, is_served=room.is_served),
        )
    )


def render_pictures(report: ScanResult, measurer: Measurer, sample: Sample) -> str:
    """Of one sample, for a page that is served."""
    card = Card(sample, [each for each in (*report.findings, *report.silenced) if each.sample == sample.id])
    (card.drawings,) = draw_files(report, measurer, [card])
    macros: Any = _environment().get_template("card.html").module
    return str(macros.pictures(card, class_names(report), report.settings.has_ids))


def in_frame(page: str, verdict: str) -> str:
    """For a notebook. The frame keeps the page's styles and keys apart from the notebook's.

    A notebook that is not trusted drops the frame, and shows only the line above it.
    """
    return (
        f"<div><p>{html.escape(verdict)} <small>If no page follows, trust this notebook.</small></p>"
        '<iframe title="labelcheck report" sandbox="allow-scripts allow-downloads" allow="clipboard-write" '
        f'style="width:100%;height:720px;border:1px solid #8884" srcdoc="{html.escape(page)}"></iframe></div>'
    )


def _within(cards: Iterable[Card], size: int) -> Iterator[Card]:
    for card in cards:
        if card.weight <= size:
            size -= card.weight
            yield card


def _urgency(card: Card) -> tuple[int, bool, str, float]:
    """The gravest first, and those of one rule together."""
    return min((SEVERITIES.index(f.severity), f.baselined, f.rule, -(f.score or 0)) for f in card.findings)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("labelcheck.report.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: phrases.printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"summary": summary, "rules": RULES}
    environment.filters |= {
        "data_url": _data_url,
        "key": _key,
        "plural": phrases.plural,
        "prose": _prose,
        "share": share_text,
    }
    return environment


def _data_url(picture: bytes) -> str:
    return f"data:image/{'jpeg' if picture[0] == 0xFF else 'png'};base64,{base64.b64encode(picture).decode()}"


def _key(text: str) -> str:
    """A name as the script reads it back exactly, whatever characters it has."""
    return text.encode("utf-16-be", "surrogatepass").hex()


def _prose(text: str) -> Markup:
    """What stands between backticks becomes code."""
    parts = phrases.printable(text).split("`")
    if len(parts) % 2 == 0:
        return escape("`".join(parts))
    return Markup().join(Markup("<code>{}</code>").format(part) if i % 2 else part for i, part in enumerate(parts))
