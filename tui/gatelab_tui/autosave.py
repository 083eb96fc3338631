"""The app's own saves: a file for each time it is used, in the user's state folder, for that user only."""

import asyncio
import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path

from gatelab import InputError
from gatelab.experiments.session import Session
from gatelab.files.disk import writing
from gatelab.files.session_reader import load_session, summary
from gatelab.files.session_writer import Piece, pieces
from gatelab.text.wording import plain

_RUNNING_GAP = 3  # seconds between saves while training, and between tries after a failure
_SLICE = 0.003  # seconds of work between looks at the keyboard

# A save is deleted only once it is beyond both of these.
_KEEP = 50
_KEEP_DAYS = 90

_SAVE_NAME = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}\.json")
_DRAFT_NAME = re.compile(rf"\.{_SAVE_NAME.pattern}\.[0-9a-f]{{8}}\.part")


def folder() -> Path:
    return user_state_path("gatelab", appauthor=False)


def earlier() -> list[tuple[float, Path]]:
    """Each autosave and its time, the latest first."""
    return _files_named(_SAVE_NAME)


def _files_named(name: re.Pattern[str]) -> list[tuple[float, Path]]:
    found = []
    with suppress(OSError):
        for path in folder().iterdir():
            if name.fullmatch(path.name):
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


async def in_slices(parts: Iterable[Piece]) -> list[Piece]:
    """Take the pieces of a file, letting keys through in between."""
    taken = []
    deadline = time.perf_counter() + _SLICE
    for piece in parts:
        taken.append(piece)
        if time.perf_counter() > deadline:
            await asyncio.sleep(0.001)
            deadline = time.perf_counter() + _SLICE
    return taken


@contextmanager
def holding(lock: threading.Lock) -> Iterator[None]:
    """Hold a lock, but give up waiting after a moment: a signal handler may have interrupted its holder."""
    with ExitStack() as stack:
        if lock.acquire(timeout=0.7):
            stack.callback(lock.release)
        yield


class Work(NamedTuple):
    """A summary of a session, for telling whether it needs saving. Opening a screen does not change it."""

    changes: list[object]  # saved at once
    training: list[object]  # saved now and then

    @classmethod
    def of(cls, session: Session) -> "Work":
        labs = session.labs
        changes: list[object] = [lab.done[-1] for lab in labs.values() if lab.done]
        changes += [lab.undone[-1] for lab in labs.values() if lab.undone]
        changes += deepcopy([session.breakpoints, session.watches, session.expression, session.lesson])
        training: list[object] = [(slot, lab.epoch) for slot, lab in labs.items() if lab.epoch]
        if session.sweep and session.sweep.finished:
            training.append((session.sweep, session.sweep.finished))
        return cls(changes, training)


class Autosave:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self.begin_another()
        self.paused = False

    def begin_another(self) -> None:
        """Move on to a new file, which is first written once `paused` is cleared."""
        self.paused = True
        self.path = folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.json"
        self.problem = ""  # why the latest work is not saved, for as long as it is not
        self._saved = Work.of(self._session)
        self._taken = self._saved  # what the latest save to begin holds
        self._saved_view: object = None

    @property
    def has_saved(self) -> bool:
        return self._saved_view is not None

    @property
    def _view(self) -> object:
        return self._session.screen, deepcopy(self._session.viewpoints)

    async def serve(self, running: Callable[[], bool], problem_changed: Callable[[], None]) -> None:
        last = 0.0
        while True:
            await asyncio.sleep(1 if self.paused else 0.1)
            if self.paused:
                continue
            work = Work.of(self._session)
            due = time.monotonic() - last > _RUNNING_GAP
            edited = work.changes != self._taken.changes
            unsaved = work != self._saved or self.problem
            if unsaved and (due or edited or not (running() or self.problem)):
                known = self.problem
                start = time.process_time()
                self._taken = work
                view = self._view
                content = await in_slices(pieces(self._session))
                await asyncio.to_thread(self._write, content, work, view)
                if self.problem != known:
                    problem_changed()
                # A huge network must not be saved all the time.
                await asyncio.sleep(min(10 * (time.process_time() - start), _RUNNING_GAP))
                last = time.monotonic()

    def flush(self) -> str:
        """Save now if there is anything new, and say what went wrong, if anything did."""
        work = Work.of(self._session)
        moved = self._saved_view not in (None, self._view)
        if not self.paused and (work != self._saved or self.problem or moved):
            self._taken = work
            self._write(pieces(self._session), work, self._view)
        return self.problem

    def _write(self, content: Iterable[Piece], work: Work, view: object) -> None:
        """Write the file, unless a later save begins in the meantime."""
        with holding(self._lock), suppress(_OvertakenError):
            try:
                folder().mkdir(mode=0o700, parents=True, exist_ok=True)
                with writing(self.path, overwrite=True, private=True) as file:
                    for piece in content:
                        if work is not self._taken:
                            raise _OvertakenError
                        file.writelines(piece)
            except (InputError, OSError) as error:
                cause = error.strerror if isinstance(error, OSError) else error.reason.rpartition(": ")[2]
                self.problem = f"Autosave failed ({cause}) in {plain(folder())}."
                return
            is_first = not self.has_saved
            self._saved = work
            self._saved_view = view
            self.problem = ""
            if is_first:
                _prune()


class _OvertakenError(Exception):
    """A later save has begun."""


def _prune() -> None:
    """Delete old autosaves, and drafts that a crash left. Anything else in the folder is someone's own."""
    for when, path in earlier()[_KEEP:]:
        if when < time.time() - _KEEP_DAYS * 86400:
            with suppress(OSError, InputError):
                summary(path)  # which refuses a file that is not a saved experiment
                path.unlink()
    for when, path in _files_named(_DRAFT_NAME):
        if when < time.time() - 3600:
            with suppress(OSError):
                path.unlink()
