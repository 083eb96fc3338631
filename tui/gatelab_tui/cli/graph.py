"""`gatelab graph`"""

import re
import shutil
import sys
from collections.abc import Iterator
from typing import Any

import click

from gatelab import Experiment, InputError
from gatelab.analysis.circuit.circuit import LR, STEPS, USUAL_LR, Circuit
from gatelab.analysis.circuit.document import document
from gatelab.analysis.circuit.examples import EXAMPLES
from gatelab.analysis.circuit.steps import Steps
from gatelab.experiments.session import Session
from gatelab.files.disk import write_bytes
from gatelab.files.exports.plots import plot_circuit
from gatelab.lab.settings import blaming
from gatelab.nn.optimizers import OPTIMIZERS
from gatelab.text.errors import quoted
from gatelab.text.numerals import exact
from gatelab.text.typesetting import typeset
from gatelab.text.values import Choice
from gatelab.text.wording import counted
from gatelab_tui.cli.check import mark
from gatelab_tui.cli.export import Files, file_option, force_option
from gatelab_tui.cli.launch import Opening, opens_app
from gatelab_tui.cli.options import FILE, checked, digits_option, json_option, print_json

_PAGE_WIDTH = 100  # of a drawing that goes to a file or a pipe


# An expression may start with a minus and hold an h, so it must be taken neither for an option nor for -h.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="[EXPRESSION] [NAME=VALUE]...", nargs=-1)
@click.option(
    "--example",
    metavar="NAME",
    callback=checked(Choice(EXAMPLES)),
    help=f"In place of an expression: {', '.join(EXAMPLES)}.",
)
@click.option(
    "--steps", metavar="N", callback=checked(STEPS), help="First descend so many steps, on all the inputs."
)
@click.option(
    "--lr", metavar="η", callback=checked(LR), help=f"The descent's learning rate.  [default: {USUAL_LR}]"
)
@click.option(
    "--optimizer",
    metavar="NAME",
    callback=checked(Choice(OPTIMIZERS)),
    help=f"{', '.join(OPTIMIZERS)}.  [default: sgd]",
)
@click.option(
    "--check", metavar="FILE", type=FILE, help="Check your numbers: lines such as `df/dW[1,2] = -0.3`."
)
@click.option("--text", "as_text", is_flag=True, help="Print every step, as it does into a pipe.")
@click.option("--markdown", is_flag=True, help="Print every step as Markdown with LaTeX.")
@file_option("plot", "The circuit, or with --steps the paths on the contours, as PNG, SVG or PDF.")
@force_option
@digits_option
@json_option
@opens_app
def graph(words: tuple[str, ...], digits: int, as_json: bool, **options: Any) -> Opening | None:
    """Step through backprop on any expression.

    \b
        gatelab graph 'q = x + y; q * z' x=-2 y=5 z=-4
        gatelab graph 'sum(relu(W @ x))' 'W=[[1, 2], [3, -4]]' 'x=[2, 1]'

    It has + - * / ^ @ .T, exp, ln, sqrt, sin, cos, abs, sigmoid, tanh, relu, max, min, sum, mean, softmax,
    conv and maxpool.
    """
    if words == ("-h",):
        click.echo(click.get_current_context().get_help())
        return None
    markdown = options["markdown"]
    if markdown and (as_json or options["check"] or options["as_text"]):
        raise InputError("it goes with none of --json, --check and --text", "markdown")
    plot = Files(options, may_move=False).paths.get("plot")
    steps, lr, optimizer = options["steps"], options["lr"], options["optimizer"]
    if options["example"] or not words:
        words = (EXAMPLES[options["example"] or ("first" if steps is None else "valley")], *words)
    start = _circuit(words)
    if steps is None and (lr is not None or optimizer):
        raise InputError("--lr and --optimizer are for a descent, so they need --steps")
    descent = None if steps is None else (steps, USUAL_LR if lr is None else lr, optimizer or "sgd")
    circuit = start.descended(*descent) if descent else start
    if plot:
        with blaming("plot"):
            write_bytes(plot, b"".join(plot_circuit(start, plot, descent)), overwrite=True)

    if options["check"]:
        sys.exit(mark(circuit, options["check"], as_json))
    if as_json:
        inputs = {name: point.value.tolist() for name, point in circuit.inputs.items()}
        print_json(circuit.as_json() | ({"inputs": inputs} if descent else {}))
    elif (
        markdown or plot or descent or options["as_text"] or not (sys.stdin.isatty() and sys.stdout.isatty())
    ):
        report = list(_report(circuit, digits, markdown))
        if descent:
            steps, lr, optimizer = descent
            report.insert(0, f"After {counted(steps, 'step')} of {optimizer} with η = {exact(lr)}:\n")
        text = "\n".join(report)
        click.echo(typeset(text) if markdown else text)
    else:
        return Opening(Session(Experiment(), expression=circuit.text, screen="Graph"))
    return None


def _circuit(words: tuple[str, ...]) -> Circuit:
    for word in words:
        if re.match(r"--[a-z]{2}", word):
            raise InputError(f"there is no option {quoted(word)}")
    expression, *settings = words
    values = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        if not (name and value):
            raise InputError(f"{quoted(setting)} is not of the form NAME=VALUE; put the expression in quotes")
        values[name.strip()] = value.strip().removesuffix(",")
    return Circuit(expression, **values)


def _report(circuit: Circuit, digits: int, markdown: bool) -> Iterator[str]:
    from gatelab_tui.drawing.circuit import fitting

    if circuit.fault:
        raise InputError(circuit.fault.text)
    steps = Steps(circuit)
    width = max(shutil.get_terminal_size().columns, _PAGE_WIDTH)
    drawing = fitting(steps, min(digits, 4), width, height=24, most_stretch=1)
    if drawing.width <= width and not markdown:
        yield from drawing.as_text()
        arrays = " An array shows its shape." * circuit.has_arrays
        yield f"\nEach value is on its wire, with its gradient beneath.{arrays}\n"
    yield from document(steps, digits, markdown)
