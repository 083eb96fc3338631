"""What makes a step pass, and what the student is shown meanwhile."""

import math
from pathlib import Path

import pytest

from driving import using
from gatelab import Experiment, InputError, save
from gatelab.course.lessons import Lesson
from gatelab.experiments.session import Session
from gatelab.files.session_reader import load_session
from gatelab_tui.app import GatelabApp

NEURON = 'setup = { gate = "AND", lr = 0.1, maxit = 300, weights = [{ W = [[2, 2]], b = [-1] }] }'
FIX_THE_BIAS = ["end", "enter", *"-3", "enter"]


def lesson_of(*steps):
    Path("mine.toml").write_text(
        'title = "Mine"' + "".join(f'\n[[steps]]\ndo = "Go"\n{one}' for one in steps)
    )
    return Lesson("mine.toml")


def solving(by):
    return lesson_of(f'{NEURON}\nuntil = ["solved"]\nby = ["{by}"]')


async def test_training_does_not_pass_for_an_edit(opened):
    async with opened(lesson=solving("editing"), speed=math.inf) as user:
        await user.press("space")
        await user.until("epoch 300 +paused")
        assert user.now.solved and "does not ask for training. Go back to epoch 0" in user.prose
        assert not user.app.tutor.done
        await user.press("A", *FIX_THE_BIAS)
        assert "✓ done" in user.text


@pytest.mark.parametrize("epochs", ["", "nn"])
@pytest.mark.parametrize(
    ("keys", "what"), [(FIX_THE_BIAS, "an edit"), (["s", "2", "enter"], "a change of lr")]
)
async def test_a_change_does_not_pass_for_training_until_it_is_undone(opened, epochs, keys, what):
    async with opened(lesson=solving("training"), speed=math.inf) as user:
        await user.press(*epochs, *keys, *"n" * 20)
        assert user.now.solved and f"does not ask for {what}." in user.prose and not user.app.tutor.done
        await user.press("u", "space")
        await user.until("✓ done")


async def test_another_screens_time_is_not_the_steps(opened):
    async with opened(lesson=Lesson("tunnel")) as user:
        await user.press("7")
        assert user.app.main_screen.facts()["time"] == 0 and not user.app.tutor.done


async def test_only_the_watch_that_was_asked_for_counts(opened):
    async with opened(lesson=lesson_of(f'{NEURON}\nuntil = ["watch = grad"]')) as user:
        await user.press("w", *"loss", "enter")
        assert not user.app.tutor.done
        await user.press("w", *"grad", "enter")
        assert user.app.tutor.done


async def test_earlier_breakpoints_and_watches_wait_until_the_lesson_is_over():
    session = Session(Experiment(), breakpoints=["epoch = 2"], watches=["grad"])
    async with using(GatelabApp(session, math.inf, solving("training"))) as user:
        await user.press("space")
        await user.until("(?s)✓ done.*epoch 300 +paused")
        assert "grad" not in user.text
        save(session, "saved.json")
    session = load_session(Path("saved.json"))
    async with using(GatelabApp(session)) as user:
        await user.press("L")
        assert (session.breakpoints, session.watches) == (["epoch = 2"], ["grad"])


async def test_a_step_that_asks_for_an_edit_puts_the_selection_back(opened):
    async with opened(lesson=lesson_of(NEURON, 'by = ["editing"]\nuntil = ["Y.x1 = 7"]')) as user:
        await user.press("end", "z", "N", "enter", "7", "enter")
        assert "✓ done" in user.text and "Truth table" in user.text


async def test_the_prompt_stays_open_for_a_second_answer(opened):
    async with opened(lesson=lesson_of(f'{NEURON}\nask = ["Z(Y)[11]", "Z(Y)[01]"]')) as user:
        await user.press("G", "3", "enter")
        assert "Z(Y)[01] =" in user.text and "Z(Y)[11] is right." in user.text
        await user.press("1", "enter")
        assert "✓ done" in user.text and "Z(Y)[01] =" not in user.text


async def test_a_step_with_nothing_to_do_shows_both_its_texts(opened):
    async with opened(lesson=lesson_of(f'{NEURON}\nthen = "And on"')) as user:
        assert "Go And on" in user.prose


async def test_the_verdict_waits_for_a_result_and_for_the_step(opened):
    async with opened(lesson=Lesson("wire-xor")) as user:
        assert not "".join(user.lines[-3:-1]).strip()
        await user.press("enter", "1", "tab", "1", "tab", *"-0.5", "enter")
        assert "✓ done" in user.text and not "".join(user.lines[-3:-1]).strip()
        await user.press("L")
        assert "Not solved" in user.text
    async with opened(lesson=Lesson("tunnel")) as user:
        assert "Vanishing" not in user.text
        await user.press(*"," * 10)
        assert "Vanishing" in user.text


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ('view = { show = "depth, dept" }', "step 1: Train has no view 'dept'; choose from "),
        ('screen = "Explain"\nthen_view = { show = "depth" }', "Explain has no view 'depth'"),
    ],
)
def test_an_unknown_view_is_refused(cli, step, words):
    with pytest.raises(InputError, match=words):
        lesson_of(f"{NEURON}\n{step}")
    result = cli("lesson", "mine.toml")
    assert result.exit_code == 2 and words in result.stderr


def test_an_unknown_way_of_doing_a_step_is_refused():
    with pytest.raises(InputError, match="not 'edit'"):
        solving("edit")
