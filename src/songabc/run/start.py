"""Taking charge of an output folder."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from songabc.config import Config
from songabc.errors import SongabcError
from songabc.inference.rounds import Finish
from songabc.run.state import check_same_study, due_next
from songabc.store.atomic import TEMPORARY_FILES, replacing
from songabc.store.layout import Layout
from songabc.store.pages import Page
from songabc.study import Study


def start(study: Study) -> IO[str]:
    """Lock the folder and leave the config for the jobs. Closing the returned file releases the lock.

    The kernel releases it too when the process dies, so a lock is never stale.
    """
    layout = study.layout
    with locking(layout) as lock:
        check_same_study(study)
        leave_config(study.config, layout.config)
        if layout.posterior.exists() and not isinstance(due_next(study), Finish):
            layout.posterior.replace(layout.previous_posterior)  # so that it cannot pass for the new result
        if (report := layout.page("report")).exists() and not layout.posterior.exists():
            Page(report).remove_files()
            report.replace(layout.page("previous_report"))
    return lock


@contextmanager
def locking(layout: Layout) -> Iterator[IO[str]]:
    """The lock outlasts the block, unless that fails."""
    try:
        layout.root.mkdir(parents=True, exist_ok=True)
        lock = layout.lock.open("a")
    except OSError as error:
        raise _unwritable(layout, error) from None
    try:
        _take(lock, layout)
        yield lock
    except BaseException:
        lock.close()  # a notebook keeps the traceback, which would keep the lock
        raise


def _take(lock: IO[str], layout: Layout) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise SongabcError(f"Another run is working in {layout.root}. Wait for it, or stop it first.") from None
    except OSError:
        pass  # a file system without locks; two runs of one study only repeat each other's work


def leave_config(config: Config, path: Path) -> None:
    """For the jobs, in a folder cleared of half-written files."""
    layout = Layout(Path(config.output))
    for half_written in layout.root.rglob(TEMPORARY_FILES):
        half_written.unlink(missing_ok=True)
    try:
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(config.as_dict(), indent=2, default=str, ensure_ascii=False), "utf-8")
    except OSError as error:
        raise _unwritable(layout, error) from None


def is_running(layout: Layout) -> bool:
    try:
        with layout.lock.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _unwritable(layout: Layout, error: OSError) -> SongabcError:
    return SongabcError(f"Cannot write to the output folder {layout.root}: {error.strerror}.")
