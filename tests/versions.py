"""Two versions of a dataset, as folders or as commits."""

import os
import shutil
import subprocess

import numpy as np
from make import FOUR, pairs, put, stripes

from labelcheck.changes.diffing import diff
from labelcheck.report.outputs import Outputs


def relabelled(label, table):
    return np.uint8([table.get(value, value) for value in range(256)])[label]


def two(root, changes=(), label=stripes):
    """`changes` has a table of new ids for some samples."""
    old = pairs(root / "v1", label)
    new = shutil.copytree(old, root / "v2")
    for index, table in dict(changes).items():
        put(new / f"masks/{index}.png", relabelled(label(index), table))
    return old, new


def compared(*paths, since=None, html=None, **flags):
    flags = {"jobs": 1} | (flags or {"classes": FOUR[1], "ignore": 255})
    return diff(list(map(str, paths)), since, flags, Outputs(None, True, html, None))[0]


def git(root, *arguments):
    settings = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "maintenance.auto=false")
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *settings, *map(str, arguments)], cwd=root, check=True, capture_output=True, env=environment)


def committed(root):
    git(root, "init", "--template=")
    git(root, "add", "-A")
    git(root, "commit", "-m", "Data")
    return root
