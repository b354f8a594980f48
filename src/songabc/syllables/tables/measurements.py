"""Any file that types can be made from. Its columns say which kind it is."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.models.culture.tables.layout import INDIVIDUAL
from songabc.syllables.clustering import Clustering, agreement, check_type_count
from songabc.syllables.points import Contours
from songabc.syllables.settings import Settings
from songabc.syllables.tables.contours import FREQUENCIES, SYLLABLE, TIME, read_contours
from songabc.syllables.tables.dissimilarities import SCORE, SIDES, read_embedding, read_matrix, read_pairs
from songabc.syllables.tables.exemplars import SONG, Exemplars, check_spellings, with_birds
from songabc.tables.grids import read_grids
from songabc.tables.table import Column, read_table

PAIR_COLUMNS = (SCORE, *SIDES["individual"])
CONTOUR_COLUMNS = (TIME, *FREQUENCIES)
OLD_EXPORT = (Column("Individual name"), Column("Song name"), Column("Syllable Number"), Column("Element Number"))
WIDEST_HEADER = 200  # a wider row is a matrix's


class Agreement(NamedTuple):
    population: str
    exemplars: int  # with a label
    labels: int
    types: int
    nmi: float


@dataclass(frozen=True)
class Measurements:
    exemplars: Exemplars
    values: Contours | Floats  # or dissimilarities, in SciPy's condensed form
    is_revised: bool = False  # whether method 1 read the file otherwise

    def agreements(self, clustering: Clustering) -> list[Agreement]:
        """With the user's labels: over all birds, and then within each population if there are several."""
        groups: dict[str | None, list[tuple[str, int]]] = {}
        rows = zip(self.exemplars.populations, self.exemplars.own_labels or (), clustering.types.tolist(), strict=False)
        for population, label, kind in rows:
            for group in (None, population) if label else ():
                groups.setdefault(group, []).append((label, kind))
        found = []
        for group, pairs in groups.items():
            labels, types = zip(*pairs, strict=True)
            counts = len(pairs), len(set(labels)), len(set(types))
            found.append(Agreement(group or "all together", *counts, agreement(labels, types)))
        return found if len(found) > 2 else found[:1]

    def describe(self, settings: Settings, clustering: Clustering) -> str:
        index = clustering.silhouette[clustering.count - 1]
        text = f"{len(self.exemplars):,} exemplars fall into {clustering.count:,} types by {settings.linkage} linkage"
        text += ", as set" if settings.types else ", where the silhouette index peaks"
        text += "." if math.isnan(index) else f" (index {index:.3f})."
        for row in self.agreements(clustering)[:1]:
            text += f" Against your {row.labels:,} labels on {row.exemplars:,} exemplars, NMI is {row.nmi:.3f}."
        return text


def read_measurements(path: Path, settings: Settings) -> Measurements:
    found = _read(path, settings)
    exemplars = found.exemplars
    if settings.birds:
        exemplars = with_birds(exemplars, Path(settings.birds), settings.labels)
    check_spellings(" with ".join(filter(None, (str(path), settings.birds))), exemplars)
    if settings.labels and not exemplars.own_labels:
        raise SongabcError(f"{path} has no labels in a column named {settings.labels!r}.")
    check_type_count(len(exemplars), settings.types)
    return replace(found, exemplars=exemplars)


def _read(path: Path, settings: Settings) -> Measurements:
    if prefix := settings.comparison.embedding:
        return Measurements(*read_embedding(read_table(path, INDIVIDUAL, SONG), prefix, settings.labels))
    head = [row for grid in read_grids(path) for row in grid.head if 1 < len(row) <= WIDEST_HEADER]

    def named(columns: tuple[Column, ...]) -> int:
        return max((sum(bool(column.matches(row)) for column in columns) for row in head), default=0)

    if named(PAIR_COLUMNS) > 1:
        return Measurements(*read_pairs(read_table(path, *PAIR_COLUMNS)))
    if named(CONTOUR_COLUMNS):
        return Measurements(*read_contours(read_table(path, *CONTOUR_COLUMNS, INDIVIDUAL, SONG, SYLLABLE), settings))
    if named(OLD_EXPORT) == len(OLD_EXPORT):
        raise SongabcError(
            f"{path} has a row per element, as Luscinia wrote in 2016. Export the contours from a later release, "
            "with a row per frame, or export the dissimilarities."
        )
    return Measurements(*read_matrix(path))
