"""Each command's `--help`."""

import re
import shlex

import pytest
from make import run

from labelcheck.cli.app import build


def commands(command, words=()):
    if not hasattr(command, "commands"):
        return {" ".join(words): command}
    return {
        key: leaf for name, each in command.commands.items() for key, leaf in commands(each, (*words, name)).items()
    }


COMMANDS = commands(build())


@pytest.mark.parametrize("name", COMMANDS)
def test_it_lists_each_flag_once(name):
    listed = re.findall(r"^  (?:-\w, )?(--[\w-]+)", run(*name.split(), "--help").stdout.partition("Options:")[2], re.M)
    flags = [flag for parameter in COMMANDS[name].params for flag in parameter.opts if flag.startswith("--")]
    assert sorted(listed) == sorted([*flags, "--help"])


def test_the_examples_parse():
    examples = {name: re.search(rf"Example: labelcheck {name} ([^<\n]+)", each.help) for name, each in COMMANDS.items()}
    assert examples["scan"]
    for name, example in examples.items():
        if example:
            COMMANDS[name].make_context(name, shlex.split(example[1]))


def test_no_summary_is_cut_short():
    listed = " ".join(run("--help").stdout.split())
    assert [name for name, each in COMMANDS.items() if " " not in name and each.help.split("\n")[0] not in listed] == []


def test_only_the_called_command_is_built():
    assert list(build(["scan", "fix"]).commands) == ["scan"]
    assert "Did you mean 'scan'" in run("scna").stderr
