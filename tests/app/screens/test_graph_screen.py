import random
import re
from pathlib import Path

import pytest

from driving import using
from gatelab import Experiment, save
from gatelab.analysis.circuit.examples import EXAMPLES
from gatelab.experiments.session import Session
from gatelab.files.session_reader import load_session
from gatelab_tui.app import GatelabApp
from gatelab_tui.on_screen import on_screen


def showing(expression, terminal=(80, 24)):
    return using(GatelabApp(Session(Experiment(), expression=expression, screen="Graph")), terminal)


async def test_the_first_example_gate_by_gate(opened):
    async with opened() as user:
        await user.press("7")
        assert "−12" not in user.text
        for shown in (
            "q = x + y = −2 + 5 = 3",
            "f = q·z = 3 × (−4) = −12",
            "∂f/∂f = 1",
            "∂f/∂z = q = 3",
            "∂f/∂x = ∂f/∂q · ∂q/∂x = (−4) × 1 = −4",
        ):
            assert shown not in user.prose
            await user.press(".")
            assert shown in user.prose
        assert "−4 ◀ × −4" in user.text and re.search(r"z +−4 +3 ", user.text)
        await user.press(".", ",", ",")
        assert "∂f/∂f = 1" in user.prose and "◀" not in user.text
        assert user.app.session.expression == ""  # looking is not work


async def test_editing_an_input_keeps_the_step_and_can_be_undone():
    async with showing("x * x * y; x = 3; y = 2") as user:
        await user.press("space", "space", "+")
        assert "x moved by 0.1 and f by 1.22. The gradient foretold 1.2." in user.prose
        await user.press("enter", "5", "tab", *"pi", "enter")
        assert re.search(r"x +5 +31.42", user.text)
        await user.press("enter", *"two", "enter")
        assert "'two' is not a number" in user.text
        await user.press("escape", "u", "u", "u")
        assert user.app.session.expression == "x * x * y; x = 3; y = 2"
        await user.press("U")
        assert "x = 3.1" in user.app.session.expression


async def test_a_new_expression_keeps_known_inputs_and_is_saved():
    async with showing("x + y; x = 3; y = 2") as user:
        await user.press("g", "enter", *"open(x)", "enter")
        assert "'open' is not one of the functions" in user.text
        await user.press(*"x*w", "enter")
        assert "Gave w the value 1" in user.text
        await user.press("space", "S", *"work.json", "enter")
    saved = load_session(Path("work.json"))
    assert saved.expression == "x*w; x = 3; w = 1"
    async with using(GatelabApp(saved)) as user:
        assert "f = x·w = 3 × 1 = 3" in user.prose


async def test_a_gate_with_no_value_is_named_and_an_edit_mends_it():
    async with showing("2 * ln(x); x = 0") as user:
        await user.press(*".....")
        assert "the gate g1 = ln(x) has no value at x = 0" in user.prose and "step 1 of 1" in user.text
        await user.press("+", "space", "space")
        assert re.search(r"x +0.1 +20 ", user.text)


async def test_a_saved_expression_that_cannot_be_read_is_kept():
    async with showing("x +* [b]") as user:
        assert "The saved expression cannot be read" in user.prose
        await user.press("g", "down", "enter", "u", "g", "enter")
        assert "x +* [b]" in user.text


@pytest.mark.parametrize("example", list(EXAMPLES.values())[:4])
async def test_each_example_fits_the_smallest_screen(example):
    async with showing(example) as user:
        await user.press("space", "space")
        assert "values on the wires" in user.text and "▶" in user.text


async def test_a_large_circuit_follows_its_gate_and_takes_any_keys():
    async with showing(
        "sin(" * 30
        + "+".join(f"漢{n}*x" for n in range(40))
        + ")" * 30
        + " x=1"
        + "".join(f" 漢{n}={n}" for n in range(40))
    ) as user:
        await user.press("space")
        assert "▶ f" in user.text
        await user.press("space")
        assert "(×)" in user.text or "x ━" in user.text
        rng = random.Random(1)
        for size in ((120, 40), (30, 8), (80, 24)):
            await user.resize(*size)
            await user.press(
                *rng.choices([*".,+-zdDuU", "tab", "up", "down", "left", "end", "pagedown"], k=25)
            )
            await user.click_at(rng.randrange(size[0]), rng.randrange(1, size[1] - 3))
        assert user.app.is_running


