"""espresso's PLA format, as espresso(5) describes it, for binary-valued functions."""

import re
from math import nan

import numpy as np

from gatelab.data.readers.cells import MOST_COLUMNS, MOST_ROWS
from gatelab.data.readers.dont_cares import Cubes
from gatelab.data.readers.sheet import named_table
from gatelab.data.table import Table
from gatelab.text.errors import InputError, quoted
from gatelab.text.values import Choice, Whole

_SYNONYMS = str.maketrans("243", "-1~", "|")
_TYPES = Choice(("f", "r", "fd", "fr", "dr", "fdr"))
_FREE = 2.0  # stands for the don't-care set, which outranks the others where terms overlap


def is_pla(text: str) -> bool:
    return bool(re.search(r"^[ \t]*\.(i|mv)[ \t]+\d", text[:100_000], re.M | re.I))


def read_pla(name: str, text: str) -> Table:
    keywords, terms = _parts(text)
    if keywords.keys() & {"mv", "kiss", "symbolic", "symbolic-output"}:
        raise InputError("multiple-valued functions (.mv, .kiss, .symbolic) cannot be read")
    try:
        inputs, outputs = (Whole(1, MOST_COLUMNS)(" ".join(keywords.get(key, ""))) for key in "io")
        kind = _TYPES(" ".join(keywords.get("type", ["fd"])))
    except InputError as error:
        raise InputError(f"in .i, .o or .type: {error.reason}") from None
    for line, term in terms:
        if not re.fullmatch(f"[01-]{{{inputs}}}[01~-]{{{outputs}}}", term):
            raise InputError(
                f"line {line}: {quoted(term)} is not {inputs} inputs and {outputs} outputs of 0, 1 and -"
            )
    # The type names the sets that are given: f the 1s, r the 0s and d the don't-cares. The rest is the other.
    meanings = {symbol: value for letter, symbol, value in zip("frd", "10-", (1, 0, _FREE)) if letter in kind}
    cubes = Cubes(
        np.array([line for line, _ in terms], np.int64),
        np.array([[nan if bit == "-" else float(bit) for bit in term[:inputs]] for _, term in terms]).reshape(
            -1, inputs
        ),
        np.array([[meanings.get(bit, nan) for bit in term[inputs:]] for _, term in terms]).reshape(
            -1, outputs
        ),
    ).expanded()
    if conflict := cubes._replace(targets=np.where(cubes.targets == _FREE, nan, cubes.targets)).conflict():
        raise InputError(conflict)
    cubes = cubes.merged() if "f" in kind and "r" in kind else cubes.completed(0 if "f" in kind else 1)
    names: list[str | None] = []
    for key, count in (("ilb", inputs), ("ob", outputs)):
        if len(keywords.get(key, [""] * count)) != count:
            raise InputError(f".{key} must give {count} names")
        names += keywords.get(key, [None] * count)
    return named_table(
        name, names, cubes._replace(targets=np.where(cubes.targets == _FREE, nan, cubes.targets))
    )


def _parts(text: str) -> tuple[dict[str, list[str]], list[tuple[int, str]]]:
    keywords, terms = {}, []
    for number, line in enumerate(text.split("\n"), 1):
        words = line.partition("#")[0].split()
        if words and words[0].lower() in (".e", ".end"):
            break
        if words and words[0].startswith("."):
            keywords[words[0][1:].lower()] = words[1:]
        elif words and keywords:
            terms.append((number, "".join(words).translate(_SYNONYMS)))
        if len(terms) > MOST_ROWS:
            raise InputError(f"it has more than the limit of {MOST_ROWS:,} rows")
    return keywords, terms
