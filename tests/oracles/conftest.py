"""The libraries run without their compiled and graphical parts, which no reader of data needs."""

import sys
from importlib.machinery import ModuleSpec
from unittest.mock import MagicMock

import pytest


@pytest.fixture
def library(monkeypatch, tmp_path):
    for name, value in {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "NO_ALBUMENTATIONS_UPDATE": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    def load(name, without=()):
        for module in without:
            monkeypatch.setitem(sys.modules, module, MagicMock(__spec__=ModuleSpec(module, None)))
        return pytest.importorskip(name)

    return load
