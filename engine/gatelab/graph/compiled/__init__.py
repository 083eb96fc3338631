"""A second player of tapes, which compiles them to machine code with the extra `fast`.

It knows only the primitive operations, so no formula is written again. numpy stays the reference: the two
agree to rounding.
"""

from functools import cache

_OLDEST = (0, 45)  # another package may have brought an older llvmlite, whose interface differs


@cache
def is_available() -> bool:
    try:
        import llvmlite  # which does not load LLVM itself
    except ImportError:
        return False
    major, minor = llvmlite.__version__.split(".")[:2]
    return (int(major), int(minor)) >= _OLDEST
