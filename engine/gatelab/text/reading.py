"""A file as text, with failures as clear messages."""

import os
from itertools import islice
from pathlib import Path

from gatelab.text.errors import InputError
from gatelab.text.wording import plain

MOST_BYTES = 100_000_000


def read_text(path: Path, most: int = MOST_BYTES) -> str:
    try:
        with expanded(path).open(encoding="utf-8-sig") as file:
            text = "".join(islice(iter(lambda: file.read(10**6), ""), most // 10**6 + 1))
    except OSError as error:
        raise InputError(f"cannot read {plain(path)}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"{plain(path)} is not a UTF-8 text file; save it as UTF-8") from None
    if len(text) > most:
        raise InputError(f"{plain(path)} is larger than the limit of {most // 10**6} MB")
    return text


def expanded(path: Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (unlike Path's, it leaves an unknown ~name alone)
