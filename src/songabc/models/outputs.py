"""From whatever a model returns to an array. Names are matched, and shapes are never rearranged."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.errors import SongabcError
from songabc.models.protocol import Model

MAX_NAMES_SHOWN = 12


def shaped_statistics(model: Model, statistics: Any) -> Floats:
    """As (populations, statistics)."""
    return _arranged(statistics, (model.populations, model.statistics))


def shaped_endings(model: Model, endings: Any) -> Floats:
    """As (endings, populations, statistics)."""
    rows = endings if isinstance(endings, list | tuple) else np.atleast_1d(endings)
    if len(rows) != model.endings:
        found = "nothing" if endings is None else f"{len(rows)} rows"
        raise SongabcError(
            f"The model returned {found}, but its `endings` is {model.endings}. "
            "`simulate_endings` must yield, for each stage, an array with a row per ending."
        )
    return np.array([shaped_statistics(model, row) for row in rows])


def checked_times(model: Model) -> list[float]:
    times = [float(time) for time in model.times]
    if not (np.diff([0, *times]) > 0).all() or np.inf in times:
        raise SongabcError(f"The model's `times` must be numbers above 0 that rise, not {times[:MAX_NAMES_SHOWN]}.")
    return times


def shaped_history(model: Model, histories: Iterable[Iterable[Any]], stops: Integers) -> Floats:
    """As (times, populations, statistics). No history is asked for more than its stop needs."""
    shaped = np.full((len(model.times), len(stops), len(model.statistics)), np.nan)
    histories = iter(histories)
    for home, stop in enumerate(stops):
        rows = [_arranged(row, (model.statistics,)) for row in islice(next(histories, ()), stop + 1)]
        if len(rows) <= stop:
            raise SongabcError(
                f"The history of {model.populations[home]} ended after {len(rows)} of {len(shaped)} `times`. "
                "`simulate_histories` must give an iterator for each population, which yields at every time."
            )
        shaped[: stop + 1, home] = rows
    return shaped


def _arranged(value: Any, axes: tuple[Sequence[str], ...]) -> Floats:
    shape = tuple(map(len, axes))
    if axes and (named := _named(value)):
        for at in reversed(range(len(axes))):
            if named.keys() >= set(axes[at]):
                return np.stack([_arranged(named[name], axes[:at] + axes[at + 1 :]) for name in axes[at]], at)
        if list(named) != list(map(str, range(len(named)))):  # pandas numbers what has no names
            missing = [name for name in axes[-1] if name not in named]
            raise SongabcError(
                f"The model returned values named {list(named)[:MAX_NAMES_SHOWN]}, and none named "
                f"{missing[:MAX_NAMES_SHOWN]}. Use the names of the data, or return a plain list in their order."
            )
        if isinstance(value, dict):
            value = list(value.values())
    if len(axes) == 2 and isinstance(value, list | tuple) and len(value) == shape[0] and _named(value[0]):
        return np.array([_arranged(row, axes[1:]) for row in value])
    return _numbers(value, shape)


def _named(value: Any) -> dict[str, Any]:
    """The items of a dict, a pandas Series or DataFrame, a named tuple or a structured array."""
    if isinstance(value, np.ndarray | np.void):
        return {name: value[name] for name in value.dtype.names or ()}
    if hasattr(value, "_asdict"):
        value = value._asdict()
    return {str(name): item for name, item in value.items()} if hasattr(value, "items") else {}


def _numbers(value: Any, shape: tuple[int, ...]) -> Floats:
    if value is None:
        raise SongabcError("The model returned nothing. It must return the statistics.")
    try:
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SongabcError(f"The model returned something other than numbers: {error}") from None
    if array.squeeze().shape == tuple(length for length in shape if length != 1):
        return array.reshape(shape)
    if array.size and np.isnan(array).all():  # an impossible parameter set
        return np.full(shape, np.nan)
    if array.size != np.prod(shape):
        raise SongabcError(
            f"The model returned {array.size} statistics, but the data have {np.prod(shape, dtype=int)}."
        )
    raise SongabcError(
        f"The model returned an array of shape {array.shape}, but the data have {shape}: "
        "a row for each population, and a column for each statistic."
    )
