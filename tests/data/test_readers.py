import gzip
import io
import zipfile

import numpy as np
import pytest

import reference
from gatelab import Experiment, InputError
from gatelab.data.readers import as_sheet, read_body

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]
BODY = "0,0,0\n0,1,1\n1,0,1\n1,1,0\n"


def numbers(table):
    return table.inputs.tolist(), table.targets.tolist()


def cells(sheet):
    return {column.name: [column.text(value) for value in column.values] for column in sheet.columns}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a,b,y\n" + BODY, "a b y"),
        (BODY.strip(), "x1 x2 y"),
        ("\ufeffWeek 3;;\r\nA;B;F\r\nFALSE;false;False\r\nF;T;t\r\n;;\r\n1;0;1\r\n1,0;1,0;0,0\r\n", "A B F"),
        ("a,b,y\r" + BODY.replace("\n", "\r"), "a b y"),
        ("Week,3\n\na\tb\ty\n" + BODY.replace(",", "\t") + "\t\t\n", "a b y"),
        ("Week,3,\na,b,y\n" + BODY, "a b y"),
        ("sep=;\na;b;y\n" + BODY.replace(",", ";"), "a b y"),
        ("My table\n0 0  0\n0 1  1\n1 0  1\n1 1  0\n", "x1 x2 y"),
        ("Week 3 table\nx y F\n" + BODY.replace(",", " "), "x y F"),
        ("a b y\n-----\n" + BODY.replace(",", " "), "a b y"),
        ('"a", "b,c", "y",\n0, 0, 0,\n0, 1, 1,\n1, 0, 1,\n1, 1, 0,\n', "a b,c y"),
        (",,,\n,X,Y,Z\n,0,0,0\n,0,1,1\n,1,0,1\n,1,1,0\n", "X Y Z"),
        ("x,y,f\nF,F,F\nF,T,T\nT,F,T\nT,T,F\n", "x y f"),
        ("X,Y,F\nF,F,F\nF,T,T\nT,F,T\nT,T,F\n", "X Y F"),
        ("F,F,F\nF,T,T\nT,F,T\nT,T,F\n", "x1 x2 y"),
        ("# a,b,y\n" + BODY, "a b y"),
        ("a b -> y\n0 0 -> 0\n0 1 -> 1\n1 0 -> 1\n1 1 -> 0\n", "a b y"),
        ("0,0 => 0\n0,1 => 1\n1,0 => 1\n1,1 => 0\n", "x1 x2 y"),
        ("0,0 | 0\n0,1 | 1\n1,0 | 1\n1,1 | 0\n", "x1 x2 y"),
        ("(0, 0) : 0\n(0, 1) : 1\n(1, 0) : 1\n(1, 1) : 0\n", "x1 x2 y"),
        ("[0, 0, 0],\n[0, 1, 1],\n[1, 0, 1],\n[1, 1, 0]\n", "x1 x2 y"),
        ("0 0 0;\n0 1 1;\n1 0 1;\n1 1 0;\n", "x1 x2 y"),
        ("# made by numpy\n# a b y\n" + BODY.replace(",", " "), "a b y"),
        ("#a,b,y\n" + BODY, "a b y"),
        ("a,b,y\nvolts,amperes,watts\n" + BODY, "a b y"),
        ("a,b,y\nV,V,\n" + BODY, "a b y"),
        ("a,b,y\n(V),(A),(W)\n" + BODY, "a b y"),
        ("inputs,,output\na,b,y\n" + BODY, "a b y"),
        ("0,1,2\n" + BODY, "0 1 2"),
        ("0,1,target\n" + BODY, "0 1 target"),
        ("a,b,y\n0,0,0\n0,1,1\na,b,y\n1,0,1\n1,1,0\n", "a b y"),
        ("a,b,y\n" + BODY + "\nSource: the notes\n", "a b y"),
        ("a,b,y\n" + BODY + "Total,2,2\n", "a b y"),
        ("a,b,y,\n0,0,0,\n0,1,1,check this\n1,0,1,\n1,1,0,\n", "a b y"),
        ("a,,b,y\n0,,0,0\n0,,1,1\n1,,0,1\n1,,1,0\n", "a b y"),
        ("a\tb\ty\n0\t0\t0\n0\t\t1\t1\n1\t0\t1\n1\t1\t0\n", "a b y"),
        ("a,b,y,Remarks\n0,0,0,ok\n0,1,1,\n1,0,1,ok\n1,1,0,again\n", "a b y"),
        # Row labels
        (",a,b,y\n7,0,0,0\n2,0,1,1\n5,1,0,1\n0,1,1,0\n", "a b y"),
        (",a,b,y\n0,0,0,0\n1,0,1,1\n0,1,0,1\n1,1,1,0\n", "a b y"),
        (",0,1,2\n3,0,0,0\n2,0,1,1\n1,1,0,1\n0,1,1,0\n", "0 1 2"),
        ('"a" "b" "y"\n"1" 0 0 0\n"2" 0 1 1\n"3" 1 0 1\n"4" 1 1 0\n', "a b y"),
        ('"","a","b","y"\n"p",0,0,0\n"q",0,1,1\n"r",1,0,1\n"s",1,1,0\n', "a b y"),
        ("Id,a,b,y\n1,0,0,0\n2,0,1,1\n3,1,0,1\n4,1,1,0\n", "a b y"),
        ("#,a,b,y\n1,0,0,0\n2,0,1,1\n3,1,0,1\n4,1,1,0\n", "a b y"),
        # Markdown
        (
            "# My gate\n\nSome prose, with a comma.\n\n| a | b | **y** |\n|:-:|---|--:|\n| 0 | 0 | 0 |\n"
            "| 0 | 1 | 1 |\n| 1 | 0 | 1 |\n| 1 | 1 | `0` |\n\nMore.\n\n| c | d |\n|---|---|\n| 1 | 1 |\n",
            "a b y",
        ),
        ("|a|b|a\\|b|\n|-|-|-|\n|0|0|0|\n|0|1|1|\n|1|0|1|\n|1|1|0|\n", "a b a|b"),
        ("a | b | y\n--- | --- | ---\n" + BODY.replace(",", " | "), "a b y"),
        ("a|b|y\n" + BODY.replace(",", "|"), "a b y"),
        # Logisim, Digital and espresso
        ("# Table\n\nA[1..0] | Q\n~~~~~~~~~~~\n  00 | 0 # off\n  1 | 1\n  10 | 1\n  3 | 0\n", "A1 A0 Q"),
        ("a b | y\n----|--\n0 0 | 0\n0 1 | 1\n1 0 | 1\n1 1 | 0\n", "a b y"),
        ("a,b|y\n0,0|0\n0,1|1\n1,0|1\n1,1|0\n", "a b y"),
        ('"a","b","|","y"\n0,0,"|",0\n0,1,"|",1\n1,0,"|",1\n1,1,"|",0\n', "a b y"),
        ('"B[1..0]",,"|","y"\n0,0,"|",0\n0,1,"|",1\n1,0,"|",1\n1,1,"|",0\n', "B1 B0 y"),
        ("A,B,,Y\n1,0,,1\n0,1,,1\n", "A B Y"),
        ("# xor\n.i 2\n.o 1\n.p 2\n10 1\n0 1 4\n.e\nignored", "x1 x2 y"),
        (".i 2\n.o 1\n.ilb p q\n.type r\n00\n0\n11|0\n", "p q y"),
        # ARFF
        ("@relation r\n@attribute a {0,1}\n@ATTRIBUTE b real\n@attribute y {n,y}\n@data\n0,0,n\n0,1,y % on\n"
         "1,0,'y'\n{0 1, 1 1}\n", "a b y"),
    ],
)  # fmt: skip
def test_a_table_as_people_save_it(read, text, names):
    table = read(text)
    assert numbers(table) == XOR
    assert " ".join(table.input_names + table.target_names) == names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(read, encoding):
    assert read(f"Größe,ação,y\n{BODY}".encode(encoding)).input_names == ("Größe", "ação")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b\n0,5 1,5\n2 3,25\n", {"a": ["0.5", "2"], "b": ["1.5", "3.25"]}),
        ("a;b\n1.200,5;0,5\n1.300;1,234\n", {"a": ["1200.5", "1300"], "b": ["0.5", "1.234"]}),
        ('a,b\n"$1,200",12%\n−3,1e-1\n', {"a": ["1200", "-3"], "b": ["0.12", "0.1"]}),
        ('a,b\n"1,20,000",1 Kg\n"90,000",2kg\n', {"a": ["120000", "90000"], "b": ["1", "2"]}),
        ("a,b\n9 sqft,1 year\n8 sqft,2 years\n7 sqft,?\n", {"a": ["9", "8", "7"], "b": ["1", "2", "?"]}),
        ("a,b\n2 door,1a\n4 door,2a\n", {"a": ["2 door", "4 door"], "b": ["1a", "2a"]}),
        ("a,b\nY,m\ny,M\nY,M\nN,F\n", {"a": ["Y", "Y", "Y", "N"], "b": ["M", "M", "M", "F"]}),
        ("'a','b'\n'1.5','p, q'\n'2','r'\n", {"a": ["1.5", "2"], "b": ["p, q", "r"]}),
        ("a,b,c\n1,2,3\n2,4,5\n6,3,7\n1,1,1\nSumme,10,16\n",
         {"a": list("1261"), "b": list("2431"), "c": list("3571")}),
        ("a,b\n1,2\n2,4\n6,3\n1,1\n\n10,10\n", {"a": list("1261"), "b": list("2431")}),
        ("a,b\n1,2\n2,4\n3,6\n4,8\n10,20\n", {"a": [*"1234", "10"], "b": [*"2468", "20"]}),
        ("a,b\nMin,2\nBo,4\nMax,3\nAverage,3\n", {"a": ["Min", "Bo", "Max"], "b": list("243")}),
        ('a,b\n"1,200",0.5\n900,1\n', {"a": ["1200", "900"], "b": ["0.5", "1"]}),
        ("a,b\n１２．５,elm\0\n3,elm\n", {"a": ["12.5", "3"], "b": ["elm", "elm"]}),
        ("a,b\n1.234,0\n950,1\n", {"a": ["1.234", "950"], "b": ["0", "1"]}),
        ("a;b\n1 200;1'300\n5;6\n", {"a": ["1200", "5"], "b": ["1300", "6"]}),
        ("a,b\n2.5,?\nNA,-\n3,4\n4,\n", {"a": ["2.5", "?", "3", "4"], "b": ["?", "?", "4", "?"]}),
        ("a,b\nM,+\nF,-\nF,?\n", {"a": ["M", "F", "F"], "b": ["+", "-", "?"]}),
        ("a,b\nYes,none\nyes.,Aa\nYes,AA\n", {"a": ["Yes"] * 3, "b": ["none", "Aa", "AA"]}),
        ("a,b\nhid,St Ives\nhId,ST IVES\nHID,St Ives\n", {"a": ["hid", "hId", "hid"], "b": ["St Ives"] * 3}),
        (",a,b\n0,red,n\n1,red,y\n", {"": ["0", "1"], "a": ["red", "red"], "b": ["n", "y"]}),
        (",y,f\n1,y,2\n2,y,3\n3,n,2\n", {"": ["1", "2", "3"], "y": ["y", "y", "n"], "f": ["2", "3", "2"]}),
        ("|a|b|\n|-|-|\n|dark red|no|\n|blue|yes|\n", {"a": ["dark red", "blue"], "b": ["no", "yes"]}),
        ("a b\n\nred no\nblue yes\n", {"a": ["red", "blue"], "b": ["no", "yes"]}),
        ("x,kind\n0,red\n1,red\n", {"x": ["0", "1"], "kind": ["red", "red"]}),
        ("at,2020,2021\nAyr,5,6\nRye,7,9\n", {"at": ["Ayr", "Rye"], "2020": ["5", "7"], "2021": ["6", "9"]}),
        ('a b c\n1.5  8\t"vw bus"\n2.5  4\t"fiat"\n',
         {"a": ["1.5", "2.5"], "b": ["8", "4"], "c": ["vw bus", "fiat"]}),
        ('a,b\n1,"two\nlines"\n2,"x; y"\n', {"a": ["1", "2"], "b": ["two lines", "x; y"]}),
    ],
)  # fmt: skip
def test_values_as_people_spell_them(sheet_of, text, expected):
    assert cells(sheet_of(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n0.5,0.88\n1.0,0.54\n",
        "0,1,2\n1,2,3\n2,3,4\n",
        "0,1,2\n3,3,6\n2,5,7\n",
        "high,5more,no\nlow,2,yes\nhigh,2,no\n" + "low,5more,yes\n",
        "x,o,won\no,x,lost\nx,x,won\n",
    ],
)
def test_a_first_row_that_only_looks_like_a_header(sheet_of, text):
    sheet = sheet_of(text)
    assert not sheet.has_header and len(sheet) == text.count("\n")


