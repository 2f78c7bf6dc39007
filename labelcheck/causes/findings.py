"""The causes that show in the findings of any dataset. No flag cures them."""

from labelcheck.causes.registry import declare_cause, of_findings
from labelcheck.judge.verdicts import Judge
from labelcheck.model.findings import Told
from labelcheck.phrases import plural

declare_cause(
    "layout-changed",
    """The files are no longer where the config's `pair` rule looks for them.

    Move them back. If the new layout is meant, change the loader, and then the config.
    """,
)


@of_findings.cause("lfs-not-pulled")
def lfs_not_pulled(judge: Judge) -> Told | None:
    """The files are Git LFS pointers.

    Run `git lfs pull`.
    """
    pointers = judge.causes["lfs-pointer"]
    return Told(plural(pointers, "file is a Git LFS pointer", "files are Git LFS pointers")) if pointers else None


@of_findings.cause("few-labels")
def few_labels(judge: Judge) -> Told | None:
    """Most images have no label.

    Look for a copy that was cut short. If your loader lists the labels, pass --disable missing-label.
    """
    dataset = judge.survey.dataset
    is_most = 2 * judge.fired["missing-label"] > len(dataset.samples)
    return Told("most images have no label") if is_most and not dataset.causes else None


@of_findings.cause("other-resolution")
def other_resolution(judge: Judge) -> Told | None:
    """Nearly all masks have another size than their images.

    If your loader resizes both to one size, pass --disable size-mismatch.
    """
    if judge.survey.labels and judge.fired["size-mismatch"] >= max(3, 0.9 * judge.survey.labels):
        return Told("the labels have another size than their images")
    return None
