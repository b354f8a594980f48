"""Attempts saved as they finish.

Each job appends fixed-size entries to a journal of its own, so there is no lock and nothing to corrupt:
an entry that was cut short or damaged fails its checksum, and is simply simulated again.
"""

import os
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from songabc.arrays import Integers, Records
from songabc.store.atomic import is_intact
from songabc.store.layout import Layout
from songabc.store.records import chunk_slices, record_type
from songabc.store.requests import Request

SYNC_SECONDS = 5.0
CHECKSUM = np.dtype("<u8")
# What a scan reads.
INDEXED = [("slot", "<i8"), ("attempt", "<i8"), ("distance", "<f8"), ("finished", "?"), ("timed_out", "?")]
INDEX = np.dtype([*INDEXED, ("journal", "i4"), ("row", "i8")])


class Journals:
    """All journals of one request."""

    def __init__(self, layout: Layout, request: Request) -> None:
        self.folder = layout.request(request.name).parent / request.source
        self.entry = np.dtype([("record", record_type(request.header)), ("cpu_seconds", "<f8"), ("checksum", CHECKSUM)])
        self.cpu_seconds = 0.0  # of the entries scanned so far
        self._rows_scanned: dict[Path, int] = {}

    def scan(self) -> Records:
        """An INDEX of the sound entries added since the last scan."""
        found = [np.empty(0, INDEX)]
        for path in sorted(self.folder.glob("*.journal")):
            first = self._rows_scanned.setdefault(path, 0)
            self._rows_scanned[path] = path.stat().st_size // self.entry.itemsize
            for part in chunk_slices(self._rows_scanned[path] - first, self.entry):
                start = first + part.start
                entries = np.fromfile(path, self.entry, part.stop - part.start, offset=start * self.entry.itemsize)
                sound = np.flatnonzero(entries["checksum"] == _checksums(entries))
                self.cpu_seconds += entries["cpu_seconds"][sound].sum()
                index = np.empty(len(sound), INDEX)
                for name, _ in INDEXED:
                    index[name] = entries["record"][name][sound]
                index["journal"], index["row"] = list(self._rows_scanned).index(path), start + sound
                found.append(index)
        return np.concatenate(found)

    def records(self, index: Records) -> Iterator[Records]:
        """The records that `index` points to, in its order and in chunks."""
        journals = list(self._rows_scanned.items())
        for part in chunk_slices(len(index), self.entry):
            wanted = index[part]
            chunk = np.empty(len(wanted), self.entry["record"])
            for journal in np.unique(wanted["journal"]):
                path, rows = journals[journal]
                here = wanted["journal"] == journal
                chunk[here] = np.memmap(path, self.entry, "r", shape=rows)["record"][wanted["row"][here]]
            yield chunk


class JournalWriter:
    def __init__(self, journals: Journals) -> None:
        journals.folder.mkdir(parents=True, exist_ok=True)
        self._entry = journals.entry
        self._file = (journals.folder / f"{uuid.uuid4().hex}.journal").open("xb")
        self._unsynced_since: float | None = None
        self.superseded = False  # another job has finished the round, and its journals are gone

    def append(self, records: Records, cpu_seconds: float) -> None:
        """Once this returns, the records outlive the process; after `sync`, the node too."""
        entries = np.zeros(len(records), self._entry)
        entries["record"] = records
        entries["cpu_seconds"][-1:] = cpu_seconds
        entries["checksum"] = _checksums(entries)
        self._file.write(entries.tobytes())
        self._file.flush()
        self._unsynced_since = self._unsynced_since or time.monotonic()

    def sync(self) -> None:
        """Call this often: it goes to the disk only when something has waited SYNC_SECONDS."""
        if self._unsynced_since and time.monotonic() - self._unsynced_since > SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._unsynced_since = None
            self.superseded = not os.path.exists(self._file.name)

    def close(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())


def _checksums(entries: Records) -> Integers:
    data, size = entries.view(np.uint8).data, entries.itemsize
    checked = size - CHECKSUM.itemsize
    return np.array([zlib.crc32(data[at : at + checked]) for at in range(0, len(data), size)], CHECKSUM)


def remove_work(folder: Path) -> None:
    """A round's plan and journals, and then the folders that held nothing else."""
    with suppress(OSError):
        for path in [*folder.glob(f"{'[0-9a-f]' * 16}/*.journal"), *filter(is_intact, folder.glob("plan.h5"))]:
            path.unlink(missing_ok=True)
    for path in [*folder.glob("[0-9a-f]" * 16), folder]:
        with suppress(OSError):
            path.rmdir()
