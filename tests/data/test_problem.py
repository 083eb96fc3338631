import random
import statistics
from dataclasses import replace

import numpy as np
import pytest

from gatelab import InputError
from gatelab.data.problem import problem
from gatelab.data.selection import Choices, column_list
from gatelab.data.targets import Classes, Quantity, TwoValued

TREES = "length,width,kind\n" + "".join(
    f"{20 * k + 2 * n},{k + n / 10},{kind}\n"
    for k, kind in enumerate(["oak", "elm", "ash"])
    for n in range(10)
)


def with_targets(targets):
    return "a,y\n" + "".join(f"{n / 8},{y}\n" for n, y in enumerate(targets.split()))


@pytest.mark.parametrize(
    ("targets", "choices", "kind", "seen"),
    [
        ("no yes no", {}, TwoValued(words=("no", "yes")), [[0], [1], [0]]),
        ("TRUE FALSE", {}, TwoValued(words=("FALSE", "TRUE")), [[1], [0]]),
        ("4 2 2 4", {}, TwoValued(words=("2", "4")), [[1], [0], [0], [1]]),
        ("-1 1 1 -1", {}, TwoValued(-1, 1), [[-1], [1], [1], [-1]]),
        ("0.1 0.9", {}, TwoValued(0.1, 0.9), [[0.1], [0.9]]),
        ("c a b", {}, Classes(("a", "b", "c")), [[0, 0, 1], [1, 0, 0], [0, 1, 0]]),
        ("10 2 1 1 2 10", {}, Classes(("1", "2", "10")), np.eye(3)[[2, 1, 0, 0, 1, 2]]),
        ("1 2 3", {}, Quantity(), [[1], [2], [3]]),
        ("1 2 3", {"task": "classes"}, Classes(("1", "2", "3")), np.eye(3)),
        ("10 30 10 30", {"task": "numbers"}, Quantity(True), [[-1], [1], [-1], [1]]),
        ("10 20 50", {"scale": "minmax"}, Quantity(True), [[0], [0.25], [1]]),
        ("10 20 50", {"has_output_activation": True}, Quantity(), [[10], [20], [50]]),
        ("4 2 2 4", {"units": 1}, TwoValued(2, 4), [[4], [2], [2], [4]]),
        ("0 1 2", {"units": 3}, Classes(("0", "1", "2")), np.eye(3)),
        ("0 1", {"competes": True}, Classes(("0", "1")), np.eye(2)),
        ("0.01 0.02 0.04", {"wants_probabilities": True}, Quantity(), [[0.01], [0.02], [0.04]]),
    ],
)
def test_the_task(read, targets, choices, kind, seen):
    table = read(with_targets(targets), **choices)
    assert table.kind == kind
    assert table.targets == pytest.approx(np.array(seen, float))


@pytest.mark.parametrize(
    ("choices", "inputs", "targets"),
    [
        ({}, "a|b, c|d", "Label"),
        ({"target": "D"}, "a|b, c|Label", "d"),
        ({"target": "2", "drop": "d"}, "b, c|Label", "a"),
        ({"inputs": "d,b, c"}, "d|b, c", "Label"),
        ({"inputs": "1-3"}, "id|a|b, c", "Label"),
        ({"target": "a,d"}, "b, c|Label", "a|d"),
    ],
)
def test_choosing_columns(read, choices, inputs, targets):
    text = 'id,a,"b, c",Label,d\n1,0.5,2,0,1\n2,1.5,1,1,3\n3,1,0,1,2\n'
    table = read(text, **{name: column_list(value) for name, value in choices.items()})
    assert ("|".join(table.input_names), "|".join(table.target_names)) == (inputs, targets)


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"target": ("kin",)}, "no column 'kin'; choose from length, width and kind, or the numbers 1 to 3"),
        ({"target": ("0",)}, "no column '0'"),
        ({"target": ("kind",), "inputs": ("3",)}, "both an input and the target"),
        ({"drop": ("1", "2")}, "leave no input"),
        ({"task": "numbers"}, "kind has words such as 'ash'"),
        ({"outputs": 3}, "leave no input"),
        ({"split": 0.999}, "leaves none to test"),
    ],
)
def test_choices_that_cannot_be_met(read, choices, words):
    with pytest.raises(InputError, match=words):
        read(TREES, **choices)


