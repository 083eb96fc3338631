"""The installed command, in a real pseudo-terminal."""

import os
import pwd
import random
import re
import sys
import time
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path

import pexpect
import pyte

GATELAB = str(Path(sys.executable).with_name("gatelab"))


def _become(account):
    os.chdir("/")
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)


class Terminal:
    def __init__(self, *args, size=(80, 24), command=GATELAB, env=None, user=None):
        self.screen = pyte.Screen(*size)
        self.screen.write_process_input = self.answer
        self._stream = pyte.ByteStream(self.screen)
        self.output = b""
        base = {
            key: value
            for key, value in os.environ.items()
            if key not in ("NO_COLOR", "TMUX", "STY", "ZELLIJ", "COLORTERM", "COLUMNS", "LINES")
        }
        env = base | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | (env or {})
        become = user and partial(_become, pwd.getpwnam(user))
        self.child = pexpect.spawn(command, list(args), env=env, dimensions=size[::-1], preexec_fn=become)
        self.child.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    @property
    def text(self):
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)) for row in rows)

    @property
    def epoch(self):
        return int(re.search(r"epoch (\d+)", self.text)[1])

    def send(self, keys):
        with suppress(OSError):
            self.child.send(keys)

    def answer(self, text):
        self.send(text)

    def read(self, seconds=0.005):
        """Take in whatever comes within the time, and say whether anything did."""
        try:
            data = self.child.read_nonblocking(1 << 16, seconds)
        except pexpect.TIMEOUT:
            return False
        except pexpect.EOF:
            time.sleep(seconds)
            return False
        self.output += data
        self._stream.feed(data)
        return True

    def expect(self, pattern, keys="", patience=30):
        """Send the keys, wait for the pattern to show, and return the seconds that took."""
        start = time.perf_counter()
        self.send(keys)
        while not re.search(pattern, self.text):
            while not self.read():
                assert self.child.isalive() or self.read(), f"it ended before {pattern!r}:\n{self.text}"
                assert time.perf_counter() - start < patience, f"never saw {pattern!r} in\n{self.text}"
            assert time.perf_counter() - start < patience, f"never saw {pattern!r} in\n{self.text}"
        return time.perf_counter() - start

    def until(self, condition, patience=30):
        """Keep reading until something holds that the screen does not show."""
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline, f"it never came true in\n{self.text}"
            time.sleep(0.2)
            self.settle(0.005)

    def settle(self, quiet=0.3):
        while self.read(quiet):
            pass

    def answer_time(self, key, shows=b""):
        """Seconds from a key until the frame that answers it has been drawn here."""
        start, data = time.perf_counter(), b""
        self.send(key)
        while not re.search(shows + rb"(?s:.*)" * bool(shows) + rb"\x1b\[6n", data):
            if b"\x1b[6n" in data:  # an earlier frame, which must be acknowledged
                self._stream.feed(data)
                data = b""
            data += self.child.read_nonblocking(1 << 16, 10)
        self._stream.feed(data)
        taken = time.perf_counter() - start
        self.settle(0.15)
        return taken

    def pause_time(self):
        self.expect("running", " ")
        until = time.perf_counter() + random.uniform(0.3, 0.5)
        while time.perf_counter() < until:
            self.read()
        return self.answer_time(" ", b"paused")

    def status(self):
        """Wait for the program to end."""
        deadline = time.monotonic() + 30
        while (self.read() or self.child.isalive()) and time.monotonic() < deadline:
            pass
        return self.child.exitstatus


class FarTerminal(Terminal):
    """At the end of a link of so many kbit/s and a 50 ms round trip, with a buffer that never fills."""

    def __init__(self, kbits, *args, answers=True, **more):
        self._rate, self._down, self._up, self._clock = kbits * 125, bytearray(), deque(), time.perf_counter()
        self._answers = answers
        super().__init__(*args, **more)

    @property
    def backlog(self):
        return len(self._down)

    def send(self, keys):
        self._up.append((time.perf_counter() + 0.05, keys))

    def answer(self, text):
        if self._answers:
            self.send(text)

    def read(self, seconds=0.002):
        while self._up and self._up[0][0] <= time.perf_counter():
            self.child.send(self._up.popleft()[1])
        if not self._down:
            self._clock = time.perf_counter()
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            self._down += self.child.read_nonblocking(1 << 16, 0.002)
        if count := min(len(self._down), int((time.perf_counter() - self._clock) * self._rate)):
            self._clock = time.perf_counter()
            self.output += self._down[:count]
            self._stream.feed(bytes(self._down[:count]))
            del self._down[:count]
        return bool(count)

    def wait(self, seconds):
        """Keep the link going, and give the largest backlog seen."""
        deadline, worst = time.perf_counter() + seconds, 0
        while time.perf_counter() < deadline:
            self.read()
            worst = max(worst, self.backlog)
        return worst
