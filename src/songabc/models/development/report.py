"""The song development model's own sections: trajectories of pitch, and how far and how fast errors were corrected."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from songabc.arrays import Floats
from songabc.inference.diagnostics import INTERVAL
from songabc.models.development.birds import LATE_BASELINE, Bird
from songabc.models.development.corrections import correction
from songabc.models.development.statistics import Summariser
from songabc.report.drawing import BLUE, GREY, MAX_PANELS, PALE_BLUE, label, legend_above, panels
from songabc.sections import Alert, Plot, Section, Table

PREDICTED = ("predicted", "lower", "upper")


class Course(NamedTuple):
    """One vocalisation's bins."""

    bird: Bird
    syllable: str
    role: str
    counts: Floats
    times: Floats
    observed: Floats
    replayed: Floats  # (replays, bins), of which there may be none

    @property
    def has_error(self) -> bool:
        """A call has a pitch error only if the target song has a syllable to spare."""
        is_wanted = self.role == "call" and len(self.bird.design.target) > len(self.bird.design.source)
        return bool(self.counts[-1]) and (self.role == "shifted" or is_wanted)


def development_sections(birds: Sequence[Bird], summariser: Summariser, replays: Floats | None) -> list[Section]:
    observed = summariser.bin_means(summariser.observed)
    replayed = np.empty((0, *observed.shape)) if replays is None else replays
    names = [
        (bird, syllable, "call" if is_call else "shifted" if is_shifted else "unshifted")
        for bird in birds
        for syllable, is_call, is_shifted in zip(bird.tracks, bird.is_call, bird.is_shifted, strict=True)
    ]
    bins = zip(summariser.counts, summariser.times, observed, replayed.swapaxes(0, 1), strict=True)
    courses = [Course(*name, *arrays) for name, arrays in zip(names, bins, strict=True)]
    return [_trajectories(courses), _corrections([course for course in courses if course.has_error])]


def _interval(replayed: Floats) -> Floats:
    """The median and the 95% interval. They are values that occurred, since a time may be infinite."""
    if not len(replayed):
        return np.full((3, *replayed.shape[1:]), np.nan)
    return np.quantile(replayed, INTERVAL, axis=0, method="closest_observation")


def _trajectories(courses: list[Course]) -> Section:
    drawn = ([course for course in courses if course.role != "unshifted"] or courses)[:MAX_PANELS]
    figure, grid = panels(len(drawn), columns=3, height=1.8 if len(drawn) > 2 else 2.5)
    for axes, course in zip(grid, drawn, strict=True):
        _draw(axes, course)
    figure.supxlabel("renditions since the switch", fontsize="medium")
    figure.supylabel("pitch (Hz)", fontsize="medium")
    legend_above(figure)
    caption = (
        "Observed and predicted pitch. Points are means over bins that widen with time, and the first is the "
        f"baseline. Predictions are {len(courses[0].replayed)} of the particles' simulations, binned alike. Drawn are "
        f"{len(drawn)} of {len(courses)} vocalisations; the table has all."
    )
    rows: list[list[Any]] = []
    for course in courses:
        numbers = np.column_stack([course.times, course.observed, *_interval(course.replayed)])
        for at in np.flatnonzero(course.counts):
            rows.append([course.bird.name, course.syllable, course.role, int(course.counts[at]), *numbers[at].tolist()])
    header = ("bird", "syllable", "role", "recordings", "renditions since the switch", "observed", *PREDICTED)
    table = Table("trajectories", "The numbers, in Hz.", header, rows, folded=True)
    return Section("Trajectories", [*_late_starts(courses), Plot("trajectories", caption, figure), table])


def _late_starts(courses: list[Course]) -> list[Alert]:
    late = [f"{course.syllable} of {course.bird.name}" for course in courses if course.times[0] >= 0]
    text = (
        f"Not recorded before the switch: {', '.join(late[:20])}{' and others' * (len(late) > 20)}. The first "
        f"{LATE_BASELINE} recordings stand in for a baseline, so any learning before them is missed."
    )
    return [Alert("No baseline", text)] if late else []


def _draw(axes: Axes, course: Course) -> None:
    used = course.counts > 0
    times = np.maximum(course.times[used], 0)
    if len(course.replayed):
        median, lower, upper = _interval(course.replayed[:, used])
        axes.fill_between(times, lower, upper, color=PALE_BLUE, linewidth=0, label="95% of simulations")
        axes.plot(times, median, color=BLUE, label="their median")
    axes.plot(times, course.observed[used], "o", color="black", markersize=2.5, label="observed", clip_on=False)
    targets, (low, high) = course.bird.design.target, axes.get_ylim()
    nearest = min(targets, key=lambda pitch: abs(pitch - course.observed[used][-1]))
    for pitch in {nearest, *(pitch for pitch in targets if low < pitch < high)}:
        axes.plot([0, times[-1]], [pitch, pitch], color=GREY, linestyle="--", linewidth=0.8, label="target")
    axes.set_xscale("symlog", linthresh=10, linscale=0.5)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.set(title=label(f"{course.bird.name}: {course.syllable}", 34), xlim=(0, None))


def _corrections(courses: list[Course]) -> Section:
    title = "Pitch errors corrected"
    if not courses:
        return Section(title, ["No recorded syllable had a pitch error, so the data say little about learning."])
    shares, times, observed = [], [], []
    for course in courses:
        seen, *replayed = (
            correction(means, course.counts, course.times, course.bird.design.target)
            for means in (course.observed, *course.replayed)
        )
        _, share, time = _interval(np.reshape(replayed, (-1, 3))).T.tolist()
        names = [course.bird.name, course.syllable]
        shares.append([*names, float(course.observed[0]), seen.target, seen.share, *share])
        times.append([*names, *("not reached" if math.isinf(each) else each for each in (seen.half_time, *time))])
        observed.append((seen.share, seen.half_time))
    share, time = np.median(observed, axis=0)
    half = f"half of it after {time:,.0f} renditions" if math.isfinite(time) else "did not reach half of it"
    finding = f"Of {len(courses)} with a pitch error, the median vocalisation corrected {share:.0%}, and {half}."
    text = (
        "A pitch error is the distance from a vocalisation's baseline to the target nearest to where it ended. "
        "Predictions are medians and 95% intervals over the simulations above, each measured as the data were."
    )
    header = ("bird", "syllable", "baseline (Hz)", "target (Hz)", "observed", *PREDICTED)
    tables = (
        Table("share_corrected", "The share of each pitch error corrected by the last recordings.", header, shares),
        Table("half_times", "Renditions from the switch to half of each error.", header[:2] + header[4:], times),
    )
    return Section(title, [text, *tables], [finding])
