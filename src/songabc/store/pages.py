"""Where a page and its files are, and whether they still show the results."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from html import escape, unescape
from pathlib import Path

STAMP = re.compile(r'<meta name="songabc" content="([^"]*)">')
OURS = ("*.pdf", "*.csv")


@dataclass(frozen=True)
class Page:
    path: Path
    source: str  # a digest of all that it shows

    @property
    def folder(self) -> Path:
        """Of its figures and tables."""
        return self.path.with_suffix("")

    def stamp(self) -> str:
        """A line for the page's head, which names its source and its files."""
        written = {"source": self.source, "files": sorted(path.name for path in self._files())}
        return f'<meta name="songabc" content="{escape(json.dumps(written))}">'

    def is_current(self) -> bool:
        with suppress(OSError, ValueError, KeyError):
            text = self.path.read_text(encoding="utf-8")
            if (found := STAMP.search(text)) and text.rstrip().endswith("</html>"):
                stamp = json.loads(unescape(found[1]))
                return stamp["source"] == self.source and all((self.folder / name).exists() for name in stamp["files"])
        return False

    def remove_files(self) -> None:
        """So that no figure of an earlier result passes for one of this."""
        for path in self._files():
            path.unlink()

    def _files(self) -> list[Path]:
        return [path for pattern in OURS for path in self.folder.glob(pattern)]
