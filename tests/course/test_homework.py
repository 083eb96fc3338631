"""From a list of names to marks. Each paper is worked by student.py, which shares no code with gatelab."""

import csv
import json
import os
import re
import shutil
from functools import partial
from pathlib import Path
from random import Random

import pytest

import gatelab
import student
from gatelab import InputError, check_sheet, grade

set_homework = partial(gatelab.set_homework, ask="*")  # these tests count on a blank for every step


def hand_in(sheet, *mistakes, to=None, **habits):
    path = Path(to or sheet)
    path.write_text(student.filled(Path(sheet).read_text(), mistakes, **habits))
    return path


@pytest.mark.parametrize("rows", [1, 3])
def test_sixty_papers_are_marked_and_named_rightly(cli, rows):
    names = [f"student {number}" for number in range(60)]
    Path("names.txt").write_text("\n".join(names))
    flags = ("--loss", "squared", "--rows", rows, "--seed", rows, "--ask", "*")
    setting = cli("homework", "set", "--students", "names.txt", "--out", "hw", *flags)
    assert (setting.exit_code, setting.stderr) == (0, "")
    sheets = [Path(f"hw/sheets/{name}.txt") for name in names]
    assert len({sheet.read_text().partition("# Inputs")[2] for sheet in sheets}) == 60

    kinds = [[], *([code] for code in student.MISTAKES if rows > 1 or code != "sum-not-mean")]
    made = [kinds[number % len(kinds)] for number in range(60)]
    for number, sheet in enumerate(sheets):
        hand_in(sheet, *made[number], rounds=number % 20 < 10, opposite_delta=number % 7 == 0)
    result = cli("homework", "grade", "hw/key.json", "hw/sheets", "--marks", "marks.csv", "--json").json
    assert [one["mistakes"] for one in result["students"]] == made

    # A mistake costs at most the answers that it is made in, since the rest follow.
    most_lost = {"no-half": 1, "updated-weight": 2 * rows, "wrong-source": 6, "sum-not-mean": 10}
    most_lost |= dict.fromkeys(["no-bias", "no-slope", "slope-of-z"], 3 * rows)
    for one in result["students"]:
        lost = one["out_of"] - one["score"]
        assert one["out_of"] == 19 + 9 * rows
        assert 0 < lost <= most_lost.get(one["mistakes"][0], 9) if one["mistakes"] else lost == 0
    with Path("marks.csv").open() as file:
        marks = [(row["name"], int(row["score"])) for row in csv.DictReader(file)]
    assert marks == [(one["name"], one["score"]) for one in result["students"]]
    assert result["common_mistakes"]["no-bias"] == made.count(["no-bias"])
    assert "without the bias" in Path("marks-feedback/student 1.feedback.txt").read_text()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"gate": "XOR", "rows": 4, "loss": "squared"},
        {"output_activation": "softmax", "activation": "tanh", "skip": True},
        {"loss": "mse", "outputs": 2, "activation": "relu", "output_activation": "linear", "nnum": 3},
        {"nnum": "2,2", "activation": "tanh,sigmoid", "loss": "squared"},
        {"batch": 2, "optimizer": "momentum", "l2": 0.1, "loss": "squared"},
        {"nnum": 0, "freeze": ["biases"]},
        {"activation": "linear", "output_activation": "tanh"},
        {"dataset": "blobs", "rows": 3, "reduction": "sum", "lr": 0.1, "features": "products"},
    ],
    ids=str,
)
def test_each_mistake_is_named_in_any_network(settings):
    made = set_homework(["Ann", "Bob"], "hw", seed=3, markdown=True, **settings)
    assert made.notes == []
    for rounds, sheet in zip((True, False), made.sheets.values()):
        right = hand_in(sheet, to="mine.txt", rounds=rounds).read_text()
        assert check_sheet("mine.txt").passes
        for mistake in student.MISTAKES:
            is_made = hand_in(sheet, mistake, to="mine.txt", rounds=rounds).read_text() != right
            assert check_sheet("mine.txt").mistakes == [mistake] * is_made


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"optimizer": "adam", "batch": 1},
        {"activation": "step", "nnum": 0},
        {"activation": "silu", "l1": 0.1},
    ],
    ids=str,
)
def test_a_solution_earns_full_marks_and_is_kept_from_the_class(settings):
    set_homework(["Ann"], "hw", seed=1, **settings)
    assert grade("hw/key.json", "hw").students[0].score == 0
    (ann,) = grade("hw/key.json", shutil.copy("hw/solutions/Ann.txt", ".")).students
    assert (ann.score, ann.mistakes) == (ann.out_of, [])
    assert [Path(path).stat().st_mode & 0o077 for path in ("hw/key.json", "hw/solutions")] == [0, 0]


