"""Simulations beside the fit, whose parameters are all known beforehand. Each is a slot with a single attempt."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.batches.attempts import Worker
from songabc.inference.keys import Purpose, generator
from songabc.inference.rounds import PILOT, Order
from songabc.models.simulator import seed_global_generators
from songabc.store.series import series_record_type
from songabc.study import Study


@dataclass(frozen=True)
class Series:
    """A longer series of the same `source` starts with the same simulations, so it can be extended."""

    name: str
    source: str  # a digest of all that its simulations depend on
    measure: str  # "statistics", or the model's probe for "replays" or "signatures"
    shape: tuple[int, ...]  # of what that gives
    parameters: Floats  # (simulations, parameters)
    keys: Integers  # (simulations, 4): the purpose, generation, slot and attempt that seed each
    endings: Integers | None = None  # (simulations, populations), for replays of particles chosen among endings
    previews: bool = False  # whether to go by way of the preview, as the particles did
    seeds_globals: bool = True

    @property
    def timed(self) -> bool:
        """Whether simulation_time_limit applies. A simulation that it rejects leaves NaN."""
        return self.measure == "statistics"

    @property
    def order(self) -> Order:
        return Order(PILOT, np.inf, len(self.keys), attempt_limit=1, scouting=True)

    @property
    def record_type(self) -> np.dtype[np.void]:
        return series_record_type(self.parameters.shape[1], self.shape)


class SeriesWorker(Worker):
    def __init__(self, study: Study, series: Series) -> None:
        super().__init__(study, series.record_type, series.order.winning_distance)
        self._series = series
        self._probe = study.model.signatures().probe if series.measure == "signatures" else None
        if series.measure == "replays":
            self._probe = study.simulator.replay_probe()

    def blank(self, slot: int, attempt: int) -> np.void:
        record = np.zeros(1, self.record_type)[0]
        record["slot"], record["parameters"] = slot, self._series.parameters[slot]
        record["distance"] = record["values"] = np.nan
        return record

    def simulate(self, record: Any) -> None:
        purpose, *key = self._series.keys[record["slot"]].tolist()
        rng = generator(self.study.config.seed, Purpose(purpose), *key)
        series, simulator, parameters = self._series, self.study.simulator, self.parameters_of(record)
        chosen = [] if series.endings is None else [series.endings[record["slot"]].tolist()]
        if self._probe:
            if simulator.is_users_code:
                seed_global_generators(rng)
            record["values"] = self._probe.simulate(parameters, rng, *chosen)
        else:
            *_, endings = simulator.stages(parameters, rng, series.previews, bool(chosen), series.seeds_globals)
            # A model that has lost its endings has changed, and the one that is left will show it.
            record["values"] = endings[np.array(chosen or 0) % len(endings), np.arange(endings.shape[1])]
        record["finished"] = 1


def statistics_series(study: Study, name: str, source: str, parameters: Floats, keys: Integers) -> Series:
    shape = len(study.model.populations), len(study.model.statistics)
    return Series(name, source, "statistics", shape, parameters, keys)


def keys_of(purpose: Purpose, slots: Integers, generation: int = 0, attempts: Integers | int = 0) -> Integers:
    return np.column_stack(np.broadcast_arrays(int(purpose), generation, slots, attempts))
