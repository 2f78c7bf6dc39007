"""The command `probe`. It loads the object that `FILE.py:NAME` names, which runs the user's code, as they asked."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any

from labelcheck.errors import LabelcheckError
from labelcheck.files.originals import Originals
from labelcheck.loader.checking import run_check, settings_of
from labelcheck.loader.commands import Call
from labelcheck.loader.feeds import feed_of
from labelcheck.loader.tracebacks import failure_of
from labelcheck.report.outputs import Outputs
from labelcheck.report.public import Report


def probe(
    name: str, pick: str | None, flags: Mapping[str, Any], config: str | None, call: Call, outputs: Outputs
) -> tuple[Report, list[str]]:
    """The report, and a line for each output."""
    outputs.check()
    settings = settings_of(flags, config)
    feed = feed_of(dataset_named(name), object_named(pick) if pick else None)
    report = run_check(feed, settings, replace(call, words=[name, "--pick", pick] if pick else [name]))

    def originals() -> Originals:
        return Originals(report.root, [path for sample in report.dataset.samples for path in sample.files])

    return report, outputs.write(report, originals)


def dataset_named(name: str) -> Any:
    """A function or a class is called without arguments."""
    found = object_named(name)
    if isinstance(found, type) or (callable(found) and not hasattr(found, "__getitem__")):
        with _users_code(f"calling {name}", name):
            return found()
    return found


def object_named(name: str) -> Any:
    where, _, attribute = name.rpartition(":")
    if not where or not attribute or "/" in attribute or "\\" in attribute:
        raise LabelcheckError(f"expected FILE.py:NAME or module:NAME, as in train.py:train_set; got '{name}'")
    if where.endswith(".py") and not os.path.isfile(where):
        raise LabelcheckError(f"no such file: {where}")
    sys.path.insert(0, os.getcwd())
    with _users_code(f"importing {where}", where):
        module = _import_file(os.path.abspath(where)) if where.endswith(".py") else import_module(where)
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        hint = "It must be defined outside `if __name__ == '__main__'`"
        raise LabelcheckError(f"{where} has no '{attribute}'. {hint}") from None


def _import_file(path: str) -> ModuleType:
    """Under its own name, so that a spawned worker can import it too."""
    folder, file = os.path.split(path)
    sys.path.insert(0, folder)
    name = file.removesuffix(".py")
    if getattr(sys.modules.get(name), "__file__", None) == path:
        return sys.modules[name]
    spec = spec_from_file_location(f"_probed_{name}" if name in sys.modules else name, path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextmanager
def _users_code(action: str, program: str) -> Iterator[None]:
    """What it prints goes to stderr, and its argparse sees none of labelcheck's flags."""
    sys.stdout.flush()
    arguments, sys.argv, stdout = sys.argv, [program], os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise LabelcheckError(f"{action} failed: {failure_of(error)}") from None
    finally:
        sys.argv = arguments
        os.dup2(stdout, 1)
        os.close(stdout)
