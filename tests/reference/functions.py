"""Each op of the case files, in NumPy. The *_calls.cpp files have the same names in Sinter."""

import ctypes
import ctypes.util
from collections.abc import Callable
from typing import Any

import numpy as np

from dtypes import Array, round_to

Function = Callable[..., Any]


def from_libm(name: str) -> Function:
    """A real function that NumPy lacks, with the dtypes of `cbrt`."""
    scalar = getattr(ctypes.CDLL(ctypes.util.find_library("m")), name)
    scalar.argtypes, scalar.restype = [ctypes.c_longdouble], ctypes.c_longdouble

    def function(x: Array) -> Array:
        dtype = np.cbrt(x).dtype
        return np.array([scalar(float(value)) for value in x.flat], dtype).reshape(x.shape)

    return function


def log1p(x: Array) -> Any:
    """NumPy's loses digits near complex zero, even in long double; its `log` near one does not."""
    if x.dtype.kind != "c":
        return np.log1p(x)
    shifted = x.copy()
    shifted.real += 1
    return np.log(shifted)


def on_each_part(rounding: Function) -> Function:
    """NumPy rounds complex numbers only to the nearest."""

    def function(x: Array) -> Any:
        if x.dtype.kind != "c":
            return rounding(x)
        rounded = x.copy()
        rounded.real, rounded.imag = rounding(x.real), rounding(x.imag)
        return rounded

    return function


def optional(argument: Any) -> Any:
    """`none` stands for an array that is left out."""
    return None if isinstance(argument, str) else argument


def in_place(ufunc: Function) -> Function:
    return lambda a, b: ufunc(a, b, out=a.copy())


def reduction(function: Function) -> Function:
    return lambda a, axes, keepdims=False: function(a, axes, keepdims=keepdims)


def spread(function: Function) -> Function:
    return lambda a, axes, keepdims=False, ddof=0: function(a, axes, keepdims=keepdims, ddof=ddof)


def position(function: Function) -> Function:
    """Extends `argmin` or `argmax` to several axes, counted row-major."""

    def over_axes(a: Array, axes: Any, keepdims: bool = False) -> Any:
        if not isinstance(axes, tuple):
            return function(a, axes, keepdims=keepdims)
        last = np.moveaxis(a, sorted(axes), range(-len(axes), 0))
        found = function(last.reshape(*last.shape[: a.ndim - len(axes)], -1), -1)
        return np.expand_dims(found, axes) if keepdims else found

    return over_axes


def softmax(x: Array, axis: int) -> Any:
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def gelu_tanh(x: Array) -> Any:
    return x / (1 + np.exp(-((8 / np.pi) ** 0.5) * (x + 0.044715 * x**3)))


def arange(*arguments: Any) -> Any:
    """NumPy steps by the difference of the first two elements, as the dtype holds them."""
    stepped = np.arange(*arguments)
    if len(arguments) < 3 or len(stepped) < 2:
        return stepped
    start, _, step = arguments[:3]
    return round_to(start + np.arange(len(stepped)) * step, stepped.dtype)


def layer_norm(x: Array, gamma: Array, beta: Array, eps: float) -> Any:
    deviation = x - x.mean(-1, keepdims=True)
    return deviation / np.sqrt(x.var(-1, keepdims=True) + eps) * gamma + beta


def batch_norm(field: str) -> Function:
    def function(x: Array, gamma: Array, beta: Array, eps: float, axis: int) -> Any:
        channels_last = np.moveaxis(x, axis, -1)
        rows = channels_last.reshape(-1, x.shape[axis])
        mean, inv_std = rows.mean(0), 1 / np.sqrt(rows.var(0) + eps)
        y = np.moveaxis((channels_last - mean) * inv_std * gamma + beta, -1, axis)
        return {"y": y, "mean": mean, "inv_std": inv_std}[field]

    return function


def on_copy(write: Function) -> Function:
    """Turns a function that changes its first argument into one that returns the change."""

    def function(a: Array, *arguments: Any) -> Array:
        changed = a.copy()
        write(changed, *arguments)
        return changed

    return function


