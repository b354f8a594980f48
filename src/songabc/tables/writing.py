"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

# Apostrophes of the label's own are passed over, so that `unprotected` gives back exactly what was written.
FORMULA = re.compile(r"'*(?:[\t\r]| *[=@]| *[+-](?!(?:\d+\.?\d*|\.\d+)?\Z))")


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Numbers keep their full precision. A label that a spreadsheet would run gets a leading apostrophe."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_as_text, header))
    writer.writerows(map(_as_text, row) for row in rows)


def unprotected(text: str) -> str:
    """A label without the apostrophe that `write_csv` gave it."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def listed(items: Sequence[str], most: int = 8) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def rounded(value: float) -> str:
    """For people to read."""
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


def probability(value: float, least: float = 0.01) -> str:
    """For a sentence. Simulations cannot vouch for one that is nearer to 0 or 1 than `least`."""
    return f"below {least:.2f}" if value < least else f"above {1 - least:.2f}" if value > 1 - least else f"{value:.2f}"
