"""A second player of tapes, which compiles them to machine code with the extra `fast`.

It knows only the primitive operations, so no formula is written again. numpy stays the reference: the two
agree to rounding.
"""

from functools import cache
from importlib.util import find_spec


@cache
def is_available() -> bool:
    return find_spec("llvmlite") is not None
