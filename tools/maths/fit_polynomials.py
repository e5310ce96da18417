#!/usr/bin/env python3
# Needs: mpmath
"""Prints compiler/maths/coefficients.h: minimax polynomials, and the digits of pi and ln 2.

tools/maths/fit_polynomials.py | clang-format-22 > compiler/maths/coefficients.h
"""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp
from mpmath import mpf

mp.mp.prec = 200

F32_BITS = 24
F64_BITS = 53
GRID_POINTS = 600
MAX_EXCHANGES = 40
# In f32 the first coefficients are rounded one by one, and the others fitted again to make up.
REFITS = 3


@dataclass(frozen=True)
class Fit:
    """A polynomial P that minimises the largest |weight * (P - target)| from `low` to `high`."""

    name: str
    meaning: str
    target: Callable[[mpf], mpf]
    weight: Callable[[mpf], mpf]
    low: float
    # These two are for f32 and for f64. A dtype with no terms does not use the polynomial.
    high: tuple[float, float]
    terms: tuple[int, int]


def of_root(function: Callable[[mpf], mpf]) -> Callable[[mpf], mpf]:
    return lambda z: function(mp.sqrt(z))


def atanh_rest(s: mpf) -> mpf:
    return 2 * (mp.atanh(s) - s) / s**3


FITS = [
    Fit(
        "Exp",
        "exp(r) = 1 + r P(r)",
        lambda r: mp.expm1(r) / r,
        lambda r: r / mp.exp(r),
        -0.3467,
        (0.3467, 0.3467),
        (5, 11),
    ),
    Fit(
        "Exp2",
        "2^r = 1 + r P(r)",
        lambda r: (2**r - 1) / r,
        lambda r: r / 2**r,
        -0.5,
        (0.5, 0.5),
        (5, 11),
    ),
    Fit(
        "Expm1",
        "expm1(r) = r + r^2 P(r)",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / mp.expm1(r),
        -0.3467,
        (0.3467, 0.3467),
        (5, 11),
    ),
    Fit(
        "Log1p",
        "log1p(f) = f + f^2 P(f)",
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: f**2 / mp.log1p(f),
        -0.2929,
        (0.4143, 0.4143),
        (8, 0),
    ),
    Fit(
        "Atanh",
        "2 atanh(s) = 2 s + s^3 P(s^2)",
        of_root(atanh_rest),
        lambda z: z / 2,
        0,
        (0.02944, 0.02944),
        (0, 7),
    ),
    Fit(
        "WideAtanh",
        "2 atanh(s) = 2 s + s^3 P(s^2)",
        of_root(atanh_rest),
        lambda z: z / 2,
        0,
        (0.11112, 0.11112),
        (4, 10),
    ),
    Fit(
        "AtanhTail",
        "2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2)",
        of_root(lambda s: (atanh_rest(s) - mpf(2) / 3) / s**2),
        lambda z: z**2 / 2,
        0,
        (0.02944, 0.02944),
        (3, 7),
    ),
    Fit(
        "Sin",
        "sin(r) = r + r^3 P(r^2)",
        of_root(lambda r: (mp.sin(r) - r) / r**3),
        of_root(lambda r: r**3 / mp.sin(r)),
        0,
        (0.63, 0.617),
        (3, 6),
    ),
    Fit(
        "Cos",
        "cos(r) = 1 + r^2 P(r^2)",
        of_root(lambda r: (mp.cos(r) - 1) / r**2),
        of_root(lambda r: r**2 / mp.cos(r)),
        0,
        (0.63, 0.617),
        (4, 7),
    ),
    Fit(
        "Tan",
        "tan(r) = r + r^3 P(r^2)",
        of_root(lambda r: (mp.tan(r) - r) / r**3),
        of_root(lambda r: r**3 / mp.tan(r)),
        0,
        (0.63, 0.617),
        (7, 14),
    ),
    Fit(
        "Atan",
        "atan(r) = r + r^3 P(r^2)",
        of_root(lambda r: (mp.atan(r) - r) / r**3),
        of_root(lambda r: r**3 / mp.atan(r)),
        0,
        (0.1716, 0.1716),
        (4, 11),
    ),
    Fit(
        "Asin",
        "asin(r) = r + r^3 P(r^2)",
        of_root(lambda r: (mp.asin(r) - r) / r**3),
        of_root(lambda r: r**3 / mp.asin(r)),
        0,
        (0.25, 0.25),
        (5, 12),
    ),
    Fit(
        "LogErfc",
        "erfc(a) = exp(-a - a P(a))",
        lambda a: -mp.log(mp.erfc(a)) / a - 1,
        lambda a: a * mp.erfc(a) / mp.erf(a),
        0,
        (4, 6),
        (8, 24),
    ),
    # The power in this weight keeps the leading digit right where the tail is below epsilon.
    Fit(
        "LogNormalTail",
        "erfc(a / sqrt(2)) / 2 = 2^(-1 + a P(a))",
        lambda a: (mp.log(mp.ncdf(-a), 2) + 1) / a,
        lambda a: a * mp.ln2 * mp.ncdf(-a) ** 0.9,
        0,
        (6, 9),
        (7, 23),
    ),
]


