"""The figures' common look. The colours are Okabe and Ito's, and none carries a meaning without a shape or a dash."""

import logging
import math
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

from songabc.arrays import Floats, Integers
from songabc.inference.priors import Prior

BLUE, PALE_BLUE, ORANGE, RED, GREEN, GREY = "#0072B2", "#A9D3EE", "#E69F00", "#D55E00", "#009E73", "#666666"
# For a series of things: a colour, with its dashes and its marker.
LOOKS = (
    ("black", "-", "o"),
    (ORANGE, "--", "s"),
    (BLUE, ":", "^"),
    (GREEN, "-.", "D"),
    (RED, (0, (6, 1, 1, 1, 1, 1)), "v"),
)
WIDTH = 7.2  # inches: a journal's page
MAX_PANELS = 24  # per figure; the tables hold the rest
STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
    "text.parse_math": False,  # users' names may hold dollar signs
    "pdf.fonttype": 42,
    "svg.fonttype": "none",  # the browser has fonts for more scripts than matplotlib
    "svg.hashsalt": "songabc",
}


@contextmanager
def house_style() -> Iterator[None]:
    """Make and save figures inside this. The user's own matplotlib settings neither apply nor change."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with matplotlib.style.context(STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def panels(count: int, columns: int = 4, height: float = 1.7) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((min(WIDTH, 1.2 + 3 * columns), rows * height + 0.6), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def largest(scores: Floats) -> Integers:
    """The positions that get a place in a figure, in their own order."""
    return np.sort(np.argsort(-scores, kind="stable")[:MAX_PANELS])


def legend_above(figure: Figure, columns: int | None = None) -> None:
    """One entry for each label in any panel."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    columns = columns or (3 if figure.get_figwidth() < WIDTH else 5)
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=columns)


def label(text: str, width: int = 26) -> str:
    """A user's name, on at most three lines. SVG cannot hold control characters."""
    text = "".join(character if character.isprintable() else " " for character in text)
    if len(text) > width:
        text = text.replace("[", "\n[", 1)
    lines = [line for part in text.split("\n") for line in textwrap.wrap(part, width)]
    return "\n".join(lines[:3]) + ("…" if len(lines) > 3 else "")


def log_scale(axes: Axes, which: str, ticks: int = 5) -> None:
    """With plain numbers. Call it once the limits are known."""
    axes.set(**{f"{which}scale": "log"})
    axis: Axis = getattr(axes, f"{which}axis")
    axis.set_major_locator(FixedLocator(_log_ticks(*axis.get_view_interval(), most=ticks)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: f"{value:g}")


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    """The densest round numbers that fit. The longest labels need more room."""
    most = min(most, 3) if low < 0.005 and most < 5 else most
    powers = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks: list[float] = []
    for steps in ((1, 2, 3, 5) if high < 4 * low else (1, 2, 5), (1, 3), (1,)):
        ticks = [tick for tick in np.outer(powers, steps).flat if 0.999 * low <= tick <= 1.001 * high]
        if len(ticks) <= most:
            break
    if len(ticks) < 2:
        return [tick for tick in MaxNLocator(most).tick_values(low, high) if low <= tick <= high]
    return ticks[:: math.ceil(len(ticks) / most)]


def prior_scale(axes: Axes, which: Literal["x", "y"], prior: Prior, ticks: int = 4) -> None:
    if is_logarithmic(prior):
        log_scale(axes, which, ticks)
    else:
        axes.locator_params(which, nbins=ticks, steps=[1, 2, 5, 10], integer=prior.is_discrete)


def is_logarithmic(prior: Prior) -> bool:
    return prior.kind == "log_uniform"


def prior_range(prior: Prior) -> tuple[float, float]:
    """Its bounds, or where it has none, all but its far tails."""
    low, high = np.where(np.isfinite(prior.support), prior.support, prior.value_at(np.array([0.005, 0.995])))
    return float(low), float(high)
