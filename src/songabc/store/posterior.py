"""posterior.h5: the result of a fit, whole without any other file."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import h5py
import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference.keys import Purpose, generator, keys_of
from songabc.inference.learned.accepted import LearnedProjection
from songabc.inference.learned.verdict import Verdict
from songabc.inference.projection import Projection
from songabc.inference.rounds import Finish
from songabc.inference.weights import effective_sample_size, pareto_k, particle_weights, systematic_resample
from songabc.store import hdf5
from songabc.store.hdf5 import Header
from songabc.store.simulations import Particles, Summary, read_particles, write_particles


@dataclass(frozen=True)
class Posterior:
    header: Header
    finish: Finish
    particles: Particles
    generations: Sequence[Summary]  # the pilot too, as generation 0
    cpu_seconds: float
    observed: Floats  # (populations, statistics)
    accepted: Particles | None  # as they were simulated; adjusted results before version 3 lack them
    verdict: Verdict | None = None  # None for a study that named its threshold, sampler or adjustment
    smooth: Floats | None = None  # more quantiles from a learned posterior, (draws, free parameters)
    prior_widths: Floats | None = None  # where some simulations failed: as `narrowing` takes them

    @property
    def result(self) -> Summary:
        return next(summary for summary in self.generations if summary.generation == self.finish.generation)

    @property
    def is_learned(self) -> bool:
        return bool(self.verdict and self.verdict.is_learned)

    @property
    def epsilon(self) -> float:
        if self.verdict:
            return 0.0 if self.is_learned else float(np.nextafter(self.particles.records["distance"].max(), np.inf))
        return self.result.epsilon

    @property
    def ess(self) -> float:
        return effective_sample_size(self.particles.weights)

    @property
    def pareto_k(self) -> float:
        """Of the weights before they were truncated."""
        return pareto_k(particle_weights(self.particles.records))

    @property
    def simulations(self) -> int:
        return sum(each.simulations for each in (*self.generations, self.verdict) if each)

    def keys(self, particles: Particles) -> Integers:
        """(particles, 4), as `Given` takes them."""
        generations = self.result.generation if particles.generations is None else particles.generations
        return keys_of(Purpose.SIMULATION, particles.records["slot"], generations, particles.records["attempt"])

    def draws(self, particles: Particles) -> Integers:
        """The rows of as many equally weighted draws as there are particles."""
        rng = generator(self.header.identity["seed"], Purpose.DRAWS)
        return systematic_resample(particles.weights, len(particles.weights), rng)


def write_posterior(path: Path, posterior: Posterior, projection: Projection) -> None:
    header, finish, result = posterior.header, posterior.finish, posterior.result
    with hdf5.create(path, "posterior", header) as file:
        file.attrs.update(
            generation=result.generation,
            epsilon=posterior.epsilon,
            ess=posterior.ess,
            pareto_k=posterior.pareto_k,
            reached=int(finish.reached),
            message=finish.message,
            simulations=posterior.simulations,
            result="learned" if posterior.is_learned else "accepted",
            verdict=json.dumps(posterior.verdict and asdict(posterior.verdict)),
            cpu_seconds=posterior.cpu_seconds,
        )
        write_particles(file, header, posterior.particles)
        if posterior.accepted and posterior.accepted is not posterior.particles:
            write_particles(file, header, posterior.accepted, "accepted")
        _write_draws(
            file.create_group("posterior"),
            header,
            posterior.particles.records["parameters"][posterior.draws(posterior.particles)],
        )
        file["posterior"].attrs["ess"] = posterior.ess

        def add(name: str, values: object, *axes: str) -> None:
            numbers = {"generation": [summary.generation for summary in posterior.generations]}
            hdf5.name_axes(file.create_dataset(name, data=values), axes, header.coordinates | numbers)

        for field in fields(Summary)[1:]:
            add(
                f"generations/{field.name}",
                [getattr(s, field.name) for s in posterior.generations],
                "generation",
            )
        add("observed_data/statistics", posterior.observed, "population", "statistic")
        if posterior.smooth is not None:
            add("smooth/quantiles", posterior.smooth, "draw", "free_parameter")
        if posterior.prior_widths is not None:
            add("possible/widths", posterior.prior_widths, "free_parameter")
        axes = ["statistic"] if projection.sums(posterior.observed) else ["population", "statistic"]
        shape = posterior.observed.shape[-len(axes) :]
        for name in ("mean", "sd"):
            add(f"projection/{name}", getattr(projection, name).reshape(shape), *axes)
        if network := projection.network:
            for number, layer in enumerate((network.first, network.second, network.last), start=1):
                add(f"projection/layer_{number}", layer, f"input_{number}", f"output_{number}")
        elif not isinstance(projection, LearnedProjection):
            add("projection/loadings", projection.loadings.reshape(*shape, -1), *axes, "component")


def _write_draws(group: h5py.Group, header: Header, draws: Floats) -> None:
    """A variable per parameter. Populations are an axis, because their names may hold any character."""
    columns: dict[str, list[int]] = {}
    for position, column in enumerate(header.priors):
        columns.setdefault(column.partition("[")[0], []).append(position)
    for name, positions in columns.items():
        if name in header.priors:
            values, axes = draws[None, :, positions[0]], ["chain", "draw"]
        else:
            values, axes = draws[:, positions][None], ["chain", "draw", "population"]
        hdf5.name_axes(group.create_dataset(name, data=values), axes, header.coordinates)


def read_posterior(path: Path) -> Posterior:
    with hdf5.read(path, "posterior") as file:
        attributes = file.attrs
        finish = Finish(int(attributes["generation"]), bool(attributes["reached"]), attributes["message"])
        columns = [file["generations"][field.name][:].tolist() for field in fields(Summary)]
        summaries = [Summary(*row) for row in zip(*columns, strict=True)]
        cpu_seconds, observed = float(attributes["cpu_seconds"]), file["observed_data/statistics"][:]
        header, particles = hdf5.header_of(file), read_particles(path)
        accepted = particles if header.config["adjustment"] != "local_linear" else None
        if "accepted" in file:
            accepted = read_particles(path, "accepted")
        verdict = (stored := json.loads(attributes.get("verdict", "null"))) and Verdict(**stored)
        extras = (file[name][:] if name in file else None for name in ("smooth/quantiles", "possible/widths"))
        return Posterior(header, finish, particles, summaries, cpu_seconds, observed, accepted, verdict, *extras)
