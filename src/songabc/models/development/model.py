"""The learner as the engine sees it. Each bird is a population, and all share the parameters."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from songabc import checks
from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.inference.priors import Prior
from songabc.models.development.birds import Bird
from songabc.models.development.learner import STREAM_VERSION
from songabc.models.development.parameters import LIMITS, Learner
from songabc.models.development.pitches import read_pitches
from songabc.models.development.statistics import STATISTICS, Summariser
from songabc.models.development.tasks import task_named
from songabc.models.development.tutoring import Songs, read_designs
from songabc.models.protocol import Inputs, Model, Parameter, Probe
from songabc.results import Results
from songabc.sections import Section

# Log-uniform. The slowest rate halves an error in 700,000 renditions, and the paper's in 35.
PRIORS = {"learning_rate": (1e-6, 0.1), "pitch_sd": (2.0, 100.0), "match_width": (30.0, 300.0)}
SETTINGS = tuple(name for name in Learner._fields if name not in PRIORS)
MAX_COMPARISONS = 10**10


class SongDevelopment(Model):
    description = "the gradual 'musical chairs' model of song development of Lipkind et al. 2017"
    statistics = STATISTICS
    parameters = tuple(
        Parameter(name, Prior("log_uniform", bounds), limits=LIMITS[name], typical=getattr(Learner(), name))
        for name, bounds in PRIORS.items()
    )
    reads_design = True
    version = str(STREAM_VERSION)

    def __init__(self, inputs: Inputs) -> None:
        if inputs.design is None:
            raise SongabcError(
                "This model needs a table of the songs that each bird heard. "
                "Name it under `design` in the config, or with --design."
            )
        given = {checks.known(name, SETTINGS, "setting"): value for name, value in inputs.settings.items()}
        learner = Learner(**given).checked()
        self.settings = {name: getattr(learner, name) for name in SETTINGS}
        tracks, designs = read_pitches(inputs.data), read_designs(inputs.design, _songs_of_task)
        self.populations = tuple(checks.known(name, tracks, "bird") for name in inputs.populations or tracks)
        for name in self.populations:
            checks.known(name, designs, f"bird: the design table {inputs.design.name} has no rows for")
        self.birds = [Bird(name, tracks[name], designs[name]) for name in self.populations]
        if (comparisons := sum(bird.comparisons for bird in self.birds)) > MAX_COMPARISONS:
            raise SongabcError(
                f"Renditions times vocalisations times targets make {comparisons:,} over all birds; the limit is "
                f"{MAX_COMPARISONS:,}. Check the column 'rendition', or list fewer birds under `populations`."
            )

    @cached_property
    def summariser(self) -> Summariser:
        return Summariser(self.birds)

    def describe_data(self) -> list[str]:
        return [
            f"Read {bird.name}: {sum(len(track.pitches) for track in bird.tracks.values()):,} pitches of "
            f"{len(bird.tracks)} syllables and calls, in renditions {bird.recorded[0]:,} to {bird.recorded[-1]:,}, "
            f"with the switch at {bird.design.switch:,}."
            for bird in self.birds
        ]

    def observed(self) -> Floats:
        return self.summariser(self.summariser.observed)

    def simulate(self, parameters: dict[str, float], rng: np.random.Generator) -> Floats:
        return self.summariser(self._pitches(parameters, rng))

    def simulate_table(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterator[dict[str, Any]]:
        pitches = iter(self._pitches(parameters, rng).tolist())
        for bird in self.birds:
            for syllable, track in bird.tracks.items():
                for rendition in track.renditions.tolist():
                    yield {"bird": bird.name, "syllable": syllable, "rendition": rendition, "pitch_hz": next(pitches)}

    def replay_probe(self) -> Probe:
        def trajectories(parameters: dict[str, float], rng: np.random.Generator) -> Floats:
            return self.summariser.bin_means(self._pitches(parameters, rng))

        return Probe(self.summariser.counts.shape, trajectories)

    def report_sections(self, results: Results, replays: Floats | None) -> list[Section]:
        from songabc.models.development.report import development_sections

        return development_sections(self.birds, self.summariser, replays)

    def _pitches(self, parameters: dict[str, float], rng: np.random.Generator) -> Floats:
        learner = Learner(**parameters, **self.settings)
        return np.concatenate([bird.simulate(learner, rng) for bird in self.birds])


def _songs_of_task(name: str) -> Songs:
    task = task_named(name)
    return task.source.pitches[: task.source.syllable_count], task.target.pitches
