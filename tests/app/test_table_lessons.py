"""The lessons on classes, scaling and overfitting, played with the keys that they ask for."""

import math

import numpy as np
from pytest import approx

from gatelab.course.lessons import Lesson


async def step(user, *keys):
    tutor = user.app.tutor
    if tutor.done:
        await user.press("N")
    assert not tutor.done
    await user.press(*keys)
    await user.until("(?s)✓ done.*paused")
    assert tutor.step.then in user.prose
    return user.now


async def test_softmax(opened):
    async with opened(speed=math.inf, lesson=Lesson("softmax")) as user:
        assert user.now.outputs == approx(1 / 3)
        now = await step(user, "right", "right", "enter", "2", "enter")
        assert now.outputs[0] == approx([0.79, 0.11, 0.11], abs=0.005)
        now = await step(user, "space")
        assert now.deltas[0] == approx(now.outputs - now.table.targets)
        now = await step(user, "space")
        assert len(np.unique(now.trace.layers[0].Y.T.round(), axis=0)) == 8


async def test_scaling(opened):
    async with opened(speed=math.inf, lesson=Lesson("scaling")) as user:
        assert (await step(user, "space")).gradient_sizes[0] == 0
        now = await step(user, "o", *["tab"] * 6, "right", "enter", "space")
        assert now.table.inputs.std(axis=0) == approx(1)


async def test_overfitting(opened):
    async with opened(speed=math.inf, lesson=Lesson("overfitting")) as user:
        early = await step(user, "e", *"50", "enter")
        assert (early.accuracy, early.tested.accuracy) == approx((0.90, 0.87), abs=0.005)
        late = await step(user, "space")
        assert late.accuracy == 1 and late.tested.loss > 3 * early.tested.loss
        smooth = await step(user, "r", "s", "up", *"0.02", "enter", "space")
        assert smooth.tested.loss == approx(0.4, abs=0.03) and smooth.tested.accuracy > late.tested.accuracy