def test_names_are_plain_and_distinct(read):
    table = read("a,a,bias,\x1b[2J\n0,0,0,1\n")
    assert table.input_names + table.target_names == ("a", "a′", "bias′", "?[2J")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,y\n0,0,0\n0,1,1\n1,1\n1,0,1\n", "line 4 has 2 values, not 3"),
        ("a,y\n12%,0\n15,1\n", "'15' has no %"),
        ("a,y\n$12,0\n€15,1\n", "'€15' is not a number of"),
        ("a,b,y\n$1.2M,1,0\n$800K,2,1\n$3M,3,1\n", "write it out in full"),
        ("a,y\n1/2,0\n1/2,1\n1,1\n", "'1/2' is not a number"),
        ("a,y\n4,5\n(1.5),(2)\n(2.5),(3)\n1,1\n3,3\n", "line 3, column 1"),
        ("a;y\n1.200;0\n950;1\n", "could mark decimals or thousands"),
        ("x1,0,0,1,1\nx2,0,1,0,1\ny,0,1,1,0\n", "x1, x2 and y are rows"),
        ("1 1:0.5 2:0.3\n-1 1:0.1 2:0.9\n", "LIBSVM"),
        ("a,b,y\n0,0,0\n0,1,1,1\n1,0,1\n", "line 3 has 4 values, not 3"),
        ("0,0\n0,1,1\n1,0,1\n", "line 1 has 2 values"),
        ("0,O,0\n0,1,1\n1,0,1\n", "line 1, column 2: 'O' is not a number"),
        ("a,b,y\nfoo,bar,0\n0,1,1\n1,0,1\n", r"line 2, column 1 \(a\): 'foo'"),
        ("a,b,y\n1.5,2,0\n2.5,3..5,1\n1,4,1\n", r"line 3, column 2 \(b\): '3..5' is not a number"),
        ("a,y\n1.5,0\ninf,1\n2,1\n", "line 3.*'inf'"),
        ("a,y\n1.5,0\nT,1\n2,1\n", "line 3.*'T'"),
        ("a,y\nT,0\nF,1\nR,1\nT,0\n", "line 4.*'R'"),
        ("a,y\n1_000,0\n5,1\n2,1\n", "line 2.*'1_000'"),
        ("a\ty\n1,234\t1\n", "decimals or thousands"),
        ("a;y\n0,5;1\n1.234;0\n", "line 3.*'1.234' has a point"),
        ("a;y\n0.5;1\n0,25;0\n", "line 3.*'0,25' has a decimal comma"),
        ('a,y\n1,"red\n2,blue\n', "line 2 opens a quote"),
        ("a,b,y\n", "no rows"),
        ("", "no rows"),
        ("1\n2\n", "only 1 column"),
        ('[{"a": 1}]', "JSON"),
        (b"\x1f\x8b\x08\x00\x00\x00\xff\xfe\x01" * 9, "gzip file that is damaged"),
        (b"\x80\x04\x95\x00\x00\x00\x00" * 9, "a binary file, not text"),
        (b"PK\x03\x04 broken", "not a workbook"),
        ("a,b,y\n0,0,0\n0,1,1\n1,0,1\n0,1,0\n", "line 3 and line 5"),
        ("a b | y\n0 x | 1\n\nx 1 | 0\n", "line 2 and line 4"),
        ("a b | p q\n~~~~~~~\n0 - | 1 0\n0 1 | 0 1\n1 - | 0 1\n", "line 3 and line 4"),
        ("a b | y\n0 0 | 1\n0 | 1 1\n1 1 | 0\n", "line 3"),
        (".i 2\n.o 1\n.type fr\n1- 1\n-1 0\n", "line 4 and line 5"),
        (".i 2\n.o 1\n1 1\n", "line 3"),
        (".i 40\n.o 1\n", "limit"),
        (".mv 3 1 2 2\n", "multiple-valued"),
        ("a[1..0] | y\n7 | 1\n", "line 2: '7' is not a value of 2 bits"),
        ("a,b,y\n0.5,x,1\n", "line 2, column 2 .* don't-care"),
        ("ab,y\n00,0\n01,1\n", "several bits"),
        ("| a | y |\n|---|---|\n| 0 | 1 |\n| 1 |\n| 1 | 0 |\n", "line 4"),
        ("@attribute a real\n@attribute y {n,y}\n@data\n1,n\n2,m\n", "line 5, column 2 .* 'm' is not among"),
        ("@attribute a real\n@attribute y real\n@data\n{7 1}\n", "line 4: '7' is not the place"),
        ("@attribute a real\n@attribute b real\n@attribute y real\n@data\np,1,2\n", "'p' is not a number"),
        ("@attribute a real\n", "no line @data"),
        ("0,1\n" * 300_000, "limit of 250,000 rows"),
        ("0," * 5000 + "1\n", "limit of 4,096"),
    ],
    ids=lambda value: str(value)[:30],
)  # fmt: skip
def test_a_bad_table_is_refused(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@pytest.mark.parametrize(
    ("text", "rows", "added"),
    [
        ("a b c | y\n1 0 1 | 1\n", {"101": "1"}, ""),
        ('a,b,"|",y\n1,0,"|",1\n', {"10": "1"}, ""),
        ("a b | y\n0 - | 1\n- 0 | 1\n1 1 | x\n", {"00": "1", "01": "1", "10": "1"}, ""),
        ("a b | y\n0 0 | -\n- - | 1\n", {"00": "1", "01": "1", "10": "1", "11": "1"}, ""),
        ("a,b,,y,z\n0,X,,1,X\n1,1,,0,0\n", {"00": "1-", "01": "1-", "11": "00"}, ""),
        ("a,b,,y,z\n1,X,,1,0\nX,1,,0,1\n", {"00": "00", "01": "01", "10": "10", "11": "11"}, "Added 1 row "),
        (".i 2\n.o 2\n1- 10\n11 -1\n", {"00": "00", "01": "00", "10": "10", "11": "-1"}, "Added 2 rows"),
        (".i 2\n.o 1\n.type f\n1- 1\n00 -\n", {"00": "0", "01": "0", "10": "1", "11": "1"}, "Added 1 row "),
        (".i 2\n.o 1\n.type fr\n1- 1\n00 0\n01 ~\n", {"00": "0", "10": "1", "11": "1"}, ""),
        ("x,f\n0,1\n1,0\n", {"0": "1", "1": "0"}, ""),
    ],
)
def test_dont_cares_and_unlisted_rows(read, text, rows, added):
    table = read(text)
    targets = ["".join("-" if y != y else str(int(y)) for y in ys) for ys in table.targets]
    assert dict(zip(map(table.label, range(len(table))), targets)) == rows and len(table) == len(rows)
    said = " ".join(table.notes)
    assert added in said if added else "Added" not in said


def test_a_dont_care_output_is_left_out_of_the_loss(read):
    now = Experiment(data=read("a,,y,z\n0,,1,X\n1,,0,1\n"), seed=1).snapshot

    def cost(layers):
        return reference.loss(layers, now.table.inputs, now.table.targets)

    assert now.loss == pytest.approx(cost(now.layers))
    assert now.gradient == pytest.approx(reference.finite_differences(now.layers, cost), abs=1e-8)


def test_noisy_measurements_may_disagree_and_the_lines_are_named(read, cli):
    assert len(read("a,y\n" + "0.5,1\n0.25,0\n" * 5_000 + "0.5,0\n")) == 10_001
    result = cli("train", "--data", "t.csv", "--maxit", 1)
    assert result.exit_code == 0 and "line 2 and line 10002" in result.stderr


def workbook(**sheets):
    """An OpenDocument spreadsheet, which is short enough to write by hand."""

    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    def table(name, rows):
        lines = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}">{lines}</table:table>'

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", "".join(table(name, rows) for name, rows in sheets.items()))
    return content.getvalue()


