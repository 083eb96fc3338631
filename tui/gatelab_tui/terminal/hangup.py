"""Leaving at once, with the work saved, when the terminal goes away or the process is told to end."""

import os
import select
import signal
import sys
import termios
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

# Mouse, paste and focus reports off, the plain keyboard, the main screen, line wrap and the cursor back.
_RESTORE = b"\x1b[?1000;1003;1006;1015;1016;1004;2004;2048l\x1b[<u\x1b[?1049l\x1b[?7;25h\x1b[0m"


def leave_on_hangup(save: Callable[[], object]) -> None:
    """Plain signal handlers, since the event loop's never run once a stalled link has blocked it."""
    modes = termios.tcgetattr(sys.stdin)
    main = threading.get_ident()

    def restore() -> None:
        with suppress(OSError, termios.error):
            termios.tcsetattr(0, termios.TCSANOW, modes)
            os.write(2, _RESTORE)

    def leave(number: int, frame: FrameType | None) -> None:
        try:
            for each in (signal.SIGHUP, signal.SIGTERM):
                signal.signal(each, signal.SIG_IGN)
            save()
            tidying = threading.Thread(target=restore, daemon=True)  # writing may block for ever
            tidying.start()
            tidying.join(0.2)
        finally:
            os._exit(128 + number)

    def watch() -> None:
        """A terminal can close without a signal, for example under nohup."""
        poll = select.poll()
        poll.register(0, 0)
        if poll.poll()[0][1] & select.POLLHUP:
            signal.pthread_kill(main, signal.SIGHUP)

    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, leave)
    threading.Thread(target=watch, daemon=True).start()
