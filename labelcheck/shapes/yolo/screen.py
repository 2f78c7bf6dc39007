"""A shortcut for YOLO files without any fault. Where a polygon's numbers are spelt like `0.123`, none is parsed."""

from labelcheck.model.shapes import Shapes, Use

_DIGITS = b"0123456789"
_MOST_DIGITS = 9


def plain_shapes(data: bytes) -> Shapes | None:
    """None means that the file has to be parsed."""
    uses: dict[int, Use] = {}
    seen, kinds = set(), set()
    for line, text in enumerate(data.split(b"\n"), 1):
        if not (row := text.removesuffix(b"\r").rstrip(b" ")):
            continue
        count = row.count(b" 0.")
        if count < 4 or count % 2 or row.translate(None, _DIGITS) != b" ." * count:
            return None
        first, left, top, *rest = row.split(b" ", 4)
        x, y = float(left), float(top)
        if not 0 < len(first) <= _MOST_DIGITS or (count == 4 and not _is_inside(x, y, float(rest[0]), float(rest[1]))):
            return None
        # Two rows that begin alike may be the same shape.
        if (start := (label := int(first), x, y)) in seen:
            return None
        seen.add(start)
        kinds.add("box" if count == 4 else "polygon")
        use = uses.get(label) or Use(label, f"line {line}", line, 0)
        uses[label] = Use(label, use.member, use.line, use.count + 1)
    if len(kinds) > 1:
        return None
    return Shapes((), tuple(sorted(uses)), tuple(uses.values()), is_relative=True, kinds=tuple(kinds))


def _is_inside(x: float, y: float, width: float, height: float) -> bool:
    return 0 <= x - width / 2 < x + width / 2 <= 1 and 0 <= y - height / 2 < y + height / 2 <= 1
