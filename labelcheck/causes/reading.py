"""The causes that lie in how labels are read. Each function proposes cures where its evidence holds."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from labelcheck.causes import numbering
from labelcheck.causes.census import Census, is_shade, is_tinted
from labelcheck.causes.registry import cause
from labelcheck.causes.trials import Cure, Trial, numbered_colors
from labelcheck.files.paths import name_of
from labelcheck.settings.tables import COLORS, VOID, Table

_MOST_COLORS = 32


def proposals(trial: Trial, color_tables: Callable[[], Sequence[Table]]) -> Iterator[Cure]:
    """In the order that settles a tie."""
    yield from _readers(trial)
    if trial.settings.threshold:
        return
    yield from _colors(trial, color_tables)
    if not trial.settings.has_ids:
        yield from _unscaled(trial)
        yield from _already_scaled(trial)
    elif trial.settings.classes and not are_drawn_in_greys(trial):
        yield from numbering.proposals(trial, trial.settings.classes)


def _readers(trial: Trial) -> Iterator[Cure]:
    """The first that fits."""
    finders = _in_alpha, _label_scaled, _palette_as_gray, _gray_as_palette, _gray_as_rgb, _stretched_pgm
    return islice(chain(*(find(trial) for find in finders)), 0 if trial.settings.has_own_reader else 1)


@cause("shape-in-alpha")
def _in_alpha(trial: Trial) -> Iterator[Cure]:
    """The labels are cut-outs, or have their shape only in the alpha channel.

    Read that channel in your loader, and scan with --reader pillow-alpha.
    """
    if 2 * trial.kinds["in-alpha"] > trial.labels - trial.kinds["blank"]:
        advice = 'Read them with Image.open(path).convert("RGBA").getchannel("A").'
        yield Cure("shape-in-alpha", {"reader": "pillow-alpha"}, "the shapes are in the alpha channel", advice)


def _stretched_pgm(trial: Trial) -> Iterator[Cure]:
    if trial.invalid and trial.is_common(trial.traits["scaled"]) and trial.settings.reader != "opencv-unchanged":
        message = "Pillow stretches the ids of these files, up to the maximum that their header gives"
        yield Cure("scaled-ids", {"reader": "opencv-unchanged"}, message, "Read them with cv2.imread(path, -1).")


@cause("label-scaled")
def _label_scaled(trial: Trial) -> Iterator[Cure]:
    """Class ids go through ToTensor(), which divides them by 255.

    Convert masks with torch.from_numpy(np.array(mask)).long(), and scan with --reader pillow.
    """
    if trial.settings.reader == "to-tensor" and trial.is_common(trial.rules["non-integer-class"]):
        advice = "Read labels with torch.as_tensor(np.array(Image.open(path))).long(), and keep ToTensor() for images."
        yield Cure("label-scaled", {"reader": "pillow"}, "ToTensor() divides the class ids by 255", advice)


@cause("palette-as-gray")
def _palette_as_gray(trial: Trial) -> Iterator[Cure]:
    """Palette files are read for their colours, or their brightness, and not for their ids.

    Read them with np.array(Image.open(path)), and scan with --reader pillow.
    """
    reader = trial.settings.reader
    gives_colors = reader not in (None, "pillow", "to-tensor", "pillow-alpha", "ultralytics")
    if trial.settings.has_ids and gives_colors and trial.is_common(trial.traits["palette"]):
        yield Cure(
            "palette-as-gray",
            {"reader": "pillow"},
            f"these are palette files, and {reader} gives their colours, not their ids (in VOC, 1 becomes 38)",
            "Read labels with np.array(Image.open(path)), with no convert() and no OpenCV.",
        )


@cause("gray-as-palette")
def _gray_as_palette(trial: Trial) -> Iterator[Cure]:
    """Grey masks were saved with palettes, each in another order.

    Convert them to grey in your loader, and scan with --reader pillow-gray.
    """
    gives_indices = trial.settings.reader in (None, "pillow")
    if gives_indices and trial.is_common(trial.traits["palette"]) and are_drawn_in_greys(trial):
        message = "these grey pictures were saved with a palette, whose indices are no ids"
        yield Cure(
            "gray-as-palette", {"reader": "pillow-gray"}, message, 'Read them with Image.open(path).convert("L").'
        )


@cause("gray-as-rgb")
def _gray_as_rgb(trial: Trial) -> Iterator[Cure]:
    """The labels repeat each id in three channels.

    Convert them to grey in your loader, and scan with --reader pillow-gray.
    """
    if trial.settings.has_ids and trial.is_common(trial.traits["wide-color"]):
        return  # A grey reader would keep only their top 8 bits.
    # Under a guess one such file is enough, if a grey reader leaves all the others as they are.
    is_harmless = not (trial.kinds["wide"] or trial.kinds["colored"] or any(map(is_tinted, trial.colors.extents)))
    count = trial.traits["gray-as-rgb"]
    is_needed = trial.is_common(count) or (count and is_harmless and trial.settings.is_guessed("reader"))
    # A blank label among colour ones is grey too.
    is_painted = trial.is_common(trial.kinds["colored"]) and any(
        map(is_tinted, trial.paints.colors or trial.colors.drawn)
    )
    if not (trial.settings.colors or is_painted) and trial.rules["multi-channel"] and is_needed:
        is_opencv = trial.settings.label_library == "opencv"
        call = "cv2.imread(path, 0)" if is_opencv else 'Image.open(path).convert("L")'
        reader = "opencv-gray" if is_opencv else "pillow-gray"
        message = "the labels repeat each value in three channels"
        yield Cure("gray-as-rgb", {"reader": reader}, message, f"Read them with {call}.")


def are_drawn_in_greys(trial: Trial) -> bool:
    """Whether the palettes hold a few greys, each at another index from file to file."""
    colors, ids = trial.colors, trial.ids
    if not trial.is_most(trial.kinds["palette"]) or any(map(is_tinted, colors.extents)):
        return False
    specks = sum(each.pixels for value, each in ids.extents.items() if each.is_thin or value not in ids.drawn)
    return 1 < len(colors.drawn) < len(ids.drawn) and colors.merged <= 2 * specks


def _painted(census: Census) -> list[int]:
    """The common colours, and the rare ones that fill regions and are no shade of a common one."""
    common = census.common
    return [x for x in census.drawn if x in common or not (census.extents[x].is_thin or is_shade(x, common))]


@cause("color-labels")
def _colors(trial: Trial, color_tables: Callable[[], Sequence[Table]]) -> Iterator[Cure]:
    """The classes are colours: of a known table, of one beside the data, or few enough to number.

    Turn colours into ids in your loader, and scan with --colors.
    """
    settings, census = trial.settings, trial.colors
    colored = trial.traits["colored"]
    # One table reads palette files too, so a few colour files among them are no strays.
    is_colored = trial.is_common(colored) or (colored > 1 and trial.is_most(trial.kinds["palette"]))
    is_colored |= bool(trial.rules["palette-conflict"])
    if (
        settings.colors
        or trial.has_rival_tables
        or not settings.has_ids
        or not census.drawn
        or not is_colored
        or trial.is_most(trial.kinds["planes"])
    ):
        return
    advice = "Turn colours into ids in your loader."
    has_room = len(census.drawn) <= settings.classes if settings.classes else census.has_rare_classes
    colors = census.drawn if has_room else census.common if settings.classes else _painted(census)

    def coverage(table: Table) -> int:
        """VOC's palette has 256 colours, so any colour may be one of its last by chance."""
        likely = {*table.names, VOID, *range(max(_MOST_COLORS, 2 * len(colors)))}
        known = (x for x in colors if x in table.ids and (table.source not in COLORS or table.ids[x] in likely))
        return sum(map(census.files, known))

    # Of named tables that cover alike, the one with the user's number of classes merges none of them.
    named = sorted(COLORS.values(), key=lambda table: abs(len(table.names) - (settings.classes or 256)))
    best = max([*color_tables(), *named], key=coverage)
    if coverage(best) > 0.9 * sum(map(census.files, colors)):
        name = f"the {best.source} table" if best.source in COLORS else name_of(best.source)
        message = f"these are colour labels, and they match {name}"
        yield Cure("color-labels", {"colors": best}, message, advice, is_known=True)
        if all(color in best.ids for color in colors):
            return
    if 1 < len(colors) <= max(settings.classes or 0, _MOST_COLORS):
        table = numbered_colors(sorted(colors, key=lambda color: color != census.background))
        more = {"classes": len(colors)} if len(colors) > (settings.classes or len(colors)) else {}
        message = f"these are colour labels, with {len(colors)} colours that match no known table"
        yield Cure("color-labels", {"colors": table, **more}, message, f"{advice} The order of these ids is arbitrary.")


@cause("unscaled-mask")
def _unscaled(trial: Trial) -> Iterator[Cure]:
    """The targets run up to 255 or 65535, and the loss needs 0 to 1.

    Divide them in your loader, and scan with that --scale.
    """
    if trial.is_most(trial.rules["value-out-of-range"]):
        top = 65535 if trial.is_most(trial.traits["wide"]) else 255
        yield Cure(
            "unscaled-mask",
            {"scale": top},
            f"the masks run up to {top}, and the loss needs 0 to 1",
            f"Divide them by {top} in your loader.",
        )


@cause("already-scaled")
def _already_scaled(trial: Trial) -> Iterator[Cure]:
    """The targets hold only 0 and 1, and are divided by 255 all the same.

    Take the division out of your loader, and scan with --scale 1.
    """
    faint = trial.rules["faint-mask"]
    if trial.is_common(faint) and faint >= 0.9 * (trial.labels - trial.rules["empty-mask"]):
        yield Cure(
            "already-scaled",
            {"scale": 1},
            "the masks hold only 0 and 1, so they are scaled already",
            "Do not divide them by 255, as ToTensor() does, in your loader.",
        )
