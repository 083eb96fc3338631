"""Setting homework: a sheet for each student, and apart from them the key and the solutions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from gatelab.course.homework import roster, sheets
from gatelab.course.homework.class_list import ClassList, read_class_list
from gatelab.course.homework.drawing import GraphMaker, NetworkMaker, QuestionMaker
from gatelab.course.homework.handed_in import checked_text
from gatelab.course.homework.question import DECIMALS, USUAL, Question, ask_text
from gatelab.course.homework.roster import KeyEntry, key_bytes
from gatelab.course.marking.epochs import MOST_BY_HAND
from gatelab.files.disk import ExistsError, reporting_failure, write_bytes
from gatelab.lab.settings import DEFAULTS, blaming, flag
from gatelab.lab.setup import new_seed
from gatelab.text.errors import InputError, inside, quoted
from gatelab.text.reading import expanded
from gatelab.text.typesetting import lacking
from gatelab.text.values import Whole
from gatelab.text.wording import counted, listed, plain

SOLUTIONS = "solutions"  # their folder, beside the key
PRIVATE_FOLDER = 0o700  # the class may well share the lecturer's machine
PRINT = "print"
# One step from drawn weights has no use for these.
IDLE = ("init", "lim", "maxit", "conv", "shuffle", "whh", "radius", "forget_bias", "fresh", "sequences")


class Homework(NamedTuple):
    sheets: dict[str, Path]  # by student
    key: Path
    blanks: int  # on each sheet
    seed: int
    notes: list[str]
    out_of: int  # marks


def set_homework(
    students: str | PathLike[str] | Iterable[str],
    out: str | PathLike[str],
    rows: int | None = None,
    markdown: bool = False,
    freeze: str | Sequence[str] = (),
    overwrite: bool = False,
    graph: str | None = None,
    ask: str | Sequence[str] = (),
    same: bool = False,
    name_column: str | None = None,
    **settings: Any,
) -> Homework:
    """Write the sheets for `students`, a class list's file or the names. `settings` are an Experiment's."""
    with blaming("students"):
        if isinstance(students, str | PathLike):
            class_list = read_class_list(Path(students), name_column)
        else:
            class_list = ClassList({name: {} for name in roster.checked(map(str, students))})
    with blaming("rows"):
        rows = None if rows is None else Whole(1, MOST_BY_HAND)(rows)
    folder = expanded(Path(out))
    key = folder / "key.json"
    with reporting_failure("write", folder):
        if not overwrite and any((folder / name).exists() for name in (key.name, "sheets", SOLUTIONS, PRINT)):
            raise ExistsError(f"{plain(out)} holds homework already")
    settings = {name: value for name, value in settings.items() if value is not None}
    seed = DEFAULTS.changed(seed=settings.pop("seed", None)).seed
    seed = new_seed() if seed is None else seed
    ask = ask_text(ask) or USUAL
    maker: QuestionMaker
    if graph is None:
        used = {name: value for name, value in settings.items() if name not in IDLE} | {"seed": seed}
        maker = NetworkMaker(used, rows, [freeze] if isinstance(freeze, str) else freeze, ask, same)
    elif others := [*settings, *["rows"] * bool(rows), *["freeze"] * bool(freeze)]:
        raise InputError("it is for a network, and this sheet is of a Graph expression", others[0])
    else:
        maker = GraphMaker(graph, ask, same)
    shared = maker.question(Random(seed)) if same else None

    # Everything is drawn before anything is written, and the key first, so that no sheet is ever without it.
    entries = []
    texts: dict[Path, str] = {}
    paths = {}
    hidden: Counter[str] = Counter()
    for name, stem in roster.file_stems(class_list.students).items():
        question, unseen = shared or maker.question(Random(f"{seed} {name}"))
        hidden.update(sorted({mistake.code for mistake in unseen}))
        entries.append(KeyEntry(name, question.given, class_list.students[name]))
        paths[name] = folder / "sheets" / f"{stem}.txt"
        texts[paths[name]] = sheets.sheet(name, question)
        texts[folder / SOLUTIONS / f"{stem}.txt"] = sheets.solution(name, question, markdown=False)
        if markdown:
            texts[folder / PRINT / f"{stem}.md"] = sheets.printable(name, question)
            texts[folder / SOLUTIONS / f"{stem}.md"] = sheets.solution(name, question, markdown=True)

    _check_reads_back(texts[paths[name]], question)
    make_folder(folder / SOLUTIONS, PRIVATE_FOLDER)
    for inner in {path.parent for path in texts}:
        make_folder(inner)
    write_bytes(key, key_bytes(seed, entries), overwrite, private=True)
    for path, text in texts.items():
        write_bytes(path, text.encode(), overwrite, private=path.parent.name == SOLUTIONS)
    stale = set((folder / "sheets").glob("*.txt")) - set(paths.values())
    notes = [f"{quoted(title)} was taken for a title, and has no sheet." for title in class_list.titles]
    if markdown and (foreign := [name for name in paths if any(map(str.isalpha, lacking(name)))]):
        notes.append(f"pdflatex lacks some letters of {listed(foreign)}, and prints stand-ins for them.")
    if "weights" in settings and not same:
        notes.append("The weights file gave the network's shape. Each sheet has its own numbers.")
    notes += _notes(hidden, settings, stale)
    return Homework(paths, key, len(question.blanks), seed, notes, question.out_of)


def _check_reads_back(sheet: str, question: Question) -> None:
    """Check that the right answers would get full marks. Otherwise the class would find out."""
    exercise = question.exercise
    answers = [f"{exercise.name(term)} = {exercise.true(term):.9f}" for term in question.blanks]
    with inside("a sheet of this question could not be marked: "):
        marked = checked_text("\n".join([sheet, *answers]))
        if not marked.passes:
            raise InputError([*marked.paper.problems, "some of its names are too much alike"][0])


def make_folder(path: Path, mode: int = 0o777) -> None:
    with reporting_failure("make the folder", path):
        path.mkdir(mode, parents=True, exist_ok=True)


def _notes(hidden: Counter[str], settings: dict[str, Any], stale: set[Path]) -> list[str]:
    notes = [
        f"With these settings, {code} can go unseen at {DECIMALS} decimals on {counted(count, 'sheet')}."
        for code, count in hidden.items()
    ]
    if idle := [flag(name) for name in IDLE if name in settings]:
        notes.append(f"A sheet has no use for {listed(idle, len(idle))}.")
    if stale:
        notes.append(
            f"Left from before, and not in this key: {listed(sorted(plain(path) for path in stale))}."
        )
    return notes
