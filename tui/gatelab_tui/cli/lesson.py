"""`gatelab lesson`"""

from collections.abc import Iterable

import click

from gatelab import Experiment
from gatelab.experiments.session import Session
from gatelab_tui.cli.launch import Opening, opens_app
from gatelab_tui.cli.options import completing


def _lesson_names() -> Iterable[str]:
    from gatelab.course.lessons import shipped

    return shipped()


@click.command()
@click.argument("name", required=False, shell_complete=completing(_lesson_names, files=True))
@click.option("--list", "only_list", is_flag=True, help="Name the lessons and exit.")
@click.option("--record", "only_record", is_flag=True, help="Print your ticks as CSV, to hand in.")
@opens_app
def lesson(name: str | None, only_list: bool, only_record: bool) -> Opening | None:
    """Open a lesson by NAME, or your own .toml file."""
    from gatelab.course.lessons import Lesson, chapters
    from gatelab_tui.state.tutor import own_record

    if only_record and name:
        raise click.UsageError("--record takes no name; to make a file of it, add > FILE")
    if only_record:
        click.echo(own_record().as_csv().decode(), nl=False)
    elif only_list:
        for chapter, lessons in chapters().items():
            for one in lessons:
                click.echo(f"{one.name:15} {one.title:38} {chapter if one is lessons[0] else ''}".rstrip())
    else:
        return Opening(Session(Experiment(), screen="Lessons"), Lesson(name) if name else None)
    return None
