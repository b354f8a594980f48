"""Songs as the paper sees them: syllables that have only a pitch, sung in a circle."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from songabc import checks
from songabc.errors import SongabcError
from songabc.models.development.pitches import PITCH_LIMITS

MAX_SYLLABLES = 1000
_WORD = re.compile(r"(?P<name>[^\W\d]\w*)(?:=(?P<pitch>.*)|(?P<shift>[+-]\d{1,2}(?:\.\d+)?))?")


@dataclass(frozen=True)
class Song:
    """Distinct vocalisations in order of first appearance. Those that `motif` leaves out are calls."""

    names: tuple[str, ...]
    pitches: tuple[float, ...]  # Hz
    motif: tuple[int, ...]

    @property
    def transitions(self) -> frozenset[tuple[int, int]]:
        return frozenset(zip(self.motif, self.motif[1:] + self.motif[:1], strict=True))

    @property
    def syllable_count(self) -> int:
        return len(set(self.motif))

    def with_calls(self, pitches: Sequence[float]) -> "Song":
        names = ["call"] if len(pitches) == 1 else [f"call{number + 1}" for number in range(len(pitches))]
        return Song((*self.names, *names), (*self.pitches, *pitches), self.motif)

    def __str__(self) -> str:
        return " ".join(self.names[syllable] for syllable in self.motif)


def shifted(pitch: float, semitones: float) -> float:
    return float(pitch * 2 ** (semitones / 12))


def parse_songs(*written: str) -> list[Song]:
    """Words are `680`, `B=680`, or `B` and `B+2` for a name that is defined in any of the songs."""
    songs = list(map(_words, written))
    defined: dict[str, float] = {}
    for match in filter(None, (_WORD.fullmatch(word) for words in songs for word in words)):
        if match["pitch"] is not None:
            pitch = checked_pitch(match["pitch"], f"The pitch of {match['name']}")
            if defined.setdefault(match["name"], pitch) != pitch:
                raise SongabcError(f"{match['name']} is given two pitches. Use another name, or a shift such as B+2.")
    return [_song([_syllable(word, defined) for word in words]) for words in songs]


def checked_pitch(value: str | float, what: str) -> float:
    return checks.number_within(value, f"{what}, in Hz,", *PITCH_LIMITS)


def _words(song: str) -> list[str]:
    if re.search(r"\d,\d", song) and len(song.split()) > 1:
        raise SongabcError(f"A comma in {song!r} could be a decimal mark. Use a decimal point, and spaces between.")
    words = song.replace(",", " ").replace("\u2212", "-").split()
    if not 1 <= len(words) <= MAX_SYLLABLES:
        raise SongabcError(f"A song needs 1 to {MAX_SYLLABLES} syllables, not {len(words)}.")
    return words


def _syllable(word: str, defined: dict[str, float]) -> tuple[str, float]:
    match = _WORD.fullmatch(word)
    if not match:
        return word, checked_pitch(word, "A syllable that is not written like B=680, B or B+2")
    name, shift = match["name"], match["shift"] or ""
    if name not in defined:
        raise SongabcError(f"The syllable {name} has no pitch. Write it once as, say, {name}=680.")
    return name + shift, checked_pitch(shifted(defined[name], float(shift or 0)), f"The pitch of {word}")


def _song(syllables: list[tuple[str, float]]) -> Song:
    """A pitch that returns is the same syllable again."""
    names: dict[float, str] = {}
    for name, pitch in syllables:
        if names.setdefault(pitch, name) != name:
            raise SongabcError(f"{names[pitch]} and {name} have the same pitch, and only pitch tells syllables apart.")
    pitches = tuple(names)
    return Song(tuple(names.values()), pitches, tuple(pitches.index(pitch) for _, pitch in syllables))