def test_a_mistake_that_cannot_show_is_reported():
    notes = set_homework(["Ann"], "hw", lr=1, seed=1).notes
    assert notes == ["With these settings, no-learning-rate can go unseen at 4 decimals on 1 sheet."]


def test_a_seed_gives_a_student_the_same_sheet_whoever_else_is_listed():
    first = set_homework(["Ann", "Bob"], "one", seed=4).sheets["Bob"].read_text()
    assert first == set_homework(["Bob", "Cy"], "two", seed=4).sheets["Bob"].read_text()


def test_check_hints_and_never_gives_a_value(cli):
    sheet = set_homework(["Ann"], "hw", loss="squared", seed=1).sheets["Ann"]
    blank = cli("homework", "check", sheet)
    assert blank.exit_code == 1 and "0 of 28.\nNot done: Z(h1)" in blank.stdout
    text = student.filled(sheet.read_text(), ["no-slope"])
    Path("mine.txt").write_text(re.sub(r"(?m)^(C|new b\(Y\)) = .*", r"\1 = 7.7777", text))
    for flags in ((), ("--json",)):
        result = cli("homework", "check", "mine.txt", *flags)
        assert result.exit_code == 1 and "without the activation's slope" in result.stdout
        assert "Work it again: C = " in result.stdout and not re.search(r"\.\d", result.stdout)
    assert cli("homework", "check", hand_in(sheet)).exit_code == 0


def test_fewer_decimals_than_were_asked_for_are_not_right():
    sheet = set_homework(["Ann"], "hw", seed=1).sheets["Ann"]
    marked = check_sheet(hand_in(sheet, decimals=2, rounds=False))
    assert marked.score < 14 and "too few digits" in marked.hints and marked.mistakes == []


def test_altering_the_given_numbers_gains_nothing():
    sheet = set_homework(["Ann"], "hw", seed=1).sheets["Ann"]
    sheet.write_text(re.sub(r"(?m)^([wb]\(.*\)) = .*", r"\1 = 0", sheet.read_text()))
    marked = check_sheet(hand_in(sheet))
    assert not marked.passes and "has been changed" in marked.hints
    grades = grade("hw/key.json", sheet)
    assert grades.altered == ["Ann"] and grades.students[0].score == 0


def test_zeros_that_follow_from_a_made_up_zero_earn_nothing():
    sheet = set_homework(["Ann"], "hw", seed=1).sheets["Ann"]
    given = student.given_on(sheet.read_text())
    text = re.sub(r"(?m)^([δ∂].*) = .*", r"\1 = 0", hand_in(sheet).read_text())
    sheet.write_text(re.sub(r"(?m)^new (.*) = .*", lambda line: f"new {line[1]} = {given[line[1]]}", text))
    assert check_sheet(sheet).score == 7  # the forward pass and the loss


@pytest.mark.parametrize("guess", ["1", "0", "0.5", "-1"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"loss": "squared", "rows": 2}, {"optimizer": "adam"}, {"activation": "relu", "l2": 0.1}],
    ids=str,
)
def test_one_number_in_every_blank_earns_only_the_blanks_that_have_that_answer(guess, settings):
    for sheet in set_homework(["Ann", "Bob"], "hw", seed=1, **settings).sheets.values():
        true = student.Student(student.given_on(sheet.read_text()), [], float).answers.values()
        sheet.write_text(re.sub(r"(?m)^([^#\n]*?) =$", rf"\1 = {guess}", sheet.read_text()))
        marked = check_sheet(sheet)
        assert marked.score == sum(abs(value - float(guess)) < 1e-4 for value in true)
        assert marked.mistakes == ["unknown"] and "✓" not in marked.hints


class Slipping(student.Student):
    def __init__(self, given, slips):
        self.slips = slips
        super().__init__(given, [], float)

    def write(self, name, value):
        return super().write(name, value + 0.0123 * (name in self.slips))


