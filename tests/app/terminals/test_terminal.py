import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from gatelab_tui import autosave
from terminal import GATELAB, FarTerminal, Terminal


def test_a_session_in_a_real_terminal():
    with Terminal("--seed", "7") as term:
        term.expect("epoch 0 +paused")
        term.expect(r"(?s)epoch 3 .* 1\.500\*", "\r1.5\rfnnn")
        term.settle()
        assert not term.read(1), "nothing is sent while idle"
        term.child.send("\x03")
        assert term.status() == 0


def test_without_colour_the_surface_is_shaded():
    with Terminal("--seed", "7", env={"NO_COLOR": "1"}) as term:
        term.expect("paused")
        term.expect("epoch 900 +paused", "e900\r")
        term.settle()
        assert b"38;5;" not in term.output and "░ ● ░" in term.text and "  ○  " in term.text


def test_a_stray_byte_is_ignored():
    with Terminal("--seed", "7") as term:
        term.expect("paused")
        term.expect("epoch 2 ", b"\xffn\xc3n")


def test_the_linux_console_gets_only_what_its_font_has():
    with Terminal("--seed", "7", size=(120, 40), env={"TERM": "linux"}) as term:
        term.expect("paused")
        for screen in "1234567":
            term.send(screen + "n")
            term.settle()
        assert b"38;5;" not in term.output
        assert set(term.output.decode().encode("cp437", "replace").decode("cp437")) >= set(
            term.output.decode()
        ) - set("←↑→↓•")


@pytest.mark.parametrize("ending", ["hang-up", "closed terminal", "SIGTERM", "stalled link"])
def test_an_abrupt_end_loses_nothing(ending):
    command = (
        ("-c", f"trap '' HUP; exec setsid -w {GATELAB} --seed 7")
        if ending == "closed terminal"
        else ("--seed", "7")
    )
    with Terminal(*command, command="sh" if command[0] == "-c" else GATELAB) as term:
        term.expect("paused")
        term.expect(r"(?s)epoch 5 .* 4\.000", "nnnnn\r4\r")
        if ending == "stalled link":
            term.send("2131" * 30)
            time.sleep(1)  # without reading
        if ending == "SIGTERM":
            term.child.kill(signal.SIGTERM)
            assert term.status() == 128 + signal.SIGTERM and b"\x1b[?1049l" in term.output
        else:
            term.child.ptyproc.fileobj.close()
            while term.child.isalive():
                time.sleep(0.01)
    with Terminal("--resume") as term:
        term.expect("paused")
        term.expect(r"(?s)epoch 5 +paused.* 4\.000.*Truth table", "1")
        term.expect("epoch 4 ", "p")


def test_a_running_experiment_is_saved_as_it_goes():
    with Terminal("--seed", "7", "--maxit", "1e9") as term:
        term.expect("paused")
        term.expect("running", " ")
        term.until(lambda: autosave.earlier() and autosave.latest()[0].lab.epoch > 100)
        term.child.kill(signal.SIGKILL)
    assert autosave.latest()[0].lab.epoch > 100


@pytest.mark.parametrize(
    "far", [{}, {"answers": False}, {"env": {"TMUX": "1"}}], ids=["answering", "mute", "tmux"]
)
def test_a_slow_link_never_falls_far_behind_and_loses_no_key(far):
    with FarTerminal(256, "--seed", "1", "--speed", "max", "--maxit", "1e9", "--conv", "0", **far) as term:
        term.expect("Quit")
        term.expect("running", " ")
        assert term.wait(2) < 12_000
        term.expect("paused", " ")
        term.wait(1)
        target, worst = term.epoch + 40, 0
        for keys in ["n"] * 40 + ["?", "?"] * 15:  # a dialog's frames do not go through the pacer
            term.send(keys)
            worst = max(worst, term.wait(1 / 30))
        term.expect(f"epoch {target} +paused")
        while backlog := term.wait(1.5):
            worst = max(worst, backlog)
        assert worst < 60_000 and "Keys" not in term.text and "Weights" in term.text
        assert (b"\x1b[6n" in term.output) == ("env" not in far)


