"""A user's model at its simplest: one function, and one row of observed statistics."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from songabc.errors import SongabcError
from songabc.models.protocol import Inputs, Model
from songabc.tables.observed import read_observed


class FunctionModel(Model):
    """Calls `function(parameters, rng)`, with the config's settings as keyword arguments."""

    def __init__(self, inputs: Inputs, function: Callable[..., ArrayLike]) -> None:
        super().__init__(inputs)
        if inputs.populations is not None:
            raise SongabcError("This model has no populations to choose from. Remove `populations`.")
        self._function = function
        self.statistics, self._observed = read_observed(inputs.data)

    def observed(self) -> ArrayLike:
        return self._observed

    def simulate(self, parameters: dict[str, float], rng: np.random.Generator) -> ArrayLike:
        return self._function(parameters, rng, **self.settings)