def test_a_workbook_gives_its_first_sheet_with_a_table(sheet_of):
    rows = [["Week 3"], ["size", "kind"], [1.234, "elm"], [2, "oak"]]
    sheet = sheet_of(workbook(About=[["Read me"]], Trees=rows), "t.ods")
    assert cells(sheet) == {"size": ["1.234", "2"], "kind": ["elm", "oak"]}
    assert sheet.lines.tolist() == [3, 4] and "'Trees'" in sheet.notes[0]


def test_a_workbook_with_each_line_in_one_cell(read):
    assert numbers(read(workbook(only=[[line] for line in ["a,b,y", *BODY.split()]]))) == XOR


def test_a_stray_cell_in_a_far_corner_is_refused_before_it_takes_all_memory(sheet_of):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr("xl/worksheets/sheet1.xml", '<c r="A1"><v>1</v></c><c r="XFD1048576"><v>1</v></c>')
    with pytest.raises(InputError, match="spread over more than the limit"):
        sheet_of(content.getvalue(), "t.xlsx")


def test_rows_from_python():
    assert len(as_sheet([[0, 1, 2], [0.5, 1.5, 0]])) == 2
    expected = {"a": ["1.5", "?"], "kind": ["elm", "oak"]}
    assert cells(as_sheet([["a", "kind"], [1.5, "elm"], [None, "oak"]])) == expected
    assert cells(as_sheet({"a": [1.5, float("nan")], "kind": ["elm", "oak"]})) == expected
    for bad in (5, [1, 2], {"a": [1], "b": [1, 2]}, [], [[1, 2], [3]]):
        with pytest.raises(InputError):
            as_sheet(bad)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "颜色,重量,成熟\n红色,0.5,是\n绿色,0.25,否\n"),
        ("cp1251", "рост,вес,пол\n" + "1,2,0\n3,4,1\n" * 2000),
        ("cp1252", "temp °C,price £,ok\n1,2,0\n3,4,1\n"),
        ("cp1252", "dose µg,temp °C,ok\n1,2,0\n3,4,1\n"),
        ("cp1250", "výška,délka,třída\n" + "1,2,0\n3,4,1\n" * 2000),
        ("cp1252", "año,price\n1,£2\n3,£4\n"),
        ("cp1252", "it’s,“b”,y\n1,2,0\n3,4,1\n"),
        ("cp932", "色,重さ\n赤,1\n青,0\n"),
        ("cp1252", "t,y\n1°C,0\n3°C,1\n"),
        ("cp1251", "цвет,вес,спелый\nкрасный,0.5,да\nзелёный,0.25,нет\n"),
    ],
    ids=lambda value: value[:6],
)
def test_other_code_pages(sheet_of, encoding, text):
    assert cells(sheet_of(text.encode(encoding))) == cells(sheet_of(text))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [("t.mat", b"MATLAB 5.0\0\1IM", "binary MATLAB file"), ("t.pt", b"PK\3\4\0\0", "binary PyTorch file")],
)
def test_a_binary_file_is_named_for_what_it_is(sheet_of, name, content, words):
    with pytest.raises(InputError, match=words):
        sheet_of(content, name)


