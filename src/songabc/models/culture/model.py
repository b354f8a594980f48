"""The song models as the engine sees them.

The compiled parts are imported where they are used, so that checking a config does not load numba.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from songabc import checks
from songabc.arrays import Floats, Integers
from songabc.errors import SongabcError
from songabc.inference.projection import Projection
from songabc.models.culture import defaults
from songabc.models.culture.limits import LIMITS, MAX_REPERTOIRE
from songabc.models.culture.names import STATISTICS, STREAM_VERSION
from songabc.models.culture.tables.repertoires import Sample, read_repertoires
from songabc.models.protocol import Inputs, Model, Parameter, Probe, Signatures
from songabc.results import Results
from songabc.sections import Section

if TYPE_CHECKING:
    from songabc.models.culture.population import Population, Traditions

# Long enough for the founders' repertoires to be forgotten, unless mutation is rare.
MIN_PREVIEW_YEARS = 400
ENDINGS = 12  # for each population
ENDINGS_IN_ALL = 48  # fewer populations make fewer combinations, so each gets more
YEARS_PER_ENDING = 40  # at least, so that the endings' statistics cost little beside the years
SAMPLED_AT = np.array([1, 2, 3, 4, 6, 8, *range(12, 65, 4)]) / 64  # shares of the years
YEARS_BETWEEN_SAMPLES = 15  # at least, for the same reason
LEAST_TURNOVER = 0.02  # a year costs this much even if no bird dies
POWER_TIMES = 8
BUDGET = 1e11  # births times tutors, with sparrows' repertoires: some minutes of one core
BUDGET_GROWTH = 0.3  # as this power of the populations, beyond the paper's six


class SongModel(Model):
    """Each sampled population evolves on its own, with its own size; the other parameters are shared."""

    rule: str
    rule_parameters: tuple[str, ...]
    rule_cost = 1.0  # for each tutor
    default_settings: Mapping[str, float] = defaults.SETTINGS
    statistics = STATISTICS
    default_projection = "pls"
    reads_columns = True
    time_name = "years"
    version = str(STREAM_VERSION)

    def __init__(self, inputs: Inputs) -> None:
        self.settings = {**self.default_settings}
        for name, value in inputs.settings.items():
            default = self.default_settings[checks.known(name, self.default_settings, "setting")]
            check = checks.whole_number if isinstance(default, int) else checks.number_within
            self.settings[name] = check(value, name, *LIMITS[name])
        if "mortality" in inputs.priors:
            if "mortality" in inputs.settings:
                raise SongabcError("`mortality` is under both `settings` and `priors`. Remove one of them.")
            del self.settings["mortality"]
        self._years = int(self.settings["years"])
        self._preview_years = max(MIN_PREVIEW_YEARS, self._years // 8)
        self.has_preview = self._years >= 3 * self._preview_years
        self._inputs = inputs
        samples = read_repertoires(inputs.data, columns=inputs.columns)
        self.populations = tuple(inputs.populations or samples)
        self.samples = [samples[checks.known(name, samples, "population")] for name in self.populations]
        for sample in self.samples:
            _check_sample(sample)
        self.parameters = self._parameters()
        self.endings = max(min(max(ENDINGS, ENDINGS_IN_ALL // len(self.samples)), self._years // YEARS_PER_ENDING), 1)
        self._branching_year = self._years - self._years // (10 * self.endings)  # so endings add under a tenth
        self.times = _sampled_years(self._years)
        self.budget = self._budget()

    def describe_data(self) -> list[str]:
        return [sample.describe() for sample in self.samples]

    def observed(self) -> Floats:
        return _statistics(sample.repertoires for sample in self.samples)

    def simulate(self, parameters: dict[str, float], rng: np.random.Generator) -> Floats:
        return _statistics(_sample_at(self._years, population) for population in self.found(parameters, rng))

    def simulate_in_stages(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterator[Floats]:
        populations = list(self.found(parameters, rng))
        for year in (self._preview_years, self._years):
            yield _statistics(_sample_at(year, population) for population in populations)

    def simulate_endings(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterator[list[Floats]]:
        populations = list(self.found(parameters, rng))
        if self.has_preview:  # a guess need not be exact, so its endings are samples along the way
            years = np.linspace(0.7 * self._preview_years, self._preview_years, self.endings).astype(int)
            yield [_statistics(_sample_at(year, population) for population in populations) for year in years]
        yield [
            _statistics(self._ended(population, ending).sample() for population in populations)
            for ending in range(self.endings)
        ]

    def simulate_histories(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterator[Iterator[Floats]]:
        def history(population: "Population") -> Iterator[Floats]:
            return (_statistics([_sample_at(int(year), population)])[0] for year in self.times)

        return map(history, self.found(parameters, rng))

    def _ended(self, population: "Population", ending: int) -> "Population":
        population.advance(self._branching_year - population.year)
        branch = population.branch(ending)
        branch.advance(self._years - branch.year)
        return branch

    def simulate_table(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterator[dict[str, Any]]:
        for sample, population in zip(self.samples, self.found(parameters, rng), strict=True):
            for individual, types in zip(sample.individuals, _sample_at(self._years, population), strict=True):
                for song_type in types[types >= 0]:
                    yield {"population": sample.population, "individual": individual, "type": f"s{song_type}"}

    def traditions(
        self, parameters: dict[str, float], rng: np.random.Generator, endings: Sequence[int] = ()
    ) -> list["Traditions"]:
        """Per population, each sampled type's singers and age. Without `endings`, of the birds of `simulate`."""
        chosen = endings if len(endings) else [0] * len(self.samples)
        pairs = zip(self.found(parameters, rng, track_ages=True), chosen, strict=True)
        return [self._ended(population, ending).traditions() for population, ending in pairs]

    def cost(self, parameters: dict[str, float]) -> float:
        birds = sum(parameters[f"population_size[{population}]"] for population in self.populations)
        births = birds * max(parameters.get("mortality", 1), LEAST_TURNOVER)
        return births * (1 + sum(parameters[name] for name in self.rule_parameters if name.endswith("tutors")))

    def _budget(self) -> float:
        """`cost` leaves out what the parameters do not change, so this allows for it."""
        work = np.mean([0.25 + (sample.sizes.mean() + sample.sizes.max()) / 12 for sample in self.samples])
        births = max(self._years * self.settings.get("mortality", 1), 1)
        return float(BUDGET * max(len(self.samples) / 6, 1) ** BUDGET_GROWTH / (births * work * self.rule_cost))

    def projections(self) -> Mapping[str, Projection]:
        return {"published": defaults.published_projection()}

    def replay_probe(self) -> Probe:
        def singers_ages_and_types(*replayed: Any) -> list[Floats]:
            found = self.traditions(*replayed)
            return [self._by_type(getattr(each, name) for each in found) for name in ("singers", "ages", "types")]

        return Probe((3, *self._types_shape), singers_ages_and_types)

    def report_sections(self, results: Results, replays: Floats | None) -> Iterator[Section]:
        from songabc.models.culture.report.songs import song_sections

        return song_sections(self.rule, self.samples, self._inputs, self.settings, results, replays)

    @property
    def power_times(self) -> list[float]:
        """Some of the `times`, more of them early ones."""
        return [
            self.times[at] for at in np.unique(np.geomspace(1, len(self.times), POWER_TIMES).round().astype(int) - 1)
        ]

    def power_probe(self) -> Probe:
        """The history of the last population, up to a stop. Each sample is that many of its first birds."""
        shape = len(self.power_times), len(self.samples), len(STATISTICS)

        def history(parameters: dict[str, float], rng: np.random.Generator, stops: Sequence[int]) -> Floats:
            (*_, population), found = self.found(parameters, rng), np.full(shape, np.nan)
            for at, year in enumerate(self.power_times[: stops[0] + 1]):
                birds = _sample_at(int(year), population)
                found[at] = _statistics(birds[: len(sample.individuals)] for sample in self.samples)
            return found

        return Probe(shape, history)

    def signatures(self) -> Signatures:
        conditions = defaults.signature_conditions({parameter.name for parameter in self.parameters or ()})

        def singers(parameters: dict[str, float], rng: np.random.Generator) -> Floats:
            samples = (_sample_at(self._years, population) for population in self.found(parameters, rng))
            return self._by_type(np.unique(songs[songs >= 0], return_counts=True)[1] for songs in samples)

        def section(simulated: Floats) -> Section:
            from songabc.models.culture.report.songs import signatures_section

            return signatures_section(self.samples, list(conditions), simulated)

        return Signatures(conditions, Probe(self._types_shape, singers), section)

    @property
    def _types_shape(self) -> tuple[int, int]:
        """(populations, the most types that any sample could hold)."""
        return len(self.samples), max(int(sample.sizes.sum()) for sample in self.samples)

    def _by_type(self, populations: Iterable[Any]) -> Floats:
        padded = np.full(self._types_shape, np.nan)
        for row, values in zip(padded, populations, strict=True):
            row[: len(values)] = values
        return padded

    def _parameters(self) -> list[Parameter]:
        sizes = []
        for sample in self.samples:
            birds = len(sample.individuals)
            size = defaults.at_least("population_size", birds, f"{sample.population} has {birds} sampled birds")
            sizes.append(replace(size, population=sample.population))
        richest = max(self.samples, key=lambda sample: sample.type_count)
        reason = f"{richest.population} shows {richest.type_count} types"
        shared = ("demonstrator_sd", "attractive_share", "mutation_rate", *self.rule_parameters)
        types = defaults.at_least("possible_types", richest.type_count, reason)
        mortality = [defaults.MORTALITY] if "mortality" in self._inputs.priors else []
        return [*sizes, types, *map(defaults.paper_parameter, shared), *mortality]

    def found(
        self, parameters: dict[str, float], rng: np.random.Generator, track_ages: bool = False
    ) -> Iterator["Population"]:
        """Each population in its year 0."""
        from songabc.models.culture.population import Population

        shared = {name: value for name, value in parameters.items() if "[" not in name} | dict(self.settings)
        keys = rng.integers(2**64, size=(len(self.samples), 2), dtype=np.uint64)
        for sample, key in zip(self.samples, keys, strict=True):
            size = parameters[f"population_size[{sample.population}]"]
            yield Population(self.rule, sample.sizes, shared | {"population_size": size}, key, track_ages=track_ages)


