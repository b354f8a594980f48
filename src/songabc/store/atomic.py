"""Files that appear whole or not at all, and that show any later damage."""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

import h5py

from songabc.errors import SongabcError

SEAL_BYTES = hashlib.sha256().digest_size
# Fields of HDF5's superblock, version 0. The flags are set while some program has the file open for writing.
OPEN_FLAGS, DECLARED_END = slice(20, 24), slice(40, 48)
TEMPORARY_FILES = ".*.songabc-tmp"

Found = TypeVar("Found")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a unique temporary name, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.songabc-tmp")
    try:
        yield temporary
        with temporary.open("rb") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def until_changed(read: Callable[..., Found]) -> Callable[..., Found]:
    """Remember what `read` found in its files, since a run looks at every generation before each step."""
    remembered = lru_cache(maxsize=256)(lambda paths, _versions: read(*paths))

    @wraps(read)
    def reading(*paths: Path) -> Found:
        statuses = (path.stat() for path in paths)
        return remembered(paths, tuple((status.st_size, status.st_ino, status.st_ctime_ns) for status in statuses))

    return reading


def sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SongabcError(f"Cannot read {path}: {error.strerror}.") from None


def set_aside(path: Path, why: str) -> None:
    path.replace(path.with_name(f"{path.name}.{why}-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"))


def seal(path: Path) -> None:
    """Append the SHA-256 of an HDF5 file. It lies within the file's declared end, or HDF5 would cut it off."""
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(DECLARED_END.start)
        file.write((size + SEAL_BYTES).to_bytes(8, "little"))
        file.seek(size)  # which flushes
        file.write(_hashed(path, size))


def is_intact(path: Path) -> bool:
    """Whether a sealed file exists and is as it was written."""
    return seal_of(path) is not None


def seal_of(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        return _checked_seal(path)
    except (FileNotFoundError, IsADirectoryError):
        return None


def seal_text(path: Path) -> str:
    """For a digest. Empty if the file is missing or damaged."""
    return (seal_of(path) or b"").hex()


@until_changed
def _checked_seal(path: Path) -> bytes | None:
    size = path.stat().st_size
    with path.open("rb") as file:
        declared_size = int.from_bytes(file.read(DECLARED_END.stop)[DECLARED_END], "little")
        file.seek(max(size - SEAL_BYTES, 0))
        if (found := file.read()) == _hashed(path, size - SEAL_BYTES):
            return found
    # Before version 3 the seal lay past the declared end, and opening the file read-write removed it.
    if declared_size == size and _predates_version_3(path):
        return _hashed(path, size)
    return None


def _predates_version_3(path: Path) -> bool:
    with suppress(Exception), h5py.File(path, "r", locking=False) as file:  # damage shows as errors of many kinds
        return int(file.attrs["format_version"]) < 3 and "seeds_globals" not in file.attrs
    return False


def _hashed(path: Path, length: int) -> bytes:
    with path.open("rb") as file:
        head = bytearray(file.read(max(min(length, OPEN_FLAGS.stop), 0)))
        head[OPEN_FLAGS] = bytes(len(head[OPEN_FLAGS]))
        state, length = hashlib.sha256(head), length - len(head)
        while length > 0 and (block := file.read(min(length, 1 << 20))):
            state.update(block)
            length -= len(block)
    return state.digest()


def digest(*parts: Any) -> str:
    """Names what a file was made from. The file is current for as long as that stays the same."""
    text = json.dumps(parts, sort_keys=True, default=lambda array: hashlib.sha256(array.tobytes()).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()[:16]
