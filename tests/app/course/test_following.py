"""A lecturer shares a screen, and students follow it."""

import os
import signal
import subprocess
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from driving import command, using
from gatelab import Experiment, load
from gatelab.experiments.session import Session
from gatelab.files.sharing import read_shared
from gatelab_tui import autosave, follower
from gatelab_tui.app import GatelabApp
from gatelab_tui.follower import FollowerApp
from terminal import GATELAB, Terminal

SHARED = Path("class")


@asynccontextmanager
async def lecture(**settings):
    """Textual runs one app to a process, so the lecturer has a terminal of their own."""
    flags = [text for name, value in settings.items() for text in (f"--{name}", str(value))]
    own = {"XDG_STATE_HOME": str(Path("lecturer").absolute()), "NO_COLOR": "1"}
    with Terminal("--seed", "7", "--share", str(SHARED), *flags, env=own) as lecturer:
        lecturer.expect("(?s)paused.* sharing ")
        async with using(FollowerApp(SHARED, read_shared(SHARED))) as student:
            yield lecturer, student


def panels(text):
    """All but the verdict and the footer."""
    return [line.rstrip() for line in text.splitlines()[:-3]]


async def test_a_student_sees_what_the_lecturer_sees(monkeypatch):
    def agree():
        lecturer.settle(0.01)  # on a busy machine, it may not have finished
        return panels(student.text) == panels(lecturer.text)

    monkeypatch.setenv("NO_COLOR", "1")
    async with lecture(maxit=20) as (lecturer, student):
        for keys in ("nnn", "\x1b[C\r1.5\r", "pp", "2..>", "3nx", "4 ", "7nn", "5nn,", "2.", "1u"):
            lecturer.send(keys)
            lecturer.settle(0.6)
            await student.until_true(agree, lecturer.text)
        assert " following " in student.text and not autosave.earlier()


async def test_looking_around_taking_a_copy_and_rejoining():
    async with lecture() as (lecturer, student):
        await student.press("2")
        await student.until(" looking ")
        lecturer.expect("epoch 2 ", "nn")
        await student.until("epoch 2 ")
        assert student.app.current_mode == "Explain"

        before = SHARED.read_bytes()
        await student.press("1", "enter", "9", "enter", "n")
        await student.until(" own copy ")
        assert SHARED.read_bytes() == before
        lecturer.expect("epoch 5 ", "nnn")
        lecturer.settle()
        await student.press("S", *"class", "enter")
        assert "that is the shared file" in student.text and student.now.epoch == 3

        await student.press("escape", "J")
        await student.until("(?s)epoch 5 .*Your copy is saved.* following ")
        assert autosave.latest()[0].lab.seek(2).params[0] == 9
        lecturer.expect("epoch 6 ", "n")
        await student.until("epoch 6 ")
        await student.press(*command("copy the"))
        assert " own copy " in student.text


@pytest.mark.parametrize("ending", ["q", "\x10share\r", signal.SIGHUP, signal.SIGKILL])
async def test_the_last_state_stays_when_the_lecturer_goes(ending, monkeypatch):
    async with lecture() as (lecturer, student):
        lecturer.expect(r"epoch [1-9]\d* +running", " ")
        await student.until(r"epoch [1-9]\d* +running")
        if ending == signal.SIGKILL:
            monkeypatch.setattr(follower, "SILENCE", 0.5)
        lecturer.send(ending) if isinstance(ending, str) else lecturer.child.kill(ending)
        lecturer.read(0.1)
        await student.until("(?s)paused.*The lecturer has gone")
        assert student.now.epoch == load(SHARED).epoch > 0


async def test_a_file_that_goes_bad_is_reported_and_then_followed_again():
    async with lecture() as (lecturer, student):
        lecturer.expect("epoch 1 ", "n")
        await student.until("epoch 1 ")
        lecturer.child.kill(signal.SIGSTOP)
        SHARED.write_bytes(SHARED.read_bytes().replace(b'"serial":"', b'"serial":"x')[:900])
        await student.until("(?s)epoch 1 .*last state that could be read")
        SHARED.unlink()
        await student.until("(?s)epoch 1 .*has gone")
        lecturer.child.kill(signal.SIGCONT)
        await student.until("(?s)^(?!.*has gone)")


async def test_only_what_is_on_screen_is_shared_and_only_when_asked():
    Path("exam.csv").write_text("secret,y\n0,1\n1,0\n")
    session = Session(Experiment(data="exam.csv"), expression="hidden * 2")
    session.recurrent.configure(length=17)
    async with using(GatelabApp(session)) as user:
        await user.press("g", *"NAND", "enter", "n")
        assert not SHARED.exists() and "sharing" not in user.text
        await user.press(*command("share"), *"exam.csv", "enter")
        assert "exists and is not a shared screen" in user.text
        await user.press(*"class", "enter")
        assert " sharing " in user.text and SHARED.stat().st_mode & 0o777 == 0o644
        assert [word for word in ("exam", "secret", "hidden", "rnn") if word in SHARED.read_text()] == []
        await user.press(*command("share"), "n")
        assert " sharing " not in user.lines[-1]
    standing, shared = read_shared(SHARED)
    assert (standing.live, shared.lab.epoch, shared.lab.done) == (False, 1, [])


def test_following_something_else_gets_one_line(cli):
    cli("train", "--maxit", 1, "--save", "saved.json")
    os.mkfifo("pipe")
    Path("link").symlink_to("saved.json")
    for name, words in {"saved.json": "not a shared screen", "pipe": "not a plain", "link": "a link"}.items():
        result = cli("follow", name)
        assert result.exit_code == 2 and words in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")
def test_another_user_can_follow_whatever_the_umask():
    try:
        subprocess.run([GATELAB, "--version"], user="nobody", cwd="/", check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("other users cannot run this installation")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        with Terminal("-c", f"umask 077; exec {GATELAB} --share {folder}/class", command="sh") as lecturer:
            lecturer.expect("Others type: gatelab follow")
            with Terminal("follow", f"{folder}/class", size=(120, 40), user="nobody") as student:
                student.expect("epoch 0 +paused")
                lecturer.expect("epoch 1 ", "n")
                student.expect("epoch 1 +paused")
                student.settle(1)
                assert not student.read(2.5), "nothing is sent while idle, heartbeat or not"
                student.send("q")
                assert student.status() == 0
