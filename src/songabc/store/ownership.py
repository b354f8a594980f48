"""Which files in a folder are songabc's own to replace or remove. HDF5 files show that by their seals.

The list has a digest and a name on each line. A line is added before its file appears, so no crash disowns one.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from songabc.errors import SongabcError
from songabc.store.atomic import replacing, set_aside, sha256

LIST = ".songabc-files"


def not_ours(path: Path) -> SongabcError:
    return SongabcError(f"songabc would write {path}, which holds something else. Move that, or choose another folder.")


class OwnFiles:
    def __init__(self, root: Path) -> None:
        self._root, self._list = root, root / LIST
        self._digests: dict[str, set[str]] = {}
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in self._list.read_text(encoding="utf-8", errors="replace").splitlines():
                digest, _, name = line.partition("  ")
                self._digests.setdefault(name, set()).add(digest)

    def __contains__(self, path: Path) -> bool:
        return self._name(path) in self._digests

    def adopt(self, paths: Iterable[Path]) -> None:
        """Files that are known to be ours in some other way, since they are older than the list."""
        for path in paths:
            if path.is_file() and path not in self:
                self._enter(path, sha256(path))

    def check_free(self, path: Path) -> None:
        if path.exists() and path not in self:
            raise not_ours(path)

    def keep_edits(self, path: Path) -> None:
        """Afterwards there is nothing at `path` that cannot be made again."""
        self.check_free(path)
        if path.exists() and sha256(path) not in self._digests[self._name(path)]:
            set_aside(path, "edited")

    def remove(self, path: Path) -> None:
        self.keep_edits(path)
        path.unlink(missing_ok=True)

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        self.keep_edits(path)
        with replacing(path) as temporary:
            yield temporary
            self._enter(path, sha256(temporary))

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self._root))

    def _enter(self, path: Path, digest: str) -> None:
        digests = self._digests.setdefault(self._name(path), set())
        if digest not in digests:
            digests.add(digest)
            with self._list.open("a", encoding="utf-8") as file:
                file.write(f"{digest}  {self._name(path)}\n")
