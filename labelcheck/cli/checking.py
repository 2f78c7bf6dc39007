"""`labelcheck scan` and `probe`, which find faults, and `explain`, which tells what they mean."""

import sys
import time
from typing import Annotated, Any

import typer

from labelcheck.cli import terminal
from labelcheck.cli.flags import Config, FormatOption, Paths, Verbose, with_settings
from labelcheck.cli.terminal import print_report
from labelcheck.phrases import plural
from labelcheck.settings.options import OF_FILES

QuarantineOption = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Where to write the list of bad samples. Default: labelcheck-quarantine.json."),
]
NoQuarantine = Annotated[bool, typer.Option("--no-quarantine", help="Do not write the list of bad samples.")]
WritesNoList = Annotated[
    bool, typer.Option("--no-quarantine", help="Write no list of bad samples. That is the default.")
]
Html = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write a page on which you see the faults, and keep or drop samples.")
]
KeepListsOption = Annotated[
    str | None, typer.Option(metavar="DIR", help="Write a list of the good samples for each split.")
]


@with_settings("loader", "layout", "rules", "execution", "scan")
def scan(
    flags: dict[str, Any],
    paths: Paths,
    config: Config = None,
    format: FormatOption = "text",
    verbose: Verbose = False,
    quarantine: QuarantineOption = None,
    no_quarantine: NoQuarantine = False,
    html: Html = None,
    keep_lists: KeepListsOption = None,
) -> None:
    """Check a dataset, and list the samples that would break training.

    PATH is usually the dataset's folder. It may also be a folder of labels, label files, a COCO file, YOLO's data.yaml,
    an s3:// prefix or a 3D info pickle.

    Example: labelcheck scan data --classes 19 --ignore 255
    """
    from labelcheck.api import scan_with_outputs
    from labelcheck.report.outputs import Outputs

    outputs = Outputs(quarantine, no_quarantine, html, keep_lists)
    started = time.monotonic()
    run = scan_with_outputs(paths, flags, outputs, config, terminal.progress)
    print_report(run.report, format, verbose, run.written)
    if verbose:
        elapsed = time.monotonic() - started
        terminal.notice(
            f"read {plural(run.measured, 'file')}, and took {run.cached:,} from the cache, in {elapsed:.1f} s"
        )
    sys.exit(0 if run.report.ok else 1)


@with_settings("loader", "rules", "execution", without=OF_FILES)
def probe(
    flags: dict[str, Any],
    name: Annotated[str, typer.Argument(metavar="FILE.py:NAME")],
    passes: Annotated[
        int,
        typer.Option(
            metavar="N", show_default=False, help="Fetch each item N times, for random transforms. Default: 1."
        ),
    ] = 1,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Check only the first N items.")] = None,
    seed: Annotated[
        int,
        typer.Option(metavar="N", show_default=False, help="Another seed gives other random transforms. Default: 0."),
    ] = 0,
    pick: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="A function from an item to (image, target).")
    ] = None,
    config: Config = None,
    format: FormatOption = "text",
    verbose: Verbose = False,
    quarantine: QuarantineOption = None,
    no_quarantine: NoQuarantine = False,
    html: Html = None,
    keep_lists: KeepListsOption = None,
) -> None:
    """Check what your own Dataset returns, and tell a bad file from a bad transform.

    NAME is a Dataset, a DataLoader or an iterable, or a function that returns one. module:NAME works too. The file is
    imported, so its code runs, except what is under `if __name__ == "__main__"`.

    Example: labelcheck probe train.py:train_set --classes 19 --ignore 255
    """
    from labelcheck.loader import probing
    from labelcheck.loader.commands import Call
    from labelcheck.report.outputs import Outputs

    outputs = Outputs(quarantine, no_quarantine, html, keep_lists)
    report, written = probing.probe(name, pick, flags, config, Call(passes, limit, seed), outputs)
    print_report(report, format, verbose, written)
    sys.exit(0 if report.ok else 1)


def explain(words: Annotated[list[str] | None, typer.Argument(metavar="[RULE|MESSAGE|-]")] = None) -> None:
    """Explain a rule, or the likely causes of a training error.

    Give the name of a rule, or the text of an error. With -, the error is read from stdin. With no argument, the rules
    are listed.

    Example: labelcheck explain - < train.log
    """
    from labelcheck.explain.answer import explain as answer
    from labelcheck.features import RULES

    if not words:
        terminal.tell(*(f"{rule.name:20}{rule.severity:9}{rule.summary}" for rule in RULES.values()))
        return
    text = sys.stdin.buffer.read().decode(errors="replace") if words == ["-"] else " ".join(words)
    terminal.tell(*answer(text).split("\n"))


@with_settings("loader", "layout", "rules", "execution")
def diff(
    flags: dict[str, Any],
    paths: Annotated[list[str], typer.Argument(metavar="[OLD] NEW")],
    since: Annotated[
        str | None, typer.Option(metavar="REV", help="Take the older version from this git commit.")
    ] = None,
    config: Config = None,
    format: FormatOption = "text",
    verbose: Verbose = False,
    quarantine: Annotated[str | None, typer.Option(metavar="FILE", help="Write the list of bad samples here.")] = None,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a page with old, new and the difference.")
    ] = None,
    no_quarantine: WritesNoList = False,
) -> None:
    """Show what has changed in a dataset, and check its newer version.

    Each version is read with its own config, under the flags given. Labels are compared as the loss sees them.

    Examples: labelcheck diff v1 v2, or labelcheck diff data --since HEAD~1
    """
    from labelcheck.changes import diffing
    from labelcheck.report.outputs import Outputs

    outputs = Outputs(quarantine, no_quarantine or not quarantine, html, None)
    report, written = diffing.diff(paths, since, flags, outputs, config, terminal.progress)
    print_report(report, format, verbose, written)
    sys.exit(0 if report.ok else 1)


@with_settings("loader", "layout", "rules", "execution")
def audit(
    flags: dict[str, Any],
    paths: Paths,
    predictions: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help="Your model's output for each sample: a picture of ids, or a .npy of probabilities."
        ),
    ] = None,
    backbone: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="A Hugging Face model of images. Default: facebook/dinov2-small."),
    ] = None,
    top: Annotated[
        int, typer.Option(metavar="N", min=0, show_default=False, help="How many to show. Default: 20.")
    ] = 20,
    config: Config = None,
    format: FormatOption = "text",
    verbose: Verbose = False,
    html: Html = None,
    no_quarantine: WritesNoList = False,
) -> None:
    """Rank the labels that are valid, and most likely wrong.

    It needs no model of yours. Without --predictions, it downloads a backbone once. It quarantines nothing.

    Example: labelcheck audit data --classes 19 --ignore 255 --html audit.html
    """
    from labelcheck.audit import auditing
    from labelcheck.report.outputs import Outputs

    options = auditing.AuditOptions(predictions, backbone, top)
    report, written = auditing.audit(paths, flags, options, Outputs(None, True, html, None), config, terminal.progress)
    print_report(report, format, verbose, written)
