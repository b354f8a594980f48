"""Any file that types can be made from. Its columns say which kind it is."""

from dataclasses import dataclass
from pathlib import Path

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.syllables.clustering import check_type_count
from songabc.syllables.points import Contours
from songabc.syllables.settings import Settings
from songabc.tables.contours import FREQUENCIES, SYLLABLE, TIME, read_contours
from songabc.tables.dissimilarities import SCORE, SIDES, read_embedding, read_matrix, read_pairs
from songabc.tables.exemplars import SONG, Exemplars, with_birds
from songabc.tables.grids import read_grids
from songabc.tables.repertoires import INDIVIDUAL
from songabc.tables.table import Column, read_table

PAIR_COLUMNS = (SCORE, *SIDES["individual"])
CONTOUR_COLUMNS = (TIME, *FREQUENCIES)
OLD_EXPORT = (Column("Individual name"), Column("Song name"), Column("Syllable Number"), Column("Element Number"))
WIDEST_HEADER = 200  # a wider row is a matrix's


@dataclass(frozen=True)
class Measurements:
    exemplars: Exemplars
    values: Contours | Floats  # or dissimilarities, in SciPy's condensed form


def read_measurements(path: Path, settings: Settings) -> Measurements:
    exemplars, values = _read(path, settings)
    if settings.birds:
        exemplars = with_birds(exemplars, Path(settings.birds), settings.labels)
    if settings.labels and not exemplars.own_labels:
        raise SongabcError(f"{path} has no labels in a column named {settings.labels!r}.")
    check_type_count(len(exemplars), settings.types)
    return Measurements(exemplars, values)


def _read(path: Path, settings: Settings) -> tuple[Exemplars, Contours | Floats]:
    if prefix := settings.comparison.embedding:
        return read_embedding(read_table(path, INDIVIDUAL, SONG), prefix, settings.labels)
    head = [row for grid in read_grids(path) for row in grid.head if 1 < len(row) <= WIDEST_HEADER]

    def named(columns: tuple[Column, ...]) -> int:
        return max((sum(bool(column.matches(row)) for column in columns) for row in head), default=0)

    if named(PAIR_COLUMNS) > 1:
        return read_pairs(read_table(path, *PAIR_COLUMNS))
    if named(CONTOUR_COLUMNS):
        return read_contours(read_table(path, *CONTOUR_COLUMNS, INDIVIDUAL, SONG, SYLLABLE), settings)
    if named(OLD_EXPORT) == len(OLD_EXPORT):
        raise SongabcError(
            f"{path} has a row per element, as Luscinia wrote in 2016. Export the contours from a later release, "
            "with a row per frame, or export the dissimilarities."
        )
    return read_matrix(path)
