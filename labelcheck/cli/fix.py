"""`labelcheck fix`."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelcheck.cli import terminal
from labelcheck.cli.flags import Config, Paths, with_settings
from labelcheck.cli.terminal import print_report
from labelcheck.errors import LabelcheckError
from labelcheck.files.paths import from_here
from labelcheck.model.decisions import DROPPED
from labelcheck.phrases import listing, plural
from labelcheck.settings.options import Settings

if TYPE_CHECKING:
    from labelcheck.model.findings import Finding
    from labelcheck.model.samples import Sample
    from labelcheck.repair.adopting import Adopted
    from labelcheck.repair.copies import FixedCopy
    from labelcheck.repair.odd_labels import Patch
    from labelcheck.report.public import Report

_SHOWN, _TABLE_ROWS = 10, 40


@with_settings("loader", "layout", "rules", "execution")
def fix(
    flags: dict[str, Any],
    paths: Paths,
    output: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the copy.")],
    invalid_to_ignore: Annotated[
        bool,
        typer.Option(
            "--invalid-to-ignore", help="Set invalid pixels to the ignore value. The copy loses their values."
        ),
    ] = False,
    link: Annotated[bool, typer.Option("--link", help="Link to the images, and do not copy them.")] = False,
    patch: Annotated[
        bool,
        typer.Option("--patch", help="Write only the labels that are unlike the rest, mended, under their own paths."),
    ] = False,
    like: Annotated[
        str | None,
        typer.Option(
            metavar="DATASET", help="Write PATH in this dataset's layout and ids. Classes are joined by name."
        ),
    ] = None,
    config: Config = None,
) -> None:
    """Write a repaired copy of a dataset.

    PATH is the dataset's folder, and is not changed. In the copy, the loader's steps, such as --colors, --map
    and --threshold, are already applied to the labels. Samples that cannot be repaired are left out.

    Example: labelcheck fix data --classes 19 --ignore 255 --map cityscapes --output data-fixed
    """
    from labelcheck.repair import adopting, copies, fixing, patching

    options = copies.FixOptions(output, invalid_to_ignore, link)
    if (patch or like) and (link or invalid_to_ignore or (patch and like)):
        raise LabelcheckError("--patch and --like go with none of --link, --invalid-to-ignore and each other")
    if patch:
        sys.exit(_tell_patch(*patching.write_patch(paths, flags, options, config, terminal.progress), output))
    if like:
        sys.exit(_tell_adopted(adopting.adopt(paths, like, flags, options, config, terminal.progress), like, output))
    sys.exit(_tell_copy(*fixing.fix(paths, flags, options, config, terminal.progress), output))


def _tell_patch(patches: "Mapping[str, Patch]", report: "Report", output: Path) -> int:
    if patches:
        terminal.tell(f"Wrote {plural(len(patches), 'mended label')} to {output}. Copy them over the originals.")
        terminal.tell(*_first([f"  {path}  was {patch.was}" for path, patch in patches.items()]), "", "With them:")
    else:
        terminal.tell("Nothing was written: no label is unlike the rest in a way whose meaning is certain.", "")
    print_report(report, "text", verbose=False)
    return 0 if report.ok else 1


def _tell_adopted(adopted: "Adopted", like: str, output: Path) -> int:
    terminal.tell(f"Wrote {plural(len(adopted.written), 'sample')} to {output}, laid out and numbered as in {like}.")
    joined = [
        f"{name} = {f'#{value:06x}' if isinstance(value, int) and value > 65535 else value}"
        for name, value in adopted.joined.items()
    ]
    terminal.tell(*[f"Stored as: {listing(joined, _TABLE_ROWS)}"] * bool(joined), *adopted.remarks)
    terminal.tell(*(f"Not checked, and not written: {each}." for each in adopted.unread))
    if adopted.rejects:
        listed = f", listed in {output / 'labelcheck-left-out.json'}" * bool(adopted.after)
        terminal.tell(f"Rejected {plural(len(adopted.rejects), 'sample')}{listed}:", *_reasons(adopted.rejects))
    if adopted.after:
        terminal.tell("")
        print_report(adopted.after, "text", verbose=False)
    return 0 if adopted.after and adopted.after.ok and not (adopted.rejects or adopted.unread) else 1


def _reasons(samples: "Sequence[tuple[Sample, list[Finding]]]") -> list[str]:
    return _first([f"  {found[0].path}  {found[0].rule}: {found[0].message}" for _, found in samples])


def _first(lines: list[str]) -> list[str]:
    return lines[:_SHOWN] + [f"  ... and {len(lines) - _SHOWN:,} more"] * (len(lines) > _SHOWN)


def _tell_copy(report: "Report", copy: "FixedCopy", after: "Report | None", output: Path) -> int:
    from labelcheck.repair import copies

    if after is None:
        print_report(report, "text", verbose=False)
        terminal.tell("No sample could be repaired under these settings.")
        return 1

    kept = len(report.dataset.samples) - len(copy.left_out)
    terminal.tell(f"Wrote {plural(kept, 'sample')} to {output}, with {plural(copy.labels, 'label')} rewritten.")
    terminal.tell(*_tables(report.settings))
    mended = [f"{path} ({was})" for path, was in copy.mended.items()]
    changes = {
        f"Mended {plural(len(mended), 'label')} that were stored unlike the rest: {listing(mended, 3)}": mended,
        f"Guessed how the labels are read: {' '.join(copy.guessed_flags)}": copy.guessed_flags,
        f"{plural(len(after.quarantined), 'sample')} in the copy would still break training.": after.quarantined,
        f"{plural(copy.voided_pixels, 'invalid pixel')} now hold the ignore value.": copy.voided_pixels,
        f"Gave new ids to {plural(copy.renumbered, 'annotation')}.": copy.renumbered,
        f"Corrected {plural(copy.resized, 'declared size')}.": copy.resized,
        f"Clipped {plural(copy.clipped, 'shape')} at the image's edge.": copy.clipped,
        f"{plural(len(copy.renamed), 'label')} changed extension: check your loader's suffix.": copy.renamed,
        f"{plural(copy.unconverted, 'picture')} outside the samples were copied as they are.": copy.unconverted,
        f"Outside --split-file, or excluded, and so not copied: {listing(copy.omitted, 3)}": copy.omitted,
        f"No data, and so not copied: {listing(copy.not_data, 3)}": copy.not_data,
        f"Lists and descriptions updated: {listing(copy.split_files)}": copy.split_files,
        f"Left out {plural(len(copy.left_out), 'sample')}, listed in {output / copies.LEFT_OUT_NAME}:": copy.left_out,
    }
    terminal.tell(*(line for line, applies in changes.items() if applies))
    terminal.tell(*_reasons(copy.left_out))
    if 2 * len(copy.left_out) > kept and report.diagnoses:
        terminal.tell(f"Likely cause: {report.diagnoses[0].message}.")
        terminal.tell(*(f"  {each.fix_command}" for each in report.diagnoses[:1] if each.fix_command))
    terminal.tell("")
    print_report(after, "text", verbose=False)
    status = 0 if after.ok and all(found[-1].rule == DROPPED for _, found in copy.left_out) else 1
    if copy.left_out:
        terminal.tell(f"The copy lacks {plural(len(copy.left_out), 'sample')} of the original, as listed above.")
    if report.dataset.shape_kind:
        return status
    values = copy.settings
    plain = [f"--{key} {_flag_value(values[key])}" for key in ("task", "classes", "ignore", "scale") if key in values]
    terminal.tell(
        "",
        f"{'Train' if after.ok else 'Mend what is reported above. Then train'} on the copy with: {' '.join(plain)}",
        "Its labels are final: apply no colour table, map or reduce_zero_label to them again.",
    )
    return status


def _flag_value(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _tables(settings: Settings) -> Iterator[str]:
    """Each table from a file, as it was understood."""
    for table, spelling in ((settings.colors, "#{:06x}"), (settings.map, "{}")):
        if table and os.path.isabs(table.source):
            yield f"Read {from_here(table.source)} as:"
            for stored, new in islice(table.ids.items(), _TABLE_ROWS):
                yield f"  {spelling.format(stored)} -> {new} {table.names.get(new, '')}".rstrip()
            if len(table.ids) > _TABLE_ROWS:
                yield f"  ... and {len(table.ids) - _TABLE_ROWS:,} more"