class Conformity(SongModel):
    """The paper's Model 1."""

    description = "the conformity model of song learning, Model 1 of Lachlan et al. 2018"
    rule = "conformity"
    rule_parameters = ("conformity", "tutors")


class Attrition(SongModel):
    """The paper's Model 2."""

    description = "the selective attrition model of song learning, Model 2 of Lachlan et al. 2018"
    rule = "attrition"
    rule_parameters = ("first_tutors", "second_tutors", "first_stage_weight")
    rule_cost = 1.8
    default_settings = defaults.SETTINGS | {"memory": 8}


def _sampled_years(years: int) -> list[int]:
    chosen = [years] if years else []
    for year in np.round(years * SAMPLED_AT[::-1]).astype(int).tolist():
        if chosen and YEARS_BETWEEN_SAMPLES <= year <= chosen[0] - YEARS_BETWEEN_SAMPLES:
            chosen.insert(0, year)
    return chosen


def _sample_at(year: int, population: "Population") -> Integers:
    population.advance(year - population.year)
    return population.sample()


def _statistics(samples: Iterable[Any]) -> Floats:
    from songabc.models.culture.statistics import population_statistics

    return np.array([population_statistics(repertoires) for repertoires in samples])


def _check_sample(sample: Sample) -> None:
    if len(sample.individuals) < 2:
        raise SongabcError(
            f"Population {sample.population!r} has one bird, and the statistics compare pairs of birds. "
            "Remove it from the table, or list the others under `populations`."
        )
    for counted, count, limit in (
        ("birds", len(sample.individuals), LIMITS["population_size"][1]),
        ("types", sample.type_count, LIMITS["possible_types"][1]),
        ("types in one repertoire", sample.sizes.max(), MAX_REPERTOIRE),
    ):
        if count > limit:
            raise SongabcError(f"Population {sample.population!r} has {count} {counted}; the limit is {limit:g}.")
