"""The option `--columns`, which says what `columns` says in a study."""

import re
from collections.abc import Iterable
from typing import Any

from songabc.errors import SongabcError


def parse_columns(options: Iterable[str]) -> dict[str, Any]:
    """`individual=ring,ignore=year,sex` is `{individual: ring, ignore: [year, sex]}`."""
    columns: dict[str, list[str]] = {}
    for assignment in (part for option in options for part in re.split(r",(?=\s*\w+=)", option)):
        key, equals, value = assignment.lstrip().partition("=")
        if not equals:
            raise SongabcError(f"--columns takes KEY=COLUMN, such as individual=ring, not {assignment!r}.")
        columns.setdefault(key, []).extend([value] if key == "separator" else value.split(","))
    return {key: names if len(names) > 1 else names[0] for key, names in columns.items()}
