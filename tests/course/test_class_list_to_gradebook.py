"""The two ends of homework: the class list that goes in, and the download and the gradebook that follow."""

import csv
import io
import zipfile
from pathlib import Path

import pytest

import gatelab
import student
from data.test_readers import workbook
from gatelab import InputError, grade, set_homework
from gatelab.course.homework import submissions
from gatelab.course.homework.class_list import read_class_list

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (55),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"Lee, Ann",17,007,al,A,,
"Lee, Ann",18,008,al2,A,9.00,90
"Müller, Zoë",19,009,=zm,B,8.00,80
Total,,,,,17,170
"""
MOODLE = """"First name","Last name","ID number",Department,"Email address","Course total (Real)"
Ann,Lee,,,ann@example.org,-
Ann,Lee,,,lee@example.org,-
Zoë,Müller,,,zoe@example.org,7.00
"""
WORKSHEET = """Identifier,"Full name",Status,Grade,"Maximum Grade","Last modified (grade)"
"Participant 12","Ann Lee","No submission",,100.00,-
"Participant 13","Bob Ray","No submission",,100.00,-
"""


def names_in(text, column=None):
    Path("list.csv").write_text(text)
    return list(read_class_list(Path("list.csv"), column).students)


def papers(class_list):
    """Each student's sheet, rightly filled in."""
    Path("list.csv").write_text(class_list)
    made = set_homework("list.csv", "week 3", seed=1)
    return [student.filled(path.read_text()) for path in made.sheets.values()]


def zipped(files, how=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", how) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def graded(files):
    Path("in.zip").write_bytes(zipped(files))
    return grade("week 3/key.json", "in.zip")


def gradebook(cli, place="in.zip"):
    result = cli("homework", "grade", "week 3/key.json", place, "--gradebook", "book.csv")
    assert result.exit_code == 0 and not Path("book.csv").stat().st_mode & 0o077
    with Path("book.csv").open() as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    "text",
    [
        "Ann Lee\n\n  Bob  Ray \n# away: Cy\n",
        'Name\n"Ann Lee",,\nBob Ray,,\n,,\n',
        "Students\n\nid;Student name;mail\n1;Ann Lee;a@b\n2;Bob Ray;c@d",
        "Surname\tFirst name\nLee\tAnn\nRay\tBob",
        "#,Name\n1,Ann Lee\n2,Bob Ray",
        "| Name | Mail |\n|---|:-:|\n| Ann Lee | a@b |\n| Bob Ray | c@d |",
        "```csv\nname\nAnn Lee\nBob Ray\n```",
        "1. Ann Lee\n2. Bob Ray",
        "- Ann Lee\n- Bob Ray",
        "1,Ann Lee\n2,Bob Ray",
        "Ann Lee,a@b.c\nBob Ray,c@d.e",
        "Class list, autumn\nname,email\nAnn Lee,a@b\nBob Ray,c@d",
        "Nachname;Vorname;Matrikelnummer\nLee;Ann;123456\nRay;Bob;123457",
        "Prénom,Nom,Courriel\nAnn,Lee,a@b\nBob,Ray,c@d",
        "学号,姓名\n2024001,Ann Lee\n2024002,Bob Ray",
        "Opiskelija,Sposti\nAnn Lee,a@b\nBob Ray,c@d",
        "Name,Quiz\nAnn Lee,7\nBob Ray,8\nTotal,15",
    ],
)
def test_a_list_of_names_as_people_keep_it(text):
    assert names_in(text) == ["Ann Lee", "Bob Ray"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ann\nann", "'ann' comes twice"),
        ("\n\n", "no names"),
        ("Etunimi;Sukunimi\nAnn;Lee\nBob;Ray", "say which column has the names; there are Etunimi and"),
        ("id,name\n1,Ann\n2,", "has no name"),
        ("Perceptrons\n\nAnn\nBob\nCy", "'Perceptrons' is unlike the names"),
        ("Perceptrons\nLee, Ann\nRay, Bob\nYoung, Cy", "'Perceptrons' is unlike the names"),
        ("Matrikel\ns101\ns102\ns103", "'Matrikel' is unlike the names"),
    ],
)
def test_a_faulty_list_of_names_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        names_in(text)


@pytest.mark.parametrize(
    "title",
    [
        *("Class list", "CS 229, Fall 2026\n", "Tuesday's group:", "Perceptrons\n====", "Homework 3\nWeek 5"),
        *("Neural Networks", "Intro to AI\nSection B", "Student ID", "E-mail", "Perceptrons\nName"),
    ],
)
def test_a_title_above_the_names_is_not_a_name(title):
    assert names_in(f"{title}\nAnn Lee\nBob Ray\n") == ["Ann Lee", "Bob Ray"]


