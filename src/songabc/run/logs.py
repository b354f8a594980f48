"""Jobs' logs, and what they say about a failure."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from songabc.store.layout import Layout

STARTED = "songabc: started"
ENDED = "songabc: ended well"
FAILED = "songabc: stopped:"
SILENT = "It gave no reason, so it is still running or was killed (scancel, memory, a node). Its log ends:"
TAIL_BYTES = 10_000
MAX_DESCRIBED = 3


@dataclass(frozen=True)
class Failure:
    job: str
    why: str
    reported: bool  # by the job itself; otherwise it was killed, or is still running
    log: str


def note_start(nodes: Sequence[str]) -> None:
    """`nodes` has one entry per rank."""
    slurm_job = f", SLURM job {os.environ['SLURM_JOB_ID']}" if "SLURM_JOB_ID" in os.environ else ""
    print(f"{STARTED} on {', '.join(sorted(set(nodes)))} with {len(nodes)} ranks{slurm_job}", flush=True)


def note_good_end() -> None:
    print(ENDED, flush=True)


def unended_jobs(layout: Layout) -> list[Failure]:
    """The jobs of the latest start that have not ended well."""
    starts = sorted(path for path in layout.logs.glob("????????-??????-??????") if path.is_dir())
    return _unended(starts[-1]) if starts else []


def describe_failures(logs: Path, say: Callable[[str], None]) -> None:
    failures = _unended(logs)
    for failure in ([each for each in failures if each.reported] or failures)[:MAX_DESCRIBED]:
        say(f"{failure.job} did not finish. Its log is {failure.log}\n{failure.why}")


def _unended(logs: Path) -> list[Failure]:
    failures = []
    for log in sorted(logs.rglob("*.log")):
        with log.open("rb") as file:
            file.seek(max(log.stat().st_size - TAIL_BYTES, 0))
            latest_try = file.read().decode(errors="replace").rpartition(STARTED)[2]  # SLURM may have requeued it
        if ENDED not in latest_try:
            _, reported, why = latest_try.rpartition(FAILED)
            why = why.strip() if reported else f"{SILENT}\n{latest_try.strip()}"
            failures.append(Failure(str(log.relative_to(logs).with_suffix("")), why, bool(reported), str(log)))
    return failures
