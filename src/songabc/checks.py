"""Checks on the values that users type, each with one clear message."""

import difflib
import math
from collections.abc import Iterable, Mapping
from typing import Any

from songabc.errors import SongabcError


def number(value: Any, what: str) -> float:
    """A finite number. Text is accepted, because YAML reads `1e-4` as text."""
    try:
        parsed = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        parsed = math.nan
    if not math.isfinite(parsed):
        raise SongabcError(f"{what} must be a number, not {value!r}.")
    return parsed


def number_within(value: Any, what: str, low: float, high: float) -> float:
    parsed = number(value, what)
    if not low <= parsed <= high:
        raise SongabcError(f"{what} must be between {low:.16g} and {high:.16g}, not {value}.")
    return parsed


def whole_number(value: Any, what: str, low: float, high: float) -> int:
    parsed = number_within(value, what, low, high)
    if not parsed.is_integer():
        raise SongabcError(f"{what} must be a whole number, not {value}.")
    return int(parsed)


def mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise SongabcError(f"{what} must be a set of `name: value` pairs, not {value!r}.")
    return {str(name): item for name, item in value.items()}


def known(name: Any, choices: Iterable[str], what: str) -> str:
    """`name` if it is one of `choices`; otherwise an error that suggests the nearest."""
    choices = list(choices)
    if name in choices:
        return str(name)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise SongabcError(f"Unknown {what} {name!r}.{hint} Known: {', '.join(choices) or 'none'}.")
