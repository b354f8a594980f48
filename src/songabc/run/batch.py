"""One batch: a share of a round's slots, worked on by one MPI job."""

from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from songabc.arrays import Integers
from songabc.batches.attempts import Attempts
from songabc.batches.dispatch import dispatch
from songabc.batches.isolation import Isolation
from songabc.batches.ranks import Ranks, Work, serve
from songabc.batches.slots import Ledger, standing
from songabc.errors import SongabcError
from songabc.inference.rounds import Order
from songabc.run.state import batch_slots, is_gathered
from songabc.store import requests
from songabc.store.journal import JournalFolder, Journals, JournalWriter
from songabc.study import Study


def run_batch(
    isolation: Isolation, generation: int, round_number: int, batch: int, batches: int, world: Any = None
) -> None:
    """Make the attempts that batch `batch` of `batches` still lacks. `world` is an MPI communicator."""
    study, layout = isolation.study, isolation.study.layout
    leads = world is None or world.rank == 0
    due = None
    if leads and not is_gathered(layout, generation, round_number):
        due = requests.read_request(layout.plan(generation))
    if world:
        due = world.bcast(due)
    if due is None:
        return
    if due.header.identity != study.identity:
        raise SongabcError("The data or the model changed during the run. Restore them to continue.")
    slots = batch_slots(layout, due.order, batches)[batch - 1] if leads else np.arange(0)
    work = isolation.worker(partial(Attempts, due=due))
    work_on_slots(study, work, due.order, slots, Journals(layout, due), world, expect_finite=not layout.generations())


def work_on_slots(
    study: Study,
    work: Work,
    order: Order,
    slots: Integers,
    journals: JournalFolder,
    world: Any,
    expect_finite: bool,
) -> None:
    """Every rank calls this. Rank 0 shares out what `slots` lack, and saves the results."""
    if world and world.rank:
        return serve(world, work)
    # How many speculative attempts are made depends on timing, which must not eat into a budget.
    ledger = Ledger(standing(journals.scan(), slots, order), order, speculate=study.config.max_simulations is None)
    with closing(JournalWriter(journals)) as journal:
        dispatch(ledger, Ranks(world, work), journal, study.header, expect_finite)
