"""Grading a class. The key decides each question, and no one sheet can stop the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from gatelab.course.homework import roster
from gatelab.course.homework.handed_in import MarkedSheet, question_of, sheet_lines
from gatelab.course.homework.question import CHECKSUM
from gatelab.course.homework.roster import read_key
from gatelab.course.homework.setting import PRINT, PRIVATE_FOLDER, SOLUTIONS, make_folder
from gatelab.course.homework.submissions import Senders, Submission, submissions
from gatelab.files.disk import check_writable, same_file, write_bytes
from gatelab.text.errors import InputError, inside, quoted
from gatelab.text.reading import expanded
from gatelab.text.typesetting import csv_bytes
from gatelab.text.wording import listed, plain

Place = str | PathLike[str]
_STUDENT_LINE = re.compile(r'^[ \t"]*student[ \t\xa0]*[=:\t](.*)', re.IGNORECASE | re.MULTILINE)
_CHECKSUM_LINE = re.compile(rf"^{CHECKSUM} = (\d+)", re.MULTILINE)


@dataclass
class Student:
    name: str
    score: int
    out_of: int
    mistakes: list[str] = field(default_factory=list)
    not_done: int = 0
    sheet: str | None = None  # the file that was marked
    notes: list[str] = field(default_factory=list)  # for the lecturer to look into
    feedback: str = ""
    listed: dict[str, str] = field(default_factory=dict)  # the class list's cells that identify them


class Unreadable(NamedTuple):
    sheet: str
    reason: str


@dataclass
class Grades:
    students: list[Student] = field(default_factory=list)  # all who are in the key, in its order
    missing: list[str] = field(default_factory=list)
    doubled: list[str] = field(default_factory=list)
    altered: list[str] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    title: str = "score"  # of the scores' column in a gradebook

    @property
    def common_mistakes(self) -> dict[str, int]:
        """How many students made each, the most common first."""
        return dict(Counter(code for student in self.students for code in student.mistakes).most_common())

    def write(
        self,
        marks: Place | None = None,
        feedback: Place | None = None,
        overwrite: bool = False,
        gradebook: Place | None = None,
    ) -> None:
        """Write the marks as CSV, a folder with each student's feedback, and a CSV for Canvas or Moodle."""
        if not any(student.sheet for student in self.students):  # the wrong folder or key was given
            why = "".join(f"; {file.sheet}: {file.reason}" for file in self.unreadable[:1])
            raise InputError(f"no sheet of this key was found, so nothing was written{why}")
        files: dict[Path, bytes] = {}
        if gradebook:
            files[Path(gradebook)] = csv_bytes(self._gradebook())
        if marks:
            header = ["name", "score", "out_of", "mistakes", "not_done", "notes"]
            rows = [
                [one.name, one.score, one.out_of, " ".join(one.mistakes), one.not_done, "; ".join(one.notes)]
                for one in self.students
            ]
            files[Path(marks)] = csv_bytes([header, *rows])
        for path in files:
            check_writable(path, overwrite)
        if feedback:
            make_folder(expanded(Path(feedback)), PRIVATE_FOLDER)
            stems = roster.file_stems(student.name for student in self.students)
            for student in self.students:
                # Not NAME.txt, so that feedback can never take the place of a sheet.
                path = Path(feedback, f"{stems[student.name]}.feedback.txt")
                check_writable(path, overwrite)
                files[path] = f"{student.name}\n\n{student.feedback}\n".encode()
        for path, content in files.items():
            write_bytes(path, content, overwrite, private=True)

    def _gradebook(self) -> list[list[object]]:
        """The class list's own identifying columns, and one for the score."""
        header = list(self.students[0].listed) or ["name"]
        is_worksheet = "Last modified (grade)" in header  # Moodle's, which finds the scores by their heading
        rows: list[list[object]] = [[*header, "Grade" if is_worksheet else self.title]]
        if "ID" in header and header[-1] == "Section":  # Canvas's
            rows.append(["Points Possible", *[""] * len(header[1:]), self.students[0].out_of])
        return rows + [[*(one.listed.values() or [one.name]), one.score] for one in self.students]


class _Copy(NamedTuple):
    """One of the sheets that bear a student's name."""

    file: Submission
    marked: MarkedSheet
    is_own: bool  # did nobody else hand it in?
    has_own_name: bool  # is the file named as it was handed out?

    @property
    def claim(self) -> tuple[bool, ...]:
        """What decides which copy counts. Its score does not, or handing in several tries would pay."""
        return self.is_own, not self.marked.paper.altered, self.marked.checked > 0, self.has_own_name


