"""posterior.h5: the result of a fit, whole without any other file."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import h5py

from songabc.arrays import Floats, Records
from songabc.inference.keys import Purpose, generator
from songabc.inference.projection import Projection
from songabc.inference.rounds import Finish
from songabc.inference.weights import systematic_resample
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

    @property
    def result(self) -> Summary:
        return next(summary for summary in self.generations if summary.generation == self.finish.generation)

    def draws(self, particles: Particles) -> Records:
        """As many as there are particles, equally weighted."""
        rng = generator(self.header.identity["seed"], Purpose.DRAWS)
        return particles.records[systematic_resample(particles.weights, len(particles.weights), rng)]


def write_posterior(path: Path, posterior: Posterior, projection: Projection) -> None:
    header, finish, result = posterior.header, posterior.finish, posterior.result
    with hdf5.create(path, "posterior", header) as file:
        file.attrs.update(
            generation=result.generation,
            epsilon=result.epsilon,
            ess=result.ess,
            reached=int(finish.reached),
            message=finish.message,
            simulations=sum(summary.simulations for summary in posterior.generations),
            cpu_seconds=posterior.cpu_seconds,
        )
        write_particles(file, header, posterior.particles)
        if posterior.accepted and posterior.accepted is not posterior.particles:
            write_particles(file, header, posterior.accepted, "accepted")
        _write_draws(file.create_group("posterior"), header, posterior.draws(posterior.particles)["parameters"])
        file["posterior"].attrs["ess"] = result.ess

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
        add("projection/mean", projection.mean, "statistic")
        add("projection/sd", projection.sd, "statistic")
        if network := projection.network:
            for number, layer in enumerate((network.first, network.second, network.last), start=1):
                add(f"projection/layer_{number}", layer, f"input_{number}", f"output_{number}")
        else:
            add("projection/loadings", projection.loadings, "statistic", "component")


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
        accepted = particles if header.config["adjustment"] == "none" else None
        if "accepted" in file:
            accepted = read_particles(path, "accepted")
        return Posterior(header, finish, particles, summaries, cpu_seconds, observed, accepted)
