"""The steps from a study's contours to its repertoire table, and which is due. Every step is idempotent."""

import math
from dataclasses import asdict, replace
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import IO

import numpy as np

from songabc.arrays import Floats
from songabc.config import Config, read_config
from songabc.errors import SongabcError
from songabc.run.designs import digest
from songabc.run.start import leave_config, locking
from songabc.syllables import files as store
from songabc.store.atomic import is_intact, replacing, sha256
from songabc.store.layout import Layout
from songabc.store.pages import Page
from songabc.syllables.files import Source, TypingFiles
from songabc.syllables.clustering import Clustering, cluster
from songabc.syllables.pairs import Pairs
from songabc.syllables.points import Contours
from songabc.syllables.settings import Settings, parse_settings
from songabc.syllables.tables.exemplars import write_repertoires
from songabc.syllables.tables.measurements import Measurements, read_measurements

# Raise it if the same input would give other dissimilarities, or other parts. Method 2 differs from 1 only in how it
# reads some contours, so what method 1 stored of any other file stays current.
METHOD_VERSION = 2
PARTS_PER_JOB = 60  # some ten minutes of one core, so that no job nears a cluster's time limit


class Typing:
    """A study that names `contours`. The file is read only when a step needs it."""

    def __init__(self, config: Config) -> None:
        self.config, self.layout, self.table = config, Layout(Path(config.output)), Path(config.data)
        self.files = TypingFiles(self.layout.syllables)
        self.path, self.settings = Path(str(config.contours)), parse_settings(config.syllables)
        self._contents = sha256(self.path)
        self._compared, self._clustered = self._sources(1)
        if not self._has_stored_work() or self.measurements.is_revised:
            self._compared, self._clustered = self._sources(METHOD_VERSION)
        self.page = Page(self.layout.page("types"), digest(self._clustered.digest, metadata.version("songabc")))

    @cached_property
    def measurements(self) -> Measurements:
        return read_measurements(self.path, self.settings)

    @cached_property
    def pairs(self) -> Pairs | None:
        values = self.measurements.values
        return Pairs(values, self.settings.comparison) if isinstance(values, Contours) else None

    @property
    def clustering(self) -> Clustering:
        return store.read_types(self.files.types)[0]

    def check_same_study(self) -> None:
        """Types may change until a fit rests on them."""
        is_other = is_intact(self.files.types) and not self._clustered.made(self.files.types)
        if is_other and self.layout.hdf5_files():
            if self._sources(1)[1].made(self.files.types):
                raise SongabcError(
                    f"{self.layout.root} holds a fit to types from an earlier songabc, which misread {self.path.name}: "
                    "it left out syllable 0, split phrase 0, or gave quiet frames the most weight. Nothing has been "
                    "changed, and its results still open. Set another `output` to make the types and the fit again."
                )
            raise SongabcError(
                f"{self.layout.root} holds a fit to types from other contours, or other `syllables` settings. Nothing "
                "has been changed. Undo the change to continue that run, or set another `output` to start a new one."
            )

    def start(self) -> IO[str]:
        """Lock the folder, until the returned file is closed, and leave the config for the jobs."""
        with locking(self.layout) as lock:
            self.check_same_study()
            if not self.is_done():
                self.page.check_free()
            leave_config(self.config, self.files.config)
        return lock

    def describe_work(self) -> str:
        text = f"{self.path.name}: {len(self.measurements.exemplars):,} exemplars"
        if self.pairs:
            text += f", {len(self.pairs.ranks):,} syllables. Parts left to compare: {len(self.parts_lacking())}"
        return f"{text}."

    def has_types(self) -> bool:
        if not (is_intact(self.files.types) and self.table.exists()):
            return False
        self._check_table_is(store.read_types(self.files.types)[1])
        return self._clustered.made(self.files.types)

    def is_done(self) -> bool:
        return self.has_types() and (not self.config.report or self.page.is_current())

    def parts_lacking(self) -> list[int]:
        if self._clustered.made(self.files.types) or self._compared.made(self.files.matrix) or not self.pairs:
            return []
        return [number for number in range(len(self.pairs.parts)) if not self._compared.made(self._part(number))]

    def jobs_lacking(self) -> tuple[list[int], int]:
        """Their numbers, from 1, and how many jobs share the parts."""
        if not ((lacking := self.parts_lacking()) and self.pairs):
            return [], 1
        jobs = max(self.config.batches, math.ceil(len(self.pairs.parts) / PARTS_PER_JOB))
        return sorted({number % jobs + 1 for number in lacking}), jobs

    def compare(self, job: int, jobs: int, threads: int) -> None:
        for number in self.parts_lacking():
            if self.pairs and number % jobs + 1 == job:
                values = self.pairs.compare(self.pairs.parts[number], threads)
                store.write_part(self._part(number), self._compared, values)

    def conclude(self) -> None:
        """Write the matrix, the types, their table and their page, if every part is in."""
        if self.parts_lacking():
            return
        if not self.has_types():
            self.page.withdraw()
            kept = self._clustered.made(self.files.types)
            clustering = (
                self.clustering if kept else cluster(self._matrix(), self.settings.linkage, self.settings.types)
            )
            with replacing(self.table) as temporary:
                with temporary.open("w", encoding="utf-8", newline="") as file:
                    write_repertoires(file, self.measurements.exemplars, clustering.types)
                if self.table.exists() and not is_intact(self.files.types):
                    self._check_table_is(sha256(temporary))
                self.table.unlink(missing_ok=True)  # or after a crash here it would seem edited
                store.write_types(self.files.types, self._clustered, clustering, sha256(temporary))
        self.files.remove_parts()
        if not self.is_done():
            write_types_page(self.page, self.path, self.measurements, self.settings, self.clustering)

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
        if sha256(self.table) != written:
            raise SongabcError(
                f"{self.table} has been edited, or is not songabc's. To fit it as it is, name a copy as `data` in "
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


def make_types(config: Config) -> None:
    """Every step that is due, on one core."""
    typing = Typing(config)
    typing.check_same_study()
    if not typing.is_done():
        with typing.start():
            typing.compare(job=1, jobs=1, threads=1)
            typing.conclude()


def run_job(layout: Layout, step: str, job: int, jobs: int, threads: int) -> None:
    typing = Typing(read_config(TypingFiles(layout.syllables).config))
    if step == "compare":
        typing.compare(job, jobs, threads)
    else:
        typing.conclude()
