"""The numbers as lines that are valid Python and valid TOML."""

import json
from collections.abc import Iterable, Iterator

from labelcheck import phrases
from labelcheck.stats.gathering import Stats

_SIZES_SHOWN = 3


def stats_lines(stats: Stats) -> Iterator[str]:
    count = phrases.plural(stats.samples, "sample")
    yield f"# {count} of the {stats.split} split" if stats.split else f"# {count}; there is no training split"
    if stats.mean and stats.std:
        yield from ("", f"# {_sizes(stats.sizes)}", "")
        order = "R, G, B" if stats.scaled and len(stats.mean) == 3 else "Each channel"
        yield f"# {order}, {'from 0 to 1' if stats.scaled else 'as stored'}"
        yield from (_line("mean", stats.mean), _line("std", stats.std))
        if stats.scaled:
            yield "# From 0 to 255, as MMSegmentation takes them"
            yield _line("mean_255", (255 * value for value in stats.mean))
            yield _line("std_255", (255 * value for value in stats.std))
    if stats.class_names:
        yield from (
            "",
            f"class_names = {json.dumps(list(map(phrases.printable, stats.class_names)), ensure_ascii=False)}",
        )
    if stats.pos_weight:
        yield from (
            "",
            "# For BCEWithLogitsLoss: background pixels for each foreground pixel",
            _line("pos_weight", [stats.pos_weight]),
        )
    if stats.class_weights:
        yield from ("", "# Class weights, by class id. Use one of the lists.")
        yield from (_line(name, weights) for name, weights in stats.class_weights.items())
    if stats.notes:
        yield ""
        yield from (f"# Note: {phrases.printable(note)}" for note in stats.notes)


def _line(name: str, values: Iterable[float]) -> str:
    rounded = (float(f"{value:.4g}") if abs(value) < 100 else round(value, 2) for value in values)
    return f"{name} = [{', '.join(map(repr, rounded))}]"


def _sizes(sizes: list[dict[str, int]]) -> str:
    common = [
        f"{'x'.join(str(n) for key, n in size.items() if key != 'images')} ({size['images']:,})" for size in sizes
    ]
    text = f"Sizes, width first: {phrases.listing(common, _SIZES_SHOWN)}"
    if len(sizes) > _SIZES_SHOWN:
        for side in ("width", "height"):
            lengths = [size[side] for size in sizes]
            text += f"; {side} {min(lengths)} to {max(lengths)}"
    return text
