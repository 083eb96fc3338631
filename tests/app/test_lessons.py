"""Each lesson is played with the keys that it asks for, and each claim in its text is checked."""

import math
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from pytest import approx

from gatelab import InputError, Unrolled, findings, predict
from gatelab.analysis.unit_gates import role
from gatelab.course.lessons import Lesson, shipped


@pytest.fixture
def lesson(opened):
    @asynccontextmanager
    async def lesson(name):
        async with opened(speed=math.inf, lesson=Lesson(name)) as user:
            tutor = user.app.tutor

            async def do(*keys):
                if tutor.done:
                    await user.press("N")
                assert not tutor.done and tutor.step.do in user.prose
                await user.press(*keys)
                await user.until("(?s)✓ done.*paused")
                assert tutor.step.then in user.prose
                race = user.app.main_screen.TAB == "Compare"
                return (
                    [side.snapshot for side in user.app.session.race.sides]
                    if race
                    else getattr(user, "now", None)
                )

            user.do = do
            yield user
            await user.press("N")
            assert name in tutor.finished and "✓" in user.text

    return lesson


def wiring(*values):
    return ["enter", *(key for value in values for key in (*str(value), "tab")), "escape"]


def test_every_lesson_has_a_test():
    assert all(f"test_{name.replace('-', '_')}" in globals() for name in shipped())


async def test_and(lesson):
    async with lesson("and") as user:
        before, after = user.now, await user.do("n")
        assert after.loss < before.loss and (after.change * before.gradient < 0).all()
        assert (await user.do("space")).params == approx([5, 5, -7.7], abs=0.05)
        now = await user.do(*"n" * 12)
        assert now.solved and not now.gradient.any()


async def test_xor(lesson):
    async with lesson("xor") as user:
        single, _ = await user.do("space")
        assert single.outputs == approx(0.5) and single.loss == approx(0.693, abs=5e-4)
        assert all(side.solved for side in await user.do("a", "space"))
        assert (await user.do("space"))["Y.x1·x2"] < -9


async def test_wire_xor(lesson):
    async with lesson("wire-xor") as user:
        await user.do("enter", "1", "tab", "1", "tab", *"-0.5", "enter")
        now = await user.do("down", "home", *wiring(-1, -1, 1.5))
        assert now.trace.layers[0].Y.prod(axis=0).tolist() == [0, 1, 1, 0]
        assert not (await user.do(*wiring(1, 1, -1.5))).gradient.any()


async def test_backprop(lesson):
    async with lesson("backprop") as user:
        now = await user.do(".", ".")
        assert (now.outputs.item(), now.loss) == approx((0.5875, 0.5319), abs=5e-5)
        assert (await user.do(".")).deltas[1].item() == approx(-0.4125, abs=5e-5)
        now = await user.do(".", ".")
        assert not now.gradient[now.layout.select("*.x2")].any()
        now = await user.do(".", ".")
        assert (now.outputs.item(), now.loss) == approx((0.7386, 0.303), abs=5e-5)


async def test_zero_start(lesson):
    async with lesson("zero-start") as user:
        now = await user.do("space")
        assert now.epoch == 1 and not now.params.any() and now.deltas[1].sum() == 0
        now = await user.do("space")
        assert now.params[:3] == approx(now.params[3:6]) and now["h1.x1"] != 1 and not now.solved
        now = await user.do("enter", "2", "enter", "space")
        assert [role(now, 0, unit) for unit in (0, 1)] == ["acts as OR", "acts as AND"]


async def test_centre(lesson):
    async with lesson("centre") as user:
        centres = [predict(side, [[0.5, 0.5]]).output.Y.item() for side in await user.do("space")]
        assert centres == approx([0.02, 0.98], abs=0.005)
        await user.do("4", "space")
        four = user.app.main_screen.sweep.cells[2]
        assert four.centres(False) / four.solved == approx(3 / 5, abs=0.03)


async def test_learning_rate(lesson):
    async with lesson("learning-rate") as user:
        fast, slow = await user.do("space")
        assert (fast.epoch, round(fast.loss, 3), round(slow.loss, 2), slow.solved) == (
            200,
            0.007,
            0.61,
            False,
        )
        wild, _ = await user.do("r", "s", "3", "0", "enter", "space")
        assert "saturated" in dict(findings(wild))
        await user.press("p")
        assert abs(wild.outputs - user.now.outputs).min() > 0.95


async def test_tunnel(lesson):
    async with lesson("tunnel") as user:
        chain = Unrolled(await user.do(*"," * 10))
        assert chain.left[0].as_json() == 1 / 1024 and "1/1024 is left" in user.text
        assert Unrolled(await user.do("enter", "1", "enter")).left[0].as_json() == 1
        chain = Unrolled(await user.do("v", *"," * 19))
        assert (chain.dWxh.text(2), chain.dWxh_steps[0].text(1)) == (
            "0.16",
            "3e-20",
        ) and "2.974e-20" in user.text


async def test_explosion(lesson):
    async with lesson("explosion") as user:
        assert Unrolled(await user.do("enter", *"1.5", "enter")).left[0].text() == "3325"
        chain = Unrolled(await user.do("x", "home", "delete", "1", "enter"))
        assert (chain.T, chain.left[0].text(3)) == (20, "2.03e-8")
        now = await user.do("n")
        assert (round(now["h1.h1"]), round(user.app.main_screen.lab.initial.gradient[0])) == (-212, 2137)
        now = await user.do("s", "down", "1", "enter", *"nnnn")
        assert now["h1.h1"] == approx(1.05, abs=0.005) and now.loss < 0.01


async def test_wall(lesson):
    async with lesson("wall") as user:
        assert (await user.do("space")).tested.accuracy == 1
        now = await user.do("r", "l", "2", "0", "enter", "space")
        assert Unrolled(user.app.main_screen.lab.initial).left[0].text(1) == "3e-5"
        assert now.tested.accuracy == approx(0.5, abs=0.1)
        await user.do("w", "space")
        shares = [cell.solved / 16 for cell in user.app.main_screen.sweep.cells]
        assert min(shares[:2]) > 0.8 and shares[2] < 0.2 and shares[6] > 0.5 and shares[7] < 0.2


async def test_a_teachers_own_lesson_and_the_work_it_replaces(opened):
    Path("mine.toml").write_text(
        'title = "[b]Mine"\n[[steps]]\ndo = "Go"\nuntil = ["Y.bias > 2"]\nsetup = {nnum = 0}'
    )
    async with opened() as user:
        await user.press(
            "enter", "9", "enter", str(list(user.app.MODES).index("Lessons") + 1), "l", *"mine.toml", "enter"
        )
        await user.press("end", "enter", "3", "enter")
        assert "[b]Mine" in user.text and "✓ done" in user.text
        await user.press("L", "u", "u")
        assert user.now["h1.x1"] == 9


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ('do = "x"', "needs a setup"),
        ('do = "x"\nsetup = {lr = "fast"}', "step 1: lr"),
        ('do = "x"\nsetup = {}\nuntil = ["solvd"]', "'solvd' is not one of"),
        ('do = "x"\nsetup = {}\nuntil = ["loss < small"]', "not a number"),
        ('do = "x"\nsetup = {}\nuntill = []', "untill"),
        ("do = x", "line 3"),
    ],
)
def test_a_faulty_lesson_is_refused_before_it_starts(step, words):
    Path("mine.toml").write_text(f'title = "Mine"\n[[steps]]\n{step}')
    with pytest.raises(InputError, match=words):
        Lesson("mine.toml")
