"""Numbers as text."""

from math import isfinite, isnan


def exact(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0").replace("e-0", "e-")


def scientific(value: float, decimals: int, sign: str = "") -> str:
    mantissa, _, exponent = f"{value:{sign}.{decimals}e}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def fitted(value: float, width: int, decimals: int, sign: str = "+", figures: int = 2) -> str:
    """`value`, rightly rounded, in exactly `width` characters, which must be at least 7.

    It has `decimals` decimals where that fits and shows `figures` figures, so that columns line up.
    A gradient of 3e-9 is not shown as 0: its size is often the lesson.
    """
    if not isfinite(value):
        return ("?" if isnan(value) else "-∞" if value < 0 else "+∞").rjust(width)
    value += 0.0  # no negative zero
    if value == 0 or abs(value) >= 10 ** max(figures - 1 - decimals, -5):
        for places in range(decimals, -1, -1):
            if len(text := f"{value:{sign}.{places}f}") <= width:
                return text.rjust(width)
    options = (scientific(value, places, sign) for places in range(decimals, -1, -1))
    return next(text for text in options if len(text) <= width).rjust(width)


def short(value: float, digits: int = 4) -> str:
    """`value` to some significant digits, for a sentence."""
    if not isfinite(value):
        return "too large"
    rounded = float(f"{value + 0.0:.{digits}g}")
    if 1e-4 <= abs(rounded) < 1e6 or rounded == 0:
        return repr(rounded).removesuffix(".0")
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    return f"{float(mantissa):.{digits}g}e{int(exponent)}"
