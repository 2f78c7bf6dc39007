"""A change of settings that may cure one cause."""

from dataclasses import dataclass
from typing import Any

from labelcheck.settings.tables import Table


@dataclass(frozen=True)
class Cure:
    cause: str
    changes: dict[str, Any]
    message: str
    advice: str
    """What must change in the training code."""
    is_guess: bool = False
    """It is fitted to the values found, so it would explain nearly any."""
    is_known: bool = False
    """It is a published table, which itself says what is void."""


def inline_table(ids: dict[int, int], key_format: str = "d") -> Table:
    return Table(",".join(f"{key:{key_format}}={value}" for key, value in ids.items()), ids)
