"""Rewrites fitted.hpp, with mpmath. Format the result with clang-format.

Each polynomial is a Chebyshev series, cut where the rest is under an eighth of the type's epsilon.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np

mp.mp.dps = 60
NODES = 48

HEAD = """// Polynomials that stand for smooth parts of the special functions. Written by fit.py.
#pragma once

#include "graph/scalar/real.hpp"

namespace sinter::scalar {

// The coefficients start with the constant.
template <class T, class... Higher>
SINTER_FN T polynomial(T x, f64 constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return T(constant);
  } else {
#ifdef __CUDA_ARCH__
    return ::fma(polynomial(x, higher...), x, T(constant));
#else
    return polynomial(x, higher...) * x + T(constant);
#endif
  }
}
"""


@dataclass(frozen=True)
class Fit:
    name: str
    meaning: str
    variable: str  # What `t` is, in terms of `x`.
    low: float
    high: float
    origin: float  # The powers are those of `t - origin`.
    function: Callable[[Any], Any]  # Of `x`.


X_FROM_T: dict[str, Callable[[Any], Any]] = {
    "x": lambda t: t,
    "x^2": mp.sqrt,
    "1 / x": lambda t: 1 / t,
    "1 / x^2": lambda t: 1 / mp.sqrt(t),
    "1 / sqrt(x)": lambda t: 1 / t**2,
}


def hankel(n: int, x: Any) -> Any:
    """(P + iQ) / sqrt(π), in the terms of DLMF 10.17."""
    return mp.hankel1(n, x) * mp.expj((2 * n + 1) * mp.pi / 4 - x) * mp.sqrt(x / 2)


def bessel_fits(n: int) -> list[Fit]:
    def i(x: Any) -> Any:
        return mp.besseli(n, x)

    def k(x: Any) -> Any:
        return mp.besselk(n, x)

    over_x, times_x, sign = (" / x", " x", "-") if n else ("", "", "+")
    # fmt: off
    return [
        Fit(f"i{n}_near", f"I{n}(x){over_x}", "x^2", 0, 64, 0, lambda x: i(x) / x**n),
        Fit(f"i{n}_far", f"I{n}(x) exp(-x) sqrt(x)", "1 / x", 0, 1 / 8, 1 / 16,
            lambda x: i(x) * mp.exp(-x) * mp.sqrt(x)),
        Fit(f"k{n}_near", f"(K{n}(x) {sign} I{n}(x) log(x)){times_x}", "x^2", 0, 1, 0,
            lambda x: (k(x) + (-1) ** n * i(x) * mp.log(x)) * x**n),
        Fit(f"k{n}_far", f"K{n}(x) exp(x) sqrt(x)", "1 / sqrt(x)", 0, 1, 1 / 2,
            lambda x: k(x) * mp.exp(x) * mp.sqrt(x)),
        Fit(f"hankel_p{n}", f"Hankel's P{n}(x) / sqrt(pi)", "1 / x^2", 0, 1 / 64, 1 / 128,
            lambda x: hankel(n, x).real),
        Fit(f"hankel_q{n}", f"Hankel's Q{n}(x) x / sqrt(pi)", "1 / x^2", 0, 1 / 64, 1 / 128,
            lambda x: hankel(n, x).imag * x),
    ]
    # fmt: on


def digamma_fits() -> list[Fit]:
    root = mp.findroot(mp.digamma, 1.5)
    # fmt: off
    return [
        Fit("digamma_near", "digamma(x) / (x - its root)", "x", 1, 2, 3 / 2,
            lambda x: mp.digamma(x) / (x - root)),
        Fit("digamma_far", "(log(x) - digamma(x)) x", "1 / x", 0, 1 / 2, 1 / 4,
            lambda x: (mp.log(x) - mp.digamma(x)) * x),
    ]
    # fmt: on


def definition(fit: Fit) -> str:
    middle, radius = mp.mpf(fit.low + fit.high) / 2, mp.mpf(fit.high - fit.low) / 2
    angles = [mp.pi * (j + 0.5) / NODES for j in range(NODES)]
    values = [fit.function(X_FROM_T[fit.variable](middle + radius * mp.cos(a))) for a in angles]
    series = [
        mp.fdot(values, [mp.cos(k * a) for a in angles]) * (2 if k else 1) / NODES
        for k in range(NODES)
    ]
    unit = np.polynomial.Polynomial([(fit.origin - middle) / radius, 1 / radius])
    argument = f"t - T({fit.origin})" if fit.origin else "t"

    def call(dtype: Any) -> str:
        allowed = min(map(abs, values)) * float(np.finfo(dtype).eps) / 8
        count = next(n for n in range(NODES) if sum(map(abs, series[n:])) < allowed)
        powers = np.polynomial.chebyshev.chebval(unit, np.array(series[:count]))
        return f"polynomial({argument}, {', '.join(str(dtype(float(c))) for c in powers)})"

    return f"""
// {fit.meaning}, where t = {fit.variable} is from {fit.low} to {fit.high}.
template <class T>
SINTER_FN T {fit.name}(T t) {{
  if constexpr (is_same<T, f32>) {{
    return {call(np.float32)};
  }} else {{
    return {call(np.float64)};
  }}
}}
"""


def main() -> None:
    body = "".join(map(definition, [*digamma_fits(), *bessel_fits(0), *bessel_fits(1)]))
    path = Path(__file__).with_name("fitted.hpp")
    path.write_text(f"{HEAD}{body}\n}}  // namespace sinter::scalar\n")


if __name__ == "__main__":
    main()
