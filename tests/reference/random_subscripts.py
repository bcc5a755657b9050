"""Draws subscripts for an array of a given shape."""

import math

import numpy as np

from dice import Dice
from subscripts import Listed, Part, Shape, Subscripts

INDEX_HOLDERS = ["list"] * 6 + ["int64"] * 4 + ["~int64", "int32", "~int32", "int8", "uint8"]
INDEX_HOLDERS += ["int16", "uint32", "uint64"]
LARGEST_MASK = 24  # Masks are written out.


def broadcastable(dice: Dice, shape: Shape) -> Shape:
    """A shape that broadcasts to `shape`."""
    if dice.chance(0.55):
        return shape
    kept = shape[dice.between(0, len(shape)) :] if dice.chance(0.5) else shape
    return tuple(1 if dice.chance(0.4) else extent for extent in kept)


def _slice(dice: Dice, extent: int) -> slice:
    step = dice.pick([None] * 6 + [-1, -1, -1, 2, 2, -2, 3, -3, 1, extent + 2])
    if dice.chance(0.02):
        return slice(*(dice.pick([None, 2**63 - 1, -(2**63)]) for _ in range(3)))
    for _ in range(4):  # Left to chance, most slices would be empty.
        ends = [None if dice.chance(0.4) else dice.between(-extent - 2, extent + 2) for _ in "ab"]
        if range(extent)[ends[0] : ends[1] : step]:
            break
    return slice(ends[0], ends[1], step)


def _indices(dice: Dice, extent: int, shape: Shape, holder: str) -> Listed:
    reach = min(extent, 128)  # Every index fits in int8.
    low = 0 if "uint" in holder else -reach
    values = [dice.between(low, reach - 1) for _ in range(math.prod(shape))]
    return Listed(holder, np.array(values, np.int64).reshape(shape))


def _mask(dice: Dice, shape: Shape, count: int | None = None) -> Listed:
    size = math.prod(shape)
    count = dice.between(0, size) if count is None else count
    values = np.array(dice.shuffled([i < count for i in range(size)]), bool).reshape(shape)
    holders = ["bool", "~bool", "mask"] if len(shape) == 1 else ["bool", "~bool"]
    return Listed(dice.pick(holders), values)


def _basic(dice: Dice, extent: int) -> Part:
    if extent > 0 and dice.chance(0.25):
        return dice.between(-extent, extent - 1)
    return slice(None) if dice.chance(0.2) else _slice(dice, extent)


def _mixed(dice: Dice, shape: Shape, arrays: float, masks: float) -> list[Part]:
    """Parts for all the axes, in which index arrays and masks have the given odds."""
    ranks = dice.pick([0, 1, 1, 1, 1, 1, 2, 2, 3])
    common = tuple(dice.pick([1, 2, 2, 3, 3, 5 if ranks == 1 else 2]) for _ in range(ranks))
    common = (0,) if dice.chance(0.03) else common
    count: int | None = None
    parts: list[Part] = []
    axis = 0
    while axis < len(shape):
        covered = shape[axis : axis + dice.pick([1, 1, 1, 2, 2, 4])]
        if dice.chance(masks) and (count or 0) <= math.prod(covered) <= LARGEST_MASK:
            mask = _mask(dice, covered, count)
            parts.append(mask)
            axis += len(covered)
            count = int(mask.values.sum())
            common = (count,)
            continue
        if dice.chance(arrays) and shape[axis] > 0:
            own = broadcastable(dice, common)
            parts.append(_indices(dice, shape[axis], own, dice.pick(INDEX_HOLDERS)))
            count = common[-1] if common else count
        else:
            parts.append(_basic(dice, shape[axis]))
        axis += 1
    return parts


def _general(dice: Dice, shape: Shape, arrays: float, masks: float) -> Subscripts:
    start = dice.between(0, len(shape))
    stop = min(start + dice.between(0, 2), len(shape))
    parts: list[Part]
    if dice.chance(0.25):
        parts = _mixed(dice, shape[:start], arrays, masks)
        parts += [..., *_mixed(dice, shape[stop:], arrays, masks)]
    else:
        parts = _mixed(dice, shape[: max(start, 1)] if dice.chance(0.2) else shape, arrays, masks)
    while dice.chance(0.18):
        parts.insert(dice.between(0, len(parts)), None)
    if dice.chance(masks / (8 if shape else 1)):
        parts.insert(dice.between(0, len(parts)), _mask(dice, ()))
    return Subscripts(parts)


