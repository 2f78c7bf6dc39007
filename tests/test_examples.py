"""Every code block in the docs runs. A page's blocks run in order, in one folder, as a reader would try them.

If a new example names a new file, add that file to `example_files.py`.
"""

import importlib.util
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
import yaml
from audit_sets import tiny_backbone
from example_files import DATASET, make_files
from make import put, run

import labelcheck
from labelcheck.cli.app import build

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

# These need another machine, so they are only parsed.
REMOTE = re.compile(r"://|scheduler")
# Their Python blocks are only compiled here. `test_recipes.py` and the tests in `packed/` run them.
FRAGMENTS = ("architecture.md", "packed.md")
OTHER_PROGRAMS = {"git", "pip", "pipx", "pre-commit"}


def command_of(arguments):
    """The command that the first arguments name, and the arguments that are left for it."""
    command = build(arguments)
    while hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    return command, arguments


class Reader:
    """Has a method for each language of a code block."""

    def __init__(self, page):
        self.page = page
        # What the examples take for granted.
        self.names = {"labelcheck": labelcheck, "root": Path("data"), "pairs": [("data/0.jpg", "data/0.png")]}
        exec(DATASET, self.names)

    def sh(self, code):
        for line in code.replace("\\\n", " ").splitlines():
            words = [word for word in shlex.split(line, comments=True) if not re.match(r"[A-Z_]+=", word)]
            if not words or words[0] in OTHER_PROGRAMS:
                continue
            if words[0] in ("labelcheck", "scripts/run"):
                self._labelcheck(words[1:], line)
            else:
                assert (PROJECT / words[words[0] == "python"]).is_file(), line

    def _labelcheck(self, words, line):
        arguments = [str(Path(word).expanduser()) if word.startswith("~") else word for word in words]
        piped = ""
        if arguments[-2:-1] == [">"]:
            arguments = arguments[:-2]
        if arguments[-2:-1] == ["<"]:
            arguments, piped = arguments[:-2], Path(arguments[-1]).read_text()
        command, rest = command_of(arguments)
        command.make_context(command.name, list(rest))
        if command.name == "review" and not {"--keep", "--drop", "--import"} & {*rest}:
            with subprocess.Popen([sys.executable, "-m", "labelcheck", *arguments], stdout=subprocess.PIPE) as server:
                said = server.stdout.readline()
                server.terminate()
            assert b"http://127.0.0.1" in said
        elif command.name == "audit" and "--predictions" not in rest:
            if importlib.util.find_spec("transformers"):
                assert run(*arguments, "--backbone", tiny_backbone("backbone")).returncode == 0
        elif not REMOTE.search(line):
            done = run(*arguments, input=piped)
            assert done.returncode in (0, 1), f"{line}\n{done.stderr}"

    def python(self, code):
        compiled = compile(code, self.page.name, "exec")
        if self.page.name in FRAGMENTS or REMOTE.search(code):
            return
        if "torch" in code:
            if not importlib.util.find_spec("torch"):
                return
            import torch

            self.names |= {"torch": torch, "logits": torch.zeros(1, 19, 8, 8), "target": torch.eye(8)[None].long()}
        exec(compiled, self.names)

    def toml(self, code):
        done = run("scan", "data", "--config", put(Path("data/example.toml"), code), "--no-quarantine")
        assert done.returncode in (0, 1), f"{code}\n{done.stderr}"

    def yaml(self, code):
        for job in yaml.safe_load(code).get("jobs", {}).values():
            for step in job["steps"]:
                self.sh(step.get("run", ""))

    def json(self, code):
        json.loads(code)


@each_page
def test_the_code_blocks_run(page, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setattr(sys, "path", list(sys.path))  # `probe` adds to it.
    blocks = [(language, dedent(code)) for language, code in BLOCK.findall(page.read_text()) if language != "text"]
    make_files(page.name, "".join(code for _, code in blocks))
    reader = Reader(page)
    for language, code in blocks:
        assert hasattr(reader, language), f"mark this block as sh, python, toml, yaml, json or text:\n{code}"
        getattr(reader, language)(code)


@each_page
def test_commands_in_sentences_exist(page):
    """They are often not whole, so only their names and flags are checked."""
    for line in re.findall(r"`labelcheck ([^`]+)`", BLOCK.sub("", page.read_text())):
        command, rest = command_of(line.split())
        flags = {"--help", *(flag for parameter in command.params for flag in parameter.opts)}
        assert {word for word in rest if word.startswith("--")} <= flags, line
