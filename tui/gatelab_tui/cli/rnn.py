"""`gatelab rnn` and its commands."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from gatelab import RECURRENT, Snapshot, Unrolled, findings
from gatelab.analysis.through_time.sentences import gradient_verdict
from gatelab.analysis.through_time.unrolled import norms
from gatelab.data.sequences import LENGTHS, REMEDIES
from gatelab.lab.session import Session
from gatelab.text.numerals import short
from gatelab.text.wording import aligned
from gatelab_tui import labels
from gatelab_tui.cli.explain import check_gradients, differences_option, epoch_option
from gatelab_tui.cli.export import file_options
from gatelab_tui.cli.launch import Opening, opens_app
from gatelab_tui.cli.options import digits_option, experiment, json_option, print_json, setting_options
from gatelab_tui.cli.progress import reach
from gatelab_tui.cli.report import outcome
from gatelab_tui.cli.sweep import run_sweep
from gatelab_tui.cli.train import run_training

_VARIED = ("length", "lr", "nnum", "whh", "clip")


@click.group(invoke_without_command=True)
@setting_options(RECURRENT)
@opens_app
def rnn(**settings: Any) -> Opening:
    """The RNN lab. With no command, it opens the app."""
    return Opening(Session.of(experiment(settings, RECURRENT)))


@rnn.command()
@setting_options(RECURRENT)
@epoch_option
@digits_option
@differences_option
@json_option
def explain(epoch: int, digits: int, differences: bool, as_json: bool, **settings: Any) -> None:
    """Follow the gradient back through one sequence."""
    now = reach(experiment(settings, RECURRENT), epoch)
    if now.epoch < epoch:
        raise click.ClickException(findings(now)[0].text)
    if differences:
        sys.exit(check_gradients(now, digits, as_json))
    if as_json:
        print_json(
            {"seed": now.settings.seed, "sequence": now.table.inputs[0].tolist()} | Unrolled(now).as_json()
        )
    else:
        click.echo("\n".join(_steps(now, digits)))


def _steps(now: Snapshot, digits: int) -> Iterator[str]:
    chain, size = Unrolled(now), "{}" if now.settings.nnum == (1,) else "‖{}‖"
    yield f"{labels.setup(now)}\n"
    names = [
        "t",
        "x",
        size.format("H"),
        size.format("factor"),
        "left",
        "linear",
        *map(size.format, ("dH", "dWhh", "dWxh")),
    ]
    factors = chain.factors if size == "{}" else norms(chain.factors)
    rows = [names]
    for t in reversed(range(chain.T + 1)):
        stepwise = [factors[t - 1], chain.dWhh_steps[t - 1], chain.dWxh_steps[t - 1]]
        factor, *shares = (value.text(digits) if t else "" for value in stepwise)
        H, left, linear, dH = (
            values[t].text(digits) for values in (chain.H, chain.left, chain.predicted, chain.dH)
        )
        rows.append([str(t), short(chain.x[t - 1]) if t else "", H, factor, left, linear, dH, *shares])
    yield from aligned([*rows, ["sum", *[""] * 6, chain.dWhh.text(digits), chain.dWxh.text(digits)]])
    yield "\nfactor is ∂H_t/∂H_(t−1), left is ‖∂H_T/∂H_t‖, and linear is ‖Whh^(T−t)‖."
    yield f"Y = {short(chain.output, digits)}, target {short(chain.target)}, loss {chain.loss.text(digits)}"
    if chain.output == chain.target:
        yield "Y equals its target to the last digit, so no error comes back."
    yield f"Spectral radius {chain.radius.text(digits)}, largest singular value {chain.singular.text(digits)}"
    yield gradient_verdict(chain)


@rnn.command()
@setting_options(RECURRENT)
@file_options
@json_option
def train(as_json: bool, **settings: Any) -> None:
    """Train on a task and print a report."""

    def report(initial: Snapshot, now: Snapshot) -> Iterator[str]:
        yield labels.setup(now)
        yield f"Epochs used: {now.epoch} of {now.settings.maxit} ({now.stop or 'interrupted'})"
        yield f"\nThe gradient at the start. {gradient_verdict(Unrolled(initial))}"
        yield f"The gradient at the end. {gradient_verdict(Unrolled(now))}"
        yield from outcome(now)

    run_training(RECURRENT, settings, as_json, report)


@rnn.command()
@setting_options(RECURRENT, repeatable=_VARIED)
@click.option("--runs", metavar="N", default="16", help="Starts for each combination.  [default: 16]")
@click.option("--remedies", is_flag=True, help="Also try an orthogonal Whh with clipping at 1.")
@json_option
def sweep(runs: str, remedies: bool, as_json: bool, **settings: Any) -> None:
    """Train many starts at each length: 5, 10, 20 and 40, unless you choose."""
    chosen = {name: settings.pop(name) for name in _VARIED}
    settings |= {name: values[0] for name, values in chosen.items() if len(values) == 1}
    vary = {"length": chosen["length"] or LENGTHS} | {
        name: values for name, values in chosen.items() if len(values) > 1
    }
    run_sweep(experiment(settings, RECURRENT), vary, runs, as_json, REMEDIES if remedies else None)
