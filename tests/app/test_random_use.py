"""Seeded random keys, clicks and resizes over every screen: no crash, and no state that cannot be saved."""

import os
import random
from pathlib import Path

import pytest

from gatelab import save
from gatelab.files.session_reader import load_session

KEYS = [*"nnnpp..,,++-=fFBuuUrRtvvlmcdDxaTw<>[]123456123456", "space", "space", "enter", "escape", "escape"]
KEYS += [
    "tab",
    "tab",
    "shift+tab",
    "up",
    "down",
    "left",
    "right",
    "home",
    "end",
    "pageup",
    "pagedown",
    *"PNAL?",
]
VALUES = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "0.5",
    "30",
    "1e300",
    "-1e308",
    "1e-320",
    "2,2",
    "-3 3",
    "all",
    "x",
    "",
    "[b]",
    "a^b^c",
    "10",
]
SIZES = [(80, 24), (120, 40), (200, 50), (1, 1), (30, 8), (79, 23), (116, 33), (250, 12)]
SETUPS = [
    {},
    {"gate": "10", "nnum": 0, "activation": "step"},
    {"dataset": "bumps", "size": 60, "nnum": "3,2", "optimizer": "adam", "batch": 7, "l2": 0.01},
    {
        "data": [[0.5, 7, -3, 1, "x"], [0.5, 2, 1e9, 0, 1]],
        "outputs": 2,
        "activation": "relu",
        "features": "all",
    },
    {"lim": (-1e200, 1e200), "activation": "linear"},
    {"dataset": "spiral", "size": 40, "nnum": 12},
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_USES", len(SETUPS)))))
async def test_random_use(opened, seed):
    rng = random.Random(seed)
    async with opened(rng.choice(SIZES[:3]), maxit=60, **SETUPS[seed % len(SETUPS)]) as user:
        for _ in range(50):
            act = rng.random()
            if act < 0.1:
                await user.resize(*rng.choice(SIZES))
            elif act < 0.2:
                await user.click_at(
                    rng.randrange(user.app.size.width), rng.randrange(max(1, user.app.size.height - 1))
                )
            elif act < 0.5:
                moves = ["down"] * rng.randrange(9) + ["right"] * rng.randrange(2)
                opening = rng.choice(
                    [["enter"], ["s", *moves], ["s", *moves], ["i", *moves], ["C", *moves], *"gelxoSE"]
                )
                await user.press("escape", *opening, *rng.choice(VALUES), "enter", "escape")
            else:
                await user.press(*rng.choices(KEYS, k=6))
            assert user.app.is_running and "nan" not in user.text
        save(user.app.session, "last.json", overwrite=True)
        again = load_session(Path("last.json"))
        assert again.current.snapshot.params.tobytes() == user.app.session.current.snapshot.params.tobytes()
