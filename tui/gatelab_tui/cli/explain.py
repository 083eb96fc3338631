"""`gatelab explain`"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from gatelab import InputError, Snapshot, WorkedEpoch, gradient_check
from gatelab.analysis.gradient_check import Checked, summary
from gatelab.analysis.verdict import diagnosis
from gatelab.lab.settings import blaming
from gatelab.text.numerals import short
from gatelab.text.typesetting import typeset
from gatelab.text.values import Whole
from gatelab.text.wording import aligned
from gatelab_tui import labels
from gatelab_tui.cli.check import mark
from gatelab_tui.cli.options import (
    FILE,
    checked,
    digits_option,
    experiment,
    json_option,
    print_json,
    setting_options,
)
from gatelab_tui.cli.progress import INTERRUPTED, Progress, reach

epoch_option = click.option(
    "--epoch", metavar="N", default="0", callback=checked(Whole()), help="Train N epochs first."
)
differences_option = click.option(
    "--gradient-check", "differences", is_flag=True, help="Check each gradient by central differences."
)


@click.command()
@setting_options()
@epoch_option
@digits_option
@click.option("--markdown", is_flag=True, help="Print Markdown with LaTeX.")
@click.option(
    "--check",
    "answers",
    metavar="FILE",
    type=FILE,
    multiple=True,
    help="Check your numbers: lines such as `Z(h1) = 0.5`, any part of the JSON, or a library's gradients.",
)
@click.option(
    "--chain", "weight", metavar="WEIGHT", help="Print only the chain rule for one weight, such as h1.x2."
)
@differences_option
@json_option
def explain(
    epoch: int,
    digits: int,
    markdown: bool,
    answers: tuple[Path, ...],
    weight: str | None,
    differences: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Work through one epoch, term by term."""
    from gatelab.analysis.worked.document import chain_document, document

    if sum(map(bool, (markdown, answers, differences))) > 1 or (markdown and as_json):
        raise InputError(
            "choose one of --markdown, --check and --gradient-check; --json goes with the last two"
        )
    if weight is not None and (answers or differences or as_json):
        raise InputError("it prints text or --markdown, and goes with no check and no --json", "chain")
    if len(answers) > 1:
        raise InputError("it takes one file; `gatelab homework grade` marks a whole class", "check")
    lab = experiment(settings)
    if (end := reach(lab, epoch + 1)).epoch <= epoch:
        raise click.ClickException(diagnosis(end).text)
    now = lab.seek(epoch)
    if answers:
        sys.exit(mark(WorkedEpoch(now), answers[0], as_json))
    if differences:
        sys.exit(check_gradients(now, digits, as_json))
    worked = WorkedEpoch(now)
    if as_json:
        import msgspec

        print_json(worked.as_json(lambda part: msgspec.Raw(msgspec.json.encode(part))))
        return
    blocks: Iterable[str] = document(worked, labels.setup(now), digits, markdown)
    if weight is not None:
        with blaming("chain"):
            blocks = ["\n".join(chain_document(worked, labels.setup(now), weight, digits, markdown)).rstrip()]
    for block in [typeset("\n".join(blocks))] if markdown else blocks:
        click.echo(block)


def check_gradients(now: Snapshot, digits: int, as_json: bool) -> int:
    """Print each gradient beside its central difference, and give the exit status."""
    results: list[Checked] = []
    with Progress() as progress:
        while len(results) < now.layout.size and not progress.interrupted:
            results += gradient_check(now, [len(results)])
            progress.show(f"{len(results):,} of {now.layout.size:,} gradients")
    if as_json:
        print_json({"gradients": [result._asdict() for result in results]})
    else:
        rows = [
            [name, short(ours, digits), short(theirs, digits), outcome]
            for name, ours, theirs, outcome in results
        ]
        click.echo("\n".join([*aligned([["", "backprop", "differences", ""], *rows]), summary(results)]))
    return (
        INTERRUPTED if progress.interrupted else int(any(result.outcome == "differs" for result in results))
    )
