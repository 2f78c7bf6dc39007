"""The command `probe`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from labelcheck.files.originals import Originals
from labelcheck.loader.checking import run_check, settings_of
from labelcheck.loader.commands import Call
from labelcheck.report.outputs import Outputs
from labelcheck.report.public import Report
from labelcheck.usercode.naming import dataset_named, object_named


def probe(
    name: str, pick: str | None, flags: Mapping[str, Any], config: str | None, call: Call, outputs: Outputs
) -> tuple[Report, list[str]]:
    """The report, and a line for each output."""
    outputs.check()
    settings = settings_of(flags, config)
    call = replace(call, words=[name, "--pick", pick] if pick else [name])
    report = run_check(dataset_named(name), object_named(pick) if pick else None, settings, call)

    def originals() -> Originals:
        return Originals(report.root, [path for sample in report.dataset.samples for path in sample.files])

    return report, outputs.write(report, originals)
