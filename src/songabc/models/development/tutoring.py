"""A table of designs: which two songs each bird heard, and when it was switched from one to the other."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from songabc import checks
from songabc.arrays import Floats, Integers
from songabc.errors import SongabcError
from songabc.models.development.pitches import BIRD, MAX_RENDITION, MAX_VOCALISATIONS, hertz, rows_by, whole_numbers
from songabc.tables.table import Column, Table, read_table

PHASES = ("source", "target")
PHASE = Column("phase", (), ("song",))
POSITION = Column("position", ("pos",), ("order",))
TARGET = Column("target_hz", ("target pitch", "tutor_hz"), ("pitch_hz", "pitch", "target"))
SWITCH = Column("switch_rendition", ("switch",))
TASK = Column("task")
_BLANK = -MAX_RENDITION - 1

Songs = tuple[Sequence[float], Sequence[float]]


class Design(NamedTuple):
    source: Sequence[float]  # distinct pitches in motif order
    target: Sequence[float]
    switch: int  # the first rendition under the target


def read_designs(path: Path, songs_of_task: Callable[[str], Songs]) -> dict[str, Design]:
    """By bird. A table lists the songs' syllables, or else names a task for each bird."""
    table = read_table(path, BIRD, PHASE, POSITION, TARGET, SWITCH, TASK)
    birds, switches = rows_by(table.labels(BIRD)), whole_numbers(table, SWITCH, _BLANK).tolist()
    if table.find(TASK) is not None and table.find(TARGET) is None:
        songs = _named_songs(table, birds, songs_of_task)
    else:
        songs = _listed_songs(table, birds)
    designs = {}
    for bird, rows in birds.items():
        given = {switches[row] for row in rows} - {_BLANK}
        if len(given) != 1:
            raise SongabcError(f"{table.where(rows[0])}: {bird!r} needs one {SWITCH.name}, and has {len(given)}.")
        designs[bird] = Design(*songs[bird], given.pop())
    return designs


def _named_songs(table: Table, birds: dict[str, list[int]], songs_of_task: Callable[[str], Songs]) -> dict[str, Songs]:
    tasks, songs = table.labels(TASK), {}
    for bird, (row, *others) in birds.items():
        if others:
            raise SongabcError(f"{table.where(others[0])}: {bird!r} has a task already.")
        try:
            songs[bird] = songs_of_task(tasks[row].replace(",", "."))  # 4.1, saved with a decimal comma
        except SongabcError as error:
            raise SongabcError(f"{table.where(row)}: {error}") from None
    return songs


def _listed_songs(table: Table, birds: dict[str, list[int]]) -> dict[str, Songs]:
    phases = [phase.lower() for phase in table.labels(PHASE)]
    for index, phase in enumerate(phases):
        if phase not in PHASES:
            checks.known(phase, PHASES, f"phase in {table.where(index)}:")
    positions, pitches = whole_numbers(table, POSITION), hertz(table, TARGET)
    songs: dict[str, Songs] = {}
    for bird, rows in birds.items():
        source, target = ([row for row in rows if phases[row] == phase] for phase in PHASES)
        if not (source and target):
            raise SongabcError(f"{table.where(rows[0])}: {bird!r} needs both a source and a target song.")
        songs[bird] = _song(table, source, positions, pitches), _song(table, target, positions, pitches)
    return songs


def _song(table: Table, rows: list[int], positions: Integers, pitches: Floats) -> tuple[float, ...]:
    """A pitch that returns is the same syllable again, and one target."""
    by_position: dict[int, int] = {}
    for row in rows:
        if (other := by_position.setdefault(int(positions[row]), row)) != row:
            raise SongabcError(
                f"{table.where(row)} has the bird, phase and position of row {table.row_numbers[other]}."
            )
    song = tuple(dict.fromkeys(float(pitches[row]) for _, row in sorted(by_position.items())))
    if len(song) > MAX_VOCALISATIONS:
        raise SongabcError(f"{table.where(rows[0])}: this song has {len(song)} syllables, over {MAX_VOCALISATIONS}.")
    return song
