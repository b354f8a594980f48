"""The files of syllable typing. Each names its source, a digest of all that it was computed from."""

from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from songabc.arrays import Floats
from songabc.store import hdf5
from songabc.store.atomic import is_intact
from songabc.syllables.clustering import Clustering


@dataclass(frozen=True)
class Source:
    digest: str
    settings: dict[str, Any]

    @property
    def header(self) -> hdf5.Header:
        return hdf5.Header(self.settings, {"data": self.digest}, [], [], has_previews=False)

    def made(self, path: Path) -> bool:
        """Whether the file is whole, and came from this source."""
        return is_intact(path) and hdf5.read_header(path).identity["data"] == self.digest


@dataclass(frozen=True)
class TypingFiles:
    folder: Path

    @property
    def matrix(self) -> Path:
        return self.folder / "dissimilarities.h5"

    @property
    def types(self) -> Path:
        return self.folder / "types.h5"

    def part(self, source: Source, number: int) -> Path:
        return self.folder / "work" / f"part_{number}_of_{source.digest[:16]}.h5"

    def remove_parts(self) -> None:
        for part in self.folder.glob("work/part_*_of_*.h5*"):
            part.unlink(missing_ok=True)
        with suppress(OSError):
            (self.folder / "work").rmdir()


def write_part(path: Path, source: Source, values: Floats) -> None:
    with hdf5.create(path, "syllable-pairs", source.header) as file:
        file["dissimilarity"] = values


def write_matrix(path: Path, source: Source, condensed: Floats, names: list[str]) -> None:
    with hdf5.create(path, "syllable-matrix", source.header) as file:
        file["dissimilarity"] = condensed
        file["exemplar"] = names


def read_dissimilarities(path: Path) -> Floats:
    """Of a part, or of the matrix."""
    with hdf5.read(path, "syllable") as file:
        return np.asarray(file["dissimilarity"])


def write_types(path: Path, source: Source, clustering: Clustering, table_digest: str) -> None:
    with hdf5.create(path, "syllable-types", source.header) as file:
        file.attrs["table_sha256"] = table_digest
        for field in fields(Clustering):
            file[field.name] = getattr(clustering, field.name)


def read_types(path: Path) -> tuple[Clustering, str]:
    """With the digest of the repertoire table that was written from them."""
    with hdf5.read(path, "syllable-types") as file:
        return Clustering(*(file[field.name][()] for field in fields(Clustering))), str(file.attrs["table_sha256"])
