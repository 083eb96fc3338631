"""Rows of tokens, where each place's target is the next token: a corpus's lines, and the lookup task."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count as counting
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatelab.data.table import Problem, Table
from gatelab.data.targets import Tokens
from gatelab.graph.arrays import Array, Indices
from gatelab.nn.layout import numbered
from gatelab.nn.random_numbers import FRESH, POINTS, shuffled, uniform
from gatelab.text.errors import InputError, check_limit, prefixed, quoted
from gatelab.text.reading import read_text
from gatelab.text.wording import counted, plain

MOST_BYTES = 5_000_000
MOST_LINES = 100_000
MOST_CHARACTERS = 5000  # different ones
LONGEST_LINE = 64  # a longer one is cut into pieces
CORPUS_SPLIT = 0.9
END = "\n"  # token 0, which starts and ends each line

# What a terminal would obey: control codes, and the marks that turn text round. Joiners are part of a script.
_CONTROLS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


@dataclass(frozen=True, eq=False)
class Corpus:
    """Lines of text to learn from."""

    name: str
    code_points: Indices  # so that a saved experiment keeps every character

    @cached_property
    def lines(self) -> list[str]:
        text = harmless(self.code_points.astype("<u4").tobytes().decode("utf-32-le", "replace"))
        return [line for line in map(str.strip, text.split(END)) if line]


def as_corpus(source: Any) -> Corpus:
    """From a file's path, or from a list of lines."""
    if isinstance(source, Corpus):
        return source
    if isinstance(source, str | PathLike):
        return Corpus(plain(source), _code_points(read_text(Path(source), MOST_BYTES)))
    if not isinstance(source, list | tuple):
        raise InputError("it must be a file's path, or a list of lines")
    return Corpus("corpus", _code_points(END.join(map(str, source))))


def _code_points(text: str) -> Indices:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<i4")


@lru_cache(maxsize=2)
def corpus_tables(corpus: Corpus, split: float, seed: int, alphabet: str = "", places: int = 0) -> Problem:
    """A row for each line, split for training and testing. Weights bring an `alphabet` and `places`."""
    longest = places - 1 if places else LONGEST_LINE
    lines = [line[at : at + longest] for line in corpus.lines for at in range(0, len(line), longest)]
    characters = set("".join(lines))
    if not lines:
        raise InputError(f"{corpus.name} has no text")
    with prefixed(f"in {corpus.name}, "):
        check_limit(len(lines), MOST_LINES, "lines")
        check_limit(len(characters), MOST_CHARACTERS, "different characters")
    if alphabet and (unknown := characters - set(alphabet)):
        raise InputError(f"{corpus.name} has {quoted(min(unknown))}, which is not in the weights' alphabet")
    kind = Tokens(END + (alphabet or "".join(sorted(characters))))

    places = places or max(map(len, lines)) + 1

    def table(rows: Indices, *notes: str) -> Table:
        inputs = np.zeros((len(rows), places))
        targets = np.full((len(rows), places), np.nan)
        for row, line in enumerate(rows):
            numbers = kind.numbers(lines[line])
            inputs[row, 1 : len(numbers) + 1] = numbers
            targets[row, : len(numbers) + 1] = [*numbers, 0]
        inputs.flags.writeable = targets.flags.writeable = False  # so that the table need not copy them
        return _table(corpus.name, kind, inputs, targets, *notes)

    order = shuffled(len(lines), np.array(seed), POINTS)
    training, test = map(np.sort, np.split(order, [max(1, round(split * len(lines)))]))
    note = f"Read {corpus.name}: {counted(len(training), 'line')} to train on and {len(test):,} to test on"
    note += f"; {counted(len(kind.alphabet) - 1, 'character')}."
    if len(lines) > len(corpus.lines):
        note += f" Longer lines were cut into pieces of {longest} characters."
    return Problem(table(training, note), table(test) if len(test) else None)


def _table(name: str, kind: Tokens, inputs: Array, targets: Array, *notes: str) -> Table:
    places = inputs.shape[1]
    return Table(
        name, numbered("x", places), numbered("y", places), inputs, targets, given_kind=kind, notes=notes
    )


