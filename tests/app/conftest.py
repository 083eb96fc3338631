import math
from contextlib import asynccontextmanager

import pytest

from gatelab import Race
from gatelab.course.lessons import Lesson
from playing import do_step


@pytest.fixture
def lesson(opened):
    """Plays a lesson. `user.do(*keys)` does its next step, and gives what is then on show."""

    @asynccontextmanager
    async def lesson(name):
        Lesson(name).try_out()
        async with opened(speed=math.inf, lesson=Lesson(name)) as user:
            tutor = user.app.tutor

            async def do(*keys):
                if tutor.done:
                    await user.press("N")
                await do_step(user, keys, "".join(key if len(key) == 1 else " " for key in keys))
                await user.until("(?s)✓ done.*paused")
                lab = user.app.main_screen.lab
                return [side.snapshot for side in lab.sides] if isinstance(lab, Race) else lab.snapshot

            user.do = do
            yield user
            await user.press("N")
            assert name in tutor.finished and "Lessons: 1 of" in user.text

    return lesson
