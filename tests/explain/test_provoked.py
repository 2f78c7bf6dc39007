"""The messages of the installed PyTorch are known, whatever their wording is today."""

import numpy as np
import pytest

from labelcheck.explain.answer import symptoms_in

torch = pytest.importorskip("torch")
F = torch.nn.functional
SCORES = torch.zeros(2, 3, 4, 5)
IDS = torch.zeros(2, 4, 5, dtype=torch.long)
HALF = torch.full((2, 4, 5), 0.5)

MISTAKES = [
    ("id-out-of-range", lambda: F.cross_entropy(SCORES, IDS + 255)),
    ("id-out-of-range", lambda: F.cross_entropy(SCORES, IDS - 1)),
    ("index-out-of-range", lambda: SCORES.gather(1, IDS[:, None] + 255)),
    ("index-out-of-range", lambda: SCORES.scatter(1, IDS[:, None] + 3, 1)),
    ("index-out-of-range", lambda: torch.ones(3)[IDS + 3]),
    ("one-hot", lambda: F.one_hot(IDS + 255, 3)),
    ("one-hot", lambda: F.one_hot(IDS - 1, 3)),
    ("target-out-of-range", lambda: F.binary_cross_entropy(HALF, HALF * 510)),
    ("target-out-of-range", lambda: F.binary_cross_entropy(HALF, (HALF - HALF.min()) / (HALF.max() - HALF.min()))),
    ("prediction-out-of-range", lambda: F.binary_cross_entropy(HALF * torch.nan, HALF)),
    ("target-type", lambda: F.cross_entropy(SCORES, IDS.float())),
    ("target-type", lambda: F.cross_entropy(SCORES, IDS.int())),
    ("target-type", lambda: F.one_hot(IDS.float(), 3)),
    ("target-axes", lambda: F.cross_entropy(SCORES, torch.stack([IDS] * 3, -1))),
    ("target-axes", lambda: F.cross_entropy(SCORES, torch.stack([IDS] * 3, 1))),
    ("target-axes", lambda: F.binary_cross_entropy(HALF, HALF[:, None])),
    ("target-axes", lambda: F.binary_cross_entropy_with_logits(HALF, SCORES)),
    ("target-axes", lambda: F.interpolate(SCORES, size=(4, 5, 3))),
    ("label-size", lambda: F.cross_entropy(SCORES, IDS[:, :3])),
    ("label-size", lambda: IDS[IDS[:, :3] == 0]),
    ("uneven-batch", lambda: torch.utils.data.default_collate([IDS, IDS[:, :3]])),
    ("image-channels", lambda: torch.nn.Conv2d(3, 1, 1)(torch.zeros(1, 4, 2, 2))),
    ("image-channels", lambda: torch.zeros(1, 4, 5).sub_(torch.zeros(3, 1, 1))),
    ("image-channels", lambda: torch.zeros(4, 4, 5).sub_(torch.zeros(3, 1, 1))),
    ("no-pairs", lambda: torch.utils.data.DataLoader([], shuffle=True)),
    ("batch-of-one", lambda: torch.nn.BatchNorm2d(3)(torch.zeros(1, 3, 1, 1))),
    ("negative-stride", lambda: torch.from_numpy(np.zeros(3)[::-1])),
    (None, lambda: SCORES @ SCORES),
    (None, lambda: SCORES.view(7, -1)),
    (None, lambda: SCORES.sum().backward()),
    (None, lambda: SCORES.sum(9)),
    (None, lambda: SCORES + HALF),
    (None, lambda: torch.nn.Linear(2, 2).load_state_dict(torch.nn.Linear(3, 3).state_dict())),
    (None, lambda: torch.nn.Conv2d(3, 1, 1)(SCORES.double())),
]


@pytest.mark.parametrize(("name", "mistake"), MISTAKES)
def test_a_provoked_error(name, mistake):
    with pytest.raises((RuntimeError, ValueError, IndexError)) as caught:
        mistake()
    assert [symptom.name for symptom in symptoms_in(caught.exconly())] == ([name] if name else []), caught.exconly()
