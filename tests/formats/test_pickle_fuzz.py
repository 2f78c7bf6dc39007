"""Whatever a pickle holds, the answer is its scenes or a refusal with a cause."""

import copy
import pickle
import random
import sys

import msgspec
import numpy as np
import pytest

from labelcheck.boxes3d import reading
from labelcheck.boxes3d.find import dataset_of
from labelcheck.formats.refusals import Refusal
from labelcheck.model.facts import Annotations

BOX = {"bbox_3d": [1.0] * 7, "bbox_label_3d": 0, "velocity": [0.0, 0.0], "bbox_3d_isvalid": True, "num_lidar_pts": 3}
OLD = {
    "token": "a",
    "cams": {"CAM_FRONT": {"data_path": "samples/CAM_FRONT/a.jpg"}},
    "gt_boxes": np.ones((1, 7)),
    "gt_names": np.array(["car"]),
    "gt_velocity": np.zeros((1, 2)),
    "valid_flag": np.array([True]),
    "num_lidar_pts": np.array([np.int64(3)], object),
    "velo": [np.float32(0), 0],
}
NEW = {"sample_idx": 0, "images": {"CAM2": {"img_path": "a.png"}}, "instances": [BOX], "cam_instances": {"CAM2": [BOX]}}
DOCUMENTS = (
    {"infos": [OLD], "metainfo": {"classes": ["a"]}},
    {"data_list": [NEW], "metainfo": {"categories": {"a": 0}}},
)


def odd_values():
    endless, vast = [], [0]
    endless.append(endless)
    for _ in range(60):
        vast = [vast, vast]
    plain = [
        None,
        True,
        -1,
        10**30,
        10**5000,
        float("nan"),
        "",
        "a\0/b",
        "\ud800",
        b"x",
        [],
        {},
        [[1], 2],
        {1: 2, "a": []},
    ]
    return [*plain, endless, vast, np.array(1.0), np.ones((2, 2, 2)), np.array(["a", "b"]), np.array([1j])]


def places(node, path=()):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield (*path, key)
        yield from places(child, (*path, key))


def outcome(path, content):
    path.write_bytes(content)
    try:
        infos = reading.read(str(path))
    except Refusal as refusal:
        assert refusal.problem.message
        return "refused"
    infos = msgspec.msgpack.decode(msgspec.msgpack.encode(infos), type=Annotations)
    assert len(dataset_of(str(path), infos).samples) == len(infos.entries)
    return "faulty" if any(scene.shapes.faults for scene in infos.entries) else "read"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("document", DOCUMENTS, ids=["old", "new"])
def test_any_value_in_any_place(tmp_path, document):
    outcomes = set()
    for *parents, key in places(document):
        for value in odd_values():
            node = changed = copy.deepcopy(document)
            for parent in parents:
                node = node[parent]
            node[key] = value
            outcomes.add(outcome(tmp_path / "x.pkl", pickle.dumps(changed)))
    assert outcomes == {"refused", "faulty", "read"}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, a damaged pickle may fill the memory")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_damaged_bytes(tmp_path, protocol):
    rng, outcomes = random.Random(protocol), set()
    for _ in range(600):
        content = bytearray(pickle.dumps(rng.choice(DOCUMENTS), protocol))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            content[at : at + rng.choice([0, 1, 1, 1, 4])] = rng.randbytes(rng.choice([0, 1, 1, 1]))
        outcomes.add(outcome(tmp_path / "x.pkl", content))
    assert outcomes >= {"refused", "read"}


@pytest.mark.skipif(sys.platform != "linux", reason="the bound on memory needs Linux")
def test_a_damaged_index_does_not_fill_the_memory(tmp_path):
    sound = pickle.dumps({"infos": []}, 2)
    assert outcome(tmp_path / "x.pkl", sound) == "read"
    assert (
        outcome(tmp_path / "x.pkl", sound[:-1] + pickle.LONG_BINPUT + (1 << 25).to_bytes(4, "little") + b".")
        == "refused"
    )