def round_to(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def evaluate(coefficients: list[mpf], x: mpf) -> mpf:
    total = mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def alternating_peaks(errors: list[mpf], count: int) -> list[int]:
    """Where the error peaks in each run of one sign: the `count` largest that still alternate."""
    peaks = [0]
    for i, error in enumerate(errors):
        if (error > 0) != (errors[peaks[-1]] > 0):
            peaks.append(i)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        sizes = [abs(errors[p]) for p in peaks]
        least = sizes.index(min(sizes))
        if len(peaks) > count + 1 and 0 < least < len(peaks) - 1:
            first = least - 1 if sizes[least - 1] < sizes[least + 1] else least
            del peaks[first : first + 2]
        else:
            peaks.pop(0 if sizes[0] < sizes[-1] else -1)
    return peaks


def remez(xs: list[mpf], ys: list[mpf], weights: list[mpf], terms: int) -> list[mpf]:
    """Remez's exchange algorithm on a grid."""
    peaks = [int((i + 0.4) * len(xs) / (terms + 1)) for i in range(terms + 1)]
    for _ in range(MAX_EXCHANGES):
        rows = [
            [xs[p] ** k for k in range(terms)] + [(-1) ** i / weights[p]]
            for i, p in enumerate(peaks)
        ]
        *coefficients, level = mp.lu_solve(rows, [ys[p] for p in peaks])
        errors = [
            w * (evaluate(coefficients, x) - y) for x, y, w in zip(xs, ys, weights, strict=True)
        ]
        if max(map(abs, errors)) < 1.01 * abs(level):
            return coefficients
        peaks = alternating_peaks(errors, terms + 1)
    raise ArithmeticError(f"a fit of {terms} terms does not converge")


def solve(fit: Fit, high: float, terms: int, bits: int) -> tuple[list[mpf], mpf]:
    """Coefficients of `bits` bits, constant term first, and their largest weighted error."""
    xs = [
        fit.low + (high - fit.low) * mp.sinpi(mpf(i + 0.5) / (2 * GRID_POINTS)) ** 2
        for i in range(GRID_POINTS)
    ]
    ys = [fit.target(x) for x in xs]
    weights = [abs(fit.weight(x)) for x in xs]
    fixed: list[mpf] = []
    free = remez(xs, ys, weights, terms)
    # Powers of x without the lowest ones have no unique best fit on an interval around 0.
    while bits == F32_BITS and fit.low == 0 and len(fixed) < min(REFITS, terms - 1):
        fixed.append(round_to(free[0], bits))
        done = len(fixed)
        free = remez(
            xs,
            [(y - evaluate(fixed, x)) / x**done for x, y in zip(xs, ys, strict=True)],
            [w * x**done for x, w in zip(xs, weights, strict=True)],
            terms - done,
        )
    fixed += [round_to(coefficient, bits) for coefficient in free]
    return fixed, max(
        w * abs(evaluate(fixed, x) - y) for x, y, w in zip(xs, ys, weights, strict=True)
    )


def pieces(value: mpf, widths: list[int]) -> list[mpf]:
    """Numbers of the given widths in bits that add up to nearly `value`."""
    result: list[mpf] = []
    for width in widths:
        result.append(round_to(value - sum(result), width))
    return result


def print_numbers(name: str, numbers: list[mpf]) -> None:
    print(f"inline constexpr double k{name}[] = {{{', '.join(repr(float(n)) for n in numbers)}}};")


def print_fit(fit: Fit) -> None:
    print(f"\n// {fit.meaning}")
    for dtype, bits, high, terms in zip(
        ("F32", "F64"), (F32_BITS, F64_BITS), fit.high, fit.terms, strict=True
    ):
        if terms > 0:
            coefficients, error = solve(fit, high, terms, bits)
            print(f"// P on [{fit.low}, {high}], weighted error {float(error):.1e}")
            print_numbers(fit.name + dtype, coefficients)
    if all(fit.terms):
        print(f"inline constexpr Coefficients k{fit.name} = {{k{fit.name}F32, k{fit.name}F64}};")


def print_constants() -> None:
    print("\n// ln 2 as a sum. The first term times any exponent is exact.")
    print_numbers("Ln2F32", pieces(+mp.ln2, [15, F32_BITS]))
    print_numbers("Ln2F64", pieces(+mp.ln2, [41, F64_BITS]))
    print("inline constexpr Coefficients kLn2 = {kLn2F32, kLn2F64};")
    print("\n// 2/3 as a sum.")
    print_numbers("TwoThirdsF32", pieces(mpf(2) / 3, [F32_BITS] * 2))
    print_numbers("TwoThirdsF64", pieces(mpf(2) / 3, [F64_BITS] * 2))
    print("inline constexpr Coefficients kTwoThirds = {kTwoThirdsF32, kTwoThirdsF64};")
    print("\n// pi/2 as a sum.")
    print_numbers("HalfPiF32", pieces(mp.pi / 2, [F32_BITS] * 3))
    print_numbers("HalfPiF64", pieces(mp.pi / 2, [F64_BITS] * 3))
    print("inline constexpr Coefficients kHalfPi = {kHalfPiF32, kHalfPiF64};")
    print("// Here each term but the last, times an integer below 2^20, is exact in f64.")
    print_numbers("HalfPiInShortTerms", pieces(mp.pi / 2, [33, 33, 33, F64_BITS]))
    print("\n// 2/pi in base 2^64, from its whole part on.")
    with mp.workprec(1400):
        words = [int(mp.ldexp(2 / mp.pi, 64 * i)) % 2**64 for i in range(20)]
    print(f"inline constexpr uint64_t kTwoOverPi[] = {{{', '.join(f'{w:#018x}' for w in words)}}};")


def main() -> None:
    print("""\
// Written by tools/maths/fit_polynomials.py. Polynomials start with their constant term.

#ifndef SMELT_COMPILER_MATHS_COEFFICIENTS_H_
#define SMELT_COMPILER_MATHS_COEFFICIENTS_H_

#include <cstdint>

#include "compiler/maths/polynomial.h"

namespace smelt::maths {""")
    for fit in FITS:
        print_fit(fit)
    print_constants()
    print("""
}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_COEFFICIENTS_H_""")


if __name__ == "__main__":
    main()
