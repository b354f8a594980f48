"""The one way in which the engine simulates, whichever methods a model defines."""

import random
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.models.outputs import checked_times, shaped_endings, shaped_history, shaped_statistics
from songabc.models.protocol import Model, Probe


class Simulator:
    """A shortcut that a model inherits is left unused if its subclass has changed what the shortcut stands for."""

    def __init__(self, model: Model, is_users_code: bool) -> None:
        self._model, self.is_users_code = model, is_users_code
        self._own_stages = self._is_current("simulate_in_stages") and self._defines("simulate_in_stages")
        has_endings = model.endings > 1 and self._is_current("simulate_endings", "simulate_in_stages")
        self.endings = model.endings if has_endings else 1
        self.times = checked_times(model) if self._is_current("simulate_histories", "simulate_in_stages") else []
        previews = [name for name in ("preview", "simulate_in_stages", "simulate_endings") if self._defines(name)]
        self.has_preview = model.has_preview and (not previews or any(map(self._is_current, previews)))

    def probe(self, series: str) -> Probe | None:
        """What the model measures in that series, in place of its statistics."""
        if series == "replays" and self._is_current("replay_probe"):
            return self._model.replay_probe()
        if series.startswith("power"):
            return self._model.power_probe()
        return self._model.signatures().probe if series == "signatures" else None

    def stages(
        self,
        parameters: dict[str, float],
        rng: np.random.Generator,
        previews: bool = False,
        endings: bool = False,
        seed_globals: bool = True,
    ) -> Iterator[Floats]:
        """Yield (endings, populations, statistics): for the preview if asked, and then in full."""
        model = self._model
        if self.is_users_code and seed_globals:
            seed_global_generators(rng)
        if endings and self.endings > 1:
            stages = iter(model.simulate_endings(parameters, rng))
            for is_preview in (True, False)[not model.has_preview :]:
                stage = shaped_endings(model, next(stages, None))
                if previews or not is_preview:
                    yield stage
        elif previews and self.has_preview:
            in_stages = type(model).simulate_in_stages if self._own_stages else Model.simulate_in_stages
            stages = iter(in_stages(model, parameters, rng))
            for _ in range(2):
                yield shaped_statistics(model, next(stages, None))[None]
        else:
            yield shaped_statistics(model, model.simulate(parameters, rng))[None]

    def history(self, parameters: dict[str, float], rng: np.random.Generator, stops: Integers) -> Floats:
        """(times, populations, statistics), with NaN after each population's time number `stops`."""
        if self.is_users_code:
            seed_global_generators(rng)
        return shaped_history(self._model, self._model.simulate_histories(parameters, rng), stops)

    def _depth(self, method: str) -> int:
        """How far up its family the model finds the method."""
        return next(at for at, owner in enumerate([self._model, *type(self._model).__mro__]) if method in vars(owner))

    def _defines(self, method: str) -> bool:
        return self._depth(method) <= type(self._model).__mro__.index(Model)

    def _is_current(self, shortcut: str, *originals: str) -> bool:
        """The protocol's own stand-ins count as current, since they say what is lacking."""
        newest = min(map(self._depth, ("simulate", *originals)))
        return not self._defines(shortcut) or self._depth(shortcut) <= newest


def seed_global_generators(rng: np.random.Generator) -> None:
    """Those of numpy, Python and numba follow the simulation's key too. `rng` itself is not advanced."""
    state = rng.bit_generator.state["state"]["state"]
    np.random.seed(state >> 96)
    random.seed(state)
    if "numba" in sys.modules:
        _numba_seeder()(state >> 64 & 0xFFFFFFFF)


@cache
def _numba_seeder() -> Callable[[int], Any]:
    def seed(value: int) -> None:
        np.random.seed(value)
        random.seed(value ^ 0xFFFFFFFF)

    return sys.modules["numba"].njit(seed)
