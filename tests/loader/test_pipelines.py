"""Correct pipelines, in the forms that the libraries teach. None may get an error or a warning."""

import os

import numpy as np
import pytest
from habit_sets import COUNT, streets
from PIL import Image

import labelcheck

os.environ |= {"NO_ALBUMENTATIONS_UPDATE": "1", "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore")
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Loaded(torch.utils.data.Dataset):
    def __init__(self, files, load):
        self.files, self.load = files, load

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        return self.load(*self.files[index])


def torchvision(steps):
    def build(files):
        v2 = pytest.importorskip("torchvision.transforms.v2")
        from torchvision.tv_tensors import Mask

        last = [v2.ToImage(), v2.ToDtype({Mask: torch.int64, "others": None}), v2.ToDtype(torch.float32, scale=True)]
        transform = v2.Compose([*steps(v2, {Mask: 255, "others": 0}), *last, v2.Normalize(MEAN, STD)])

        def load(image, mask):
            image, target = transform(Image.open(image).convert("RGB"), Mask(Image.open(mask)))
            return image, target[0].long()

        return torch.utils.data.DataLoader(Loaded(files, load), 2, shuffle=True)

    return build


def albumentations(steps):
    def build(files):
        library, cv2 = pytest.importorskip("albumentations"), pytest.importorskip("cv2")
        transform = library.Compose([*steps(library), library.Normalize(), library.ToTensorV2()])

        def load(image, mask):
            done = transform(image=cv2.cvtColor(cv2.imread(image), cv2.COLOR_BGR2RGB), mask=np.array(Image.open(mask)))
            return done["image"], done["mask"].long()

        return Loaded(files, load)

    return build


def monai(files):
    data, steps = pytest.importorskip("monai.data"), pytest.importorskip("monai.transforms")
    keys = ["image", "label"]
    transform = steps.Compose(
        [
            steps.LoadImaged(keys),
            steps.EnsureChannelFirstd(keys),
            steps.ScaleIntensityd("image"),
            steps.RandCropByPosNegLabeld(keys, "label", (96, 96), num_samples=3),
            steps.RandRotate90d(keys, prob=0.5),
        ]
    )
    return data.DataLoader(
        data.Dataset([dict(zip(keys, x, strict=True)) for x in files], transform), batch_size=2, num_workers=1
    )


def hugging_face(files):
    datasets, transformers = pytest.importorskip("datasets"), pytest.importorskip("transformers")
    processor = transformers.SegformerImageProcessor(size={"height": 128, "width": 128})
    rows = datasets.Dataset.from_dict({"image": [x for x, _ in files], "label": [y for _, y in files]})
    rows = rows.cast_column("image", datasets.Image()).cast_column("label", datasets.Image())
    rows.set_transform(lambda batch: processor(batch["image"], batch["label"]))
    return torch.utils.data.DataLoader(rows, 2)


PIPELINES = {
    "resized crop": torchvision(lambda v2, _: [v2.RandomResizedCrop(128), v2.RandomHorizontalFlip()]),
    "jitter": torchvision(lambda v2, _: [v2.Resize((100, 100)), v2.ColorJitter(0.4, 0.4, 0.4, 0.1)]),
    "rotation": torchvision(lambda v2, fill: [v2.RandomRotation(20, fill=fill), v2.CenterCrop(110)]),
    "scale and pad": torchvision(
        lambda v2, fill: [v2.RandomResize(80, 240), v2.RandomCrop(150, pad_if_needed=True, fill=fill)]
    ),
    "distort": torchvision(lambda v2, _: [v2.RandomPhotometricDistort(), v2.RandomGrayscale(), v2.Resize((90, 120))]),
    "perspective": torchvision(lambda v2, fill: [v2.RandomPerspective(fill=fill), v2.Resize((96, 96))]),
    "flips": albumentations(lambda a: [a.Resize(128, 128), a.D4(), a.RandomBrightnessContrast()]),
    "affine": albumentations(lambda a: [a.Affine((0.8, 1.2), rotate=(-15, 15), fill_mask=255, p=1), a.GaussNoise()]),
    "letterbox": albumentations(lambda a: [a.LongestMaxSize(128), a.PadIfNeeded(128, 128, fill_mask=255), a.CLAHE()]),
    "elastic": albumentations(lambda a: [a.ElasticTransform(40, 6, fill_mask=255), a.GridDistortion(fill_mask=255)]),
    "dropout": albumentations(lambda a: [a.CoarseDropout(p=1), a.Blur(), a.HueSaturationValue(), a.RandomGamma()]),
    "monai": monai,
    "hugging face": hugging_face,
}


@pytest.mark.parametrize("name", PIPELINES)
def test_it_is_silent(data, name):
    files = [(str(data / f"images/{number}.jpg"), str(data / f"masks/{number}.png")) for number in range(COUNT)]
    streets(data)
    report = labelcheck.check_dataset(PIPELINES[name](files), classes=4, ignore=255, deep=True, jobs=1)
    assert [each.message for each in report.findings if each.severity != "note"] == []
    assert not report.diagnoses and [each.what for each in report.unchecked if each.what != "fit"] == []
