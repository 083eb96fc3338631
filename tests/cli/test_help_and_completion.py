import os
import re
import subprocess
from pathlib import Path

import click
import pytest

from gatelab_tui.cli import gatelab
from terminal import GATELAB, Terminal


def every_command(command=gatelab, words=()):
    yield words, command
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from every_command(command.get_command(context, name), (*words, name))


def test_every_help_page_names_all_its_flags_in_small_groups(cli):
    for words, command in every_command():
        page = cli(*words, "--help").stdout
        flags = {name for option in command.params for name in option.opts if name.startswith("--")}
        assert flags <= set(re.findall(r"--[\w-]+", page)), words
        assert max(len(re.findall(r"^  -", group, re.M)) for group in page.split("\n\n")) <= 14, words


def test_the_first_page_explains_only_the_main_settings(cli):
    page = cli("--help").stdout
    assert "--lr X" in page and "--l2 X" not in page and len(re.findall(r"^  -", page, re.M)) < 16
    assert "PyTorch's is glorot" in " ".join(cli("train", "--help").stdout.split())


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tr", "plain,train"),
        ("train --opti", "plain,--optimizer"),
        ("train --optimizer a", "plain,adam"),
        ("-g xn", "plain,XNOR"),
        ("rnn train --whh o", "plain,orthogonal"),
        ("lesson wire", "plain,wire-xor"),
        ("train --data ir", "file,ir"),
        ("open e", "file,e"),
        ("follow c", "file,c"),
    ],
)
def test_what_tab_offers(typed, offered):
    asking = {"_GATELAB_COMPLETE": "bash_complete", "COMP_WORDS": f"gatelab {typed}"}
    asking["COMP_CWORD"] = str(len(typed.split()))
    assert subprocess.check_output([GATELAB], env=os.environ | asking, text=True).split() == [offered]


def test_completion_in_a_real_shell():
    path = {"PATH": f"{Path(GATELAB).parent}:{os.environ['PATH']}"}
    with Terminal("--norc", command="bash", env=path) as shell:
        shell.expect("ready 2", 'eval "$(gatelab completion bash)"; echo ready $((1 + 1))\r')
        shell.expect("gatelab train --optimizer rmsprop", "gatelab tra\t--optim\trm\t")
