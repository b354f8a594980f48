"""Luscinia's export of contours, in which 0 is both a song's first number and the mark of an unassigned element."""

import pytest
from syllable_checks import FROM_ZERO

from songabc.errors import SongabcError
from songabc.syllables.settings import Settings
from songabc.syllables.tables.measurements import read_measurements

HEADER = "Individual,Song,Syllable,Phrase,Element,Time,Fundamental_frequency,"
ZERO_FIRST, ONE_FIRST = "0/0 1/1", "1/1 2/2"


def export(*songs):
    """A song is `syllable/phrase` for each element, with `_` before one that follows 200 ms more silence."""
    lines = [HEADER]
    for bird, song in enumerate(songs):
        onset = 0
        for element, word in enumerate(song.split(), 1):
            onset += 40 + 200 * word.startswith("_")
            numbers = word.lstrip("_").replace("/", ",")
            lines += (f"b{bird},s,{numbers},{element},{time},{2000 + time}," for time in range(onset, onset + 3))
    return lines


@pytest.fixture
def read(tmp_path):
    def read_lines(lines):
        (tmp_path / "export.csv").write_text("\n".join(lines))
        return read_measurements(tmp_path / "export.csv", Settings())

    return read_lines


def first_song(found):
    """The number of elements in each syllable of each exemplar."""
    elements = iter(found.values.elements.tolist())
    repeats = found.values.repeats[: found.exemplars.names["individual"].count("b0")]
    return [[next(elements) for _ in range(count)] for count in repeats]


def test_first_syllables_are_kept_and_trills_stay_whole(caplog):
    found = read_measurements(FROM_ZERO, Settings())
    assert found.exemplars.names["individual"] == ["plain"] * 3 + ["trill_phrase_first", "trill_phrase_last", "single"]
    assert found.values.repeats.tolist() == [1, 1, 1, 3, 3, 1]
    assert not caplog.text


@pytest.mark.parametrize(
    ("song", "others", "exemplars"),
    [
        ("0/0 0/0 1/1", ZERO_FIRST, [[2], [1]]),
        ("0.0/0.0 1.0/1.0", ZERO_FIRST, [[1], [1]]),
        ("0/1 2/1 3/1", ZERO_FIRST, [[1, 1, 1]]),  # the syllable and its phrase start together
        ("0/0 1/1 0/0 2/2 0/0", ZERO_FIRST, [[1], [1], [1]]),
        ("0/0 1/0 0/0 2/0 0/0", ZERO_FIRST, [[1, 1]]),  # 0 is the phrase's, and so no syllable's
        ("0/0 2/1 0/1 3/1", ZERO_FIRST, [[1], [1, 1]]),
        ("0/0 1/0 2/1 3/1", ZERO_FIRST, [[1, 1], [1, 1]]),  # not Luscinia's: each column counts for itself
        ("0/0 1/0 0/1 1/1", ZERO_FIRST, [[1, 1], [1, 1]]),
        ("-1/0 _0/0 1/1", ZERO_FIRST, [[1], [1]]),
        ("1/1 2/2", ZERO_FIRST, [[1], [1]]),
        ("0/0 1/1 2/1 0/0", ONE_FIRST, [[1, 1]]),
        ("1/0 2/0 3/1", ONE_FIRST, [[1], [1], [1]]),
    ],
)
def test_a_zero_is_a_number_or_unassigned_by_its_place(read, song, others, exemplars):
    header, *rows = export(song, others, others)
    assert first_song(read([header, *rows])) == exemplars
    assert first_song(read([header, *sorted(reversed(rows), key=lambda row: row[:2])])) == exemplars[::-1]


@pytest.mark.parametrize(
    ("songs", "message"),
    [
        ([ZERO_FIRST, ONE_FIRST] * 2, "row 2: this song starts with a syllable or phrase 0, as 2 of 4 do"),
        (["0/0 _0/0 1/1", ZERO_FIRST], "row 2: syllable 0 has 2 elements"),
        (["0/0 " * 12, ZERO_FIRST], "row 2: syllable 0 has 12 elements"),
        (["0/0 0/1 2/1", ZERO_FIRST], "row 5: this song starts with a syllable 0 in phrase 0 and another in phrase 1"),
    ],
)
def test_a_zero_with_two_readings_is_refused(read, songs, message):
    with pytest.raises(SongabcError, match=message):
        read(export(*songs))


def test_two_songs_of_one_name_are_not_joined(read):
    with pytest.raises(SongabcError, match="two songs of this bird share a name"):
        read(export(ZERO_FIRST, ZERO_FIRST) + export("_" + ZERO_FIRST)[1:])


@pytest.mark.parametrize("cell", ["NaN", "Infinity", "-Infinity", "#NUM!", "#DIV/0!"])
def test_a_slope_that_luscinia_could_not_take_is_missing(read, cell):
    header, *rows = export(ONE_FIRST, ONE_FIRST)
    found = read([header + "Fundamental_frequency_change,", *(f"{row}{cell}," for row in rows)])
    assert str(found.values.change[0]) == "nan"


def test_loud_frames_never_weigh_least(read):
    header, *rows = export(ONE_FIRST, ONE_FIRST)
    for amplitude in (20, -20):
        lines = [header + "Amplitude,", *(f"{row}{amplitude}," for row in rows)]
        assert set(read(lines).values.attenuation) == {20}
    assert read([lines[0].replace("Fundamental_frequency", "pitch"), *lines[1:]]).values.attenuation is None
