import math

from gatelab.course.lessons import Lesson


async def test_the_lesson_and_its_claims(opened):
    async with opened(speed=math.inf, lesson=Lesson("skip")) as user:
        await user.press("space")
        await user.until("(?s)✓ done.*paused")
        assert user.now.right.tolist() == [False, True, True, True]
        await user.press("N", "space")
        await user.until("(?s)✓ done.*paused")
        now = user.now
        assert now.solved and now["Y.h1"] < -(now["Y.x1"] + now["Y.x2"])
        assert now["Y.bias"] < 0 < now["Y.bias"] + min(now["Y.x1"], now["Y.x2"])