def _list_or_mask(dice: Dice, extent: int, shape: Shape) -> Part:
    if extent == 0 or (extent <= LARGEST_MASK and dice.chance(0.25)):
        return _mask(dice, (extent,))
    return _indices(dice, extent, shape, dice.pick(INDEX_HOLDERS))


def _candidate(dice: Dice, shape: Shape) -> Subscripts:
    if len(shape) > 1 and dice.chance(0.08):
        extents = shape[: dice.between(2, len(shape))]
        return Subscripts([_list_or_mask(dice, n, (dice.between(1, 3),)) for n in extents], "ix_")
    if dice.chance(0.08):
        size = math.prod(shape)
        listed = _list_or_mask(dice, size, dice.pick([(), (1,), (4,), (6,), (2, 3)]))
        return Subscripts([dice.pick([listed, listed, _basic(dice, size)])], "flat")
    return _general(dice, shape, *dice.pick([(0, 0), (0, 0), (0.6, 0), (0.6, 0), (0.25, 0.5)]))


def valid(dice: Dice, shape: Shape) -> Subscripts:
    while True:
        subscripts = _candidate(dice, shape)
        try:
            region = subscripts.read(np.zeros(shape))
        except IndexError:  # Index arrays that were drawn apart need not broadcast.
            continue
        if region.size > 0 or dice.chance(0.4):
            return subscripts


def _axes_consumed(part: Part) -> int:
    if isinstance(part, Listed) and part.values.dtype == bool:
        return part.values.ndim
    return 0 if part is None or part is ... else 1


def _with_extents(subscripts: Subscripts, shape: Shape) -> list[tuple[Part, int]]:
    """Each part, and the extent of the first axis that it applies to."""
    extents = [math.prod(shape)] if subscripts.form == "flat" else list(shape)
    spare = len(extents) - sum(map(_axes_consumed, subscripts.parts))
    pairs = []
    for part in subscripts.parts:
        pairs.append((part, extents[0] if extents else 0))
        del extents[: spare if part is ... else _axes_consumed(part)]
    return pairs


def _moved(dice: Dice, part: Part, extent: int) -> Part:
    if isinstance(part, int):
        return dice.between(0, extent - 1)
    if isinstance(part, Listed) and part.values.dtype == bool:
        return _mask(dice, part.values.shape, int(part.values.sum()))
    if isinstance(part, Listed):
        return _indices(dice, extent, part.values.shape, part.holder)
    if isinstance(part, slice) and (count := len(range(extent)[part])):
        step = dice.pick([1, 1, 2]) if 2 * count <= extent + 1 else 1
        first = dice.between(0, extent - 1 - (count - 1) * step)
        last = first + (count - 1) * step
        if dice.chance(0.3):
            return slice(last, first - 1 if first else None, -step)
        return slice(first, last + 1, step if step > 1 else None)
    return part


def alike(dice: Dice, subscripts: Subscripts, shape: Shape) -> Subscripts:
    """Subscripts for a region of the same shape, which most often overlaps the given one."""
    pairs = _with_extents(subscripts, shape)
    parts = [_moved(dice, part, extent) if dice.chance(0.7) else part for part, extent in pairs]
    return Subscripts(parts, subscripts.form)


def _spoilt(dice: Dice, part: Part, extent: int) -> Part:
    beyond = dice.pick([extent, -extent - 1, extent + 5])
    if isinstance(part, int):
        return beyond
    if isinstance(part, slice):
        return slice(part.start, part.stop, 0)
    if not isinstance(part, Listed) or part.values.ndim == 0 or part.values.size == 0:
        return part
    if part.holder == "list" and dice.chance(0.7):
        values = part.values.copy()
        values.flat[dice.between(0, values.size - 1)] = beyond
        return Listed("list", values)
    return Listed(part.holder, np.concatenate([part.values, part.values[..., :1]], -1))


def suspect(dice: Dice, shape: Shape) -> Subscripts:
    """Subscripts with one change that is likely to make them wrong."""
    subscripts = valid(dice, shape)
    parts = list(subscripts.parts)
    if parts and (subscripts.form or dice.chance(0.8)):
        place = dice.between(0, len(parts) - 1)
        part, extent = _with_extents(subscripts, shape)[place]
        # ix_ turns a mask in an Array into indices in an Array, whose errors come only when read.
        if not (subscripts.form == "ix_" and isinstance(part, Listed) and "bool" in part.holder):
            parts[place] = _spoilt(dice, part, extent)
    elif ... in parts:
        parts.append(...)
    else:
        parts += [slice(None)] * (len(shape) + 1 - sum(map(_axes_consumed, parts)))
    return Subscripts(parts, subscripts.form)
