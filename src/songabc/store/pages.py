"""Where a page and its files are, and whether they still show the results."""

import json
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from html import escape, unescape
from pathlib import Path
from typing import Any

from songabc.store.ownership import OwnFiles, not_ours

STAMP = re.compile(r'<meta name="songabc" content="([^"]*)">')


@dataclass(frozen=True)
class Page:
    path: Path
    source: str = ""  # a digest of all that it is to show
    subject: str = ""  # the seal of the result that its alerts are about

    @property
    def folder(self) -> Path:
        """Of its figures and tables."""
        return self.path.with_suffix("")

    def stamp(self, files: Iterable[str], alerts: Iterable[dict[str, Any]]) -> str:
        """A line for the page's head, which names its source and its files, and repeats its alerts for programs."""
        stamp = {"source": self.source, "subject": self.subject, "files": list(files), "alerts": list(alerts)}
        return f'<meta name="songabc" content="{escape(json.dumps(stamp))}">'

    def alerts(self) -> list[dict[str, Any]]:
        stamp = self._read_stamp()
        return list(stamp["alerts"]) if stamp.get("subject") == self.subject else []

    def is_current(self) -> bool:
        source, files = self._stamped()
        return source == self.source and all(path.exists() for path in files)

    def check_free(self) -> None:
        """Refuse a page of the user's, or a file in the place of its folder."""
        if self._stamped()[0] is None:
            OwnFiles(self.path.parent).check_free(self.path)
        if self.folder.exists() and not self.folder.is_dir():
            raise not_ours(self.folder)

    def withdraw(self, to: Path | None = None) -> OwnFiles:
        """Remove the page, or rename it. No figure of an earlier result may pass for one of the next."""
        self.check_free()
        own, (source, files) = OwnFiles(self.path.parent), self._stamped()
        own.adopt([] if source is None else [self.path, *files])
        if to and self.path.exists():
            Page(to).withdraw()
            with own.replacing(to) as temporary:
                shutil.copyfile(self.path, temporary)
        for path in (*files, self.path):
            own.remove(path)
        return own

    def _stamped(self) -> tuple[str | None, list[Path]]:
        stamp = self._read_stamp()
        return stamp.get("source"), [self.folder / Path(name).name for name in stamp.get("files", ())]

    def _read_stamp(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            text = self.path.read_text(encoding="utf-8")
            if (found := STAMP.search(text)) and text.rstrip().endswith("</html>"):
                return dict(json.loads(unescape(found[1])))
        return {}