@pytest.mark.parametrize("names", [["Ann List", "Bob Ray"], ["Ann Lee 2", "Bob Ray"], ["AB123", "CD456"]])
def test_a_first_name_is_not_taken_for_a_title(names):
    assert names_in("\n\n".join(names)) == names


def test_a_line_that_was_taken_for_a_title_is_named():
    Path("names.txt").write_text("Lab Partner\nAnn Lee")
    assert set_homework("names.txt", "hw").notes == ["'Lab Partner' was taken for a title, and has no sheet."]


def test_a_flag_picks_the_column_of_names(cli):
    text = "Etunimi;Sukunimi\nAnn;Lee\nBob;Ray"
    assert names_in(text, "etunimi,Sukunimi") == names_in(text, "1,2") == ["Ann Lee", "Bob Ray"]
    assert "--name-column" in cli("homework", "set", "--students", "list.csv", "--out", "hw").stderr
    assert names_in("Opiskelija\nAnn Lee\nBob Ray", "Opiskelija") == ["Ann Lee", "Bob Ray"]
    with pytest.raises(InputError, match="there is no column 'Nimi'"):
        names_in(text, "Nimi")


@pytest.mark.parametrize(
    "rows", [[["Name", "ID"], ["Ann Lee", "s1001"], ["Bob Ray", "s1002"]], [["Ann Lee"], ["Bob Ray"]]]
)
def test_a_class_list_may_be_a_workbook(rows):
    Path("list.ods").write_bytes(workbook(students=rows))
    assert list(read_class_list(Path("list.ods")).students) == ["Ann Lee", "Bob Ray"]


def test_from_canvas_and_back(cli):
    first, second, third = papers(CANVAS)
    pasted = "".join(f"<p>{line}</p>" for line in third.replace("δ", "&delta;").splitlines())
    nameless = second.replace("student = Lee, Ann (18)", "")
    files = {"leeann_17_901_Lee, Ann (17).txt": first, "leeann_LATE_18_902_hw-1.txt": nameless}
    grades = graded(files | {"müllerzoë_19_text.html": pasted, "__MACOSX/._x": "junk"})
    assert grades.unreadable == [] and not any(one.notes for one in grades.students)
    assert gradebook(cli) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "week 3"],
        ["Points Possible", "", "", "", "", "17"],
        ["Lee, Ann", "17", "007", "al", "A", "17"],
        ["Lee, Ann", "18", "008", "al2", "A", "17"],
        ["Müller, Zoë", "19", "009", "'=zm", "B", "17"],
    ]


@pytest.mark.parametrize("is_unpacked", [False, True])
def test_from_moodle_and_back(cli, is_unpacked):
    first, _, third = papers(MOODLE)
    files = {
        "Ann Lee_31_assignsubmission_file/work/sheet.txt": first,
        "Zoë Müller_33_assignsubmission_file/all.zip": zipped({"mine.txt": third}),
        "Zoë Müller_33_assignsubmission_file/photo.jpg": bytes(range(256)),
    }
    assert [one.notes for one in graded(files).students] == [[], ["missing"], []]
    zipfile.ZipFile("in.zip").extractall("download")
    assert gradebook(cli, "download" if is_unpacked else "in.zip") == [
        ["First name", "Last name", "ID number", "Email address", "week 3"],
        ["Ann", "Lee", "", "ann@example.org", "17"],
        ["Ann", "Lee", "", "lee@example.org", "0"],
        ["Zoë", "Müller", "", "zoe@example.org", "17"],
    ]


def test_moodles_grading_worksheet_gets_the_columns_that_its_importer_needs(cli):
    ann, _ = papers(WORKSHEET)
    graded({"Participant_12_assignsubmission_file_a.txt": ann.replace("student = Ann Lee", "")})
    assert gradebook(cli)[:2] == [
        ["Identifier", "Full name", "Last modified (grade)", "Grade"],
        ["Participant 12", "Ann Lee", "-", "17"],
    ]


