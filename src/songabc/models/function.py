"""A user's model at its simplest: one function, and one row of observed statistics."""

import inspect
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from songabc.errors import SongabcError
from songabc.models.protocol import Inputs, Model
from songabc.tables.observed import read_observed


class ObservedRow(Model):
    """A model whose data are a header and one row of statistics."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        if inputs.populations is not None:
            raise SongabcError("This model has no populations to choose from. Remove `populations`.")
        self.statistics, self._observed = read_observed(inputs.data)

    def observed(self) -> ArrayLike:
        return self._observed


class FunctionModel(ObservedRow):
    """Calls `function(parameters, rng)`, with the config's settings as keyword arguments.

    A generator function yields twice: a preview, and then the full simulation's statistics.
    """

    def __init__(self, inputs: Inputs, function: Callable[..., Any]) -> None:
        super().__init__(inputs)
        self._function = function
        self.has_preview = inspect.isgeneratorfunction(function)

    def simulate(self, parameters: dict[str, float], rng: np.random.Generator) -> ArrayLike:
        result = self._function(parameters, rng, **self.settings)
        return deque(result, maxlen=1).pop() if self.has_preview else result

    def simulate_in_stages(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterator[ArrayLike]:
        stages = self._function(parameters, rng, **self.settings)
        yield next(stages)
        yield from deque(stages, maxlen=1)
