"""What a 0 means among the numbers of syllables and phrases.

Luscinia gives a song's syllables and phrases one series of numbers, from 0 in order of onset, and a syllable that
stands alone is its own phrase. It also writes 0 for an element outside any. So 0 is a number only at a song's start.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from songabc.arrays import Flags
from songabc.errors import SongabcError
from songabc.syllables.points import Contours, bounds

ZERO, UNASSIGNED = "0", ""
SETTLE = "Write -1 as the syllable of each unassigned element, and give a real syllable 0 a number that is not in use."
# In ms. Below these, a silence or a duration is ordinary for a syllable, whatever the others are like.
ORDINARY_SILENCE, ORDINARY_DURATION = 100, 300


@dataclass(eq=False)
class Element:
    syllable: str
    phrase: str
    onset: float
    end: float
    where: str  # starts a message


def settle_zeros(songs: list[list[Element]], is_export: bool) -> None:
    """Unassign every 0 that is not a number. `is_export` is whether the table has Luscinia's own columns."""
    songs = [assigned for song in songs if (assigned := [each for each in song if each.syllable or each.phrase])]
    if not _counts_from_zero(songs):
        for element in chain(*songs):
            element.syllable, element.phrase = (
                UNASSIGNED if number == ZERO else number for number in (element.syllable, element.phrase)
            )
        return
    counts_within_phrases = any(map(_reuses_syllables, songs))
    one_series = is_export and not counts_within_phrases and all(map(_is_one_series, songs))
    for song in songs:
        for element in _after_any(song, lambda each: _is_above_zero(each.phrase)):
            if element.phrase == ZERO:
                element.phrase = UNASSIGNED
                element.syllable = UNASSIGNED if element.syllable == ZERO else element.syllable
        for scope in _grouped(song, lambda each: counts_within_phrases and each.phrase):
            _settle_syllables(scope, one_series)


def check_first_syllables(contours: Contours, is_zero: Flags, where: Callable[[int], str]) -> None:
    """Unassigned elements next to syllable 0 have its number, and show only in how far they stretch it."""
    edges, firsts = bounds(contours.frames), bounds(contours.elements)[:-1]
    onsets, ends = contours.time[edges[:-1]], contours.time[edges[1:] - 1]
    silences = onsets - np.roll(ends, 1)
    silences[firsts] = 0
    silence, duration = np.maximum.reduceat(silences, firsts), np.maximum.reduceat(ends, firsts) - onsets[firsts]
    is_stretched = silence > max(2 * silence[~is_zero].max(initial=0), ORDINARY_SILENCE)
    is_stretched |= duration > max(2 * duration[~is_zero].max(initial=0), ORDINARY_DURATION)
    for at in np.flatnonzero(is_zero & is_stretched & (contours.elements > 1))[:1].tolist():
        raise SongabcError(
            f"{where(at)}: syllable 0 has {contours.elements[at]} elements over {duration[at]:.0f} ms, with a silence "
            f"of {silence[at]:.0f} ms. That may be one syllable, or include unassigned elements, for which Luscinia "
            f"writes 0 too. {SETTLE}"
        )


def _counts_from_zero(songs: list[list[Element]]) -> bool:
    """Every song of an export starts with a 0. Where numbers start at 1, only the odd unassigned element does."""
    with_zero: list[Element] = []
    without: list[Element] = []
    for song in songs:
        late = set(_after_any(song, lambda each: not _has_zero(each)))
        zeros = [each for each in song if _has_zero(each) and each not in late]
        syllables = {each.syllable for each in zeros}
        if not zeros:
            without.append(song[0])
        elif ZERO in syllables or len(syllables) > 1:  # a phrase 0 of one syllable is an exemplar either way
            with_zero.append(zeros[0])
    if 2 * min(len(with_zero), len(without)) > max(len(with_zero), len(without)):
        raise SongabcError(
            f"{with_zero[0].where}: this song starts with a syllable or phrase 0, as {len(with_zero):,} of "
            f"{len(songs):,} do. That 0 is a number if the table counts from 0, and means unassigned if it counts "
            "from 1. Count from 1 in every song, and write -1 for what is unassigned."
        )
    return len(with_zero) > len(without)


def _settle_syllables(elements: list[Element], one_series: bool) -> None:
    is_taken = one_series and any(each.phrase == ZERO and _is_above_zero(each.syllable) for each in elements)
    for element in elements if is_taken else _after_any(elements, lambda each: _is_above_zero(each.syllable)):
        if element.syllable == ZERO:
            element.syllable = UNASSIGNED
    first, *others = _grouped((each for each in elements if each.syllable == ZERO), lambda each: each.phrase) or [[]]
    if others and one_series:
        raise SongabcError(
            f"{others[0][0].where}: this song starts with a syllable 0 in phrase {first[0].phrase} and another in "
            f"phrase {others[0][0].phrase}. Either may be the first syllable, and the other unassigned. {SETTLE}"
        )


def _is_one_series(song: list[Element]) -> bool:
    """Whether no number above 0 names both a syllable and a phrase that holds other syllables."""
    syllables = {each.syllable for each in song if _is_above_zero(each.syllable)}
    return not any(each.phrase in syllables and each.syllable in syllables - {each.phrase} for each in song)


def _reuses_syllables(song: list[Element]) -> bool:
    pairs = {(each.syllable, each.phrase) for each in song if _is_above_zero(each.syllable)}
    return len(pairs) > len(dict(pairs))


def _after_any(elements: list[Element], chosen: Callable[[Element], bool]) -> list[Element]:
    """Those that start after a chosen one has ended. There are none if the clock restarts with each syllable."""
    end = min((each.end for each in elements if chosen(each)), default=float("inf"))
    return [each for each in elements if each.onset > end]


def _grouped(elements: Iterable[Element], key: Callable[[Element], Hashable]) -> list[list[Element]]:
    groups: dict[Hashable, list[Element]] = {}
    for element in elements:
        groups.setdefault(key(element), []).append(element)
    return list(groups.values())


def _has_zero(element: Element) -> bool:
    return ZERO in (element.syllable, element.phrase)


def _is_above_zero(number: str) -> bool:
    return number not in (ZERO, UNASSIGNED)
