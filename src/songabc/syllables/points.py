"""From a syllable's measured frames to the few points that are compared."""

from dataclasses import dataclass

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.errors import SongabcError
from songabc.syllables.settings import MAX_POINTS, Comparison

QUIETEST_WEIGHT = 0.01


@dataclass(frozen=True)
class Contours:
    """Frames, by syllable, then element, then time. A measure that was not taken is None."""

    time: Floats  # ms
    frequency: Floats
    change: Floats | None  # slope of ln frequency per ms; NaN where it is to be derived
    vibrato: Floats | None
    attenuation: Floats | None  # dB
    frames: Integers  # per element
    elements: Integers  # per syllable
    repeats: Integers  # syllables per exemplar

    @property
    def syllable_starts(self) -> Integers:
        """The first frame of each syllable, and then the number of frames."""
        return bounds(self.frames)[bounds(self.elements)]


@dataclass(frozen=True)
class Points:
    features: Floats  # (points, 4): time, ln frequency, arctan of its change, ln vibrato
    weights: Floats
    element: Integers  # of each point
    counts: Integers  # per syllable

    @property
    def sds(self) -> Floats:
        """Pooled over all syllables. Exactly 0 for a feature that varies only by rounding."""
        sds = self.features.std(axis=0, ddof=1)
        return np.where(sds > 1e-12 * np.maximum(abs(self.features).max(axis=0), 1), sds, 0)


def bounds(counts: Integers) -> Integers:
    """Where runs of these lengths start, and where the last ends."""
    return np.concatenate([[0], np.cumsum(counts)])


def to_points(contours: Contours, settings: Comparison) -> Points:
    """Each point is the mean, after transformation, of a bin of one element's frames."""
    frames = contours.frames
    lengths = np.floor(settings.compression * frames + 0.5).astype(int)
    short = lengths < settings.min_points
    lengths[short] = np.minimum(frames[short], settings.min_points)
    counts = np.add.reduceat(lengths, bounds(contours.elements)[:-1])
    if counts.max() > MAX_POINTS:
        raise SongabcError(
            f"A syllable would have {counts.max():,} points; the limit is {MAX_POINTS:,}. "
            "Number the syllables within each song, or lower `compression` or `min_points`."
        )
    element = np.repeat(np.arange(len(frames)), frames)
    place = np.arange(len(element)) - bounds(frames)[element]
    rate = np.where(short, lengths / frames, settings.compression)[element]
    bins = bounds(lengths)[element] + np.minimum((place * rate + 1e-10).astype(int), lengths[element] - 1)
    sizes = np.bincount(bins)
    means = [np.bincount(bins, values) / sizes for values in _transformed(contours, element, settings)]
    return Points(np.column_stack(means[:4]), means[4], np.repeat(np.arange(len(frames)), lengths), counts)


def frequency_change(contours: Contours) -> Floats:
    """As measured, or else the slope between a frame's neighbours in its element; 0 in an element of one frame."""
    edges = bounds(contours.frames)
    before, after = np.arange(edges[-1]) - 1, np.arange(edges[-1]) + 1
    before[edges[:-1]] += 1
    after[edges[1:] - 1] -= 1
    rise, run = (
        np.log(contours.frequency[after] / contours.frequency[before]),
        contours.time[after] - contours.time[before],
    )
    slope = rise / np.where(after > before, run, 1)
    return slope if contours.change is None else np.where(np.isnan(contours.change), slope, contours.change)


def _transformed(contours: Contours, element: Integers, settings: Comparison) -> list[Floats]:
    """The four features of each frame, and its weight."""
    starts = contours.syllable_starts
    weights = np.ones(len(element))
    if settings.amplitude_weighting and contours.attenuation is not None:
        firsts = bounds(contours.frames)[:-1]
        quietest = np.maximum.reduceat(contours.attenuation, firsts)[element]
        extent = quietest - np.minimum.reduceat(contours.attenuation, firsts)[element]
        varies = extent > 0
        weights[varies] = (quietest - contours.attenuation)[varies] / extent[varies] + QUIETEST_WEIGHT
    return [
        contours.time - np.repeat(contours.time[starts[:-1]], np.diff(starts)),
        np.log(contours.frequency),
        np.arctan(frequency_change(contours) / settings.slope_constant),
        np.zeros(len(element)) if contours.vibrato is None else np.log(np.maximum(contours.vibrato, 1)),
        weights,
    ]
