"""A user's table as rows of text."""

import csv
from pathlib import Path

from songabc.errors import SongabcError


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """(row number, stripped cells) for each row that is not empty."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [[cell.strip() for cell in row] for row in csv.reader(file)]
    except (OSError, UnicodeError, csv.Error) as error:
        raise SongabcError(f"Cannot read {path} as a CSV file: {error}") from None
    if not any(map(any, rows)):
        raise SongabcError(f"{path} is empty.")
    return [(number, row) for number, row in enumerate(rows, start=1) if any(row)]
