"""Taking charge of an output folder."""

import fcntl
import json
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from songabc.batches.isolation import Isolation
from songabc.config import Config
from songabc.errors import SongabcError
from songabc.inference.rounds import Finish
from songabc.run.simulator_checks import check_simulator
from songabc.run.state import check_same_study, due_next, is_finished
from songabc.store.atomic import TEMPORARY_FILES, is_intact
from songabc.store.layout import Layout
from songabc.store.ownership import OwnFiles, not_ours
from songabc.store.pages import Page

# A POSIX record lock, which spans nodes on file systems where flock does not. It belongs to the open file.
WHOLE_FILE = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
ABANDONED_SECONDS = 3600


def start(isolation: Isolation) -> IO[str]:
    """Lock the folder and leave the config for the jobs. Closing the returned file releases the lock.

    The kernel releases it too when the process dies, so a lock is never stale.
    """
    study, layout = isolation.study, isolation.study.layout
    _check_nothing_in_the_way(layout)
    with locking(layout) as lock:
        check_same_study(study)
        check_simulator(isolation)
        leave_config(study.config, layout.config)
        if is_intact(layout.posterior) and not is_finished(study) and not isinstance(due_next(study), Finish):
            layout.posterior.replace(layout.previous_posterior)  # so that it cannot pass for the new result
        if layout.page("report").exists() and not is_intact(layout.posterior):
            Page(layout.page("report")).withdraw(to=layout.page("previous_report"))
    return lock


def _check_nothing_in_the_way(layout: Layout) -> None:
    """An HDF5 file that is not intact is a damaged one of ours only in a folder that we have worked in."""
    files = layout.hdf5_files()
    if layout.config not in OwnFiles(layout.root) and not _is_our_config(layout.config):
        if layout.config.exists():
            raise not_ours(layout.config)
        if files and not any(map(is_intact, files)):
            raise not_ours(files[0])
    for folder in layout.folders:
        if folder.exists() and not folder.is_dir():
            raise not_ours(folder)
    Page(layout.page("report")).check_free()


def _is_our_config(path: Path) -> bool:
    """From before there was a list of our files. Nobody else spells out all these keys."""
    with suppress(OSError, ValueError, TypeError):
        return {"contours", "command", "on_timeout", "ranks", "truth"} <= set(json.loads(path.read_bytes()))
    return False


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
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, WHOLE_FILE)
    except (BlockingIOError, PermissionError):
        raise SongabcError(f"Another run is working in {layout.root}. Wait for it, or stop it first.") from None
    except OSError:
        pass  # a file system without locks; two runs of one study only repeat each other's work


def leave_config(config: Config, path: Path) -> None:
    """For the jobs, in a folder cleared of abandoned files. Where locks do not span nodes, a new one may be in use."""
    layout = Layout(Path(config.output))
    try:
        for depth in ("", "*/", "*/*/"):
            for half_written in layout.root.glob(depth + TEMPORARY_FILES):
                with suppress(FileNotFoundError):
                    if time.time() - half_written.stat().st_mtime > ABANDONED_SECONDS:
                        half_written.unlink()
        own = OwnFiles(layout.root)
        own.adopt([path] if _is_our_config(path) else [])
        with own.replacing(path) as temporary:
            temporary.write_text(json.dumps(config.as_dict(), indent=2, default=str, ensure_ascii=False), "utf-8")
    except OSError as error:
        raise _unwritable(layout, error) from None


def is_running(layout: Layout) -> bool:
    with suppress(OSError), layout.lock.open() as lock:
        return bool(struct.unpack_from("h", fcntl.fcntl(lock, fcntl.F_OFD_GETLK, WHOLE_FILE))[0] != fcntl.F_UNLCK)
    return False


def _unwritable(layout: Layout, error: OSError) -> SongabcError:
    return SongabcError(f"Cannot write to the output folder {layout.root}: {error.strerror}.")
