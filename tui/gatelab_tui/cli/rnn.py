"""`gatelab rnn`: the usual commands with the settings for sequences, and an `explain` of its own."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from gatelab import RECURRENT, InputError, Snapshot, Unrolled
from gatelab.analysis.through_time.sentences import GATE_NAMES, gradient_verdict, step_back
from gatelab.analysis.through_time.time_step import TimeStep
from gatelab.analysis.through_time.unrolled import unrolled
from gatelab.analysis.through_time.wide import Wide
from gatelab.analysis.verdict import diagnosis
from gatelab.analysis.worked.tidying import sides
from gatelab.experiments.session import Session
from gatelab.graph.arithmetic import Calculation, written
from gatelab.lab.settings import blaming
from gatelab.nn.layout import Place, span
from gatelab.text.numerals import short
from gatelab.text.values import Whole
from gatelab.text.wording import aligned, counted
from gatelab_tui import labels
from gatelab_tui.cli.check import mark
from gatelab_tui.cli.compare import compare
from gatelab_tui.cli.explain import check_gradients, differences_option, epoch_option
from gatelab_tui.cli.launch import Opening, opens_app
from gatelab_tui.cli.options import (
    FILE,
    digits_option,
    experiment,
    json_option,
    print_json,
    setting_options,
    with_defaults,
)
from gatelab_tui.cli.progress import reach
from gatelab_tui.cli.sweep import sweep
from gatelab_tui.cli.train import train
from gatelab_tui.cli.why import why


@click.group(invoke_without_command=True)
@setting_options(RECURRENT)
@opens_app
def rnn(**settings: Any) -> Opening:
    """The RNN lab. With no command, it opens the app."""
    return Opening(Session.of(experiment(settings, RECURRENT)))


@rnn.command()
@setting_options(RECURRENT)
@epoch_option
@click.option("--step", metavar="T", help="Work the time step that ends at T, forward and back.")
@click.option(
    "--parameter", metavar="NAME", help="The weight to work that step for, such as h2.x or f1.bias."
)
@click.option(
    "--check",
    "answers",
    metavar="FILE",
    type=FILE,
    help="Check your numbers for the first sequence, such as `h1[2] = 0.5`, or for its --step.",
)
@digits_option
@differences_option
@json_option
def explain(
    epoch: int,
    step: str | None,
    parameter: str | None,
    answers: Path | None,
    digits: int,
    differences: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Follow the gradient back through one sequence."""
    lab = experiment(settings, RECURRENT)
    if answers and differences:
        raise InputError("choose one of --check and --gradient-check")
    if parameter and step is None:
        raise InputError("it chooses what --step works out, so it needs --step", "parameter")
    with blaming("step"):
        t = None if step is None else Whole(1, lab.settings.length)(step)
    if step and not lab.snapshot.model.cell:
        raise InputError("it needs a network that is one cell; without it, each layer's δ is listed", "step")
    index = _cell_parameter(lab.snapshot, parameter) if step else 0
    now = reach(lab, epoch)
    if now.epoch < epoch:
        raise click.ClickException(diagnosis(now).text)
    if answers:
        from gatelab.course.checking import on_first_sequence
        from gatelab.course.marking.time_steps import TimeStepExercise

        sys.exit(mark(TimeStepExercise(Unrolled(now), t) if t else on_first_sequence(now), answers, as_json))
    if differences:
        sys.exit(check_gradients(now, digits, as_json))
    place = now.layout.place(index)
    if not as_json:
        listing = _every_step if now.model.cell else _every_layer
        lines = _one_step(now, t, place, digits) if t else listing(now, digits)
        click.echo("\n".join([f"{labels.setup(now)}\n", *lines]))
        return
    result = {"seed": now.settings.seed, "sequence": now.table.inputs[0].tolist()}
    result |= unrolled(now, 0).as_json() if now.model.cell else {"deltas": _deltas_by_time(now)}
    print_json(result | ({"step": _one_step_as_json(now, t, place)} if t else {}))


def _cell_parameter(now: Snapshot, name: str | None) -> int:
    with blaming("parameter"):
        index, *others = now.layout.select(name or 0)
        if others or index >= now.layout.blocks[-1].start:
            raise InputError(f"give one of the cell's own weights, such as {now.layout.name(0)}")
    return index


for command in (train, why, compare):
    rnn.add_command(with_defaults(command, RECURRENT))

_sweep = with_defaults(sweep, RECURRENT, repeatable=True)
_sweep.epilog = "Unless they are given, the lengths are 5, 10, 20 and 40, or with gates 10, 20, 40 and 100."
_remedies = click.option("--remedies", is_flag=True, help="Also try an orthogonal Whh with clipping at 1.")
rnn.add_command(_remedies(_sweep))


def _deltas_by_time(now: Snapshot) -> dict[str, list[float]]:
    """The length of each layer's δ at each time from 1, on the first sequence. Any network has these."""
    return {
        span(block.units): np.hypot.reduce(np.abs(layer.delta[..., 0]), axis=-1).tolist()
        for block, layer in zip(now.layout.blocks, now.trace.layers)
        if layer.delta.ndim == 3
    }


