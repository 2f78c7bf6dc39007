"""Parsers for the value of a setting. Each takes a flag's text, a TOML value or a Python argument alike."""

import math
import operator
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from labelcheck.errors import LabelcheckError, unknown
from labelcheck.files.paths import is_url, slashed
from labelcheck.model.facts import OwnReader
from labelcheck.settings.tables import Table

Parser = Callable[[Any, Path], Any]
"""Takes the value, and the folder that its paths are relative to."""


def integer(value: Any, base: Path) -> int:
    try:
        if not isinstance(value, bool):
            return int(value) if isinstance(value, str) else operator.index(value)
    except (TypeError, ValueError):
        pass
    raise LabelcheckError(f"expected a whole number, not {value!r}")


def count(value: Any, base: Path) -> int:
    number = integer(value, base)
    if not 1 <= number < 2**63:
        raise LabelcheckError(f"expected a number from 1 up, not {number}")
    return number


def amount(value: Any, base: Path) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if isinstance(value, bool) or not 0 < number < math.inf:
        raise LabelcheckError(f"expected a number above 0, not {value!r}")
    return int(number) if number.is_integer() and number < 2**53 else number


def switch(value: Any, base: Path) -> bool:
    if not isinstance(value, bool):
        raise LabelcheckError(f"expected true or false, not {value!r}")
    return value


def text(value: Any, base: Path) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise LabelcheckError(f"expected text, not {value!r}")
    return os.fsdecode(value)


def pattern(value: Any, base: Path) -> str:
    return slashed(text(value, base))


def path(value: Any, base: Path) -> str:
    name = text(value, base)
    return name if is_url(name) else slashed(base / os.path.expanduser(name))


def regex(value: Any, base: Path) -> str:
    try:
        return re.compile(text(value, base)).pattern
    except (re.error, OverflowError) as error:
        raise LabelcheckError(f"{value!r} is not a regular expression: {error}") from None


def rename(value: Any, base: Path) -> str:
    sides = text(value, base).split("->")
    if len(sides) != 2 or not all(map(str.strip, sides)):
        raise LabelcheckError(f"expected a rule such as 'images/{{}}.* -> masks/{{}}.*', not {value!r}")
    return pattern(value, base)


def one_of(what: str, choices: Collection[str]) -> Parser:
    def parse(value: Any, base: Path) -> str:
        if text(value, base) not in choices:
            raise unknown(what, value, choices)
        return str(value)

    return parse


def several(parser: Parser, *, commas: bool = False) -> Parser:
    def parse(value: Any, base: Path) -> tuple[Any, ...]:
        items = list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
        if commas:
            items = [part for item in items for part in (_parts(item) if isinstance(item, str) else [item])]
        return tuple(dict.fromkeys(parser(item, base) for item in items))

    return parse


def _parts(value: str) -> list[str]:
    return [part.strip() for part in value.split(",") if part.strip()]


def keyed(key: Parser, item: Parser) -> Parser:
    def parse(value: Any, base: Path) -> tuple[tuple[Any, Any], ...]:
        if not isinstance(value, Mapping):
            raise LabelcheckError(f"expected a table, not {value!r}")
        return tuple((key(name, base), item(entry, base)) for name, entry in value.items())

    return parse


def table(load: Callable[[str, Path], Table]) -> Parser:
    def parse(value: Any, base: Path) -> Table | None:
        if isinstance(value, Mapping):
            value = ",".join(f"{key}={item}" for key, item in value.items())
        return None if value == "none" else load(text(value, base), base)

    return parse


def reader(choices: Collection[str]) -> Parser:
    """A name, or the user's function. This runs no code."""

    def parse(value: Any, base: Path) -> str | OwnReader:
        if callable(value):
            import cloudpickle

            file = getattr(getattr(value, "__code__", None), "co_filename", "FILE.py")
            try:
                return OwnReader(f"{file}:{getattr(value, '__qualname__', 'NAME')}", cloudpickle.dumps(value))
            except Exception as error:
                raise LabelcheckError(f"the function cannot be sent to the workers: {error}") from None
        if ":" not in text(value, base):
            return str(one_of("reader", choices)(value, base))
        from labelcheck.usercode.naming import parts_of

        return OwnReader(":".join(parts_of(os.path.expanduser(value))))

    return parse
