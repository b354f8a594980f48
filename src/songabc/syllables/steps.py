"""The steps from a study's contours to its repertoire table, and which is due. Every step is idempotent."""

import math
import os
from dataclasses import asdict, replace
from functools import cached_property, partial
from importlib import metadata
from pathlib import Path

import numpy as np

from songabc.arrays import Floats
from songabc.batches.ranks import Ranks
from songabc.errors import SongabcError
from songabc.run.protocol import Data, Lacking, Run, Work
from songabc.sections import Section
from songabc.store.atomic import digest, is_intact, replacing, sha256
from songabc.store.pages import Page
from songabc.syllables import files as store
from songabc.syllables.clustering import Clustering, cluster
from songabc.syllables.files import Source, TypingFiles
from songabc.syllables.pairs import Pairs
from songabc.syllables.points import Contours
from songabc.syllables.settings import Settings, parse_settings
from songabc.syllables.tables.exemplars import write_repertoires
from songabc.syllables.tables.measurements import Measurements, read_measurements

# Raise it if the same input would give other dissimilarities, or other parts. Method 2 differs from 1 only in how it
# reads some contours, so what method 1 stored of any other file stays current.
METHOD_VERSION = 2
PARTS_PER_JOB = 60  # some ten minutes of one core, so that no job nears a cluster's time limit


