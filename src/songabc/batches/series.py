"""Simulations beside the fit, whose parameters are all known beforehand. Each is a slot with a single attempt."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.batches.attempts import Worker
from songabc.inference.keys import Purpose, generator
from songabc.inference.rounds import PILOT, Order
from songabc.models.protocol import Probe
from songabc.store.series import series_record_type
from songabc.study import Study


@dataclass(frozen=True)
class Series:
    """A longer series of the same `source` starts with the same simulations, so it can be extended."""

    name: str
    source: str  # a digest of all that its simulations depend on
    probe: Probe
    parameters: Floats  # (simulations, parameters)
    keys: Integers  # (simulations, 4): the purpose, generation, slot and attempt that seed each
    timed: bool = False  # whether simulation_time_limit applies; a simulation that it rejects leaves NaN
    endings: Integers | None = None  # (simulations, populations), for replays of particles chosen among endings

    @property
    def order(self) -> Order:
        return Order(PILOT, np.inf, len(self.keys), attempt_limit=1, scouting=True)

    @property
    def record_type(self) -> np.dtype[np.void]:
        return series_record_type(self.parameters.shape[1], self.probe.shape)


class SeriesWorker(Worker):
    def __init__(self, study: Study, series: Series) -> None:
        super().__init__(study, series.record_type, series.order.winning_distance)
        self._series = series

    def blank(self, slot: int, attempt: int) -> np.void:
        record = np.zeros(1, self.record_type)[0]
        record["slot"], record["parameters"] = slot, self._series.parameters[slot]
        record["distance"] = record["values"] = np.nan
        return record

    def simulate(self, record: Any) -> None:
        purpose, *key = self._series.keys[record["slot"]].tolist()
        rng = generator(self.study.config.seed, Purpose(purpose), *key)
        ending = () if self._series.endings is None else (self._series.endings[record["slot"]].tolist(),)
        record["values"], record["finished"] = self._series.probe.simulate(self.parameters_of(record), rng, *ending), 1
