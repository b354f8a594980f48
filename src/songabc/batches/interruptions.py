"""Ending a batch early. Its attempts are saved as they finish, so there is nothing else to do."""

import os
import signal
import threading
from contextlib import suppress
from typing import Any

from songabc.batches.squeue import squeue

MARGIN_SECONDS = 60
MARGIN_SHARE = 0.25


class OutOfTime(BaseException):
    """The job's time limit is near; another job is to carry on."""


class Terminated(BaseException):
    pass


def listen(leads: bool) -> None:
    """Turn SIGTERM and the warning before a time limit, SIGUSR1, into exceptions on rank 0."""
    if not leads:
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        return

    def interrupt(number: int, _frame: Any) -> None:
        for repeated in (signal.SIGTERM, signal.SIGUSR1):  # SLURM may send one twice
            signal.signal(repeated, signal.SIG_IGN)
        raise OutOfTime if number == signal.SIGUSR1 else Terminated

    signal.signal(signal.SIGTERM, interrupt)
    signal.signal(signal.SIGUSR1, interrupt)
    # We give ourselves the warning. SLURM's own may come a minute early, and misses a job that has no launcher.
    if left := slurm_seconds_left():
        timer = threading.Timer(left - min(MARGIN_SECONDS, MARGIN_SHARE * left), os.kill, (os.getpid(), signal.SIGUSR1))
        timer.daemon = True
        timer.start()


def slurm_seconds_left() -> float | None:
    """None outside SLURM, or without a limit."""
    job = os.environ.get("SLURM_JOB_ID")
    if job and (lines := squeue("--jobs", job, "--format", "%L")):
        days, _, clock = lines[0].rpartition("-")
        with suppress(ValueError):
            return 86400 * int(days or 0) + sum(int(part) * 60**at for at, part in enumerate(clock.split(":")[::-1]))
    return None