def test_a_compressed_table_and_a_mat_file_of_text(read, sheet_of):
    assert numbers(read(gzip.compress(BODY.encode()))) == XOR
    assert len(sheet_of("# name: xor\n" + BODY.replace(",", " "), "t.mat")) == 4


@pytest.mark.parametrize(
    ("text", "expected", "note"),
    [
        ('a,y\n"seen\n# 2",0\nnew,1\n', {"a": ["seen # 2", "new"], "y": ["0", "1"]}, ""),
        ("a,y\n# 1,0\n# 2,1\n", {"a": ["# 1", "# 2"], "y": ["0", "1"]}, "line 2 and line 3 for text"),
        ("# of rooms,y\n3,0\n4,1\n", {"# of rooms": ["3", "4"], "y": ["0", "1"]}, ""),
        ("a,y\n3,0\n# 9,9\n4,1\n", {"a": ["3", "4"], "y": ["0", "1"]}, "Passed over line 3"),
        ('a,y\n3,0\n# a 5" nail\n4,1\n', {"a": ["3", "4"], "y": ["0", "1"]}, ""),
    ],
)
def test_lines_that_start_with_a_hash(sheet_of, text, expected, note):
    sheet = sheet_of(text)
    assert cells(sheet) == expected
    assert note in sheet.notes[0] if note else not sheet.notes


