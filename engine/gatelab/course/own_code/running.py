"""Running a person's function, and saying plainly what went wrong if it does not return.

A file is run in a process of its own, so that nothing it does can reach gatelab's output. This module is
that process's script, and so imports nothing from gatelab.
"""

import ctypes
import io
import linecache
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

FUNCTION = "backprop"
_MOST_PRINTED = 2_000  # characters that are kept
_SECONDS_TO_START = 5

Arguments = tuple[Any, ...]  # W, b, X and y


@dataclass
class Outcome:
    returned: list[Any] = field(default_factory=list)  # from each call that ended
    changed: list[str] = field(default_factory=list)  # the arguments that the first call changed
    error: str = ""  # what stopped the call after those
    printed: str = ""


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(_MOST_PRINTED - self.tell(), 0)])
        return len(text)


def run_function(load: Callable[[], Any], calls: Sequence[Arguments], seconds: float) -> Outcome:
    """Call the function that `load` gives on copies of each set of arguments, within `seconds` in all."""
    outcome = Outcome()

    def work() -> None:
        try:
            if not callable(function := load()):
                outcome.error = f"The file has no function {FUNCTION}(W, b, X, y). --template prints one."
                return
            for arguments in calls:
                copies = deepcopy(arguments)
                returned = _as_lists(function(*copies))
                if not outcome.returned:
                    outcome.changed = _changed(arguments, copies)
                outcome.returned.append(returned)
        except BaseException as error:
            outcome.error = _described(error)

    thread = threading.Thread(target=work, daemon=True)
    with redirect_stdout(_Printed()) as printed, redirect_stderr(printed):
        thread.start()
        try:
            thread.join(seconds)
            frame = sys._current_frames().get(thread.ident or 0) if thread.is_alive() else None
            stack = traceback.extract_stack(frame) if frame else None
        finally:
            if thread.is_alive():  # this raises SystemExit in it
                stop = ctypes.pythonapi.PyThreadState_SetAsyncExc
                stop(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
                thread.join(0.2)
    if stack:
        outcome.error = _at_line(stack, _too_slow(seconds))
    outcome.printed = printed.getvalue()
    return outcome


def run_file(name: str, source: str, calls: Sequence[Arguments], seconds: float) -> Outcome:
    task = pickle.dumps((name, source, calls, seconds))
    try:
        process = subprocess.run(
            [sys.executable, "-B", __file__],
            input=task,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=seconds + _SECONDS_TO_START,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Outcome(error=f"{name}: {_too_slow(seconds)}")
    if not process.stdout:
        return Outcome(error=f"{name} made Python itself stop, with the status {process.returncode}.")
    return Outcome(**pickle.loads(process.stdout))


def _too_slow(seconds: float) -> str:
    return f"it was still running after {seconds:g} s. Does a loop never end? --seconds allows longer."


def _as_lists(value: Any) -> Any:
    """Plain data, which the next call cannot change. Anything else becomes the name of its type."""
    if hasattr(value, "tolist"):  # an array or a tensor
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_as_lists(part) for part in value]
    return float(value) if isinstance(value, int | float) else type(value).__name__


def _changed(before: Arguments, after: Arguments) -> list[str]:
    return [name for name, old, new in zip("WbXy", before, after) if _as_lists(old) != _as_lists(new)]


def _described(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.lineno:
        frame = traceback.FrameSummary(error.filename or "", error.lineno, "")
        return _at_line([frame], f"{type(error).__name__}: {error.msg}")
    text = f"{type(error).__name__}: {error}".removesuffix(": ")[:500]
    if isinstance(error, SystemExit):
        text = "it ends the program, as sys.exit does, before it has returned dW and db."
    return _at_line(traceback.extract_tb(error.__traceback__), text)


def _at_line(stack: Sequence[traceback.FrameSummary], text: str) -> str:
    """A message with the innermost line of the user's own file. Deeper lines are in libraries."""
    outside = [frame for frame in stack if frame.filename not in (__file__, threading.__file__)]
    if not outside:
        return f"In calling {FUNCTION}(W, b, X, y): {text}"
    *_, frame = (frame for frame in outside if frame.filename == outside[0].filename)
    lines = [f"{frame.filename}, line {frame.lineno}: {text}", f"    {(frame.line or '')[:200]}"]
    if outside[0].name == "<module>":
        lines.append(
            'That is while the file loads. Put what it need not do under `if __name__ == "__main__":`.'
        )
    return "\n".join(lines).rstrip()


def _loaded(name: str, source: str) -> Any:
    """The file's function. As with `python FILE`, it may import the files beside it."""
    module = sys.modules["checked_file"] = ModuleType("checked_file")
    module.__file__ = name
    sys.argv = [name]
    sys.path.insert(0, str(Path(name).resolve().parent))
    linecache.cache[name] = (len(source), None, source.split("\n"), name)
    exec(compile(source, name, "exec", dont_inherit=True), vars(module))
    return getattr(module, FUNCTION, None)


def _main() -> None:
    name, source, calls, seconds = pickle.loads(sys.stdin.buffer.read())
    sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).resolve().parent]
    # The outcome keeps the pipe to itself. Whatever else is written to it goes nowhere.
    with os.fdopen(os.dup(1), "wb") as pipe:
        os.dup2(2, 1)
        pickle.dump(vars(run_function(lambda: _loaded(name, source), calls, seconds)), pipe)
    os._exit(0)  # without waiting for any thread that the file began


if __name__ == "__main__":
    _main()
