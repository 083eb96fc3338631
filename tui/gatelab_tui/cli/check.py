"""`gatelab check`, and the `--check` of other commands"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gatelab import InputError
from gatelab.experiments.session import Session
from gatelab.lab.settings import blaming
from gatelab.text.errors import inside
from gatelab.text.reading import read_text
from gatelab.text.values import Number
from gatelab.text.wording import plain
from gatelab_tui.cli.launch import Opening, opens_app
from gatelab_tui.cli.options import FILE, checked, given, json_option, print_json, setting_options

if TYPE_CHECKING:
    from gatelab.course.checking import Worked

MOST_ANSWER_BYTES = 30_000_000
# These bear on training or on its start, and so not on the gradient that is checked.
_IDLE = (
    *("lr", "maxit", "conv", "batch", "shuffle", "optimizer", "momentum", "clip"),
    *("init", "lim", "freeze", "test"),
)


@click.command()
@click.argument("file", type=FILE, required=False)
@setting_options(idle=(*_IDLE, "cell", "corpus", "image"))
@click.option("--template", is_flag=True, help="Print a file to start from.")
@click.option("--explain", is_flag=True, help="Open Explain at the term that goes wrong.")
@click.option(
    "--seconds",
    metavar="X",
    default="5",
    callback=checked(Number(0.1, 3600)),
    help="How long your code may run.  [default: 5]",
)
@json_option
@opens_app
def check(
    file: Path | None, template: bool, explain: bool, seconds: float, as_json: bool, **options: Any
) -> Opening | None:
    """Run your own backprop, and name any mistake.

    FILE is Python, and has a function backprop(W, b, X, y) that returns dW and db. It is given a network and
    rows that are drawn so that each mistake shows, unless you choose them.
    """
    from gatelab.course.own_code import report

    if template == bool(file):
        raise InputError("give either the FILE that has your backprop, or --template for one to start from")
    if not file:
        click.echo(report.template(), nl=False)
        return None
    if explain and as_json:
        raise InputError("it opens the app, so it does not go with --json", "explain")
    settings = {name: value for name, value in given(options).items() if name not in _IDLE}
    result = report.check_file(file, seconds, **settings)
    if as_json:
        print_json(result.as_json())
        if result.error:
            click.echo("\n".join(map(plain, result.error.splitlines())), err=True)
    else:
        click.echo(result.text)
    if explain:
        session = Session(result.lab, screen="Explain", viewpoints={"Explain": result.viewpoint})
        return Opening(session, notice=result.summary)
    if result.term and not as_json:
        click.echo("\n--explain opens Explain there.")
    sys.exit(int(not result.passes))


def mark(worked: "Worked", path: Path, as_json: bool) -> int:
    """Check a file of answers. Gives the exit status."""
    from gatelab.course.checking import check_paper

    with blaming("check"):
        text = read_text(path, MOST_ANSWER_BYTES)
        with inside(f"{plain(path)}: "):
            result = check_paper(worked, text)
    if as_json:
        wrong = result.wrong
        first = wrong and {"where": wrong.where, "given": float(wrong.given), "expected": wrong.true}
        print_json(result._asdict() | {"wrong": first})
    else:
        click.echo(result.text)
    return int(not result.passes)
