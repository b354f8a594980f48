"""Each way of counting singers, against counting them one by one."""

from collections import defaultdict

import numba
import numpy as np
import pytest
from song_checks import PUBLISHED, force_path

from songabc.models.culture.kernels.counting import count_repeats, count_singers
from songabc.models.culture.kernels.lanes import LANES
from songabc.models.culture.kernels.state import NO_SONG
from songabc.models.culture.kernels.tallying import MOST_SINGERS
from songabc.models.culture.limits import LIMITS
from songabc.models.culture.population import Population

TYPES = int(LIMITS["possible_types"][1])
SIZE = 3


@numba.njit(_nrt=False)
def count(lesson, memorised, rows):
    return count_repeats(lesson, memorised, rows) if memorised else count_singers(lesson, rows)


def lesson_for(tutors):
    parameters = PUBLISHED | {"tutors": tutors, "possible_types": TYPES}
    return Population("conformity", [SIZE], parameters, (1, 1))._state[-1]


def sing(heard, rng, tutors, shares):
    """Fill the rows with tutors of any size. The types differ in one byte or both, and some are the highest."""
    types = rng.permutation([1, 2, 257, 258, 513, TYPES, TYPES - 256, *range(1000, 993 + len(shares))])
    ranks = np.argsort(rng.exponential(size=(tutors, LANES, len(shares))) / shares)[..., :SIZE]
    songs = np.where(np.arange(SIZE) < rng.integers(1, SIZE + 1, (tutors, LANES, 1)), types[ranks], NO_SONG)
    heard.songs[: tutors * SIZE] = songs.transpose(0, 2, 1).reshape(-1, LANES)
    heard.turns[: tutors * SIZE] = np.repeat(np.arange(tutors), SIZE)
    heard.appeal[:tutors] = rng.lognormal(0, 3, (tutors, LANES))
    return tutors * SIZE


def syllables(heard, lane, rows):
    """The type, singers and appeal of each row that is not silent."""
    found = zip(
        heard.songs[:rows, lane], heard.singers[:rows, lane], heard.appeal[heard.turns[:rows], lane], strict=True
    )
    return [syllable for syllable in found if syllable[0] != NO_SONG]


def merged(heard, lane, memorised, rows):
    """One syllable for each type, in the order heard, with the appeal summed in that order too."""
    singers, appeal = defaultdict(int), defaultdict(np.float32)
    for row in range(memorised, rows):
        singers[heard.songs[row, lane]] += 1
        appeal[heard.songs[row, lane]] += heard.appeal[heard.turns[row], lane]
    types = dict.fromkeys(heard.songs[: memorised or rows, lane])
    return [(song, singers[song], appeal[song]) for song in types if song != NO_SONG]


SHARES = {
    "all rare": np.ones(200),
    "all common": np.ones(7),
    "both": np.r_[1000, 500, 200, np.ones(97)],
    "one in every tutor": np.r_[1e12, np.ones(20)],
}


@pytest.mark.parametrize("shares", SHARES)
@pytest.mark.parametrize(("tutors", "memorised"), [(1, 0), (21, 0), (22, 0), (120, 0), (50, 4 * SIZE), (2, 2 * SIZE)])
def test_merged_rows_are_exact(tutors, memorised, shares, monkeypatch):
    force_path(monkeypatch, "tally and draws")
    lesson, rng = lesson_for(tutors), np.random.default_rng(1)
    for _ in range(3):
        rows = sing(lesson.heard, rng, tutors, SHARES[shares])
        expected = [merged(lesson.heard, lane, memorised, rows) for lane in range(LANES)]
        rows = count(lesson, memorised, rows)
        assert [syllables(lesson.heard, lane, rows) for lane in range(LANES)] == expected


@pytest.mark.parametrize("memorised", [0, SIZE])
def test_a_tally_forgets_earlier_lessons_when_its_eras_start_over(memorised, monkeypatch):
    force_path(monkeypatch, "tally and race")
    lesson, rng, eras = lesson_for(4), np.random.default_rng(2), []
    lesson.sizes[:] = SIZE
    for _ in range(120):
        rows = sing(lesson.heard, rng, 4, SHARES["all rare"])
        expected = [merged(lesson.heard, lane, memorised, rows) for lane in range(LANES)]
        rows = count(lesson, memorised, rows)
        assert [syllables(lesson.heard, lane, rows) for lane in range(LANES)] == expected
        eras.append(lesson.tallies.era[0])
    assert (np.diff(eras) < 0).any()


@pytest.mark.parametrize("shares", SHARES)
@pytest.mark.parametrize("tutors", [1, 2, 31, 120])
def test_pairs_count_every_singer(tutors, shares, monkeypatch):
    force_path(monkeypatch, "pairs and draws")
    lesson = lesson_for(tutors)
    rows = sing(lesson.heard, np.random.default_rng(3), tutors, SHARES[shares])
    songs = lesson.heard.songs[:rows].copy()
    assert count(lesson, 0, rows) == rows
    expected = (songs[:, None] == songs).sum(axis=0)
    np.testing.assert_array_equal(lesson.heard.singers[:rows][songs != NO_SONG], expected[songs != NO_SONG])


def test_the_limits_on_tutors_fit_a_tally():
    assert max(LIMITS["tutors"][1], LIMITS["second_tutors"][1]) <= MOST_SINGERS
