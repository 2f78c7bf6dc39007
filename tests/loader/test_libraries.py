"""The real libraries. They are in one file, so that one process imports them."""

import os
import sys
import types

import numpy as np
import pytest
from live_sets import causes, check, errors, listed
from make import dotted, pairs, put, stripes
from PIL import Image

import labelcheck

pytestmark = pytest.mark.filterwarnings("ignore")
BAD_PAIR = {"images/3.jpg", "masks/3.png"}


@pytest.fixture(autouse=True)
def torch(monkeypatch):
    for name in ("NO_ALBUMENTATIONS_UPDATE", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
        monkeypatch.setenv(name, "1")
    return pytest.importorskip("torch")


@pytest.fixture
def spoilt(data):
    label = stripes(3)
    label[4:20, 4:20] = 37
    put(pairs(data) / "masks/3.png", label)
    return data


class Pairs:
    def __init__(self, root, load):
        self.root, self.load = root, load

    def __len__(self):
        return 10

    def __getitem__(self, index):
        return self.load(str(self.root / f"images/{index}.jpg"), str(self.root / f"masks/{index}.png"))


def plain(image, mask):
    return np.array(Image.open(image)), np.array(Image.open(mask)).astype(np.int64)


def test_torchvision_v2(spoilt, torch):
    pytest.importorskip("torchvision")
    from torchvision import tv_tensors
    from torchvision.io import decode_image
    from torchvision.transforms import v2

    def dataset(fill):
        steps = v2.Compose(
            [v2.RandomHorizontalFlip(), v2.RandomRotation(15, fill={tv_tensors.Mask: fill, "others": 0})]
        )
        return Pairs(spoilt, lambda a, b: steps(decode_image(a), tv_tensors.Mask(decode_image(b)[0].long())))

    state = torch.get_rng_state()
    report = check(dataset(255))
    assert (causes(report), listed(report)) == ([], BAD_PAIR)
    assert int((labelcheck.replay(dataset(255), 3)[1] == 37).sum()) == report.findings[0].values["37"]
    assert causes(check(dataset(254))) == ["fill-value"] and torch.equal(state, torch.get_rng_state())


def test_a_data_loader_and_its_collate_step(data, torch):
    def uneven(image, mask):
        rows = 20 if os.path.basename(mask) == "5.png" else None
        return tuple(torch.from_numpy(part[:rows]) for part in plain(image, mask))

    def padded(items):
        pad = torch.nn.utils.rnn.pad_sequence
        return [pad(parts, batch_first=True, padding_value=99) for parts in zip(*items, strict=True)]

    dataset, loader = Pairs(pairs(data), uneven), torch.utils.data.DataLoader
    assert errors(check(loader(dataset, batch_size=4))) == [("loader-error", "4", None)]
    assert causes(check(loader(dataset, batch_size=4, collate_fn=padded))) == ["fill-value"]
    assert check(loader(dataset, batch_size=2, collate_fn=list)).ok
    assert check(loader(dataset, batch_size=2, sampler=torch.utils.data.SubsetRandomSampler([0, 1, 2]))).ok


def test_albumentations(spoilt):
    albumentations = pytest.importorskip("albumentations")
    import cv2

    def dataset(how):
        steps = albumentations.Compose(
            [albumentations.HorizontalFlip(), albumentations.Resize(70, 90, mask_interpolation=how)]
        )
        return Pairs(spoilt, lambda a, b: steps(image=cv2.imread(a), mask=cv2.imread(b, 0)))

    sound = dataset(cv2.INTER_NEAREST)
    report = check(sound, passes=2)
    assert listed(report) == BAD_PAIR and "own-generator" in {finding.rule for finding in report.findings}
    assert report.to_dict() == check(sound, passes=2, jobs=2).to_dict()
    assert causes(check(dataset(cv2.INTER_LINEAR))) == ["smooth-resize"]


def test_imageio(data):
    imageio = pytest.importorskip("imageio.v3")
    put(pairs(data) / "masks/3.png", dotted(stripes(3), 37))
    assert listed(check(Pairs(data, lambda a, b: (imageio.imread(a), imageio.imread(b))))) == BAD_PAIR


def test_a_hugging_face_processor(spoilt):
    transformers = pytest.importorskip("transformers")
    processor = transformers.SegformerImageProcessor(do_reduce_labels=True, size={"height": 64, "width": 64})

    def load(image, mask):
        return processor(Image.open(image), Image.open(mask), return_tensors="pt")

    report = check(Pairs(spoilt, load), classes=3, ignore=255)
    assert (causes(report), listed(report)) == ([], BAD_PAIR)


def test_mmsegmentation(spoilt, monkeypatch):
    pytest.importorskip("mmseg")
    # mmcv-lite lacks the compiled operators, which only models use.
    monkeypatch.setitem(sys.modules, "mmcv.ops", types.SimpleNamespace(point_sample=None))
    from mmcv.transforms import LoadImageFromFile, Pad, RandomFlip
    from mmseg.datasets import BaseSegDataset, LoadAnnotations, PackSegInputs

    def dataset(fill):
        pad = Pad(size=(80, 80), pad_val={"img": 0, "seg": fill})
        steps = [LoadImageFromFile(), LoadAnnotations(), RandomFlip(0.5), pad, PackSegInputs()]
        folders = {"img_path": "images", "seg_map_path": "masks"}
        return BaseSegDataset(
            data_root=str(spoilt), data_prefix=folders, pipeline=steps, metainfo={"classes": [*"abcd"]}
        )

    report = check(dataset(255))
    assert listed(report) == BAD_PAIR and [f.rule for f in report.findings] == ["class-out-of-range"]
    assert causes(check(dataset(250))) == ["fill-value"]
