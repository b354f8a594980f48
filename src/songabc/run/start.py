"""Taking charge of an output folder."""

import fcntl
import json
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from songabc.config import Config
from songabc.errors import SongabcError
from songabc.run.identity import check_folder
from songabc.run.protocol import Run
from songabc.run.simulator_checks import check_simulator
from songabc.store.atomic import TEMPORARY_FILES, is_intact
from songabc.store.layout import Layout
from songabc.store.ownership import OwnFiles, not_ours
from songabc.store.pages import Page

# A POSIX record lock, which spans nodes on file systems where flock does not. It belongs to the open file.
WHOLE_FILE = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
ABANDONED_SECONDS = 3600


class Start:
    """One start of a study. Whatever refuses it does so before anything changes."""

    def __init__(self, run: Run) -> None:
        self._run, self._is_checked = run, False
        self._lock: IO[str] | None = None

    def take_folder(self, needs_study: bool) -> None:
        """Lock it until `close` or the end of the process, and leave the config for the jobs."""
        run, layout = self._run, self._run.layout
        _check_nothing_in_the_way(layout, bool(run.members))
        run.data.check()
        if needs_study and run.data.is_current():
            self.check_study()
        try:
            layout.root.mkdir(parents=True, exist_ok=True)
            self._lock = layout.lock.open("a")
            _take(self._lock, layout)
            _leave_config(run.config, layout)
        except OSError as error:
            raise SongabcError(f"Cannot write to the output folder {layout.root}: {error.strerror}.") from None

    def check_study(self) -> None:
        """Once its data are there."""
        if not self._is_checked:
            check_folder(self._run)
            if not self._run.members:
                check_simulator(self._run.isolation)
            self._is_checked = True

    def close(self) -> None:
        if self._lock:
            self._lock.close()


def _check_nothing_in_the_way(layout: Layout, compares: bool) -> None:
    """An HDF5 file that is not intact is a damaged one of ours only in a folder that we have worked in."""
    files = layout.hdf5_files() + [layout.comparison] * (compares and layout.comparison.exists())
    if layout.config not in OwnFiles(layout.root) and not _is_our_config(layout.config):
        if layout.config.exists():
            raise not_ours(layout.config)
        if files and not any(map(is_intact, files)):
            raise not_ours(files[0])
    for folder in layout.folders:
        if folder.exists() and not folder.is_dir():
            raise not_ours(folder)
    Page(layout.page("comparison" if compares else "report")).check_free()


def _is_our_config(path: Path) -> bool:
    """From before there was a list of our files. Nobody else spells out all these keys."""
    with suppress(OSError, ValueError, TypeError):
        return {"contours", "command", "on_timeout", "ranks", "truth"} <= set(json.loads(path.read_bytes()))
    return False


def _take(lock: IO[str], layout: Layout) -> None:
    try:
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, WHOLE_FILE)
    except (BlockingIOError, PermissionError):
        raise SongabcError(f"Another run is working in {layout.root}. Wait for it, or stop it first.") from None
    except OSError:
        pass  # a file system without locks; two runs of one study only repeat each other's work


def _leave_config(config: Config, layout: Layout) -> None:
    """In a folder cleared of abandoned files. Where locks do not span nodes, a new one may be in use."""
    for depth in ("", "*/", "*/*/"):
        for half_written in layout.root.glob(depth + TEMPORARY_FILES):
            with suppress(FileNotFoundError):
                if time.time() - half_written.stat().st_mtime > ABANDONED_SECONDS:
                    half_written.unlink()
    own = OwnFiles(layout.root)
    own.adopt([layout.config] if _is_our_config(layout.config) else [])
    with own.replacing(layout.config) as temporary:
        temporary.write_text(json.dumps(config.as_dict(), indent=2, default=str, ensure_ascii=False), "utf-8")


def is_running(layout: Layout) -> bool:
    with suppress(OSError), layout.lock.open() as lock:
        return bool(struct.unpack_from("h", fcntl.fcntl(lock, fcntl.F_OFD_GETLK, WHOLE_FILE))[0] != fcntl.F_UNLCK)
    return False