@pytest.mark.parametrize("slips", [["Z(h1)"], ["h2", "δ(Y)"], ["Z(h1)", "Y", "δ(h2)", "∂C/∂b(Y)"]])
def test_a_few_slips_cost_one_mark_each(slips):
    sheet = set_homework(["Ann"], "hw", seed=1).sheets["Ann"]
    answers = Slipping(student.given_on(sheet.read_text()), slips).answers
    filled = re.sub(
        r"(?m)^([^#\n]*?) =$", lambda blank: f"{blank[0]} {answers[blank[1]]:.4f}", sheet.read_text()
    )
    sheet.write_text(filled)
    assert check_sheet(sheet).score == 28 - len(slips)


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam"])
def test_honest_rounding_earns_full_marks(optimizer):
    names = [f"student {number}" for number in range(6)]
    made = set_homework(names, "hw", seed=2, optimizer=optimizer, batch=1, loss="squared", l2=0.1)
    for number, sheet in enumerate(made.sheets.values()):
        hand_in(sheet, rounds=number > 0)
    assert all(one.score == one.out_of for one in grade(made.key, "hw/sheets").students)


@pytest.mark.parametrize(
    ("settings", "stated"),
    [
        ({"l2": 0.1}, ["Biases have no penalty", "leave the penalty out", "λ2 = 0.1"]),
        ({"l1": 0.1}, ["Biases have no penalty", "λ1 = 0.1"]),
        ({"l2": 0.1, "freeze": "layer1"}, ["a rate of 0 holds it still", "new w(Y,h1) = w(Y,h1) − η·g"]),
        ({"activation": "relu"}, ["its slope is the one just to the left"]),
        ({"optimizer": "adam"}, ["old m of b(Y) = ", "t = 10", "Keep all the digits of m and s"]),
    ],
    ids=str,
)
def test_a_sheet_states_the_conventions_that_it_is_marked_by(settings, stated):
    sheet = set_homework(["Ann"], "hw", seed=1, markdown=True, **settings).sheets["Ann"].read_text()
    assert [words for words in [*stated, "keeps its marks"] if words not in sheet] == []
    assert stated[0].split(" b(")[0] in Path("hw/print/Ann.md").read_text()


def test_an_altered_target_is_not_taken_for_the_output():
    sheet = set_homework(["Ann"], "hw", seed=1).sheets["Ann"]
    sheet.write_text(re.sub(r"(?m)^y = .*", "y = 0.5", hand_in(sheet).read_text()))
    (ann,) = grade("hw/key.json", sheet).students
    assert (ann.score, ann.notes) == (28, ["altered: y"])


@pytest.mark.parametrize("retyped", [str.lower, str.upper, lambda text: text.replace(".", ",")])
def test_a_retyped_sheet_is_marked_the_same(retyped):
    sheet = set_homework(["Ann"], "hw", seed=1).sheets["Ann"]
    sheet.write_text(retyped(hand_in(sheet, "update-sign").read_text()), encoding="utf-16")
    (ann,) = grade("hw/key.json", sheet).students
    assert (ann.score, ann.mistakes, ann.notes) == (19, ["update-sign"], [])
    assert check_sheet(sheet).score == 19


def test_no_sheet_stops_the_rest(cli):
    sheets = set_homework(["Ann", "Bob", "Cy", "Di", "Ed", "Flo"], "hw", seed=1).sheets
    Path("in").mkdir()
    hand_in(sheets["Ann"], "no-bias", to="in/Ann.txt")
    hand_in(sheets["Ann"], to="in/Ann again.txt")
    Path("in/Bob.txt").write_bytes(Random(1).randbytes(5000))
    text = hand_in(sheets["Di"]).read_text()
    Path("in/upload.txt").write_text(text + "h1 = 0.1234\nwhat = ever\n")
    Path("in/stranger.txt").write_text(text.replace("student = Di", "student = Zed"))
    Path("in/Ed.txt").symlink_to(Path("hw/solutions/Ed.txt").absolute())
    os.mkfifo("in/Flo.txt")
    result = cli("homework", "grade", "hw/key.json", "in", "in/Ann.txt", "gone.txt", "--json")
    assert result.exit_code == 0
    assert [one["score"] for one in result.json["students"]] == [25, 0, 0, 27, 0, 0]
    assert (result.json["missing"], result.json["doubled"]) == (["Bob", "Cy", "Ed", "Flo"], ["Ann"])
    unreadable = {Path(file["sheet"]).stem for file in result.json["unreadable"]}
    assert unreadable == {"Bob", "Ed", "Flo", "stranger", "gone"}
    report = cli("homework", "grade", "hw/key.json", "in").stdout
    assert all(words in report for words in ("Missing: Bob; Cy", "Ann: doubled", "'Zed' is not in the key"))