def _every_layer(now: Snapshot, digits: int) -> Iterator[str]:
    deltas = _deltas_by_time(now)
    times = range(now.settings.length, 0, -1)
    rows = [[str(t), *(short(sizes[t - 1], digits) for sizes in deltas.values())] for t in times]
    yield from aligned([["t", *(f"‖δ({units})‖" for units in deltas)], *rows])
    yield "\nδ is ∂C/∂Z of a layer's units at the time t, on the first sequence."
    yield "The Jacobians and --step need a network that is one cell, such as --cell gru."


def _every_step(now: Snapshot, digits: int) -> Iterator[str]:
    chain = Unrolled(now)
    yield from _table(chain, digits)
    memory = chain.cell.states[-1]
    yield f"\nleft is ‖∂{memory}_T/∂{memory}_t‖. Each left, times the factor beside it, is the next one down."
    yield f"J is one step's Jacobian, ∂{memory}_t/∂{memory}_(t−1)."
    if chain.cell.gated:
        yield f"direct is its path through the gate {chain.cell.keeps}, and rest is all its others."
        yield "‖J‖ ≤ direct + ‖rest‖." if chain.units > 1 else "J = direct + rest."
        yield "plain is what is left without the gates."
        gates = ", ".join(f"{letter} {GATE_NAMES[letter]}" for letter in chain.gates)
        yield f"Gates{', as means over the units' * (chain.units > 1)}: {gates}."
    else:
        yield "linear is ‖Whh^(T−t)‖, which would be left without the activation's slope."
    if chain.dWhh.mantissa.size > 1:
        yield "The last line has the norm of the steps' sum, which is ≤ the sum of their norms."
    yield f"Y = {chain.Y.text(digits)}, target {short(chain.target)}, loss {chain.loss.text(digits)}"
    if chain.output == chain.target and chain.error.mantissa:
        yield f"Y rounds to its target, but an error of {chain.error.text(digits)} still comes back."
    if not chain.cell.gated:
        radius = chain.radius.text(digits)
        yield f"Spectral radius {radius}, largest singular value {chain.singular.text(digits)}"
    yield gradient_verdict(chain)


def _table(chain: Unrolled, digits: int) -> list[str]:
    """A line for each time, from the last to the first, and then the sums."""
    size = ("{}" if chain.units == 1 else "‖{}‖").format

    def by_time(values: Wide) -> list[str]:
        return [*reversed(values.texts(digits)), ""]

    def by_step(values: Wide, total: str = "") -> list[str]:
        return [*reversed(values.texts(digits)), "", total]

    columns = {"t": [*map(str, range(chain.T, -1, -1)), "sum" if chain.dWhh.mantissa.size == 1 else "‖sum‖"]}
    for name, values in zip(chain.model.inputs, chain.x.reshape(chain.T, -1).T):
        columns[name] = [*map(short, values[::-1].tolist()), "", ""]
    for letter, values in chain.gates.items():
        columns[letter] = [*(f"{mean:.3f}" for mean in values.mean(axis=1)[::-1].tolist()), "", ""]
    for name, state in chain.states.items():
        columns[size(name)] = by_time(state.lengths)
    columns[size("J")] = by_step(chain.splits.whole)
    if chain.cell.gated:
        columns["direct"] = by_step(chain.splits.direct)
        columns[size("rest")] = by_step(chain.splits.rest)
    columns["left"] = by_time(chain.left)
    columns["factor"] = by_step(chain.ratios)
    if chain.cell.gated:
        columns["plain"] = by_time(chain.ungated.left)
        size = "‖{}‖".format  # each weight's gradient has a part for every gate
    else:
        columns["linear"] = by_time(chain.predicted)
    columns["dH" if chain.units == 1 else "‖dH‖"] = by_time(chain.dH.lengths)
    columns[size("dWhh")] = by_step(chain.dWhh_steps.lengths, chain.dWhh.text(digits))
    columns[size("dWxh")] = by_step(chain.dWxh_steps.lengths, chain.dWxh.text(digits))
    return list(aligned([list(columns), *map(list, zip(*columns.values()))]))


def _one_step(now: Snapshot, t: int, place: Place, digits: int) -> Iterator[str]:
    chain = Unrolled(now)
    worked = TimeStep(chain, t)
    of_units = f"unit {place.unit + 1} of {counted(chain.units, 'unit')}"
    yield f"Forward from time {t - 1} to time {t}, for {of_units}\n"
    yield from _arithmetic(worked.forward(place.unit), digits)
    scale = f", with gradients in units of 1e{worked.power}" if worked.power else ""
    yield f"Back from time {t} to time {t - 1}{scale}\n"
    yield from _arithmetic(worked.back(place), digits)
    yield step_back(chain, t - 1, digits)


def _one_step_as_json(now: Snapshot, t: int, place: Place) -> dict[str, object]:
    worked = TimeStep(unrolled(now, 0), t)

    def values(calculations: list[Calculation]) -> dict[str, float]:
        """The keys call the loss L."""
        return {written(each.result, None).replace("∂C/", "∂L/"): each.result.value for each in calculations}

    forward = values(worked.forward(place.unit))
    return {"time": t, "forward": forward, "back": values(worked.back(place)), "back_power": worked.power}


def _arithmetic(calculations: list[Calculation], digits: int) -> Iterator[str]:
    for calculation in calculations:
        name, middle, result = sides(calculation, digits)
        first, *others = [*(f"= {side}" for side in middle), result]
        yield from (f"  {name} {first}", *(f"  {' ' * len(name)} {line}" for line in others), "")