class Typing(Data):
    """A study that names `contours`. The file is read only when a step needs it."""

    is_made = True

    def __init__(self, run: Run, name: str) -> None:
        super().__init__(run, name)
        config = self.config = run.config
        self.layout, self._was_due = run.layout, False
        self.files = TypingFiles(self.path.parent)
        self.source, self.settings = Path(str(config.contours)), parse_settings(config.syllables)
        self._contents = sha256(self.source)
        self._compared, self._clustered = self._sources(1)
        if not self._has_stored_work() or self.measurements.is_revised:
            self._compared, self._clustered = self._sources(METHOD_VERSION)
        self.page = Page(self.layout.page("types"), digest(self._clustered.digest, metadata.version("songabc")))

    @cached_property
    def measurements(self) -> Measurements:
        return read_measurements(self.source, self.settings)

    @cached_property
    def pairs(self) -> Pairs | None:
        values = self.measurements.values
        return Pairs(values, self.settings.comparison) if isinstance(values, Contours) else None

    @property
    def clustering(self) -> Clustering:
        return store.read_types(self.files.types)[0]

    def check(self) -> None:
        """Types may change until a fit rests on them."""
        self.page.check_free()
        is_other = is_intact(self.files.types) and not self._clustered.made(self.files.types)
        if is_other and self.layout.hdf5_files():
            if self._sources(1)[1].made(self.files.types):
                raise SongabcError(
                    f"{self.layout.root} holds a fit to types from an earlier songabc, which misread the contours: "
                    "it left out syllable 0, split phrase 0, or gave quiet frames the most weight. Nothing has been "
                    "changed, and its results still open. Set another `output` to make the types and the fit again."
                )
            raise SongabcError(
                f"{self.layout.root} holds a fit to types from other contours, or other `syllables` settings. Nothing "
                "has been changed. Undo the change to continue that run, or set another `output` to start a new one."
            )

    def sections(self) -> list[Section]:
        from songabc.syllables.report import types_section  # matplotlib is slow to import

        self.check()
        return [types_section(self.measurements, self.settings, self.clustering)]

    def describe_outcome(self) -> str:
        lines = [self.measurements.describe(self.settings, self.clustering)] if self._was_due else []
        return "\n".join([*lines, f"Repertoires: {self.path}", *[f"Types: {self.page.path}"] * self.config.report])

    def describe_next(self) -> str:
        self._was_due = True
        text = f"{self.source.name}: {len(self.measurements.exemplars):,} exemplars"
        if self.pairs:
            text += f", {len(self.pairs.ranks):,} syllables. Parts left to compare: {len(self.parts_lacking())}"
        return f"{text}."

    def has_types(self) -> bool:
        if not (is_intact(self.files.types) and self.path.exists()):
            return False
        self._check_table_is(store.read_types(self.files.types)[1])
        return self._clustered.made(self.files.types)

    def is_current(self) -> bool:
        return self.has_types() and (not self.config.report or self.page.is_current())

    def parts_lacking(self) -> list[int]:
        if self._clustered.made(self.files.types) or self._compared.made(self.files.matrix) or not self.pairs:
            return []
        return [number for number in range(len(self.pairs.parts)) if not self._compared.made(self._part(number))]

    def work(self) -> Work | None:
        return self if self.parts_lacking() else None

    def lacking(self) -> Lacking:
        assert self.pairs
        parts, batches = (
            self.parts_lacking(),
            max(self.config.batches, math.ceil(len(self.pairs.parts) / PARTS_PER_JOB)),
        )
        return Lacking(sorted({number % batches + 1 for number in parts}), batches, parts)

    def do(self, ranks: Ranks, batch: int, batches: int) -> None:
        ranks.call(
            partial(Typing._compare, [number for number in self.parts_lacking() if number % batches + 1 == batch])
        )

    @staticmethod
    def _compare(parts: list[int], run: Run, rank: int, ranks: int) -> None:
        typing, threads = run.data, int(os.environ.get("OMP_NUM_THREADS") or 1)
        assert isinstance(typing, Typing) and typing.pairs
        for number in parts[rank::ranks]:
            values = typing.pairs.compare(typing.pairs.parts[number], threads)
            store.write_part(typing._part(number), typing._compared, values)

    def gather(self) -> bool:
        return not self.parts_lacking()

    def make(self) -> None:
        """Write the matrix, the types, their table and their page."""
        if not self.has_types():
            self.page.withdraw()
            kept = self._clustered.made(self.files.types)
            clustering = (
                self.clustering if kept else cluster(self._matrix(), self.settings.linkage, self.settings.types)
            )
            with replacing(self.path) as temporary:
                with temporary.open("w", encoding="utf-8", newline="") as file:
                    write_repertoires(file, self.measurements.exemplars, clustering.types)
                if self.path.exists() and not is_intact(self.files.types):
                    self._check_table_is(sha256(temporary))
                self.path.unlink(missing_ok=True)  # or after a crash here it would seem edited
                store.write_types(self.files.types, self._clustered, clustering, sha256(temporary))
        self.files.remove_parts()
        if not self.is_current():
            write_types_page(self.page, self.source, self.measurements, self.settings, self.clustering)

    def _sources(self, method: int) -> tuple[Source, Source]:
        """Of the dissimilarities, and of the types."""
        comparison, birds = asdict(self.settings.comparison), self.settings.birds
        compared = Source(digest(comparison, method, self._contents), comparison)
        chosen = asdict(replace(self.settings, birds=birds and sha256(Path(birds))))
        return compared, Source(digest(chosen, compared.digest), chosen)

    def _has_stored_work(self) -> bool:
        any_part = self._part(0).name.replace("_0_", "_*_", 1)
        has_parts = any(self._part(0).parent.glob(any_part))
        return has_parts or self._clustered.made(self.files.types) or self._compared.made(self.files.matrix)

    def _check_table_is(self, written: str) -> None:
        if sha256(self.path) != written:
            raise SongabcError(
                f"{self.path} has been edited, or is not songabc's. To fit it as it is, name a copy as `data` in "
                "place of `contours`. To have it written again, move or delete it."
            )

    def _part(self, number: int) -> Path:
        return self.files.part(self._compared, number)

    def _matrix(self) -> Floats:
        if self._compared.made(self.files.matrix):
            return store.read_dissimilarities(self.files.matrix)
        if pairs := self.pairs:
            triangle = np.empty(len(pairs))
            for number, part in enumerate(pairs.parts):
                triangle[pairs.place(part)] = store.read_dissimilarities(self._part(number))
            condensed = pairs.between_exemplars(triangle)
        else:
            condensed = np.asarray(self.measurements.values)
        store.write_matrix(self.files.matrix, self._compared, condensed, self.measurements.exemplars.joined_names)
        return condensed


def write_types_page(page: Page, path: Path, found: Measurements, settings: Settings, clustering: Clustering) -> None:
    from songabc.report.drawing import house_style  # matplotlib is slow to import
    from songabc.report.page import write_page
    from songabc.syllables.report import types_section

    with house_style():
        write_page(page, f"Types in {path.name}", [types_section(found, settings, clustering)])
