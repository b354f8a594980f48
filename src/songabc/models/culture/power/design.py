"""Which simulations `power` makes: at the truths, from the prior, and near the posteriors."""

from functools import cached_property

import numpy as np

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator, keys_of
from songabc.inference.learned.rations import draw_stops, mean_length, whole_work
from songabc.inference.learned.space import Space
from songabc.inference.plan import Given
from songabc.inference.priors import natural_values
from songabc.models.culture.model import SongModel
from songabc.models.culture.power.analysis import Studies, Training
from songabc.models.culture.power.plan import parse_plan
from songabc.run.protocol import Run
from songabc.store.atomic import digest
from songabc.store.simulations import read_values

# The series that teach: each one's share of a default fit's work, and its shortening.
TEACHING = {"power_prior": (0.4, 0.8), "power_near": (0.8, 0.3)}
STUDIES, POOL = 100, (200, 600)  # wanted of each kind; the fewest and most populations for each truth
COSTED, MOST = 200, 30_000  # simulations: whose cost is judged, and in a series


class Design:
    """Which simulations to make."""

    def __init__(self, run: Run) -> None:
        self._run, self.plan = run, parse_plan(run.config.power or {})

    @cached_property
    def model(self) -> SongModel:
        if not isinstance(model := self._run.study.model, SongModel) or not model.times:
            raise SongabcError("The target `power` is for the song models, with `years` above 0.")
        return model

    @cached_property
    def shared(self) -> list[int]:
        """Among the free parameters."""
        if not (shared := [at for at, each in enumerate(self._run.study.free_parameters) if each.population is None]):
            raise SongabcError("There is nothing to plan for: give a range to a parameter other than population_size.")
        return shared

    @cached_property
    def truths(self) -> list[dict[str, float]]:
        """Of the shared parameters: with the conformity to detect, and then without any."""
        study, truth = self._run.study, {}
        given = self._run.config.truth | ({} if self.plan.conformity is None else {"conformity": self.plan.conformity})
        for parameter in (study.free_parameters[at] for at in self.shared):
            prior, usual = study.priors[parameter.name], parameter.typical
            if usual is None or not prior.support[0] <= usual <= prior.support[1]:
                usual = float(prior.value_at(np.array(0.5)))
            truth[parameter.name] = given.get(parameter.name, usual)
        if self.plan.conformity is not None and "conformity" not in truth:
            raise SongabcError("`power` names a conformity to detect, but this study does not estimate `conformity`.")
        truths = [truth, truth | {"conformity": 1.0}] if "conformity" in truth else [truth]
        for name, value in (item for each in truths for item in each.items()):
            if not study.priors[name].support[0] <= value <= study.priors[name].support[1]:
                raise SongabcError(
                    f"Planning takes {name} to be {value:g}, which its prior rules out: {study.priors[name]}."
                )
        return truths

    @property
    def pool(self) -> int:
        wanted = int(np.clip(STUDIES * self.plan.populations[-1], *POOL))
        return min(wanted, self.plan.simulations // 10) if self.plan.simulations else wanted

    def _size(self, name: str, rows: Floats) -> int:
        """Of a series that teaches, if its parameters are like these."""
        study, (share, shortening) = self._run.study, TEACHING[name]
        cost = np.mean([self.model.cost(dict(zip(study.priors, row, strict=True))) for row in rows.tolist()])
        work = share * whole_work(self.model.budget and self.model.budget / cost, 1)
        size = round(work / mean_length(self.model.power_times, shortening))
        return min(size, self.plan.simulations * 2 // 5) if self.plan.simulations else size

    def drawn(self, count: int, series: int) -> Floats:
        """Quantiles from the prior."""
        return generator(self._run.config.seed, Purpose.POWER, series).random(
            (count, len(self._run.study.free_parameters))
        )

    def tests(self) -> Given:
        study = self._run.study
        parameters = natural_values(study.priors, self.drawn(len(self.truths) * self.pool, 1))
        for rows, truth in zip(np.split(parameters, len(self.truths)), self.truths, strict=True):
            rows[:, [list(study.priors).index(name) for name in truth]] = list(truth.values())
        return self._given("power_tests", 1, parameters, None, 0)

    def teaching(self, name: str, shared: Floats | None = None) -> Given:
        """The first of the `shared` quantiles that it can afford; without them, from the prior."""
        series, priors = 2 + list(TEACHING).index(name), self._run.study.priors
        quantiles = self.drawn(MOST if shared is None else len(shared), series)
        if shared is not None:
            quantiles[:, self.shared] = shared
        quantiles = quantiles[: self._size(name, natural_values(priors, quantiles[:COSTED]))]
        return self._given(name, series, natural_values(priors, quantiles), quantiles, TEACHING[name][1])

    def _given(self, name: str, series: int, parameters: Floats, quantiles: Floats | None, shortening: float) -> Given:
        slots, rng = np.arange(len(parameters)), generator(self._run.config.seed, Purpose.ENDING, series)
        stops = draw_stops(self.model.power_times, shortening, len(slots), rng)[:, None]
        source = digest(self._run.study.identity, name, parameters, stops)
        return Given(name, source, parameters, keys_of(Purpose.POWER, slots, series, 1), quantiles, stops)

    def studies(self) -> Studies:
        study, times = self._run.study, np.array(self.model.power_times)
        shared = [study.free_parameters[at] for at in self.shared]
        space = Space([study.priors[each.column] for each in shared], [each.rounded for each in shared])
        tests = self._values(self.tests())[:, -1]
        return Studies(space, times / times[-1], np.array(np.split(tests, len(self.truths))), self.plan.populations)

    def training(self, *series: Given) -> Training:
        quantiles = np.concatenate([each.quantiles[:, self.shared] for each in series if each.quantiles is not None])
        return Training(quantiles, np.concatenate([self._values(each) for each in series]))

    def _values(self, given: Given) -> Floats:
        return read_values(self._run.layout.simulations(given.name), len(given.keys)).astype(np.float32)
