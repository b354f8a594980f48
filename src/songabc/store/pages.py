"""Where a page and its files are, and whether they still show the results."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from html import escape, unescape
from pathlib import Path

STAMP = re.compile(r'<meta name="songabc" content="([^"]*)">')


@dataclass(frozen=True)
class Page:
    path: Path
    source: str = ""  # a digest of all that it is to show

    @property
    def folder(self) -> Path:
        """Of its figures and tables."""
        return self.path.with_suffix("")

    def stamp(self, files: Iterable[str]) -> str:
        """A line for the page's head, which names its source and its files."""
        return f'<meta name="songabc" content="{escape(json.dumps({"source": self.source, "files": list(files)}))}">'

    def is_current(self) -> bool:
        source, files = self._stamped()
        return source == self.source and all(path.exists() for path in files)

    def remove_files(self) -> None:
        """So that no figure of an earlier result passes for one of the next. A user's own files stay."""
        for path in self._stamped()[1]:
            path.unlink(missing_ok=True)

    def _stamped(self) -> tuple[str | None, list[Path]]:
        with suppress(OSError, ValueError, KeyError):
            text = self.path.read_text(encoding="utf-8")
            if (found := STAMP.search(text)) and text.rstrip().endswith("</html>"):
                stamp = json.loads(unescape(found[1]))
                return stamp["source"], [self.folder / Path(name).name for name in stamp["files"]]
        return None, []
