"""The settings of syllable typing, and their checks. The defaults are the paper's, or else Luscinia's."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from songabc import checks
from songabc.errors import SongabcError

LINKAGES = ("average", "weighted")
PRECISIONS = ("single", "double")
MAX_SYLLABLES = 30_000
MAX_POINTS = 4000  # of one syllable
MAX_OFFSETS = 20


@dataclass(frozen=True)
class Comparison:
    """What the dissimilarities depend on."""

    frequency: str | None = None  # a column
    embedding: str | None = None  # how the names of some columns start
    compression: float = 0.001
    min_points: int = 10
    time_weight: float = 10.0
    frequency_weight: float = 1.0
    change_weight: float = 1.0
    vibrato_weight: float = 0.25
    slope_constant: float = 0.02
    amplitude_weighting: bool = True
    time_mix: float = 1.0
    offsets: tuple[float, ...] = (0.0, 0.5, 1.0)
    warp_limit: float = 1.0
    element_cost: float = 0.2
    precision: str = "single"

    @property
    def weights(self) -> tuple[float, ...]:
        return self.time_weight, self.frequency_weight, self.change_weight, self.vibrato_weight


@dataclass(frozen=True)
class Settings:
    """Documented in docs/syllables.md."""

    comparison: Comparison = Comparison()
    linkage: str = "average"
    types: int | None = None
    labels: str | None = None  # a column
    birds: str | None = None  # a path


_RANGES = {
    **dict.fromkeys(("time_weight", "frequency_weight", "change_weight", "vibrato_weight"), (0, 1e6)),
    **dict.fromkeys(("compression", "time_mix", "warp_limit"), (0, 1)),
    "slope_constant": (1e-9, 1e6),
    "element_cost": (0, 1000),
}
_COUNTS = {"min_points": (2, MAX_POINTS), "types": (1, MAX_SYLLABLES)}
_CHOICES = {"linkage": LINKAGES, "precision": PRECISIONS}


def parse_settings(written: Mapping[str, Any]) -> Settings:
    """Values may be text, as they are on a command line."""
    inner, outer = ([field.name for field in fields(kind)] for kind in (Comparison, Settings))
    outer.remove("comparison")
    for name in written:
        checks.known(name, [*outer, *inner], "syllable setting")
    given = {name: _parse(name, value) for name, value in written.items() if value is not None}
    comparison = Comparison(**{name: given.pop(name) for name in inner if name in given})
    return Settings(comparison, **given)


def _parse(name: str, value: Any) -> Any:
    if name in _RANGES:
        return checks.number_within(value, name, *_RANGES[name])
    if name in _COUNTS:
        return checks.whole_number(value, name, *_COUNTS[name])
    if name in _CHOICES:
        return checks.known(value, _CHOICES[name], name)
    if name == "amplitude_weighting":
        return checks.known(str(value).lower(), ("true", "false"), f"value of {name}:") == "true"
    if name == "offsets":
        offsets = value if isinstance(value, list | tuple) else str(value).strip("[]").split(",")
        if not 1 <= len(offsets) <= MAX_OFFSETS:
            raise SongabcError(f"offsets must be 1 to {MAX_OFFSETS} numbers.")
        return tuple(checks.number_within(offset, "Each offset", -1, 1) for offset in offsets)
    if not isinstance(value, str | int) or not str(value).strip():
        raise SongabcError(f"{name} must be one name, not {value!r}.")
    return str(value)
