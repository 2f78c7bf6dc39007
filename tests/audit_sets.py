"""Pictures whose colours tell their classes, with predictions and a tiny backbone."""

import numpy as np
from make import put

from labelcheck.audit.auditing import AuditOptions, audit
from labelcheck.report.outputs import Outputs

COLORS = np.uint8([(200, 40, 40), (40, 200, 40), (40, 40, 200), (200, 200, 40)])


def truth(seed):
    return np.random.default_rng(seed).integers(4, size=(3, 4)).astype(np.uint8).repeat(32, 0).repeat(32, 1)


def painted(label, seed):
    return (COLORS[label] + np.random.default_rng(seed).integers(30, size=(*label.shape, 3))).astype(np.uint8)


def scenes(root, count=30, wrong=(7,), label=truth):
    """In the wrong labels, the block at x=32..64 y=0..32 has the next class."""
    for index in range(count):
        own = label(index)
        put(root / f"images/{index}.jpg", painted(own, index))
        put(root.parent / f"predicted/{index}.png", own)
        own[:32, 32:64] = (own[:32, 32:64] + (index in wrong)) % 4
        put(root / f"masks/{index}.png", own)
    return root


def audited(root, html=None, backbone=None, top=20, **flags):
    options = AuditOptions(None if backbone else str(root.parent / "predicted"), backbone and str(backbone), top)
    return audit([root], {"jobs": 1} | (flags or {"classes": 4}), options, Outputs(None, True, html, None))[0]


def tiny_backbone(folder, kind="vit"):
    import torch
    import transformers

    torch.manual_seed(0)
    if kind == "vit":
        config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, patch_size=4)
    else:
        config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1], layer_type="basic")
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder
