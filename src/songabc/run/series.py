"""Running a series of simulations in batches, and gathering it."""

from functools import partial
from typing import Any

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.batches.isolation import Isolation
from songabc.batches.series import Series, SeriesWorker
from songabc.batches.slots import Standing, standing
from songabc.run.batch import work_on_slots
from songabc.run.designs import design
from songabc.run.state import lacking_batches
from songabc.store.journal import JournalFolder, remove_work
from songabc.store.layout import Layout
from songabc.store.series import read_series, stored_simulations, write_series
from songabc.study import Study

SIMULATIONS_PER_BATCH = 100  # at least, since a job of its own waits in the queue


def missing_slots(layout: Layout, series: Series) -> Integers:
    """Those that the series' file lacks."""
    return np.arange(stored_simulations(layout.series(series.name), series.source), len(series.keys))


def series_batches(study: Study, series: Series) -> int:
    return min(study.config.batches, -(-len(series.keys) // SIMULATIONS_PER_BATCH))


def series_journals(layout: Layout, series: Series) -> JournalFolder:
    return JournalFolder(layout.series_work(series.name) / series.source, series.record_type)


def unfinished_series_batches(study: Study, series: Series) -> tuple[list[int], int]:
    """As `state.unfinished_batches`."""
    _, found = _scan(study.layout, series)
    shares = np.array_split(missing_slots(study.layout, series), series_batches(study, series))
    return lacking_batches(shares, found.unsettled), found.simulations


def run_series_batch(isolation: Isolation, name: str, batch: int, batches: int, world: Any = None) -> None:
    layout, series = isolation.study.layout, design(isolation.study, name)
    assert series is not None  # or it would not be due
    slots = np.array_split(missing_slots(layout, series), batches)[batch - 1]
    work = isolation.worker(partial(SeriesWorker, series=series), series.timed)
    work_on_slots(isolation.study, work, series.order, slots, series_journals(layout, series), world, False)


def gather_series(study: Study, series: Series) -> Floats | None:
    """The values, once all are in. They move from the journals to the series' file."""
    layout, count = study.layout, len(series.keys)
    path, missing = layout.series(series.name), missing_slots(layout, series)
    if len(missing):
        journals, found = _scan(layout, series)
        if len(found.unsettled):
            return None  # a batch ran out of time, or a journal was damaged; the series stays due
        values, seconds = np.empty((count, *series.shape)), 0.0
        if missing[0]:
            values[: missing[0]], seconds = read_series(path, missing[0])
        for records in journals.records(found.counted):
            values[records["slot"]] = records["values"]
        write_series(path, study.header, series.source, series.parameters, values, seconds + journals.cpu_seconds)
    remove_work(layout.series_work(series.name))
    return read_series(path, count)[0]


def _scan(layout: Layout, series: Series) -> tuple[JournalFolder, Standing]:
    journals = series_journals(layout, series)
    return journals, standing(journals.scan(), missing_slots(layout, series), series.order)
