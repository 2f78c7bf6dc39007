"""What has changed, in words."""

from collections.abc import Iterator

from labelcheck.model.changes import Changes, LabelChange, Transition, Value
from labelcheck.phrases import class_name, listing, plural
from labelcheck.report.result import ScanResult


def change_lines(changes: Changes, most: int = 3) -> Iterator[str]:
    """A line for each kind of change."""
    kinds = {
        "added": changes.added,
        "removed": changes.removed,
        "renamed": [f"{each.old} to {each.new}" for each in changes.renamed],
        "moved": [f"{x.sample} from {x.old or 'no split'} to {x.new or 'no split'}" for x in changes.moved],
        "with another image": changes.images,
        "relabelled": [each.sample for each in sorted(changes.labels, key=lambda each: -each.share)],
    }
    return (f"{len(names):,} {kind}: {listing(names, most)}" for kind, names in kinds.items() if names)


def label_text(change: LabelChange, report: ScanResult) -> str:
    def named(value: Value) -> str:
        return "no shape" if value is None else class_name(value, report.settings.names).removeprefix("class ")

    def told(each: Transition) -> str:
        amount = plural(each.shapes, "shape") if each.shapes else plural(each.pixels, "pixel")
        step = f"{named(each.old)} redrawn" if each.old == each.new else f"{named(each.old)} to {named(each.new)}"
        return f"{step} ({amount})"

    share = f"{change.share:.0%}" if change.share >= 0.01 else "under 1%"
    steps = f"{share} changed: {listing(list(map(told, change.transitions)), 3)}" * bool(change.transitions)
    return "; ".join(filter(None, [steps, change.remark]))