def test_after_resizing_and_dialogs_the_terminal_shows_what_a_repaint_does():
    with Terminal("--seed", "7") as term:
        term.expect("Quit")
        for size, keys in (((120, 40), "n2.?"), ((60, 15), "?3s"), ((100, 30), "\r5n"), ((80, 24), "1n\t")):
            term.screen.resize(*size[::-1])
            term.screen.erase_in_display(2)
            term.child.setwinsize(*size[::-1])
            term.send(keys)
            term.settle(1)
            shown = term.text
            term.screen.erase_in_display(2)
            term.expect(re.escape(shown), "\x0c")
            term.settle(0.1)
            assert term.text == shown and "╭─" in shown


@pytest.mark.parametrize("cut", [1, 2, 4, -1])
def test_a_cursor_reply_in_two_parts_is_no_key(cut):
    def answer_slowly(reply):
        term.send(reply[:cut])
        time.sleep(0.25)
        term.send(reply[cut:])

    with Terminal("--seed", "7") as term:
        term.expect("Quit")
        term.expect("epoch 3 ", "nnn")
        term.expect("enter Apply", "\r")
        term.settle()
        term.screen.write_process_input = answer_slowly
        term.expect("= 4", "4")
        term.settle()
        term.screen.write_process_input = term.answer
        term.expect(r"(?s)epoch 3 +paused +100/s.* 4\.0", "\r")


def test_escape_is_still_a_key_while_a_reply_is_due():
    with FarTerminal(256, "--seed", "7", "--maxit", "1e9") as term:
        term.expect("Quit")
        term.expect("(?s)running.*enter Apply", " \r")
        term.expect("Quit", "\x1b", patience=10)


def test_the_keypad_under_the_kitty_protocol():
    with Terminal("--seed", "7") as term:
        term.expect("paused")
        term.expect(r" 2\.50", "\r\x1b[57401;129;50u\x1b[57409u\x1b[57404u\x1b[57414u")
        term.expect(r" 2\.70", "\x1b[57413;129;43u\x1b[57413u")
        term.expect(r" 2\.60", "\x1b[57412;;45u")


def test_a_modifier_alone_is_no_key_under_the_kitty_protocol():
    shift, caps_lock, control, right = "\x1b[57441;2u", "\x1b[57358;2u", "\x1b[57442;5u", "\x1b[C"
    with Terminal("--seed", "7") as term:
        term.expect("paused")
        term.expect("arrows Slide", "M")
        term.expect("Put h1's line back", shift + right + caps_lock + control + "\x1b[27u", patience=10)


@pytest.mark.skipif(not shutil.which("screen"), reason="GNU screen is not installed")
def test_one_escape_is_enough_under_gnu_screen(tmp_path):
    own = {"SCREENDIR": str(tmp_path)}
    with Terminal("-c", "/dev/null", "-S", "test", GATELAB, command="screen", env=own) as term:
        try:
            term.expect("Quit")
            term.expect("enter Apply", "\r")
            term.expect("Quit", "\x1b", patience=10)
        finally:
            subprocess.run(["screen", "-S", "test", "-X", "quit"], env=os.environ | own)


@pytest.mark.parametrize(
    ("size", "keys"), [((80, 24), "\x1b[<0;1;24M\x1b[<0;1;24m" * 2), ((80, 3), "\x1b[6~\x1b[6~\x1b[5~\x1b")]
)
def test_the_palette_survives_hasty_use(size, keys):
    with Terminal("--seed", "7", size=size) as term:
        term.expect("paused")
        term.send("\x10" + keys)
        term.settle(1)
        term.send("\x03")
        assert term.status() == 0 and not re.search(b"Traceback", term.output)
