"""A DataLoader and a DataModule are run as PyTorch and Lightning run them."""

import multiprocessing
import os
import threading

import numpy as np
import pytest
from live_sets import Files, check, errors, listed
from make import dotted, pairs, put, stripes

import labelcheck

torch = pytest.importorskip("torch")
tools = torch.utils.data
pytestmark = pytest.mark.filterwarnings("ignore")


class Numbered:
    """Each target holds the number of its item, and says how it was fetched."""

    def __len__(self):
        return 11

    def __getitem__(self, key):
        number = key[0] if isinstance(key, tuple) else key
        info = tools.get_worker_info()
        return torch.zeros(3, 4, 6), torch.full((4, 6), number + 20 * bool(info) + getattr(self, "more", 0))


class Many(Numbered):
    def __getitems__(self, keys):
        return [(image, target + 40 + len(keys)) for image, target in map(self.__getitem__, keys)]


class Joined(Numbered):
    def __getitems__(self, keys):
        return tools.default_collate([self[key] for key in keys])


class Sharded(tools.IterableDataset):
    def __iter__(self):
        info = tools.get_worker_info()
        return (Numbered()[number] for number in range(info.id, 11, info.num_workers))


def set_more(_):
    tools.get_worker_info().dataset.more = 60


def shifted(items):
    images, targets = tools.default_collate(items)
    return images, targets + 70


LOADERS = {
    "shuffled": lambda: tools.DataLoader(Numbered(), 4, shuffle=True),
    "drop_last": lambda: tools.DataLoader(Numbered(), 4, drop_last=True),
    "list": lambda: tools.DataLoader(Numbered(), 2, sampler=[7, 1, 3]),
    "subset": lambda: tools.DataLoader(Numbered(), 2, sampler=tools.SubsetRandomSampler(torch.tensor([9, 2, 4]))),
    "weights": lambda: tools.DataLoader(Numbered(), 2, sampler=tools.WeightedRandomSampler([0, 1, 0, 2], 2, False)),
    "keys": lambda: tools.DataLoader(Numbered(), batch_sampler=[[(1, 64), (5, 64)], [(8, 32)]]),
    "getitems": lambda: tools.DataLoader(Many(), 4),
    "getitems in a subset": lambda: tools.DataLoader(tools.Subset(Many(), [3, 4, 9]), 2),
    "getitems joins": lambda: tools.DataLoader(Joined(), 4, collate_fn=lambda batch: batch),
    "collate": lambda: tools.DataLoader(Numbered(), 4, collate_fn=shifted),
    "unbatched": lambda: tools.DataLoader(Numbered(), None, collate_fn=lambda item: (item[0], item[1] + 5)),
    "worker": lambda: tools.DataLoader(Numbered(), 4, num_workers=1, worker_init_fn=set_more),
    "no worker": lambda: tools.DataLoader(Numbered(), 4, worker_init_fn=set_more),
    "shards": lambda: tools.DataLoader(Sharded(), 4, num_workers=2),
}


@pytest.mark.parametrize("kind", LOADERS)
def test_the_judged_items_are_those_of_the_real_loader(kind):
    real = {int(value) for _, targets in LOADERS[kind]() for value in targets.unique()}
    report = check(LOADERS[kind](), classes=200, jobs=2)
    assert ({int(count.value) for count in report.classes}, report.unchecked) == (real, [])


class Rare(tools.Sampler):
    epoch = 0

    def __iter__(self):
        self.epoch += 1
        return iter(np.random.choice(8, 3).tolist())


def test_what_a_random_sampler_never_drew_is_unchecked_and_the_sampler_is_unchanged():
    loader, state = tools.DataLoader(Numbered(), sampler=Rare()), np.random.get_state()[1].copy()
    report = check(loader, classes=200)
    assert [each.message for each in report.unchecked] == ["3 items that your sampler did not draw in 20 epochs"]
    assert loader.sampler.epoch == 0 and (np.random.get_state()[1] == state).all()


def test_a_sampler_that_runs_once_is_not_used_up():
    loader = tools.DataLoader(Numbered(), batch_sampler=([number] for number in range(3)))
    assert [each.what for each in check(loader, classes=200).unchecked] == ["sampler"]
    assert len(list(iter(loader))) == 3


def test_a_data_module_gives_each_loader_its_split(data):
    lightning = pytest.importorskip("lightning")
    put(pairs(data / "val") / "masks/3.png", dotted(stripes(3), 37))
    pairs(data / "train")

    class Module(lightning.LightningDataModule):
        def setup(self, stage):
            self.sets = {"fit": [Files(data / "train"), Files(data / "val")], "test": [[torch.zeros(3, 4, 4)]]}[stage]

        def train_dataloader(self):
            return tools.DataLoader(self.sets[0], 4, shuffle=True)

        def val_dataloader(self):
            return [tools.DataLoader(self.sets[1], 4)]

        def test_dataloader(self):
            return tools.DataLoader(self.sets[0])

        def on_after_batch_transfer(self, batch, _):
            return batch

    report = check(Module())
    assert errors(report) == [("class-out-of-range", "val/3", "val/masks/3.png")]
    assert listed(report) == {"val/images/3.jpg", "val/masks/3.png"}
    assert report.split_sizes() == {"train": 10, "val": 10}
    assert [each.what for each in report.unchecked] == ["batch-hook", "items"]
    assert report.findings[0].message.endswith("labelcheck.replay(data, 3, split='val')")
    assert 37 in labelcheck.replay(Module(), 3, split="val")[1]
    assert "data:image" in report._repr_html_()


def test_an_item_that_names_itself_is_listed_by_that_name():
    items = [{"__key__": f"k{n}", "mask": dotted(stripes(n), 37 * (n % 3 == 0)).astype(np.int64)} for n in range(40)]
    check(items).write_quarantine("list.json")
    assert labelcheck.load_quarantine("list.json").ids == {f"k{n}" for n in range(0, 40, 3)}
    assert not check(items, classes=2).quarantined


def on_the_gpu(held=None):
    class OnTheGpu:
        """Fails in a fork, as CUDA does."""

        def __len__(self):
            return 4

        def __getitem__(self, index):
            if type(multiprocessing.current_process()).__name__ == "ForkProcess":
                raise RuntimeError(f"Cannot re-initialize CUDA in forked subprocess {held}")
            return np.zeros((3, 4, 4), np.float32), np.eye(4, dtype=np.int64)

    return OnTheGpu()


def test_a_dataset_that_needs_the_gpu_is_run_in_a_spawned_worker():
    report = check(on_the_gpu(), classes=2)
    assert (report.findings[0].rule, len(report.findings), report.ok) == ("untraced-label", 1, True)
    with pytest.raises(labelcheck.LabelcheckError, match="nothing against your data"):
        check(on_the_gpu(threading.Lock()), classes=2)


def test_forks_that_share_an_open_file_are_not_the_users_error(tmp_path):
    marks = tmp_path / "workers"
    marks.mkdir()

    class Shared(Numbered):
        def __getitem__(self, index):
            (marks / str(os.getpid())).touch()
            if sum(os.path.exists(f"/proc/{mark.name}") for mark in marks.iterdir()) > 1:
                raise OSError("bad offset")
            return super().__getitem__(index)

    assert not errors(check(tools.DataLoader(Shared(), 1), classes=20, jobs=2))
