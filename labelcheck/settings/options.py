"""Every setting, declared once. The flags, the config keys and the keywords of `scan` all come from here."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, get_args

from msgspec.structs import replace

from labelcheck.files import globs
from labelcheck.formats import stem_of
from labelcheck.model.facts import OwnReader, Reader, View, library_of
from labelcheck.model.loader import Loader
from labelcheck.settings import values as v
from labelcheck.settings.nnunet_loader import NnunetLoader
from labelcheck.settings.presets import PRESETS, Preset
from labelcheck.settings.table_files import load_colors, load_map
from labelcheck.settings.tables import VOID, Table

Task = Literal["segmentation", "instance", "binary", "saliency", "edge"]
Section = Literal["loader", "layout", "rules", "execution", "scan"]
"""The last is for what only a scan and the hook can do."""
Origin = Literal["flag", "config", "trainer", "preset", "dataset", "guess"]
READERS: tuple[Reader, ...] = get_args(Reader)
_DEFAULT_IGNORE_INDEX = -100


@dataclass(frozen=True)
class Option:
    section: Section
    parse: v.Parser
    metavar: str | None
    """None for a switch, and empty for a setting that has no flag."""
    help: str
    rules_in: Callable[[Any], Iterable[str]]
    """The names of rules in a parsed value."""


def _option(
    section: Section,
    parse: v.Parser,
    metavar: str | None,
    help: str = "",
    default: Any = None,
    rules_in: Callable[[Any], Iterable[str]] = lambda _: (),
) -> Any:
    return field(default=default, metadata={"option": Option(section, parse, metavar, help, rules_in)})


@dataclass(frozen=True)
class Invocation:
    """What the user asked for, so that a report can repeat it with other settings."""

    paths: tuple[str, ...] = ()
    flags: Mapping[str, Any] = field(default_factory=dict)
    """Parsed."""
    config: str | None = None


@dataclass(frozen=True)
class Settings:
    task: Task | None = _option(
        "loader",
        v.one_of("task", get_args(Task)),
        "TASK",
        "What the labels hold: segmentation (class ids), instance (object numbers), or binary, saliency or edge "
        "(targets from 0 to 1). Default: inferred from the labels.",
    )
    classes: int | None = _option(
        "loader",
        v.count,
        "N",
        "The number of classes. Valid ids are 0..N-1. Without it, the range of the ids is not checked.",
    )
    ignore: tuple[int, ...] = _option(
        "loader", v.several(v.integer, commas=True), "V", "A value that the loss skips, such as 255. Repeatable.", ()
    )
    reader: Reader | OwnReader | None = _option(
        "loader",
        v.reader(READERS),
        "NAME",
        f"How training reads labels: {', '.join(READERS)}, or your own function from a path to a target, "
        "as FILE.py:NAME.",
    )
    image_reader: str | None = _option(
        "loader",
        v.one_of("image reader", ("pillow", "opencv")),
        "NAME",
        "How training reads images: pillow or opencv. Default: the library of --reader.",
    )
    colors: Table | None = _option(
        "loader",
        v.table(load_colors),
        "TABLE",
        "A table from colours to ids: voc, cityscapes, camvid, camvid32, a file, or 000000=0,ff0000=1.",
    )
    map: Table | None = _option(
        "loader",
        v.table(load_map),
        "TABLE",
        "A table from stored values to ids: cityscapes, gta5, trans4pass, coco-stuff, a file, or 128=1,255=2.",
    )
    reduce_zero_label: bool = _option(
        "loader", v.switch, None, "0 becomes 255, which is ignored, and the other ids drop by one.", False
    )
    threshold: float | None = _option(
        "loader", v.amount, "T", "Stored values from T up are foreground, and the rest are 0."
    )
    scale: float | None = _option(
        "loader", v.amount, "S", "What targets are divided by. Default: 255 for integer pictures, else 1."
    )
    runs: str | None = _option(
        "loader",
        v.one_of("direction", ("down", "across")),
        "WAY",
        "Whether the run lengths in a CSV go down or across. Default: guessed from the shapes.",
    )
    resizes: bool = _option(
        "loader", v.switch, None, "An image and its label are resized to one size, so only proportions count.", False
    )
    preset: tuple[str, ...] = _option(
        "loader",
        v.several(v.one_of("preset", PRESETS), commas=True),
        "NAME",
        f"The settings of a dataset or trainer: {', '.join(PRESETS)}. Repeatable.",
        (),
    )
    from_: str | None = _option(
        "loader", v.path, "FILE|DIR", "Take the settings from a Hugging Face model folder or an MMSegmentation config."
    )
    images: tuple[str, ...] = _option(
        "layout", v.several(v.pattern), "GLOB", "Where the images are, relative to PATH. Repeatable.", ()
    )
    labels: tuple[str, ...] = _option(
        "layout", v.several(v.pattern), "GLOB", "Where the labels are, relative to PATH. Repeatable.", ()
    )
    pair: tuple[str, ...] = _option(
        "layout",
        v.several(v.rename),
        "RULE",
        "How an image's path becomes its label's, as in 'images/{}.* -> masks/{}_mask.*'. Repeatable.",
        (),
    )
    image_key: tuple[str, ...] = _option(
        "layout", v.several(v.text), "KEY", "The image's array, Parquet column or suffix in a shard. Repeatable.", ()
    )
    label_key: tuple[str, ...] = _option(
        "layout", v.several(v.text), "KEY", "The label's array, Parquet column or suffix in a shard. Repeatable.", ()
    )
    split_file: tuple[str, ...] = _option(
        "layout", v.several(v.pattern), "FILE", "Check just the samples that this file lists. Repeatable.", ()
    )
    exclude: tuple[str, ...] = _option(
        "layout", v.several(v.pattern), "GLOB", "Files or folders to leave out. Repeatable.", ()
    )
    # What `init` pins, beside `pair`. See `find/contract.py`.
    splits: tuple[str, ...] = _option("layout", v.several(v.text), "", default=())
    requires: tuple[str, ...] = _option("layout", v.several(v.pattern), "", default=())
    encoding: tuple[str, ...] = _option("layout", v.several(v.text), "", default=())
    disable: tuple[str, ...] = _option(
        "rules", v.several(v.text, commas=True), "RULE", "Switch a rule off. Repeatable.", (), rules_in=tuple
    )
    group_by: str | None = _option(
        "rules",
        v.regex,
        "REGEX",
        "Warn if one patient or video is in two splits. The first capture in an image's path is its name.",
    )
    deep: bool = _option(
        "rules",
        v.switch,
        None,
        "Also find labels that do not fit their images, blank images and near copies. This is slower.",
        False,
    )
    strict: bool = _option(
        "rules", v.switch, None, "Also fail on warnings, and on anything that was not checked.", False
    )
    baseline: str | None = _option("rules", v.path, "LIST", "Errors in this quarantine list do not fail the run.")
    severity: tuple[tuple[str, str], ...] = _option(
        "rules", v.keyed(v.text, v.one_of("severity", ("error", "warning", "note"))), "", default=(), rules_in=dict
    )
    per_path_disable: tuple[tuple[str, tuple[str, ...]], ...] = _option(
        "rules",
        v.keyed(v.pattern, v.several(v.text, commas=True)),
        "",
        default=(),
        rules_in=lambda pairs: (rule for _, rules in pairs for rule in rules),
    )
    quick: bool = _option(
        "scan",
        v.switch,
        None,
        "Of each JPEG or PNG photo, read only the head and the tail. Labels are read whole.",
        False,
    )
    jobs: int | None = _option("execution", v.count, "N", "Worker processes. Default: one for each usable core.")
    scheduler: str | None = _option("execution", v.text, "ADDRESS", "Read the files on this Dask cluster.")
    no_cache: bool = _option("execution", v.switch, None, "Neither read nor write the cache.", False)
    max_pixels: int = _option(
        "execution", v.count, "N", "Report a file with more pixels, and do not read it. Default: 2^30.", 2**30
    )
    timeout: float = _option("execution", v.amount, "SECONDS", "Give up on a file after this long. Default: 120.", 120)

    trainer: Preset | None = field(default=None, compare=False)
    """What `from_` holds."""
    config_file: str | None = None
    is_mapped_copy: bool = False
    """The config is that of a copy in which `fix` has applied a map or reduce-zero-label."""
    pair_base: str | None = None
    """The folder at which the `pair` rules start, if they come from a config."""
    names: Mapping[int, str] = field(default_factory=dict, compare=False)
    origins: Mapping[str, Origin] = field(default_factory=dict, compare=False)
    """Where each setting came from. One that is absent has its documented default."""
    invocation: Invocation = field(default=Invocation(), compare=False)
    nnunet: NnunetLoader | None = None

    def taking(self, values: Mapping[str, Any], origin: Origin) -> "Settings":
        return dataclasses.replace(self, **values, origins={**self.origins, **dict.fromkeys(values, origin)})

    def is_chosen(self, name: str) -> bool:
        """By the user, for this dataset."""
        return self.origins.get(name) in ("flag", "config", "trainer")

    def is_guessed(self, name: str) -> bool:
        return self.origins.get(name) == "guess"

    def declared(self, name: str) -> Any:
        """The setting's value, unless that is a guess."""
        return None if self.is_guessed(name) else getattr(self, name)

    @property
    def guesses(self) -> dict[str, Any]:
        """Without those that are only a default."""
        return {name: value for name in OPTIONS if self.is_guessed(name) and (value := getattr(self, name))}

    @property
    def found(self) -> dict[str, Any]:
        """The guesses, and what the dataset's own files have declared."""
        told = {name: getattr(self, name) for name in OPTIONS if self.origins.get(name) == "dataset"}
        return {name: value for name, value in told.items() if value} | self.guesses

    def with_guesses_as_flags(self) -> "Settings":
        invocation = dataclasses.replace(self.invocation, flags={**self.invocation.flags, **self.guesses})
        origins = {name: "flag" if origin == "guess" else origin for name, origin in self.origins.items()}
        return dataclasses.replace(self, invocation=invocation, origins=origins)

    @cached_property
    def ignored(self) -> frozenset[int]:
        ignored = frozenset((*self.ignore, VOID) if self.reduce_zero_label else self.ignore)
        return ignored if self.has_ids or not self.threshold else ignored - {255}

    @property
    def has_own_reader(self) -> bool:
        return isinstance(self.reader, OwnReader)

    @cached_property
    def has_ids(self) -> bool:
        """Whether labels hold ids, of classes or of objects, and not targets from 0 to 1."""
        return self.task in ("segmentation", "instance")

    @property
    def view(self) -> View:
        return self.reader or ("ids" if self.has_ids or self.colors else "target")

    @cached_property
    def image_library(self) -> str:
        return self.image_reader or self.label_library or "pillow"

    @property
    def label_library(self) -> str | None:
        """Where the user has named a reader."""
        return library_of(self.declared("reader") or "ids")

    @cached_property
    def loader(self) -> Loader:
        # PyTorch skips -100 until it is told another value. nnU-Net allows only what its description names.
        has_default = self.has_ids and not self.ignored and not self.description
        return Loader(
            has_ids=self.has_ids,
            classes=self.classes,
            ignored=frozenset([_DEFAULT_IGNORE_INDEX]) if has_default else self.ignored,
            colors=dict(self.colors.ids) if self.colors else None,
            reduce_zero_label=self.reduce_zero_label,
            map=dict(self.map.ids) if self.map else None,
            scale=self.scale,
            threshold=self.threshold,
            cast_float32=bool(self.nnunet),
            cast_uint8=self.has_ids and any(preset.casts_to_uint8 for preset in self.presets),
        )

    @cached_property
    def loaders(self) -> dict[bool, Loader]:
        """With and without the map."""
        return {True: self.loader, False: replace(self.loader, map=None)}

    def is_mapped(self, label: str) -> bool:
        """False where the label's name says that a preset's map has been applied to it already."""
        for preset in self.presets:
            if preset.mapped_suffix and stem_of(label).endswith(preset.mapped_suffix):
                return not self.map or self.map.source not in preset.maps
        return True

    def exclusion(self, root: str) -> Callable[[str], bool]:
        """Tells whether `exclude` leaves out a path below `root`."""
        return globs.matcher(self.exclude, root, anywhere=True)

    def loader_for(self, label: str) -> Loader:
        return self.loaders[self.is_mapped(label)]

    @cached_property
    def presets(self) -> list[Preset]:
        return [PRESETS[name] for name in self.preset] + ([self.trainer] if self.trainer else [])

    @property
    def description(self) -> str:
        """The file beside the data from which a preset takes the classes."""
        return next((preset.description for preset in reversed(self.presets) if preset.description), "")

    def describe(self) -> dict[str, Any]:
        """How labels were judged, for the JSON outputs."""
        return {
            "task": self.task,
            "classes": self.classes,
            "ignore": sorted(self.ignored),
            "reader": str(self.reader) if self.reader else "pillow" if self.view == "ids" else None,
            "image_reader": self.image_library,
            "colors": self.colors and self.colors.source,
            "map": self.map and self.map.source,
            "reduce_zero_label": self.reduce_zero_label,
            "threshold": self.threshold,
            "scale": self.scale,
            "resizes": self.resizes or None,
            "preset": list(self.preset),
            "disable": sorted(self.disable),
        }


OPTIONS: dict[str, Option] = {item.name: item.metadata["option"] for item in fields(Settings) if item.metadata}


def key_of(name: str) -> str:
    """A setting's name as a flag or a config key. `from_` has its underscore only because Python needs one."""
    return name.rstrip("_").replace("_", "-")


OF_FILES = frozenset(
    [
        "reader",
        "image_reader",
        "colors",
        "map",
        "reduce_zero_label",
        "threshold",
        "scale",
        "runs",
        "resizes",
        "quick",
        "scheduler",
        "no_cache",
    ]
    + [name for name, option in OPTIONS.items() if option.section == "layout"]
)
