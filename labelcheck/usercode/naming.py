"""Load the object that `FILE.py:NAME` names. That runs the user's code, as they asked."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from labelcheck.errors import LabelcheckError
from labelcheck.usercode.failures import failure_of


def dataset_named(name: str) -> Any:
    """A function or a class is called without arguments."""
    found = object_named(name)
    if isinstance(found, type) or (callable(found) and not hasattr(found, "__getitem__") and not is_data_module(found)):
        with _as_a_program(f"calling {name}", name):
            return found()
    return found


def is_data_module(data: Any) -> bool:
    return not isinstance(data, type) and hasattr(data, "train_dataloader")


def parts_of(name: str) -> tuple[str, str]:
    """The file or the module, and the name in it."""
    where, _, attribute = name.rpartition(":")
    if not where or not attribute or "/" in attribute or "\\" in attribute:
        raise LabelcheckError(f"expected FILE.py:NAME or module:NAME, as in train.py:train_set; got '{name}'")
    if where.endswith(".py") and not os.path.isfile(where):
        raise LabelcheckError(f"no such file: {where}")
    return where, attribute


def object_named(name: str, *, afresh: bool = False) -> Any:
    where, attribute = parts_of(name)
    sys.path.insert(0, os.getcwd())
    with _as_a_program(f"importing {where}", where):
        module = _import_file(os.path.abspath(where), afresh) if where.endswith(".py") else import_module(where)
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        hint = "It must be defined outside `if __name__ == '__main__'`"
        raise LabelcheckError(f"{where} has no '{attribute}'. {hint}") from None


def _import_file(path: str, afresh: bool) -> ModuleType:
    """Under its own name, so that a spawned worker can import it too."""
    folder, file = os.path.split(path)
    sys.path.insert(0, folder)
    name = file.removesuffix(".py")
    if getattr(sys.modules.get(name), "__file__", None) == path and not afresh:
        return sys.modules[name]
    spec = spec_from_file_location(f"_probed_{name}" if name in sys.modules else name, path)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    # Python's cache of compiled code would be written beside the file, and misses an edit within the same second.
    exec(compile(Path(path).read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def users_code(action: str) -> Iterator[None]:
    """What it prints goes to stderr, so that a report on stdout stays whole."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise LabelcheckError(f"{action} failed: {failure_of(error)}") from None


@contextmanager
def _as_a_program(action: str, program: str) -> Iterator[None]:
    """Its argparse sees none of labelcheck's flags, and what its child processes print goes to stderr too."""
    sys.stdout.flush()
    arguments, sys.argv, stdout = sys.argv, [program], os.dup(1)
    os.dup2(2, 1)
    try:
        with users_code(action):
            yield
    finally:
        sys.argv = arguments
        os.dup2(stdout, 1)
        os.close(stdout)