@pytest.mark.parametrize(
    ("first", "second", "days"),
    [
        ("2001-01", "2001-02", [11323, 11354]),
        ("Jan 2001", "February 2001", [11323, 11354]),
        ("Jan-01", "Feb-01", [11323, 11354]),
        ("01.02.2001", "13.02.2001", [11354, 11366]),
        ("2/1/2001", "2/13/2001", [11354, 11366]),
        ("Feb 1, 2001", "Feb 13, 2001", [11354, 11366]),
        ("1970-01-02T06:00:00Z", "1970-01-02 6:00 PM", [1.25, 1.75]),
    ],
)
def test_a_date_is_a_number_of_days(sheet_of, first, second, days):
    assert sheet_of(f"when;y\n{first};0\n{second};1\n").columns[0].values.tolist() == days


@pytest.mark.parametrize(
    ("dates", "words"),
    [
        ("01/02/2024 01/03/2024", "line 2.*day or its month first"),
        ("2024-01-30 2024-01-31 2024-02-01 2024-02-31", "line 5.*is not a date"),
    ],
)
def test_a_doubtful_date_is_refused(read, dates, words):
    with pytest.raises(InputError, match=words):
        read("when,y\n" + "".join(f"{date},{n}\n" for n, date in enumerate(dates.split())))


