import pytest

import reference
from gatelab import Experiment, InputError
from gatelab.data.readers import as_table

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]


@pytest.fixture
def read(tmp_path):
    def read(text, outputs=None):
        (tmp_path / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return as_table(tmp_path / "t.csv", outputs)

    return read


def numbers(table):
    return table.inputs.tolist(), table.targets.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n",
        "0,0,0\n0,1,1\n1,0,1\n1,1,0",
        "\ufeffWeek 3;;\r\nA;B;F\r\nFALSE;false;False\r\nF;T;t\r\n;;\r\n1;0;1\r\n1,0;1,0;0,0\r\n",
        "Week,3\n\na\tb\ty\n0\t0\t0\n0\t1\t1\n1\t0\t1\n1\t1\t0\n\t\t\n",
        "My table\n0 0  0\n0 1  1\n1 0  1\n1 1  0\n",
        '"a", "b, c", "y",\n0, 0, 0,\n0, 1, 1,\n1, 0, 1,\n1, 1, 0,\n',
        ",a,b,y\n0,0,0,0\n1,0,1,1\n2,1,0,1\n3,1,1,0\n",
        ",,,\n,X,Y,Z\n,0,0,0\n,0,1,1\n,1,0,1\n,1,1,0\n",
    ],
)
def test_a_table_as_people_save_it(read, text):
    assert numbers(read(text)) == XOR


def test_names_are_plain_and_distinct(read):
    assert read("a,a,bias,\x1b[31m\n0,0,0,1\n").input_names == ("a", "a′", "bias′")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,y\n0,0,0\n0,1,1\n1,1\n1,0,1\n", "line 4 has 2 values, not 3"),
        ("0,0\n0,1,1\n1,0,1\n", "line 1 has 2 values"),
        ("0,O,0\n0,1,1\n1,0,1\n", "line 1: 'O' is not a number"),
        ("a,b,y\n\n0,0,nan\n", "line 3: 'nan' is not a finite"),
        ("a,b,y\n0,,1\n1,1,1\n", "line 2 has 2 values"),
        ("a\ty\n1,234\t1\n", "decimals or thousands"),
        ("a;y\n0,5;1\n1.234;0\n", "line 3: '1.234' has a point"),
        ("a,b,y\n", "no rows"),
        ("", "no rows"),
        ("é,y\n1,1\n".encode("latin-1"), "not a UTF-8"),
    ],
)
def test_a_bad_table_is_refused(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


def test_outputs_must_leave_an_input(read):
    with pytest.raises(InputError, match="leave no input"):
        read("0,1\n", outputs=2)


@pytest.mark.parametrize(
    "text",
    [
        "# My gate\n\nSome prose, with a comma.\n\n| a | b | **y** |\n|:-:|---|--:|\n| 0 | 0 | 0 |\n"
        "| 0 | 1 | 1 |\n| 1 | 0 | 1 |\n| 1 | 1 | `0` |\n\nMore prose.\n",
        "a | b | y\n--- | --- | ---\n0 | 0 | 0\n0 | 1 | 1\n1 | 0 | 1\n1 | 1 | 0\n",
        "# Truth table\n\nA[1..0] | Q\n~~~~~~~~~~~\n  00 | 0 # off\n  1 | 1\n  10 | 1\n  3 | 0\n",
        "a b | y\n----|--\n0 0 | 0\n0 1 | 1\n1 0 | 1\n1 1 | 0\n",
        '"a","b","|","y"\n0,0,"|",0\n0,1,"|",1\n1,0,"|",1\n1,1,"|",0\n',
        "A,B,,Y\n1,0,,1\n0,1,,1\n",
        "# xor\n.i 2\n.o 1\n.p 2\n10 1\n0 1 4\n.e\nignored",
        ".i 2\n.o 1\n.type r\n00 0\n11|0\n",
        "Week 3 table\nx y F\n0 0 0\n0 1 1\n1 0 1\n1 1 0\n",
    ],
)
def test_other_programs_formats(read, text):
    assert numbers(read(text)) == XOR


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a b | y\n0 - | 1\n- 0 | 1\n1 1 | x\n", {"00": "1", "01": "1", "10": "1"}),
        ("a,b,,y,z\n0,X,,1,X\n1,1,,0,0\n", {"00": "1-", "01": "1-", "11": "00"}),
        ("a,b,,y,z\n1,X,,1,0\nX,1,,0,1\n", {"00": "00", "01": "01", "10": "10", "11": "11"}),
        (".i 2\n.o 2\n1- 10\n11 -1\n", {"00": "00", "01": "00", "10": "10", "11": "-1"}),
        (".i 2\n.o 1\n.type f\n1- 1\n00 -\n", {"00": "0", "01": "0", "10": "1", "11": "1"}),
        (".i 2\n.o 1\n.type fr\n1- 1\n00 0\n01 ~\n", {"00": "0", "10": "1", "11": "1"}),
        ("x,f\n0,1\n1,0\n", {"0": "1", "1": "0"}),
    ],
)
def test_dont_cares(read, text, rows):
    table = read(text)
    found = {
        table.label(n): "".join("-" if y != y else str(int(y)) for y in ys)
        for n, ys in enumerate(table.targets)
    }
    assert found == rows and len(table) == len(rows)


def test_a_dont_care_output_is_left_out_of_the_loss(read):
    now = Experiment(data=read("a,,y,z\n0,,1,X\n1,,0,1\n"), seed=1).snapshot

    def cost(layers):
        return reference.loss(layers, now.table.inputs, now.table.targets)

    assert now.loss == pytest.approx(cost(now.layers))
    assert now.gradient == pytest.approx(reference.finite_differences(now.layers, cost), abs=1e-8)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,y\n0,0,0\n0,1,1\n1,0,1\n0,1,0\n", "line 3 and line 5"),
        ("a b | y\n0 x | 1\n\nx 1 | 0\n", "line 2 and line 4"),
        (".i 2\n.o 1\n.type fr\n1- 1\n-1 0\n", "line 4 and line 5"),
        (".i 2\n.o 1\n1 1\n", "line 3"),
        (".i 40\n.o 1\n", "limit"),
        (".mv 3 1 2 2\n", "multiple-valued"),
        ("a[1..0] | y\n7 | 1\n", "line 2: '7' is not a value of 2 bits"),
        ("a,b,y\n0.5,x,1\n", "line 2 has a don't-care input"),
        ("ab,y\n00,0\n01,1\n", "several bits"),
        ("| a | y |\n|---|---|\n| 0 | 1 |\n| 1 |\n| 1 | 0 |\n", "line 4"),
        ("0,1\n" * 300_000, "limit of 250,000 rows"),
    ],
    ids=range(11),
)
def test_more_refusals(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


def test_noisy_measurements_may_disagree_and_the_lines_are_named(read, cli):
    assert len(read("a,y\n" + "0.5,1\n0.25,0\n" * 50_000 + "0.5,0\n")) == 100_001
    result = cli("train", "--data", "t.csv", "--maxit", 1)
    assert result.exit_code == 0 and "line 2 and line 100002" in result.stderr