async def test_undo_is_saved_and_brings_back_what_a_lesson_replaced_unseen(opened):
    async with opened() as user:
        await user.press("7", "g", "enter", *"a * b", "enter", "+", "6")
        save(user.app.session, "work.json")
        assert on_screen(user.app.session).earlier_expressions == []  # a class is not shown them
    async with using(GatelabApp(load_session(Path("work.json")))) as user:
        await user.press("right", "enter", "L", "u")
        assert user.app.session.expression == "a * b; a = 1.1; b = 1"
        await user.press("u")
        assert user.app.session.expression == "a * b; a = 1; b = 1"
        await user.press("U", "U")
        assert "q = x + y" in user.text


async def test_a_layer_shows_its_rule_and_an_entry_that_can_be_edited():
    async with showing("z = W @ x; f = sum(z^2); W = [[1, -1], [0.5, 1]]; x = [1, 3]") as user:
        await user.press("space", "space", "down", "right")
        assert "∂f/∂W = ∂f/∂z · xᵀ" in user.text and "2×2 = (2×1) · (1×2)" in user.text
        assert "∂f/∂W[2,2] = ∂f/∂z[2]·x[2]" in user.text and "= 7 × 3 = 21" in user.text
        await user.press("enter", "2", "enter")
        assert "13 × 3 = 39" in user.prose and "[0.5, 2]]" in user.app.session.expression
        await user.press("down", "down", "+")
        assert "z is worked out from the inputs" in user.prose


async def test_descent_starts_in_a_valley_and_says_when_an_expression_runs_away():
    async with showing(EXAMPLES["first"]) as user:
        await user.press("v", *"descent", "enter")
        assert "x^2 + 10*y^2" in user.text and "has no lowest point" in user.text
        await user.press("u", "n", "n")
        assert "q * z" in user.text and "It falls ever faster" in user.text


async def test_descent_is_stepped_set_and_saved():
    async with showing("x + y; x = 1; y = 1") as user:
        await user.press("g", *"valley", "enter", "s", *"0.1", "enter", "n", "n", "n", "p")
        assert re.search(r"sgd +−2.56\d* +1.5 ", user.text) and "Step 2 with η = 0.1" in user.text
        await user.press("enter", "2", "enter")
        assert re.search(r"sgd +1.28", user.text)
        save(user.app.session, "work.json")
    async with using(GatelabApp(load_session(Path("work.json")))) as user:
        assert re.search(r"sgd +1.28", user.text)
        await user.press("g", "enter", *"ln(x)", "enter", "s", *"9", "enter", "n")
        assert "no finite value at step 1" in user.text
        await user.press("v", *"circuit", "enter")
        assert "(ln)" in user.text


@pytest.mark.parametrize("example", ["batch-norm", "convolution", "valley"])
async def test_arrays_and_descent_take_any_keys_at_any_size(example):
    rng = random.Random(2)
    keys = [*"nnnnp+-zdDu", "space", "tab", "up", "down", "down", "left", "right", "end", "pagedown"]
    async with showing(EXAMPLES[example]) as user:
        for size, view in (
            ((120, 40), "circuit"),
            ((30, 8), "descent"),
            ((30, 8), "circuit"),
            ((80, 24), "descent"),
        ):
            await user.press("v", *view[:2], "enter")
            await user.resize(*size)
            await user.press(*rng.choices(keys, k=15))
            await user.click_at(rng.randrange(size[0]), rng.randrange(1, size[1] - 3))
        for expression in ("ln(x); x = 0", "2 + 3", "x^2; x = 0", "x^2; x = 1e150", "a * b; a = 0; b = 0"):
            user.app.session.change_expression(expression)
            await user.press("n", "+", "n")
        assert "Step" in user.text or "a * b" in user.text
