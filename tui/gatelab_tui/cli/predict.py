"""`gatelab predict`"""

import click

from gatelab.lab.prediction import Prediction, predict, trained
from gatelab.lab.settings import blaming
from gatelab.text.numerals import short
from gatelab.text.wording import aligned
from gatelab_tui.cli.options import given, json_option, print_json


@click.command("predict")
@click.option("--weights", metavar="FILE", required=True, help="A weights file, such as train --json prints.")
@click.option("--data", metavar="FILE", required=True, help="The new rows. They need no target.")
@click.option("--activation", metavar="NAME", help="The hidden units', if the file does not name it.")
@click.option("--output-activation", metavar="NAME", help="The outputs', if the file does not name it.")
@json_option
def predict_rows(weights: str, data: str, as_json: bool, **settings: str | None) -> None:
    """Give a trained network's outputs for new rows."""
    network = trained(weights, **given(settings))
    with blaming("data"):
        prediction = predict(network, data)
    if as_json:
        print_json({"outputs": prediction.outputs.tolist(), "classes": prediction.classes})
    else:
        click.echo("\n".join(_listing(prediction)))


def _listing(prediction: Prediction) -> list[str]:
    table = prediction.table
    columns = [["line", *(f"{line:.0f}" for line in prediction.rows.lines)]]
    if prediction.classes is not None:
        title = table.encoding.targets[0].name if table.encoding.targets[0].words else "class"
        columns.append([title, *(name or "a tie" for name in prediction.classes)])
    for name, outputs in zip(prediction.output_names, prediction.outputs.T):
        columns.append([name, *(f"{y:.5f}" if table.classes else short(y, 6) for y in outputs)])
    return aligned(list(zip(*columns)))