def test_arff_keeps_its_declared_types(sheet_of):
    head = (
        "@attribute size\tnumeric\n@attribute region {NA, na, 'E U'}\n@attribute zip string\n"
        '@attribute day date "dd/MM/yyyy"\n@attribute windy {TRUE,FALSE}\n@data\n'
    )
    rows = "1.200,NA,01,01/02/2024,TRUE\n950\t'E U'\t10\t02/02/2024\tFALSE, {2}\n? na ? ? TRUE % gaps\n"
    assert cells(sheet_of(head + rows)) == {
        "size": ["1.2", "950", "950", "?"],
        "region": ["NA", "E U", "E U", "na"],
        "zip": ["01", "10", "10", "?"],
        "day": ["2024-02-01", "2024-02-02", "2024-02-02", "?"],
        "windy": ["TRUE", "FALSE", "FALSE", "TRUE"],
    }
    with pytest.raises(InputError, match=r"line 7 has the weight 0\.5"):
        sheet_of(head + "{0 1}, {0.5}\n")


def test_a_workbook_keeps_its_types(sheet_of):
    rows = [["size", "region", "share"], [1.234, "NA", "0,5"], [950, "EU", 1.125], ["NA", "NA", 2]]
    expected = {"size": ["1.234", "950", "?"], "region": ["NA", "EU", "NA"], "share": ["0.5", "1.125", "2"]}
    assert cells(sheet_of(workbook(only=rows), "t.ods")) == expected


