"""Doing a lesson's step, which must show each number that it cites."""

import re
from decimal import Decimal

# A digit inside a name, an index or a shape, as in h1, W[2,1] or 3×2, is not a number.
NUMBER = re.compile(r"\[[\d,]+\]|\d+×\d+|(?<![\w.])(-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)")


def numbers(text):
    return {Decimal(found.replace(",", "")) for found in NUMBER.findall(text.replace("−", "-")) if found}


def out_of_sight(text, screen):
    """The numbers in a text that the screen does not show. One of two digits or more may be rounded."""

    def is_shown(cited):
        _, digits, exponent = cited.as_tuple()
        slack = Decimal(10) ** exponent / 2 if len(digits) > 1 else 0
        return any(abs(cited - shown) <= slack for shown in numbers(screen))

    return sorted(str(cited) for cited in numbers(text) - {0, 1} if not is_shown(cited))


async def do_step(user, keys, typed):
    """`typed` is the keys as text. The student has seen the numbers in it."""
    tutor, before = user.app.tutor, user.lines
    step = tutor.step
    assert step.do in user.prose and tutor.done == (not keys)
    await user.press(*keys)
    await user.until_true(lambda: not user.app.player.running, patience=120)
    await user.until("(?s)N Next(?!.* running )")
    assert tutor.done and step.then in user.prose, user.text
    bar = user.app.main_screen.header.size.height
    assert bar <= 4 and (step.by is not None or not step.waits), step.do
    before, after = "\n".join(before[bar:]), "\n".join(user.lines[bar:])
    # What the student is told to type or to reach is in sight once they have.
    assert out_of_sight(step.do, f"{before} {typed} {after}") == [], f"{step.do}\n{before}"
    assert out_of_sight(step.then, after) == [], f"{step.then}\n{after}"