def grade(key: Place, sheets: Place | Iterable[Place]) -> Grades:
    """Grade a class. `sheets` are files, folders or zips, such as Moodle's and Canvas's downloads."""
    entries = read_key(Path(key))
    senders = Senders({name: entry.listed for name, entry in entries.items()})
    by_name = {roster.identity(name): name for name in entries}
    by_checksum = {entry.given.get(CHECKSUM): name for name, entry in entries.items()}
    grades = Grades(title=plain(expanded(Path(key)).absolute().parent.name))

    files: dict[str, list[Submission]] = defaultdict(list)
    notes: dict[str, list[str]] = defaultdict(list)
    checksums: dict[str, str] = {}  # on each student's sheet
    tried: set[str] = set()  # who handed in something that cannot be read
    for file in submissions(map(Path, [sheets] if isinstance(sheets, str | PathLike) else sheets)):
        sent_by = senders.of(file)
        try:
            _check_not_the_lecturers(file, Path(key))
            owner = _owner(file, by_name, sent_by)
        except InputError as error:
            grades.unreadable.append(Unreadable(file.where, plain(error)))
            tried.update(sent_by)
            continue
        files[owner].append(file)
        if sent_by and owner not in sent_by:
            notes[owner].append(f"handed in under the name of {listed(sent_by)}: {file.where}")
            for sender in sent_by:
                notes[sender].append(f"handed in the sheet of {owner}: {file.where}")
        if checksum := _CHECKSUM_LINE.search(file.text):
            checksums[owner] = checksum[1]
            if checksum[1] != entries[owner].given.get(CHECKSUM) and checksum[1] in by_checksum:
                notes[owner].append(f"has the numbers of {by_checksum[checksum[1]]}: {file.where}")
    if len(checksums) > 1 and by_checksum.keys().isdisjoint(checksums.values()):
        raise InputError(f"no sheet has the numbers that {plain(key)} set; is it the key of other homework?")

    for name, stem in roster.file_stems(entries).items():
        with inside(f"{plain(key)} is damaged, in the question for {name}: "):
            question = question_of(entries[name].given)
            blanks = len(question.blanks)
        student = Student(name, 0, question.out_of, not_done=blanks, listed=entries[name].listed)
        copies = []
        for file in files[name]:
            try:
                marked = MarkedSheet(question, sheet_lines(file.text, question.exercise.most_lines))
                is_own = name in (senders.of(file) or [name])
                copies.append(_Copy(file, marked, is_own, Path(file.names[-1]).stem == stem))
            except InputError as error:
                grades.unreadable.append(Unreadable(file.where, plain(error)))
                tried.add(name)
        if copies:
            _enter(grades, student, copies)
        else:
            student.notes.append("unreadable" if name in tried else "missing")
            student.feedback = (
                "Your sheet could not be read." if name in tried else "No sheet of yours was found."
            )
            grades.missing.append(name)
        student.notes += notes[name]
        grades.students.append(student)
    return grades


def _check_not_the_lecturers(file: Submission, key: Path) -> None:
    """Refuse the lecturer's own files. A solution has every answer, so it would earn full marks."""
    folder = file.path.resolve().parent if file.path and not file.problem else None
    if file.names[-2:-1] == (SOLUTIONS,) or (folder and same_file(folder, key.with_name(SOLUTIONS))):
        raise InputError("it is one of the solutions")
    if folder and same_file(folder, key.with_name(PRINT)):
        raise InputError("it is a sheet for printing")


def _owner(file: Submission, by_name: dict[str, str], sent_by: list[str]) -> str:
    """Whose sheet it is: by its `student` line, or failing that by who handed it in."""
    if file.problem:
        raise InputError(file.problem)
    found = _STUDENT_LINE.search(file.text)
    typed = found[1][: 4 * roster.MOST_CHARACTERS].strip() if found else ""
    for name in (typed, typed.partition(" #")[0], typed.strip('",;')):
        if roster.identity(name) in by_name:
            return by_name[roster.identity(name)]
    if "=" not in file.text:
        raise InputError("it has no lines of the form name = value")
    if len(sent_by) == 1:
        return sent_by[0]
    raise InputError(f"{quoted(typed)} is not in the key" if typed else "it names no student")


def _enter(grades: Grades, student: Student, copies: list[_Copy]) -> None:
    best = max(copies, key=lambda copy: copy.claim)
    marked = best.marked
    student.score = marked.score
    student.mistakes = marked.mistakes
    student.not_done = len(marked.not_done)
    student.sheet = best.file.where
    student.feedback = marked.corrections
    if others := [copy.file.where for copy in copies if copy is not best]:
        grades.doubled.append(student.name)
        student.notes.append(f"doubled: marked {student.sheet}, and not {listed(others)}")
    if marked.paper.altered:
        grades.altered.append(student.name)
        student.notes.append(f"altered: {listed(marked.paper.altered)}")
    if marked.paper.problems:
        student.notes.append(f"left out: {plain(marked.paper.problems[0])}")