def xlsx(values, merged):
    """An Excel workbook with a value in each named cell, and some ranges merged."""
    rows = "".join(
        f'<row><c r="{at}" t="{"str" if isinstance(value, str) else "n"}"><v>{value}</v></c></row>'
        for at, value in values.items()
    )
    merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    relation = '<Relationships><Relationship Id="r1" Type="{}" Target="{}"/></Relationships>'.format
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "_rels/.rels": relation(f"{kinds}/officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relation(f"{kinds}/worksheet", "worksheets/s.xml"),
        "xl/workbook.xml": '<workbook><sheets><sheet name="s" r:id="r1"/></sheets></workbook>',
        "xl/worksheets/s.xml": f"<sheetData>{rows}</sheetData><mergeCells>{merges}</mergeCells>",
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        for name, text in parts.items():
            file.writestr(name, text)
    return content.getvalue()


def test_a_merged_cell_stands_in_each_of_its_rows(sheet_of):
    values = {"A1": "Trees", "A2": "kind", "B2": "size", "B3": "w", "C3": "h"}
    values |= {"A4": "elm", "B4": 1, "C4": 2, "B5": 3, "C5": 4, "A6": "oak", "B6": 5}
    sheet = sheet_of(xlsx(values, ["A1:C1", "A2:A3", "B2:C2", "A4:A5", "B6:C6"]), "t.xlsx")
    assert cells(sheet) == {"kind": ["elm", "elm", "oak"], "w": list("135"), "h": list("245")}


def test_a_list_can_be_read_as_plain_cells(tmp_path):
    (tmp_path / "class.csv").write_text("Week 3\n\nname;number\nNA;007\nBo;012\n")
    body = read_body(tmp_path / "class.csv")
    assert (body.names, body.columns) == (["name", "number"], [("NA", "Bo"), ("007", "012")])


def test_a_merged_cell_in_an_ods_file_too(sheet_of):
    def cell(value, more=""):
        return f'<table:table-cell office:value-type="float" office:value="{value}" {more}/>'

    covered = "<table:covered-table-cell/>"
    rows = [
        cell(7, 'table:number-columns-repeated="2"') + cell(5, 'table:number-rows-spanned="2"'),
        cell(1) + cell(2) + covered,
        cell(3, 'table:number-columns-spanned="2"') + covered + cell(4),
    ]
    empty = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    table = empty + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table")
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr(
            "content.xml",
            f'<office:body {spaces}><table:table table:name="s">{table}</table:table></office:body>',
        )
    columns = sheet_of(content.getvalue(), "t.ods").columns
    assert [column.values.tolist() for column in columns] == [[7, 1, 3], [7, 2, 3], [5, 5, 4]]


@pytest.mark.parametrize(
    "text",
    ["[[0. 0. 0.]\n [0. 1. 1.]\n [1. 0. 1.]\n [1. 1. 0.]]", "[[0,0,0],\n [0,1,1],\n [1,0,1],\n [1,1,0]]"],
)
def test_a_matrix_as_python_prints_it(read, text):
    assert numbers(read(text)) == XOR


def test_invisible_marks_and_colours_make_no_new_word(sheet_of):
    text = "a,kind\n\u200e1.5,red\u200b\n2,\x1b[31mred\x1b[0m\n3,blue\n"
    assert cells(sheet_of(text)) == {"a": ["1.5", "2", "3"], "kind": ["red", "red", "blue"]}


def test_records_are_read_and_nested_cells_are_refused():
    assert cells(as_sheet([{"a": 1, "y": "no"}, {"y": "yes", "a": 2}])) == {
        "a": ["1", "2"],
        "y": ["no", "yes"],
    }
    X = np.eye(3)
    for nested in ((X, X[0]), {"X": X, "y": X[0]}, [((0, 1), 1), ((1, 1), 0)]):
        with pytest.raises(InputError, match="column_stack"):
            as_sheet(nested)


@pytest.mark.parametrize(
    "text",
    [
        "colour,sex\nred,F\nblue,F\nred,F\ngreen,F\nblue,M\nblue,M\n",
        "T,sex\n34.5,M\n16.4,M\n39.9,M\n30.6,F\n",
        "cap,ring\nx,t\nf,p\nx,f\nb,t\nf,t\nf,p\nx,t\nf,f\n",
    ],
)
def test_t_and_f_among_other_letters_are_not_truth_values(sheet_of, text):
    header, *rows = (line.split(",") for line in text.split())
    assert cells(sheet_of(text)) == dict(zip(header, map(list, zip(*rows))))


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["12,50 €", "1.200,00 €", "3,25\xa0€"], [12.5, 1200, 3.25]),
        (["12 %", "50 %", "7,5 %"], [0.12, 0.5, 0.075]),
        (["4\u202f649\u202f880", "2\u202f006\u202f475", "1\u202f000\u202f001"], [4649880, 2006475, 1000001]),
        (["789", "1.694", "947"], None),
        (["8.134 €", "6.027 €", "1.244 €"], None),
        (["(4.2)", "(5.1)", "0.5"], None),
    ],
)
def test_numbers_as_other_countries_and_accountants_write_them(sheet_of, written, values):
    column = sheet_of("v\ty\n" + "".join(f"{cell}\t1\n" for cell in written)).columns[0]
    assert column.values.tolist() == values if values else column.slip
