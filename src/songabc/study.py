"""A config joined with its model and data: the priors in force, and what identifies the results."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from songabc import checks
from songabc.arrays import Floats
from songabc.config import MIN_PILOT, Config
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator
from songabc.inference.learned.pooling import Pooling
from songabc.inference.learned.rations import Ration, ration, whole_work
from songabc.inference.learned.schedule import Effort, usual_effort
from songabc.inference.learned.space import Space
from songabc.inference.priors import Prior, is_free, natural_values, parse_prior
from songabc.inference.proposals import PriorProposal, Proposal
from songabc.inference.rounds import PILOT, Goal, Order
from songabc.inference.scouting import scout_size
from songabc.models.loading import imported_neighbours, load_model, source_file
from songabc.models.protocol import Inputs, Model, Parameter
from songabc.models.simulator import Simulator
from songabc.store.atomic import is_intact, sha256
from songabc.store.hdf5 import Header, read_header
from songabc.store.layout import Layout

PAPER_PILOT = 2400
PAPER_PARTICLES = 1000
SIMULATIONS_PER_PARTICLE = 60
LEARNED_PROJECTIONS = ("auto", "pls")
COSTED = 200  # draws, for the mean cost of a proposal
MAX_PARAMETERS = 10_000
RESERVED_NAMES = ("weight", "chain", "draw", "population")  # columns and dimensions of the results


@dataclass(frozen=True)
class Study:
    config: Config
    model: Model
    parameters: Sequence[Parameter]
    priors: Mapping[str, Prior]  # by column, in the order of `parameters`
    projection: str

    @property
    def layout(self) -> Layout:
        return Layout(Path(self.config.output))

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.model, is_users_code=source_file(self.config.model) is not None)

    @property
    def free_parameters(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if not self.priors[parameter.column].is_fixed]

    @property
    def is_guided(self) -> bool:
        return self.config.sampler != "paper"

    @cached_property
    def is_learned(self) -> bool:
        """Whether the result comes from a learned likelihood. A run that an earlier release began ends as it began."""
        config, layout = self.config, self.layout
        if config.epsilon or config.sampler or config.adjustment or config.deterministic:
            return False
        return all(
            read_header(path).seeds_globals for path in (layout.generation(1), layout.posterior) if is_intact(path)
        )

    @property
    def effort(self) -> Effort:
        config = self.config
        return usual_effort(len(self.free_parameters), self.simulator.endings, config.max_simulations, config.particles)

    @property
    def space(self) -> Space:
        free = self.free_parameters
        priors, rounded = [self.priors[each.column] for each in free], [each.rounded for each in free]
        if not (times := self.simulator.times):
            return Space(priors, rounded)
        places = {(each.name, each.population): at for at, each in enumerate(free)}
        columns = [
            [
                places.get((name, home), places.get((name, None), -1))
                for name in dict.fromkeys(name for name, _ in places)
            ]
            for home in self.model.populations
        ]
        return Space(priors, rounded, Pooling(np.array(columns), np.array(times) / times[-1]))

    def costs(self, quantiles: Floats) -> Floats:
        rows = natural_values(self.priors, quantiles).tolist()
        costs = np.array([self.model.cost(dict(zip(self.priors, row, strict=True))) for row in rows])
        if not (np.isfinite(costs) & (costs > 0)).all():
            raise SongabcError("The model's `cost` must return a number above 0.")
        return costs

    def work(self, quantiles: Floats) -> float:
        """The full simulations that a whole fit to histories is worth, where its parameters are like these."""
        budget = self.model.budget
        return whole_work(budget and budget / self.costs(quantiles).mean(), len(self.model.populations))

    def ration(self, generation: int, proposal: Proposal, spent: int = 0) -> Ration:
        """Of a fit to histories."""
        work = self.work(proposal.draw(COSTED, generator(self.config.seed, Purpose.PLANNING)))
        limit = self.config.max_simulations
        spare = limit - spent - min(self.effort.particles, limit // 5) if limit else None  # the rest is for the check
        return ration(generation, work, self.simulator.times, spare)

    @property
    def has_projection(self) -> bool:
        """The default fit learns its own summaries after each generation, unless the study names others."""
        return not self.is_learned or self.config.projection not in (None, "auto")

    @property
    def learns_projection(self) -> bool:
        return self.projection in LEARNED_PROJECTIONS

    @property
    def goal(self) -> Goal:
        config, budget = self.config, self.config.max_simulations
        if config.epsilon is not None:
            min_acceptance = 1e-4 if isinstance(config.epsilon, tuple) else 1e-3
        elif self.is_guided:
            min_acceptance = 1e-3 if budget else 0.1  # a budget is there to be spent
        else:
            min_acceptance = 0.02
        # Where a budget sets the threshold, fewer particles buy a smaller one, which is worth more.
        affordable = (
            max(budget // SIMULATIONS_PER_PARTICLE, 100) if budget and config.epsilon is None else PAPER_PARTICLES
        )
        particles = config.particles or min(affordable, PAPER_PARTICLES)
        chooses_its_way = self.is_guided and not isinstance(config.epsilon, tuple)
        scouts = scout_size(particles, budget, self.simulator.endings) if chooses_its_way else 0
        previews = bool(scouts) and self.simulator.has_preview and (budget is None or budget >= 10 * particles)
        return Goal(particles, config.epsilon, budget, config.min_acceptance or min_acceptance, scouts, previews)

    @property
    def has_pilot(self) -> bool:
        """A pilot serves to learn a projection, and to choose the first threshold."""
        return self.learns_projection or not isinstance(self.config.epsilon, tuple)

    @property
    def pilot_size(self) -> int:
        config = self.config
        if self.is_learned:
            if self.simulator.times and not config.pilot:
                return max(self.ration(PILOT, PriorProposal(len(self.free_parameters))).size, MIN_PILOT)
            return config.pilot or self.effort.generation
        usual = PAPER_PILOT if self.learns_projection else self.goal.scouts or min(self.goal.particles, PAPER_PILOT)
        affordable = max(MIN_PILOT, config.max_simulations // 4) if config.max_simulations else usual
        return (config.pilot or min(usual, affordable)) if self.has_pilot else 0

    @property
    def header(self) -> Header:
        return Header(
            self.config.as_dict(),
            self.identity,
            list(self.model.statistics),
            self.describe_priors(),
            self.is_guided and self.simulator.has_preview,
            seeds_globals=True,
        )

    @property
    def plain_header(self) -> Header:
        """Of simulations that are made in one stage, with one ending."""
        return replace(self.header, has_previews=False)

    def header_for(self, order: Order) -> Header:
        """Endings serve the guided sampler, but not a pilot of full simulations, nor a threshold yet to be found."""
        if order.learned and self.simulator.times:
            return replace(self.plain_header, times=self.simulator.times)
        if order.learned:
            has_previews = order.generation == PILOT and self.header.has_previews  # which any later sampler expects
            return replace(self.header, has_previews=has_previews, endings=self.simulator.endings)
        useful = self.is_guided and not order.nearest and (order.previews or order.generation != PILOT)
        return replace(self.header, endings=self.simulator.endings if useful else 1)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """What results depend on. Thresholds, budgets and particles are left out: changing them continues a run."""
        code = source_file(self.config.model)
        code_files = (
            imported_neighbours(code)
            if code
            else [Path(word) for word in self.config.command or () if os.path.isfile(word)]
        )
        identity = {
            "data": sha256(Path(self.config.data)),
            **({"design": sha256(Path(self.config.design))} if self.config.design else {}),
            **({"columns": self.config.columns} if self.config.columns else {}),
            "populations": self.model.populations,
            "model": self.config.model.rpartition(":")[2] if code else self.config.model,
            "command": self.config.command,
            "model code": [*map(sha256, code_files), self.model.version],
            "settings": self.model.settings,
            "priors": {column: prior.as_config() for column, prior in self.priors.items()},
            "projection": self.projection,
            "rejection after seconds": self.config.simulation_time_limit
            if self.config.on_timeout == "reject"
            else None,
            "seed": self.config.seed,
            "sampler": self.config.sampler or "guided",
            "pilot": self.config.pilot,
        }
        return dict(json.loads(json.dumps(identity, default=str)))  # as it will be read back

    def describe(self) -> str:
        """What was read, and the priors in force."""
        return "\n".join([*self.model.describe_data(), "\n  ".join(["Priors", *self.describe_priors()])])

    def describe_priors(self) -> list[str]:
        lines = []
        for parameter in self.parameters:
            prior = self.priors[parameter.column]
            note = f" ({parameter.prior_note})" if parameter.prior_note and prior == parameter.prior else ""
            lines.append(f"{parameter.column}: {prior}{note}")
        return lines


def open_study(config: Config) -> Study:
    """Read the data and check the rest of the config against it. Nothing is simulated."""
    design = Path(config.design) if config.design else None
    inputs = Inputs(
        Path(config.data), config.populations, config.settings, design, config.columns, tuple(config.priors)
    )
    model = load_model(config.model, inputs, config.command)
    parameters, priors = resolve_priors(model, config.priors)
    if not is_free(priors).any():
        raise SongabcError("There is nothing to estimate: give at least one parameter a range under `priors`.")
    for name in config.truth:
        checks.known(name, parameter_names(parameters), "parameter under `truth`:")
    projections = (*LEARNED_PROJECTIONS, *model.projections(), "none")
    projection = checks.known(config.projection or model.default_projection, projections, "projection")
    study = Study(config, model, parameters, priors, projection)
    pilot, particles = study.pilot_size, (study.effort if study.is_learned else study.goal).particles
    if config.max_simulations and config.max_simulations < pilot + particles:
        raise SongabcError(
            f"max_simulations ({config.max_simulations}) must cover the pilot ({pilot}) and one simulation "
            f"for each particle ({particles}). Raise it, or lower `particles` or `pilot`."
        )
    return study


def resolve_priors(
    model: Model, written: Mapping[str, Any], typical: bool = False
) -> tuple[Sequence[Parameter], dict[str, Prior]]:
    """The written priors over the model's defaults, or over its `typical` values."""
    parameters = model.parameters or [Parameter(name) for name in sorted(written)]
    if len(parameters) > MAX_PARAMETERS:
        raise SongabcError(f"The model has {len(parameters):,} parameters; the limit is {MAX_PARAMETERS:,}.")
    for name in written:
        checks.known(name, parameter_names(parameters), "parameter")
    priors = {}
    for parameter in parameters:
        if parameter.name in RESERVED_NAMES or not parameter.name.replace(".", "_").isidentifier():
            raise SongabcError(
                f"A parameter cannot be named {parameter.name!r}. Use letters, digits and underscores, "
                f"and none of: {', '.join(RESERVED_NAMES)}."
            )
        chosen = written.get(parameter.column, written.get(parameter.name, parameter.typical if typical else None))
        prior = parameter.prior if chosen is None else parse_prior(chosen, parameter.column)
        if prior is None:
            raise SongabcError(f"The parameter {parameter.column} has no default. Give it a value or a prior.")
        _check_limits(parameter, prior)
        priors[parameter.column] = prior
    return parameters, priors


def parameter_names(parameters: Sequence[Parameter]) -> list[str]:
    return list(dict.fromkeys(name for parameter in parameters for name in (parameter.name, parameter.column)))


def _check_limits(parameter: Parameter, prior: Prior) -> None:
    (low, high), (lowest, highest) = prior.support, parameter.limits
    if low < lowest or high > highest:
        reason = f" ({parameter.limit_reason})" if parameter.limit_reason and low < lowest else ""
        raise SongabcError(
            f"{parameter.column} cannot be {prior}: it must lie between {lowest:g} and {highest:g}{reason}."
        )