def typed_row(table: Table, text: str) -> tuple[Array, Array, int]:
    """A typed sequence as a row's inputs and targets, and how many places it fills."""
    tokens = table.tokens
    assert tokens
    is_lookup = tokens.alphabet[0] != END
    text = text.upper().replace(" ", "") if is_lookup else END + harmless(text.replace(END, " "))
    places = len(table.input_names)
    if not 0 < len(text) <= places:
        raise InputError(f"this network reads from 1 to {places - (not is_lookup)} characters")
    numbers = tokens.numbers(text)
    targets = np.full(places, np.nan)
    if is_lookup:  # a key that has come before is asking for what followed it
        for place, token in enumerate(numbers):
            if token < _KEYS and token in numbers[:place]:
                targets[place] = numbers[numbers.index(token) + 1]
    else:
        targets[: len(numbers)] = [*numbers[1:], 0]
    return np.pad(np.array(numbers, float), (0, places - len(numbers))), targets, len(numbers)


@lru_cache(maxsize=2)
def pairs_loss(training: Table, scored: Table) -> float:
    """The loss of guessing each token from the one before, by counting pairs. Each count starts at 1."""
    assert training.tokens
    size = len(training.tokens.alphabet)

    def pairs(table: Table) -> NDArray[np.int32]:
        """One number for each token and the token after it."""
        is_scored = ~np.isnan(table.targets)
        return table.inputs[is_scored].astype(np.int32) * size + table.targets[is_scored].astype(np.int32)

    seen = np.sort(pairs(training))
    asked = pairs(scored)
    together = np.searchsorted(seen, asked, "right") - np.searchsorted(seen, asked)
    after_first = np.diff(seen.searchsorted(np.arange(size + 1, dtype=seen.dtype) * size))[asked // size]
    return float(-np.log((together + 1) / (after_first + size)).mean())


# The lookup task

LOOKUP = "lookup"
_LOOKUP_TOKENS = Tokens("ABCDEFGH12345678")
_KEYS = 8  # and as many values
_PAIRS = 4
_FRESH_ROWS = 32
_TEST_ROWS = 256


@lru_cache(maxsize=64)
def lookup_tables(seed: int, epoch: int) -> Problem:
    """One epoch's own rows, and the test. No epoch has the pairs of a test row, in any order."""
    test, taken = _lookup_test(seed)
    rows = np.empty((0, 4 * _PAIRS))
    for attempt in counting():
        drawn = _lookups(_FRESH_ROWS, seed, FRESH + (epoch << 8) + attempt)
        rows = np.vstack([rows, drawn[[key not in taken for key in _pair_sets(drawn)]]])
        if len(rows) >= _FRESH_ROWS:
            break
    return Problem(_lookup_table(rows[:_FRESH_ROWS]), test)


@lru_cache(maxsize=4)
def _lookup_test(seed: int) -> tuple[Table, set[float]]:
    rows = _lookups(_TEST_ROWS, seed, POINTS)
    return _lookup_table(rows), set(_pair_sets(rows))


def _lookups(count: int, seed: int, stream: int) -> Array:
    """Rows such as C4 A7 H4 B1 A7 B1 H4 C4."""
    noise = uniform((3, count, _KEYS), seed, stream)
    keys = noise[0].argsort()[:, :_PAIRS]
    values = _KEYS + np.floor(noise[1, :, :_PAIRS] * _KEYS)
    pairs = np.stack([keys, values], axis=-1)
    again = np.take_along_axis(pairs, noise[2, :, :_PAIRS, None].argsort(axis=1), axis=1)
    return np.hstack([pairs, again]).reshape(count, -1)


def _pair_sets(rows: Array) -> list[float]:
    """One number for each row, in which each key has a digit for its value."""
    return list((rows[:, 1::2] * 32 ** rows[:, 0::2]).sum(axis=1).tolist())


def _lookup_table(rows: Array) -> Table:
    """Only the values of the repeated pairs can be known, so only they are targets."""
    targets = np.full_like(rows[:, 1:], np.nan)
    targets[:, 2 * _PAIRS :: 2] = rows[:, 2 * _PAIRS + 1 :: 2]
    return _table(LOOKUP, _LOOKUP_TOKENS, rows[:, :-1], targets)