def test_a_sheet_under_another_students_name_is_noted_and_never_displaces_their_own(cli):
    ann, _, _ = papers("Ann Lee\nBob Ray\nCy Fox")
    spoiled = student.filled(Path("week 3/sheets/Ann Lee.txt").read_text(), ["no-bias"])
    files = {"raybob_2_7_Ann Lee.txt": spoiled, "leeann_1_8_x.txt": ann}
    ann, bob, cy = graded(files | {"foxcy_3_9_x.txt": ann.replace("Ann Lee", "Cy Fox")}).students
    assert (ann.score, bob.score) == (17, 0) and cy.score < 3
    assert "handed in under the name of Bob Ray" in ann.notes[1]
    assert "has the numbers of Ann Lee" in cy.notes[-1]
    assert (
        "Bob Ray: handed in the sheet of Ann Lee"
        in cli("homework", "grade", "week 3/key.json", "in.zip").stdout
    )


@pytest.mark.parametrize("content", [zipped({}), zipped({"a.txt": "nothing"}), b"PK not a zip"], ids=len)
def test_with_no_sheet_nothing_is_written(cli, content):
    papers("Ann")
    Path("in.zip").write_bytes(content)
    before = set(Path().rglob("*"))
    result = cli("homework", "grade", "week 3/key.json", "in.zip", "--marks", "m.csv", "--gradebook", "b.csv")
    assert result.exit_code == 2 and "no sheet" in result.stderr and set(Path().rglob("*")) == before


def test_a_zips_names_steer_no_path_and_its_size_is_limited(cli, monkeypatch):
    ann, bob = papers("Ann\nBob")
    before = set(Path().rglob("*"))
    grades = graded({"../up.txt": ann, "/top/\x1b[31m.txt": bob, "large.txt": "0" * 2_000_000})
    assert [one.score for one in grades.students] == [17, 17] and "\x1b" not in grades.students[1].sheet
    assert grades.unreadable == [("in.zip/large.txt", "it is larger than the limit of 1 MB")]
    assert set(Path().rglob("*")) - before == {Path("in.zip")} and not Path("../up.txt").exists()

    nested = zipped({"a.txt": ann})
    for _ in range(3):
        nested = zipped({"again.zip": nested})
    assert graded({"deep.zip": nested}).missing == ["Ann", "Bob"]
    assert "unusual way" in graded({"b.zip": zipped({"a.txt": ann}, zipfile.ZIP_BZIP2)}).unreadable[0].reason
    monkeypatch.setattr(submissions, "MOST_IN_ALL", 2 * len(ann))
    with pytest.raises(InputError, match="hold more than the limit"):
        graded(dict.fromkeys("abc", ann))
    monkeypatch.setattr(submissions, "MOST_FILES", 5)
    with pytest.raises(InputError, match="more files than the limit of 5"):
        graded(dict.fromkeys("abcdef", ""))


def test_a_zip_that_is_damaged_anywhere_gives_its_files_or_says_what_is_wrong():
    sound = zipped({"a/ann.txt": "Z(h1) = 0.5", "more.zip": zipped({"bob.txt": "Z(h1) = 0.5"})})
    for at in range(len(sound)):
        Path("in.zip").write_bytes(sound[:at] + bytes([sound[at] ^ 0x89]) + sound[at + 1 :])
        for found in submissions.submissions([Path("in.zip")]):
            assert found.problem or found.text == "Z(h1) = 0.5"


def test_no_student_is_lost_in_silence():
    def read(text, name_column=None):
        Path("class.csv").write_text(text)
        return read_class_list(Path("class.csv"), name_column)

    assert list(read("Last name,First name,Mark\nSum,Ann,1\nLee,Bo,2\nSum,,3\n").students) == [
        "Ann Sum",
        "Bo Lee",
    ]
    assert read("Ann,Lee\nBo,Chen\nCy,Day\n", "1,2").titles == ["Ann,Lee"]
    with pytest.raises(InputError, match="one to a line"):
        read("Ann Lee, Bo Chen, Cy Day\n")


def test_a_sheet_in_rich_text_is_named_and_not_marked():
    made = gatelab.set_homework(["Ann"], "rich", seed=1, ask="Delta(*)")
    assert made.blanks == 3
    sheet = made.sheets["Ann"]
    sheet.write_text("{\\rtf1\\ansi\n" + sheet.read_text().replace("\n", "\\\n") + "}")
    grades = gatelab.grade(made.key, sheet)
    assert grades.missing == ["Ann"] and "plain text" in grades.unreadable[0].reason


def test_the_key_of_another_week_is_refused():
    first, second = (gatelab.set_homework(["Ann", "Bo"], f"week{seed}", seed=seed) for seed in (1, 2))
    with pytest.raises(InputError, match="key of other homework"):
        gatelab.grade(first.key, second.sheets.values())