def test_names_stay_text_and_cannot_steer_a_path(cli):
    names = [
        "../../up",
        "/top/down",
        "=1+1",
        "-a",
        "a/b",
        "a_b",
        "CON",
        "Zoë O'Neil",
        "x #1 = y",
        "李雷",
        "$*b*",
    ]
    Path("names.txt").write_text("\n".join([*names, "\x1b[31mred", "é" * 200]))
    cli("homework", "set", "--students", "names.txt", "--out", "hw", "--markdown")
    for sheet in Path("hw/sheets").iterdir():
        hand_in(sheet)
    result = cli("homework", "grade", "hw/key.json", "hw/sheets", "--marks", "marks.csv")
    assert "Marked 13 of 13 students, with a mean of 17.0" in result.stdout
    folders = {str(path.parent) for path in Path().rglob("*") if path.is_file()}
    assert folders == {".", "hw", "hw/sheets", "hw/solutions", "hw/print", "marks-feedback"}
    with Path("marks.csv").open() as file:
        written = [row["name"] for row in csv.DictReader(file)]
    assert written[:12] == [*("'" * (name[0] in "=-") + name for name in names), "?[31mred"]
    assert r"Student: \$\*b\*" in Path("hw/print/__b_.md").read_text()


def test_nothing_is_overwritten_unasked(cli):
    Path("names.txt").write_text("Lee, Ann")
    setting = ("homework", "set", "--students", "names.txt", "--out", "hw")
    grading = ("homework", "grade", "hw/key.json", "hw/sheets", "--marks")
    assert [cli(*setting).exit_code, cli(*grading, "marks.csv").exit_code] == [0, 0]
    key = Path("hw/key.json").read_text()
    assert "--force" in cli(*setting).stderr and "--force" in cli(*grading, "marks.csv").stderr
    assert cli(*grading, "hw/key.json", "--force").exit_code == 2
    assert Path("hw/key.json").read_text() == key and json.loads(key)["students"][0]["name"] == "Lee, Ann"


def test_only_the_lecturer_can_read_answers_and_marks_whatever_was_there_before(cli):
    Path("names.txt").write_text("Ann")
    Path("back").mkdir()
    for _ in range(2):
        for path in Path().rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)
        cli("homework", "set", "--students", "names.txt", "--out", "hw", "--markdown", "--force")
        cli(
            "homework",
            "grade",
            "hw/key.json",
            "hw/sheets",
            "--marks",
            "m.csv",
            "--feedback",
            "back",
            "--force",
        )
        private = {str(path) for path in Path().rglob("*.*") if not path.stat().st_mode & 0o077}
        solutions = {"hw/solutions/Ann.txt", "hw/solutions/Ann.md"}
        assert private >= {"hw/key.json", "m.csv", "back/Ann.feedback.txt", *solutions}
    assert "hw/sheets/Ann.txt" not in private


def mangled(text, random):
    pieces = [*'=\n#[](-,"\0²٣Y', "9" * 30, "e999", "nan", "[row 2]"]
    for _ in range(random.randint(1, 6)):
        at = random.randrange(len(text))
        text = text[:at] + random.choice(["", *pieces]) + text[at + random.choice([0, 1, 3, 30]) :]
    return text


@pytest.mark.parametrize("seed", range(4))
def test_a_mangled_sheet_is_marked_or_refused(seed):
    random = Random(seed)
    sheet = set_homework(["Ann"], "hw", seed=seed, rows=1 + seed % 2).sheets["Ann"]
    text = hand_in(sheet).read_text()
    for _ in range(12):
        sheet.write_text(mangled(text, random))
        grades = grade("hw/key.json", sheet)
        assert grades.students[0].score > 0 or grades.unreadable
        try:
            assert check_sheet(sheet).hints
        except InputError as error:
            assert "Ann.txt is not a" in str(error)


def test_a_sheet_with_far_too_many_lines_is_not_read():
    sheet = set_homework(["Ann"], "hw", seed=1).sheets["Ann"]
    sheet.write_text(sheet.read_text() + "C = 1\n" * 5000)
    assert "more than 2,290 lines" in grade("hw/key.json", sheet).unreadable[0].reason
