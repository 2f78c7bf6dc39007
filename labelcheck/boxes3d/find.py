"""An mmdetection3d info pickle as a source: a sample for each scene, with its camera files."""

import os
import re
from collections import Counter

from labelcheck.boxes3d.measure import ReadAnnotations
from labelcheck.errors import LabelcheckError
from labelcheck.files.address import EntryKey, Ref
from labelcheck.files.paths import absolute, common_folder, joined, relative, tails_of
from labelcheck.files.stores import Store
from labelcheck.find.draft import Draft
from labelcheck.find.target import Target
from labelcheck.find.tokens import split_of
from labelcheck.formats import PICKLES, split_extension, stem_of
from labelcheck.measure.measurer import Measurer
from labelcheck.model.facts import Annotations, Facts
from labelcheck.model.samples import Dataset, Missing, Sample


def find(target: Target, measurer: Measurer) -> Draft | None:
    path = target.scope.annotation_file
    if not path or split_extension(path)[1] not in PICKLES:
        return None
    (infos,) = measurer.run([ReadAnnotations(Ref(path))])
    if infos.problem:
        raise LabelcheckError(f"cannot check {relative(path)}: {infos.problem.message}")
    if not infos.entries:
        raise LabelcheckError(f"{relative(path)} lists no samples")
    dataset = dataset_of(path, infos)
    implied = {"task": "segmentation", "classes": target.settings.classes or len(infos.class_names) or None}
    boxes = {s.labels[0]: Facts(shapes=entry.shapes) for s, entry in zip(dataset.samples, infos.entries, strict=True)}
    return Draft(dataset, implied=implied, known=boxes, is_ordered=True)


def dataset_of(pickle: str, infos: Annotations) -> Dataset:
    """The root is the pickle's folder, or the common folder where the cameras lie outside it."""
    home = os.path.dirname(pickle)
    split = split_of(stem_of(pickle))
    folders: dict[str, str] = {}

    def locate(stored: bytes) -> str:
        folder, _, name = os.fsdecode(stored).replace("\\", "/").rpartition("/")
        if folder not in folders:
            # KITTI numbers its test pictures from 0 again, in a folder of their own.
            own = re.sub(r"^training(?=/image_\d$)", "testing", folder) if split == "test" else folder
            folders[folder] = _find_folder(own, home)
        return joined(folders[folder], name)

    cameras = [[locate(stored) for stored in scene.images] for scene in infos.entries]
    root = common_folder([home, *folders.values()])
    start = len(root.rstrip("/")) + 1
    name = pickle[start:]
    seen: Counter[str] = Counter()
    samples = []
    for scene, paths in zip(infos.entries, cameras, strict=True):
        seen[scene.name] += 1
        identity = scene.name if seen[scene.name] == 1 else f"{scene.name}#{seen[scene.name]}"
        present = tuple(path[start:] for path in paths if os.path.lexists(path))
        absent = [path[start:] for path in paths if path[start:] not in present]
        samples.append(
            Sample(
                images=tuple(map(Ref, present)),
                labels=(Ref(name, EntryKey(identity)),),
                id=identity,
                splits=(split,) if split else (),
                missing=tuple(Missing("image", f"though {name} lists it", path) for path in absent),
            )
        )
    return Dataset(
        Store(root),
        samples,
        class_names=dict(enumerate(infos.class_names)),
        annotation_files=[name],
        shape_kind="3D boxes",
    )


def _find_folder(stored: str, home: str) -> str:
    """Stored paths are relative to wherever training runs, so the longest tail that exists beside the pickle counts."""
    tails = [joined(home, tail) for tail in tails_of(stored)]
    found = next(filter(os.path.isdir, [*tails, absolute(stored)]), None)
    return found or next(iter(tails[-2:]), joined(home))