def test_columns_that_only_count_or_name_the_rows_are_left_out(read):
    rows = "".join(f"{n + 1},tree {n},{n % 3 / 2},,{n % 2}\n" for n in range(6))
    table = read("sample,name,a,remark,y\n" + rows)
    assert table.input_names == ("a",)
    assert "sample (counts the rows), name (names the rows) and remark (empty)" in table.notes[1]
    assert read("x1,name,a,remark,y\n" + rows).input_names == ("x1", "a")
    assert read("year,y\n" + "".join(f"{n},{n * n}\n" for n in range(9))).input_names == ("year",)


def test_a_word_becomes_an_input(read):
    table = read("sky,doors,y\nrain,2,0\nclear,5more,1\nrain,5more,1\nclear,2,0\n")
    assert table.input_names == ("sky=clear", "sky=rain", "doors=2", "doors=5more")
    assert table.inputs.tolist() == [[0, 1, 1, 0], [1, 0, 0, 1], [0, 1, 0, 1], [1, 0, 1, 0]]


def test_a_bad_cell_does_no_harm_in_a_column_that_is_dropped(read):
    assert len(read("a,b,y\n1,2,0\n2,?!,1\n3,4,1\n", drop=("b",))) == 3


@pytest.mark.parametrize(
    ("values", "is_scaled"), [("0 1 1", False), ("-2 0.5 3", False), ("1 2 40", True), ("0 0 1e-4", True)]
)  # fmt: skip
def test_which_inputs_are_scaled(read, values, is_scaled):
    table = read("a,flag,y\n" + "".join(f"{x},{n % 2},{n % 2}\n" for n, x in enumerate(values.split())))
    assert [code.is_scaled for code in table.encoding.inputs] == [is_scaled, False]
    assert table.encoding.inputs_in_units(table.inputs)[:, 0] == pytest.approx(
        list(map(float, values.split()))
    )


def test_a_split_keeps_each_share_and_scales_by_the_training_rows_alone(sheet_of):
    table, test = problem(sheet_of(TREES), Choices(split=0.7))
    assert (table.targets.sum(axis=0).tolist(), test.targets.sum(axis=0).tolist()) == ([7] * 3, [3] * 3)
    lengths, others = (rows.encoding.inputs_in_units(rows.inputs)[:, 0].round() for rows in (table, test))
    assert sorted([*lengths, *others]) == list(range(0, 60, 2))
    assert test.inputs[:, 0] == pytest.approx(
        (others - statistics.mean(lengths)) / statistics.pstdev(lengths)
    )
    assert (problem(sheet_of(TREES), Choices(split=0.7, data_seed=1)).test.inputs != test.inputs).any()


@pytest.mark.parametrize("seed", range(20))
def test_any_split_uses_each_row_once_and_trains_on_each_class(sheet_of, seed):
    rng = random.Random(seed)
    kinds = ["p", "q", *rng.choices("pqrs", k=rng.randint(20, 60))]
    share = rng.uniform(0.2, 0.8)
    sheet = sheet_of("x,y\n" + "".join(f"{n},{kind}\n" for n, kind in enumerate(kinds)))
    table, test = problem(sheet, Choices(split=share, scale="none", data_seed=seed))
    assert sorted([*table.inputs[:, 0], *test.inputs[:, 0]]) == list(range(len(kinds)))
    for name, count in zip(table.class_names, np.bincount(table.true_classes), strict=True):
        assert count >= 1 and abs(count - share * kinds.count(name)) < 1


def test_a_test_file_takes_the_training_files_codes(sheet_of):
    other = sheet_of("KIND;width;length\nelm;1,5;29\noak;;3\n", "u.csv")
    table, test = problem(sheet_of(TREES), Choices(test=other))
    assert test.inputs[0, 0] == 0 and test.targets.tolist() == [[0, 1, 0]]
    assert "In u.csv: Left out 1 row with gaps (line 3)." in table.notes
    with pytest.raises(InputError, match=r"test: u.csv: line 2, column 3 \(kind\): 'fir' is not among ash"):
        problem(sheet_of(TREES), Choices(test=sheet_of("length,width,kind\n1,1,fir\n", "u.csv")))
    with pytest.raises(InputError, match="no column width"):
        problem(sheet_of(TREES), Choices(target=("kind",), test=sheet_of("length,kind\n1,oak\n", "u.csv")))


