"""Special functions. Values are mpmath's, but SciPy's at poles, infinities and ends of domains."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import mpmath as mp
import numpy as np
import scipy.special

from case_file import Argument, Group, Named, unnamed
from dtypes import FLOATS, DType, is_half, round_to
from samples import INF, NAN

mp.mp.dps = 60
EDGES = [-INF, -2, -1, -0.0, 0, 1, 2, INF, NAN]


def tail(log_density: Callable[[Any], Any], start: Any, width: Any, room: Any) -> Any:
    """The integral over at most `room` from `start`, in the direction of `width`."""
    steps = sorted({min(step, room / abs(width)) for step in (0, 0.25, 1, 2, 4, 8, 16, 64, 256)})
    top = log_density(start)
    scaled = mp.quad(lambda t: mp.exp(log_density(start + t * width) - top), steps)
    return scaled * mp.exp(top) * abs(width)


def gamma_tails(a: Any, x: Any) -> tuple[Any, Any]:
    if a < 1e4:
        return mp.gammainc(a, 0, x, regularized=True), mp.gammainc(a, x, regularized=True)
    whole = mp.loggamma(a)
    width = mp.sqrt(a) * (1 if x > a else -1)
    share = tail(lambda t: (a - 1) * mp.log(t) - t - whole, x, width, x / 2)
    return (1 - share, share) if x > a else (share, 1 - share)


def betainc(a: Any, b: Any, x: Any) -> Any:
    if min(a, b) < 1e4:
        return mp.betainc(a, b, 0, x, regularized=True)
    whole, mean = mp.log(mp.beta(a, b)), a / (a + b)
    width = mp.sqrt(mean * (1 - mean) / (a + b)) * (1 if x > mean else -1)
    share = tail(
        lambda t: (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - whole, x, width, min(x, 1 - x) / 2
    )
    return 1 - share if x > mean else share


def ndtri(p: Any) -> Any:
    x = mp.mpf(scipy.special.ndtri(float(p)))
    return x - (mp.ncdf(x) - p) / mp.npdf(x)


def polygamma(n: Any, x: Any) -> Any:
    with mp.workdps(500):  # Its error is absolute.
        return mp.polygamma(int(n), x)


def beta(a: Any, b: Any) -> Any:
    with mp.workdps(400):  # For the sum.
        return mp.beta(a, b)


PRECISE: dict[str, Callable[..., Any]] = {
    "gamma": mp.gamma,
    "gammaln": lambda x: mp.loggamma(x).real,
    "gammasgn": lambda x: mp.sign(mp.gamma(x)),
    "digamma": mp.digamma,
    "polygamma": polygamma,
    "gammainc": lambda a, x: gamma_tails(a, x)[0],
    "gammaincc": lambda a, x: gamma_tails(a, x)[1],
    "beta": beta,
    "betaln": lambda a, b: mp.log(abs(beta(a, b))),
    "betainc": betainc,
    "j0": mp.j0,
    "j1": mp.j1,
    "jn": mp.besselj,
    "y0": lambda x: mp.bessely(0, x),
    "y1": lambda x: mp.bessely(1, x),
    "yn": mp.bessely,
    "i0": lambda x: mp.besseli(0, x),
    "i1": lambda x: mp.besseli(1, x),
    "i0e": lambda x: mp.besseli(0, x) * mp.exp(-abs(x)),
    "i1e": lambda x: mp.besseli(1, x) * mp.exp(-abs(x)),
    "k0": lambda x: mp.besselk(0, x),
    "k1": lambda x: mp.besselk(1, x),
    "k0e": lambda x: mp.besselk(0, x) * mp.exp(x),
    "k1e": lambda x: mp.besselk(1, x) * mp.exp(x),
    "erfinv": mp.erfinv,
    "erfcinv": lambda y: -ndtri(y / 2) / mp.sqrt(2),
    "erfcx": lambda x: mp.erfc(x) * mp.exp(x * x),
    "ndtr": mp.ncdf,
    "log_ndtr": lambda x: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)),
    "ndtri": ndtri,
    "expit": mp.sigmoid,
    "log_expit": lambda x: -mp.log1p(mp.exp(-x)),
    "logit": lambda p: mp.log(p / (1 - p)),
    "xlogy": lambda x, y: x * mp.log(y),
    "xlog1py": lambda x, y: x * mp.log1p(y),
    "entr": lambda x: -x * mp.log(x),
}


def expected(op: str, operands: tuple[float, ...]) -> float:
    theirs = float(getattr(scipy.special, op)(*operands))
    is_at_edge = not np.isfinite(operands).all() or 0 in operands or np.isnan(theirs)
    is_at_pole = np.isinf(theirs) and operands[-1] <= 2  # Further out it may overflow on the way.
    if is_at_pole or (is_at_edge and (theirs in (0, 1, -1) or not np.isfinite(theirs))):
        return theirs
    return float(PRECISE[op](*map(mp.mpf, operands)))


class Cases(Group):
    def __init__(self, name: str, dtype: DType) -> None:
        super().__init__(f"special_{dtype}_{name}")
        self.dtype = dtype
        self.is_double = dtype == np.float64

    def floats(self, name: str, values: Iterable[Any]) -> Named:
        return self.array(name, round_to(np.array(list(values), float), self.dtype))

    def columns(self, names: str, rows: Iterable[tuple[float, ...]]) -> list[Named]:
        columns = zip(*rows, strict=True)
        return [self.floats(*pair) for pair in zip(names, columns, strict=True)]

    def within(self, ulps: int, ops: str, *arguments: Argument, least: int = 0) -> None:
        operands = np.broadcast_arrays(*(np.asarray(x).astype(float) for x in unnamed(arguments)))
        rows = list(zip(*(x.ravel().tolist() for x in operands), strict=True))
        tolerance = f"{1 if is_half(self.dtype) else ulps}ulp@{least}"
        for op in ops.split():
            values = np.reshape([expected(op, row) for row in rows], operands[0].shape)
            self.expect(op, *arguments, gives=round_to(values, self.dtype), tolerance=tolerance)

    def rounded_once(self, ulps: int, ops: str, *arguments: Argument, least: int = 0) -> None:
        """For functions that are computed in float64, whatever the dtype."""
        self.within(ulps if self.is_double else 1, ops, *arguments, least=least)


def gamma_family(dtype: DType) -> Group:
    cases = Cases("gamma", dtype)
    positive = [1e-30, 0.01, 0.7, 1.4616, 1.99, 2.01, 3, 9.9, 34.5, 171.5, 1e4, 1e30]
    x = cases.floats("x", [*EDGES, -100.1, -30.6, -1.05, -0.1, -1e-9, *positive])
    cases.within(12, "gamma gammaln gammasgn digamma", x)
    x = cases.floats("x", [*EDGES, -30.6, -0.5, -0.1, 1e-4, 0.7, 9.9, 14, 171.5, 1e4, 1e30])
    cases.within(16, "polygamma", cases.array("n", np.array([[-1], [1], [2], [7]], np.int32)), x)
    cases.within(16, "polygamma", 0, cases.floats("x", [-0.1, 0, 0.7, 14]))
    if cases.is_double:
        cases.within(16, "polygamma", 100, cases.floats("x", [1, 30, 1e4]))

    edges = [-1, 0, 1, INF, NAN]
    small = [(1e-20, 0.5), (1e-3, 1e-5), (0.01, 1), (0.5, 0.1), (0.5, 3), (3, 2.9), (9.9, 10)]
    large = [(25, 14), (99, 98), (100, 100), (120, 150), (120, 170), (1e6, 1e6), (1e6, 997e3)]
    huge = [(1e12, 1e12 + 2e6), (1e30, 1e30)]
    a, x = cases.columns("ax", [*itertools.product(edges, edges), *small, *large, *huge])
    cases.rounded_once(64, "gammainc gammaincc", a, x)
    a, x = cases.columns("ax", [(0.8, 640), (2, 1e-15), (240, 5.4), (1e3, 700), (1e6, 1.03e6)])
    cases.rounded_once(2000, "gammainc gammaincc", a, x)
    return cases


def beta_family(dtype: DType) -> Group:
    cases = Cases("beta", dtype)
    pairs = [(1e-30, 1e-20), (0.5, 0.5), (0.14, 9.2), (3, 11), (10, 10), (-1.5, 4.2), (-0.5, 1e6)]
    pairs += [(-3, 2), (3, -3), (-2.25, -0.5), (1e10, 0.5)]
    a, b = cases.columns("ab", [*itertools.product(EDGES[:3] + EDGES[4:], repeat=2), *pairs])
    cases.rounded_once(32, "betaln", a, b, least=1)
    cases.rounded_once(128, "beta", a, b)
    a, b = cases.columns("ab", [(1e30, 3), (1e6, 12), (1e15, 1e15), (400, 500)])
    cases.rounded_once(32, "betaln", a, b)

    edges = [-1, 0, 1, INF]
    rows: list[tuple[float, ...]] = [*itertools.product(edges, edges, [0, 0.5, 1])]
    rows += [(1, 1, -1), (1, 1, 2), (1, 1, NAN), (NAN, 1, 0), (1, NAN, 1)]
    rows += [(0.5, 0.5, 0.1), (2, 3, 0.9), (1e-20, 1e-25, 0.3), (3, 1e-12, 0.9), (0.01, 40, 1e-3)]
    rows += [(30, 70, 0.2), (190, 210, 0.48), (300, 500, 0.36), (300, 500, 0.4), (1e6, 3e6, 0.2495)]
    rows += [(1e14, 1e14, 0.5), (0.5, 1e9, 1e-9), (4, 1e9, 6e-9), (1e6, 0.5, 1 - 2**-19)]
    cases.rounded_once(256, "betainc", *cases.columns("abx", rows))
    cases.rounded_once(2000, "betainc", *cases.columns("abx", [(56, 2, 3e-4), (1e5, 1e5, 0.47)]))
    return cases


def bessel(dtype: DType) -> Group:
    cases = Cases("bessel", dtype)
    # Away from the zeros, where only the absolute error is small.
    x = cases.floats("x", [*EDGES[:5], *EDGES[-2:], 1e-30, 0.1, 1.5, 4.7, 7.9, 8, 11, 102, 1e7])
    cases.within(16, "j0 j1 y0 y1", x)
    x = cases.floats("x", [-INF, -3, 0, 1e-9, 1.5, 14.2, 80, 1e7, INF, NAN])
    n = cases.array("n", np.array([[-3], [-2], [0], [2], [5], [60]], np.int32))
    cases.within(128, "jn yn", n, x)
    cases.rounded_once(128, "jn yn", 1000, cases.floats("x", [900, 999.5, 1000, 1001]))
    near_overflow = 712 if cases.is_double else 91
    x = cases.floats("x", [*EDGES, -9, 1e-30, 0.3, 1.01, 7.9, 8.1, 50, near_overflow, 1e30])
    cases.within(8, "i0e i1e k0e k1e", x)
    cases.within(12, "i0 i1 k0 k1", x)
    return cases


def normal_and_logistic(dtype: DType) -> Group:
    cases = Cases("normal", dtype)
    tiny = 1e-300 if cases.is_double else 1e-37
    p = cases.floats("p", [*EDGES, -0.6, tiny, 1e-9, 0.01, 0.24, 0.4999, 0.5, 0.9, 1 - 2**-23, 1.5])
    cases.within(12, "erfinv erfcinv ndtri logit entr", p)
    far = [-37.1, -26.3, 37.1] if cases.is_double else [-12.7, -9.1, 12.7]
    x = cases.floats("x", [*EDGES, -1e15, -700, -5.3, 1e-9, 0.6, 5.3, 25.9, 26.1, 1e15, *far])
    cases.within(12, "erfcx ndtr log_ndtr expit log_expit", x)
    x = cases.floats("x", [[-2], [0], [INF], [NAN]])
    cases.within(8, "xlogy xlog1py", x, cases.floats("y", [*EDGES, 1e-20, 0.3]))
    return cases


def halves(dtype: DType) -> Group:
    cases = Cases("all", dtype)
    x = cases.floats("x", [0.03, 0.4, 0.9])
    cases.within(1, "gamma digamma j1 i0 k1 erfcinv ndtr logit", x)
    cases.within(1, "gammainc beta xlogy", x, 0.1)
    cases.within(1, "jn polygamma", 2, x)
    cases.within(1, "betainc", 0.1, 3, x)
    return cases


def dtypes_and_errors() -> Group:
    group = Group("special_dtypes")
    short, whole, single, double, pair = (
        group.array(name, np.ones(2, name))
        for name in ("int16", "int32", "float32", "float64", "complex64")
    )
    for op in ("gamma", "gammasgn", "j0", "i0", "ndtr", "expit"):
        for x, gives in ((short, "float32"), (whole, "float64"), (pair, "DTypeError")):
            group.expect(op, x, gives=gives)
    for op in ("jn", "yn", "polygamma"):
        group.expect(op, whole, single, gives="float32")
        group.expect(op, short, 2.5, gives="float64")
        group.expect(op, 0.5, single, gives="DTypeError")
        group.expect(op, single, single, gives="DTypeError")
        group.expect(op, 100001, single, gives="ValueError")
    group.expect("beta", single, 2, gives="float32")
    group.expect("betainc", 2, 3.5, single, gives="float32")
    group.expect("betainc", short, short, single, gives="float32")
    group.expect("betainc", single, 2, double, gives="float64")
    group.expect("betainc", whole, 2, 0.5, gives="float64")
    group.expect("betainc", 1, 2, 1, gives="float64")
    group.expect("betainc", 1, pair, 0.5, gives="DTypeError")
    group.expect("betainc", single, 1, group.array("three", np.ones(3)), gives="ShapeError")
    return group


def groups() -> Iterator[Group]:
    for family in (gamma_family, beta_family, bessel, normal_and_logistic):
        yield from (family(dtype) for dtype in FLOATS if not is_half(dtype))
    yield from (halves(dtype) for dtype in FLOATS if is_half(dtype))
    yield dtypes_and_errors()
