"""Text cells as labels and as column names."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from songabc.tables.writing import unprotected

SPREADSHEET_ERRORS = frozenset({"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"})
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060]")
_PUNCTUATION = re.compile(r"[\W_]+")


def label(cell: str) -> str:
    """The cell as its author sees it: padding, kinds of space and ways to store an accent make no difference."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    return unprotected(" ".join(cell.split()))


def folded(text: str) -> str:
    """Equal for labels that may be one label, carelessly typed."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def look_alikes(labels: Iterable[str], key: Callable[[str], str] = folded) -> tuple[str, str] | None:
    """The first label that has the key of another, and that other."""
    seen: dict[str, str] = {}
    return next(((text, other) for text in labels if (other := seen.setdefault(key(text), text)) != text), None)


def name_key(text: str) -> str:
    """Equal for `Song type`, `song_type` and R's `Song.Type`."""
    return _PUNCTUATION.sub("", folded(text))


def name_pattern(name: str) -> str:
    """Equal for the names of one series, such as `s1` and `s27b`, or `type_A` and `type_B`."""
    if numbered := re.match(r"(\D*)\d", name):
        return re.sub("^[A-Z]{1,2}$", "A", numbered[1]) + "1"
    return re.sub(r"(?<![A-Z])[A-Z]{1,2}$|(?<![^\W_])\w\w?$", "A", name)