def test_gaps(read):
    text = "a,b,y\n1,2,0\n2,?,0\n0,NA,1\n2,1,1\n1,1,\n"
    assert read(text).left_out == (3, 4, 6)
    filled = read(text, missing="mean")
    assert filled.inputs[:, 1].tolist() == [2, 1.5, 1.5, 1] and filled.left_out == (6,)
    assert "Filled 2 gaps in b." in filled.notes[1]
    with pytest.raises(InputError, match=r"3 of 5 rows have gaps.* b \(3\).*--missing mean"):
        read(text + "3,,1\n")
    assert len(read(text + "3,,1\n", missing="drop")) == 2


def test_it_says_what_it_read(read):
    assert read(TREES + "5,?,oak\n").notes == (
        "Read t.csv: 30 rows; the target is kind, with the classes ash, elm and oak; "
        "the inputs are length and width, standardised.",
        "Left out 1 row with gaps (line 32).",
        "The target is a guess: the last column. --target chooses another.",
    )


@pytest.mark.parametrize("name", ["编号", "Nummer", "№", "fila"])
def test_row_numbers_are_left_out_in_any_language(read, name):
    text = f"{name},a,y\n" + "".join(f"{n + 1},{n * n},{n % 2}\n" for n in range(5))
    assert read(text).input_names == ("a",)
    assert read(text, inputs=("1", "2")).input_names == (name, "a")


def test_a_saved_sheet_keeps_the_columns_that_it_was_trained_on(sheet_of):
    sheet = sheet_of("fila,a,y\n" + "".join(f"{n + 1},{n * n},0\n" for n in range(5)))
    assert problem(replace(sheet, edition=1), Choices()).table.input_names == ("fila", "a")


def test_a_constant_column_is_not_the_target(read):
    text = "0,250,0\n1,99,0\n2,58,0\n"
    for choices in ({}, {"target": ("3",)}):
        with pytest.raises(InputError, match=r"column 3, is always '0'.*--target"):
            read(text, **choices)
    assert len(read(text, target=("1",))) == len(read(text, units=1)) == 3
    assert len(read("a,y\n0.5,1\n")) == 1 and len(read("a | y\n0 | 0\n1 | 0\n")) == 2


def test_words_that_name_the_rows_are_never_the_input(read):
    with pytest.raises(InputError, match=r"no input but month \(names the rows\)"):
        read("month,visitors\nJan,5\nFeb,9\nMar,7\n")


def test_only_the_last_column_is_a_guess(read):
    assert read(TREES).is_target_guessed
    assert not read(TREES, target=("3",)).is_target_guessed
    assert not read(TREES.replace("kind", "class")).is_target_guessed


def test_softmax_weights_count_the_classes_from_0(read):
    assert read("a,y\n0.5,2\n1,0\n", units=4, competes=True).targets.tolist() == [[0, 0, 1, 0], [1, 0, 0, 0]]
    with pytest.raises(InputError, match=r"line 2.*'3' is not a class.* 0 to 2"):
        read("a,y\n0.5,3\n", units=3, competes=True)


@pytest.mark.parametrize("seed", range(5))
def test_a_table_keeps_its_files_own_values(read, seed):
    rng = random.Random(seed)
    rows = [[0, 0], *([round(rng.uniform(0, 40), 1) for _ in "ay"] for _ in range(6))]
    table = read("a,y\n" + "".join(f"{a},{y}\n" for a, y in rows))
    assert table.encoding.is_scaled
    assert np.hstack([table.file_inputs, table.file_targets]).tolist() == rows


def test_the_rows_labels_do_not_take_the_name_of_the_file_s_own_x1(sheet_of):
    sheet = sheet_of(",x1,x2,y\n0,5.5,1,0\n1,2.5,7,1\n2,9.5,3,0\n")
    assert problem(sheet, Choices()).table.input_names == ("x1", "x2")
    chosen = problem(sheet, Choices(inputs=("x1",), scale="none")).table
    assert chosen.inputs.tolist() == [[5.5], [2.5], [9.5]]

    # What was saved while that column was called x1′ still finds it.
    saved = problem(replace(sheet, edition=2), Choices()).table
    assert saved.input_names == ("x1′", "x2")
    again = problem(sheet, Choices(encoding=saved.encoding, units=1)).table
    assert again.inputs.tolist() == saved.inputs.tolist()
