"""`labelcheck fix`."""

import os
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from labelcheck.cli import terminal
from labelcheck.cli.flags import Config, Paths, with_settings
from labelcheck.cli.terminal import print_report
from labelcheck.files.paths import from_here
from labelcheck.phrases import listing, plural
from labelcheck.settings.options import Settings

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
    config: Config = None,
) -> None:
    """Write a repaired copy of a dataset.

    PATH is the dataset's folder, and is not changed. In the copy, the loader's steps, such as --colors, --map
    and --threshold, are already applied to the labels. Samples that cannot be repaired are left out.

    Example: labelcheck fix data --classes 19 --ignore 255 --map cityscapes --output data-fixed
    """
    from labelcheck.repair import copies, fixing

    options = copies.FixOptions(output, invalid_to_ignore, link)
    report, copy, after = fixing.fix(paths, flags, options, config, terminal.progress)
    if after is None:
        print_report(report, "text", verbose=False)
        terminal.tell("No sample could be repaired under these settings.")
        sys.exit(1)

    kept = len(report.dataset.samples) - len(copy.left_out)
    terminal.tell(f"Wrote {plural(kept, 'sample')} to {output}, with {plural(copy.labels, 'label')} rewritten.")
    terminal.tell(*_tables(report.settings))
    changes = {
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
    terminal.tell(*(f"  {found[0].path}  {found[0].rule}: {found[0].message}" for _, found in copy.left_out[:_SHOWN]))
    if len(copy.left_out) > _SHOWN:
        terminal.tell(f"  ... and {len(copy.left_out) - _SHOWN:,} more")
    if 2 * len(copy.left_out) > kept and report.diagnoses:
        terminal.tell(f"Likely cause: {report.diagnoses[0].message}.")
        terminal.tell(*(f"  {each.fix_command}" for each in report.diagnoses[:1] if each.fix_command))
    terminal.tell("")
    print_report(after, "text", verbose=False)
    status = 0 if after.ok and not copy.left_out else 1
    if copy.left_out:
        terminal.tell(f"The copy lacks {plural(len(copy.left_out), 'sample')} of the original, as listed above.")
    if report.dataset.shape_kind:
        sys.exit(status)
    values = copy.settings
    plain = [f"--{key} {_flag_value(values[key])}" for key in ("task", "classes", "ignore", "scale") if key in values]
    terminal.tell(
        "",
        f"{'Train' if after.ok else 'Mend what is reported above. Then train'} on the copy with: {' '.join(plain)}",
        "Its labels are final: apply no colour table, map or reduce_zero_label to them again.",
    )
    sys.exit(status)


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
