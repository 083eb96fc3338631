"""Each primitive operation that works entry by entry, as machine instructions.

The system's exp and tanh take one number at a time. These series take a whole register, and are as accurate.
"""

from collections.abc import Callable, Sequence
from math import factorial, log

from gatelab.graph import hashing
from gatelab.graph import operations as op
from gatelab.graph.compiled.code import Assembly
from gatelab.graph.operations import Operation

_LN2_HIGH = float.fromhex("0x1.62e42fee00000p-1")  # short enough for its multiples to be exact
_LN2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
_ROUNDER = 1.5 * 2.0**52  # adding it rounds to a whole number, which is left in the lowest bits


def _polynomial(code: Assembly, x: str, coefficients: Sequence[float]) -> str:
    """The constant term comes first. Terms are paired, and then the pairs, so that few have to wait."""
    terms = [code.spread(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = [code.call("fmuladd", high, x, low) for low, high in zip(terms[::2], terms[1::2])]
        terms = pairs + terms[2 * len(pairs) :]
        x = code.operate("fmul", x, x)
    return terms[0]


def _at_least(code: Assembly, x: str, low: float) -> str:
    """NaN stays NaN."""
    return code.choose(code.operate("fcmp olt", x, low), low, x)


def _at_most(code: Assembly, x: str, high: float) -> str:
    return code.choose(code.operate("fcmp ogt", x, high), high, x)


def _reduced(code: Assembly, x: str) -> tuple[str, str]:
    """k and p such that e^x = 2^k·(1 + p), where p is small."""
    k = code.operate("fsub", code.call("fmuladd", x, 1 / log(2), _ROUNDER), _ROUNDER)
    r = code.call("fmuladd", k, -_LN2_LOW, code.call("fmuladd", k, -_LN2_HIGH, x))
    rest = _polynomial(code, r, [1 / factorial(n) for n in range(2, 14)])
    return k, code.call("fmuladd", code.operate("fmul", r, r), rest, r)


def _power_of_two(code: Assembly, k: str) -> str:
    """Puts k, rounded, straight into a float's exponent."""
    whole = code.vector("i64")
    bits = code.value(f"bitcast {code.vector()} {code.operate('fadd', k, _ROUNDER + 1023)} to {whole}")
    exponent = code.value(f"shl {whole} {bits}, {code.repeated('i64 52')}")
    return code.value(f"bitcast {whole} {exponent} to {code.vector()}")


def _exp(code: Assembly, x: str) -> str:
    # A product that underflows is slow, and attention's mask asks for e^−∞ all the time.
    is_zero = code.operate("fcmp olt", x, -746)
    k, p = _reduced(code, _at_most(code, code.choose(is_zero, 0, x), 710))
    # 2^k may itself be out of range where the result is not, so it is applied in two parts.
    part = _at_most(code, _at_least(code, k, -1000), 1000)
    scaled = code.operate("fmul", code.operate("fadd", p, 1), _power_of_two(code, part))
    result = code.operate("fmul", scaled, _power_of_two(code, code.operate("fsub", k, part)))
    return code.choose(is_zero, 0, result)


def _tanh(code: Assembly, x: str) -> str:
    """m / (m + 2), where m = e^(2|x|) − 1."""
    k, p = _reduced(code, _at_most(code, code.operate("fmul", code.call("fabs", x), 2), 40))
    scale = _power_of_two(code, k)
    m = code.call("fmuladd", scale, p, code.operate("fsub", scale, 1))
    return code.call("copysign", code.operate("fdiv", m, code.operate("fadd", m, 2)), x)


def _log_add_exp(code: Assembly, a: str, b: str) -> str:
    """max(a, b) + ln(1 + x), for x = e^−|a − b|. ln(1 + x) is 2(s + s³/3 + …), with s = x/(2 + x)."""
    x = _exp(code, code.operate("fneg", code.call("fabs", code.operate("fsub", a, b))))
    s = code.operate("fdiv", x, code.operate("fadd", x, 2))
    series = _polynomial(code, code.operate("fmul", s, s), [2 / (2 * n + 1) for n in range(17)])
    return code.call("fmuladd", s, series, code.call("maximum", a, b))


def _holds(code: Assembly, comparison: str, a: str, b: str | float) -> str:
    return code.choose(code.operate(f"fcmp {comparison}", a, b), 1, 0)


def hypot(code: Assembly, a: str, b: str) -> str:
    """√(a² + b²), scaled so that the squares cannot overflow."""
    scale = code.call("maximum", code.call("maximum", code.call("fabs", a), code.call("fabs", b)), 1e-300)
    a = code.operate("fdiv", a, scale)
    b = code.operate("fdiv", b, scale)
    return code.operate(
        "fmul", scale, code.call("sqrt", code.call("fmuladd", a, a, code.operate("fmul", b, b)))
    )


def _hashed(code: Assembly, a: str, b: str) -> str:
    whole = code.vector("i64")

    def step(instruction: str, x: str, y: str | int) -> str:
        return code.value(
            f"{instruction} {whole} {x}, {y if isinstance(y, str) else code.repeated(f'i64 {y}')}"
        )

    def mixed(x: str) -> str:
        x = step("add", x, hashing.INCREMENT)
        for shift, factor in hashing.ROUNDS:
            x = step("mul", step("xor", x, step("lshr", x, shift)), factor)
        return step("xor", x, step("lshr", x, hashing.LAST_SHIFT))

    a, b = (code.value(f"bitcast {code.vector()} {x} to {whole}") for x in (a, b))
    bits = step("lshr", mixed(step("add", mixed(a), b)), 12)
    number = code.value(f"sitofp {whole} {bits} to {code.vector()}")
    return code.operate("fmul", code.operate("fadd", number, 0.5), 2.0**-52)


ENTRY_BY_ENTRY: dict[Operation, Callable[..., str]] = {
    op.ADD: lambda code, a, b: code.operate("fadd", a, b),
    op.SUBTRACT: lambda code, a, b: code.operate("fsub", a, b),
    op.MULTIPLY: lambda code, a, b: code.operate("fmul", a, b),
    op.DIVIDE: lambda code, a, b: code.operate("fdiv", a, b),
    op.NEGATE: lambda code, a: code.operate("fneg", a),
    op.SQUARE: lambda code, a: code.operate("fmul", a, a),
    op.POWER: lambda code, a, b: code.call("pow", a, b),
    op.ROOT: lambda code, a: code.call("sqrt", a),
    op.EXP: _exp,
    op.LN: lambda code, a: code.call("log", a),
    op.SIN: lambda code, a: code.call("sin", a),
    op.COS: lambda code, a: code.call("cos", a),
    op.TANH: _tanh,
    op.LOG_ADD_EXP: _log_add_exp,
    op.MAXIMUM: lambda code, a, b: code.call("maximum", a, b),
    op.MINIMUM: lambda code, a, b: code.call("minimum", a, b),
    op.COPY: lambda code, a: a,
    op.SIGN: lambda code, a: code.operate("fsub", _holds(code, "ogt", a, 0), _holds(code, "olt", a, 0)),
    op.ABOVE: lambda code, a, b: _holds(code, "ogt", a, b),
    op.AT_LEAST: lambda code, a, b: _holds(code, "oge", a, b),
    op.EQUAL: lambda code, a, b: _holds(code, "oeq", a, b),
    op.HASH: _hashed,
}
