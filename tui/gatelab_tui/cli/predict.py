"""`gatelab predict` and `gatelab sample`, which use a trained network."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from gatelab import InputError, Snapshot
from gatelab.files.session_reader import is_saved, load
from gatelab.lab.prediction import predict, trained
from gatelab.lab.sampling import copies, sample, writer
from gatelab.lab.settings import blaming
from gatelab.lab.weights.reader import as_weights
from gatelab.text.wording import plain
from gatelab_tui.cli.options import FILE, given, json_option, print_json
from gatelab_tui.cli.report import predictions

_weights_option = click.option(
    "--weights", type=FILE, metavar="FILE", required=True, help="A weights file, or a saved experiment."
)


@click.command("predict")
@_weights_option
@click.option("--data", type=FILE, metavar="FILE", required=True, help="The new rows. They need no target.")
@click.option("--activation", metavar="NAME", help="The hidden units', if the file does not name it.")
@click.option("--output-activation", metavar="NAME", help="The outputs', if the file does not name it.")
@json_option
def predict_rows(weights: Path, data: Path, as_json: bool, **settings: str | None) -> None:
    """Give a trained network's outputs for new rows."""
    network = _network(weights, given(settings))
    with blaming("data"):
        prediction = predict(network, data)
    if as_json:
        print_json({"outputs": prediction.outputs.tolist(), "classes": prediction.classes})
    else:
        click.echo("\n".join(predictions(prediction)))


def _network(file: Path, settings: dict[str, str]) -> Snapshot:
    with blaming("weights"):
        if not is_saved(file):
            return trained(file, **settings)
        if settings:
            raise InputError("a saved experiment has its own activations", min(settings))
        return trained(replace(as_weights(load(file).snapshot.weights), name=plain(file)))


@click.command("sample")
@_weights_option
@click.option("--corpus", type=FILE, metavar="FILE", help="The text that it was trained on, to count copies.")
@click.option("--count", metavar="N", help="How many lines to write.  [default: 10]")
@click.option("--start", metavar="TEXT", help="What each line begins with.")
@click.option("--temperature", metavar="X", help="Below 1 is safer, and above it bolder.  [default: 1]")
@click.option("--seed", metavar="N", help="The same seed gives the same lines.  [default: 0]")
@json_option
def sample_lines(weights: Path, corpus: Path | None, as_json: bool, **options: Any) -> None:
    """Have a network that was trained on a corpus write lines."""
    with blaming("weights"):
        has_corpus = is_saved(weights)
        if has_corpus and corpus:
            raise InputError("a saved experiment has its own", "corpus")
        now = load(weights).snapshot if has_corpus else writer(weights, corpus)
    lines = sample(now, **given(options))
    copied = copies(now, lines) if has_corpus or corpus else None
    if as_json:
        print_json({"samples": lines, "copies": copied})
        return
    click.echo("\n".join(lines))
    if copied is not None:
        click.echo(f"Copies of training lines: {copied:,} of {len(lines):,}.", err=True)
