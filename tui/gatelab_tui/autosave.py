"""The app's own saves: a file for each time it is used, in the user's state folder, for that user only."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from gatelab import InputError
from gatelab.files.disk import write_bytes
from gatelab.files.session_reader import load_session
from gatelab.files.session_writer import encoded
from gatelab.lab.session import Session
from gatelab.text.wording import plain

_RUNNING_GAP = 3  # seconds
_KEEP, _KEEP_DAYS = 50, 90  # a save is deleted only once it is beyond both


def folder() -> Path:
    return user_state_path("gatelab", appauthor=False)


def earlier() -> list[tuple[float, Path]]:
    """Each save and its time, the latest first."""
    found = []
    with suppress(OSError):
        for path in folder().glob("*.json"):
            with suppress(OSError):
                found.append((path.stat().st_mtime, path))
    return sorted(found, reverse=True)


def latest() -> tuple[Session, str]:
    """The latest save that opens, and what is wrong with any later one."""
    problems = []
    for _, path in earlier():
        try:
            session = load_session(path)
        except InputError as error:
            problems.append(error.reason.replace(f"{folder()}{os.sep}", ""))
        else:
            return session, f"This is an earlier save, since {problems[0]}." if problems else ""
    raise InputError(problems[0] if problems else "there is no earlier work to resume")


class Autosave:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.path = folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.json"
        self._lock = threading.Lock()
        self._saved = self._taken = self._progress()
        self.problem = ""

    def _progress(self) -> tuple[object, ...]:
        """What has been done. Merely opening the app, or a screen, is nothing, and buries no earlier work."""
        labs = (self._session.lab, self._session.race, self._session.rnn)
        changes = [lab.done[-1] for lab in labs if lab and lab.done] + [
            lab.undone[-1] for lab in labs if lab and lab.undone
        ]
        return changes, [lab.epoch if lab else 0 for lab in labs]

    async def serve(self, running: Callable[[], bool], complain: Callable[[str], None]) -> None:
        last = 0.0
        while True:
            await asyncio.sleep(0.1)
            progress, due = self._progress(), time.monotonic() - last > _RUNNING_GAP
            edited = progress[0] != self._taken[0]
            if progress != self._saved and (due or edited or not (running() or self.problem)):
                known, start = self.problem, time.monotonic()
                self._taken, content = progress, encoded(self._session)
                cost = time.monotonic() - start
                await asyncio.to_thread(self._write, content, progress)
                if self.problem and self.problem != known:
                    complain(self.problem)
                await asyncio.sleep(
                    min(10 * cost, _RUNNING_GAP)
                )  # a huge network must not be saved all the time
                last = time.monotonic()

    def flush(self) -> str:
        """Save now if there is anything new, and say what went wrong, if anything did."""
        if (progress := self._progress()) != self._saved:
            self._taken = progress
            self._write(encoded(self._session), progress)
        return self.problem

    def _write(self, content: bytes, progress: tuple[object, ...]) -> None:
        locked = self._lock.acquire(timeout=0.7)  # a signal handler may have interrupted its holder
        try:
            if progress is self._taken:
                first = not self.path.exists()
                folder().mkdir(mode=0o700, parents=True, exist_ok=True)
                write_bytes(self.path, content, overwrite=True, mode=0o600)
                self._saved, self.problem = progress, ""
                if first:
                    _prune()
        except (InputError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.reason.rpartition(": ")[2]
            self.problem = f"Autosave failed ({cause}) in {plain(folder())}."
        finally:
            if locked:
                self._lock.release()


def _prune() -> None:
    with suppress(OSError):
        old = [path for when, path in earlier()[_KEEP:] if when < time.time() - _KEEP_DAYS * 86400]
        old += [draft for draft in folder().glob(".*.part") if draft.stat().st_mtime < time.time() - 3600]
        for path in old:
            path.unlink()
