"""Files that appear whole or not at all, and that show any later damage."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from pathlib import Path
from typing import TypeVar

from songabc.errors import SongabcError

SEAL_BYTES = hashlib.sha256().digest_size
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


def seal(path: Path) -> None:
    """Append the SHA-256 of the contents. HDF5 ignores bytes past its own end."""
    digest = _digest(path, path.stat().st_size)
    with path.open("ab") as file:
        file.write(digest)


def seal_of(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(-SEAL_BYTES, os.SEEK_END)
        return file.read()


def is_intact(path: Path) -> bool:
    """Whether a sealed file exists and is as it was written."""
    try:
        return _matches_seal(path)
    except FileNotFoundError:
        return False


@until_changed
def _matches_seal(path: Path) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - SEAL_BYTES, 0))
        return file.read() == _digest(path, size - SEAL_BYTES)


def _digest(path: Path, length: int) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while length > 0 and (block := file.read(min(length, 1 << 20))):
            digest.update(block)
            length -= len(block)
    return digest.digest()