def accumulation(ufunc: np.ufunc) -> Function:
    return lambda a, axis: ufunc.accumulate(a.ravel() if axis is None else a, axis or 0)


def sliced(a: Array, axis: int, start: int, stop: int, step: int) -> Array:
    return a[(slice(None),) * axis + (slice(start, stop, step),)]


def pad(a: Array, widths: int | tuple[int, ...], mode: Any, value: float = 0) -> Any:
    """The widths are one number, or pairs laid end to end."""
    pairs: Any = widths if isinstance(widths, int) else np.reshape(widths, (-1, 2))
    return np.pad(a, pairs, constant_values=value) if mode == "constant" else np.pad(a, pairs, mode)


ARITHMETIC: dict[str, Function] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.remainder,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "<<": np.left_shift,
    ">>": np.right_shift,
}
COMPARISONS: dict[str, Function] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
ASSIGNMENTS = {f"{symbol}=": in_place(ufunc) for symbol, ufunc in ARITHMETIC.items()}
erfc = from_libm("erfcl")
RENAMED: dict[str, Function] = {
    **ARITHMETIC,
    **COMPARISONS,
    **ASSIGNMENTS,
    **{name: reduction(getattr(np, name)) for name in ("sum", "prod", "min", "max", "mean")},
    **{f"batch_norm.{field}": batch_norm(field) for field in ("y", "mean", "inv_std")},
    **{name: on_each_part(getattr(np, name)) for name in ("floor", "ceil", "trunc")},
    "~": np.invert,
    "!": np.logical_not,
    "&&": np.logical_and,
    "||": np.logical_or,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "log1p": log1p,
    "erf": from_libm("erfl"),
    "erfc": erfc,
    "arange": arange,
    "linspace": lambda start, stop, count, dtype: np.linspace(start, stop, count, dtype=dtype),
    "eye": lambda rows, columns, dtype: np.eye(rows, columns, dtype=dtype),
    "any": reduction(np.any),
    "all": reduction(np.all),
    "argmin": position(np.argmin),
    "argmax": position(np.argmax),
    "var": spread(np.var),
    "stddev": spread(np.std),
    "cummin": accumulation(np.minimum),
    "cummax": accumulation(np.maximum),
    "slice": sliced,
    "nonzero": lambda a, axis: np.nonzero(a)[axis],
    "is_contiguous.c": lambda a: a.flags.c_contiguous,
    "is_contiguous.fortran": lambda a: a.flags.f_contiguous,
    "fill": on_copy(lambda a, value: a.__setitem__(..., value)),
    "fill_diagonal": on_copy(np.fill_diagonal),
    "put_along_axis": on_copy(np.put_along_axis),
    "add.at": on_copy(np.add.at),
    "maximum.at": on_copy(np.maximum.at),
    "concatenate": lambda axis, *parts: np.concatenate(parts, axis),
    "stack": lambda axis, *parts: np.stack(parts, axis),
    "pad": pad,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: 0.5 * x * erfc(-x * 0.5**0.5),
    "gelu_tanh": gelu_tanh,
    "softmax": softmax,
    "logsumexp": lambda x, axis: np.logaddexp.reduce(x, axis),
    "layer_norm": layer_norm,
}


def define(more: dict[str, Function]) -> None:
    """Adds a subject's own ops, where NumPy has another name or other arguments."""
    assert not more.keys() & RENAMED.keys()
    RENAMED.update(more)


def apply(op: str, arguments: list[Any]) -> Array:
    function = RENAMED[op] if op in RENAMED else getattr(np, op)
    result = np.asarray(function(*arguments))
    dtypes = [x.dtype if isinstance(x, np.ndarray) else x for x in arguments]
    given = [x for x in dtypes if isinstance(x, np.dtype)]
    if result.dtype != np.float16 or np.dtype("float16") in given:
        return result
    # NumPy's functions of 8-bit integers are float16. Sinter's are float32, as for 16 bits.
    wider = [
        x.astype("i2") if isinstance(x, np.ndarray) and x.itemsize == 1 else x for x in arguments
    ]
    return np.asarray(function(*wider)).astype(np.float32)
