"""The entries of a split file in YAML. It is only composed into nodes, so no tag runs and no alias is copied."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from labelcheck.errors import BadInput, OverLimit
from labelcheck.files import textfile
from labelcheck.find import words

_YOLO_KEYS = frozenset(["names", "nc"])
"""In YOLO's `data.yaml`, `train` and `val` name folders."""
_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r?\n|\r)?")
_MOST_GROWTH = 4


class YamlEntry(NamedTuple):
    line: int
    start: int
    end: int
    value: object
    split: str | None
    in_brackets: bool


def entries(text: str, name: str) -> list[YamlEntry]:
    """The items of a sequence, or of the sequences under the keys that name splits."""
    try:
        return list(_Document(text, name).entries())
    except BadInput:
        raise
    except RecursionError:
        raise textfile.too_deep(name) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{name}, line {line}: not valid YAML ({error.problem})") from None
    except (yaml.YAMLError, ValueError):
        raise BadInput(f"{name} is not valid YAML") from None


class _Document:
    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        self._allowance = _MOST_GROWTH * len(text)

    def entries(self) -> Iterator[YamlEntry]:
        # The loader in C would overflow its stack on deep nesting.
        top = yaml.compose(self._text, yaml.SafeLoader)
        if isinstance(top, yaml.MappingNode):
            keys = {key.value.lower(): node for key, node in top.value if isinstance(key, yaml.ScalarNode)}
            for key, node in keys.items() if _YOLO_KEYS.isdisjoint(keys) else ():
                if key in words.SPLITS:
                    yield from self._items(node, words.SPLITS[key])
        else:
            yield from self._items(top, None)

    def _items(self, sequence: yaml.Node | None, split: str | None) -> Iterator[YamlEntry]:
        if isinstance(sequence, yaml.SequenceNode):
            for item in sequence.value:
                value = self._value(item)
                start, end = (item.start_mark.index, item.end_mark.index) if sequence.flow_style else self._lines(item)
                yield YamlEntry(item.start_mark.line + 1, start, end, value, split, bool(sequence.flow_style))

    def _lines(self, item: yaml.Node) -> tuple[int, int]:
        """From the start of the item's first line to the end of its last."""
        last = item
        while isinstance(last, yaml.CollectionNode) and not last.flow_style:
            last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
        rest = _REST_OF_LINE.match(self._text, last.end_mark.index)
        assert rest
        return item.start_mark.index - item.start_mark.column, rest.end() if last.end_mark.column else rest.start()

    def _value(self, node: yaml.Node) -> object:
        """Every scalar stays text, so the id `007` is not read as a number."""
        self._allowance -= 1 + len(node.value)
        if self._allowance < 0:
            raise OverLimit(f"{self._name}: its aliases make it over {_MOST_GROWTH} times as long")
        if isinstance(node, yaml.MappingNode):
            return {str(self._value(key)): self._value(value) for key, value in node.value}
        return list(map(self._value, node.value)) if isinstance(node, yaml.SequenceNode) else node.value
