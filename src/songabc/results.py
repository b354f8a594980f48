"""A run's results in Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from songabc.alerts import alerts
from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.inference.diagnostics import INTERVAL
from songabc.inference.keys import Purpose, generator
from songabc.inference.priors import Prior, discrete_columns, natural_values
from songabc.inference.smoothing import smoothed_draws
from songabc.inference.weights import quantile_errors, weighted_quantile
from songabc.sections import Alert
from songabc.store.atomic import is_intact, seal_text
from songabc.store.layout import Layout
from songabc.store.pages import Page
from songabc.store.posterior import Posterior, read_posterior

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Results:
    """A finished fit. The tables are pandas data frames, in natural units."""

    posterior: Posterior
    reported: Sequence[Alert] = ()  # by its report, which makes more checks than the posterior allows

    @cached_property
    def priors(self) -> dict[str, Prior]:
        return self.posterior.header.priors

    @property
    def names(self) -> list[str]:
        return self.posterior.header.coordinates["parameter"]

    @property
    def free_names(self) -> list[str]:
        return self.posterior.header.coordinates["free_parameter"]

    @property
    def seed(self) -> int:
        return int(self.posterior.header.identity["seed"])

    @property
    def quantiles(self) -> Floats:
        """(particles, free parameters): the values as quantiles of their priors."""
        return self.posterior.particles.records["quantiles"]

    @property
    def values(self) -> Floats:
        """(particles, parameters). These count by `weights`."""
        return self.posterior.particles.records["parameters"]

    @property
    def weights(self) -> Floats:
        return self.posterior.particles.weights

    @property
    def adjusted(self) -> list[str]:
        """The parameters that `local_linear` moved."""
        if self.posterior.header.config["adjustment"] != "local_linear":
            return []
        if (accepted := self.posterior.accepted) is None:
            return self.free_names
        moved = (accepted.records["quantiles"] != self.quantiles).any(axis=0)
        return [name for name, is_moved in zip(self.free_names, moved, strict=True) if is_moved]

    @property
    def epsilon(self) -> float:
        return self.posterior.epsilon

    @property
    def ess(self) -> float:
        return self.posterior.ess

    @property
    def is_learned(self) -> bool:
        """Whether the result is for threshold 0, from a learned likelihood, or else the accepted particles."""
        return self.posterior.is_learned

    @property
    def kind(self) -> str:
        """Which posterior this is, and why."""
        if self.posterior.verdict:
            return self.posterior.finish.message
        advice = "A new study that names no `epsilon`, `sampler` or `adjustment` takes the last step to threshold 0."
        kind = f"The result is the ABC posterior at threshold {self.epsilon:.4g}, which widens the intervals."
        return kind if self.posterior.header.config.get("deterministic") else f"{kind} {advice}"

    @property
    def pareto_k(self) -> float:
        return self.posterior.pareto_k

    @cached_property
    def alerts(self) -> list[Alert]:
        return list({alert.title: alert for alert in (*alerts(self.posterior), *self.reported)}.values())

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.alerts))

    @property
    def accepted(self) -> "pd.DataFrame":
        """As `particles`, with `distance`: the simulations that came nearest to the data, unadjusted."""
        if (accepted := self.posterior.accepted) is None:
            raise SongabcError("This adjusted result has its accepted particles only in its last generation's file.")
        columns = accepted.records["parameters"], accepted.weights, accepted.records["distance"]
        return _table(np.column_stack(columns), [*self.names, "weight", "distance"])

    @property
    def errors(self) -> "pd.DataFrame":
        """The Monte Carlo standard errors of `estimates`."""
        return _table(self.interval_errors().T, ["median", "lower", "upper"], self.names)

    @property
    def particles(self) -> "pd.DataFrame":
        """A column per parameter, and `weight`."""
        return _table(np.column_stack([self.values, self.weights]), [*self.names, "weight"])

    @property
    def generations(self) -> "pd.DataFrame":
        """A row per generation; the pilot is generation 0."""
        return _table(self.posterior.generations)

    @property
    def estimates(self) -> "pd.DataFrame":
        """A row per parameter: the weighted median and the central 95% interval."""
        return _table(self.intervals().T, ["median", "lower", "upper"], self.names)

    @property
    def observed(self) -> "pd.DataFrame":
        """The data's statistics, a row per population."""
        header = self.posterior.header
        return _table(self.posterior.observed, header.statistics, header.populations)

    @property
    def statistics(self) -> "pd.DataFrame":
        """The particles' simulated statistics, indexed by particle and population; NaN for one not simulated."""
        import pandas as pd

        header = self.posterior.header
        index = pd.MultiIndex.from_product([range(len(self.weights)), header.populations])
        rows = np.concatenate(self.posterior.particles.records["statistics"])
        return _table(rows, header.statistics, index.set_names(["particle", "population"]))

    def truth(self, name: str) -> float | None:
        """The parameter's value under `truth` in the config."""
        truth: dict[str, float] = self.posterior.header.config["truth"]
        return truth.get(name, truth.get(name.partition("[")[0]))

    def draws(self, count: int) -> "pd.DataFrame":
        """Smoothed, equally weighted draws."""
        return _table(self.smoothed_values(count), self.names)

    def intervals(self) -> Floats:
        """(3, parameters): the median, then the bounds of the central 95% interval."""
        return weighted_quantile(self.values, self.weights, INTERVAL)

    def interval_errors(self) -> Floats:
        return quantile_errors(self.values, self.weights, INTERVAL)

    def smoothed_values(self, count: int) -> Floats:
        rng = generator(self.seed, Purpose.DRAWS)
        quantiles, weights = self.quantiles, self.weights
        if (smooth := self.posterior.smooth) is not None:
            if count <= len(smooth):
                return natural_values(self.priors, rng.permutation(smooth)[:count])
            quantiles, weights = smooth, np.full(len(smooth), 1 / len(smooth))
        quantiles = smoothed_draws(quantiles, weights, discrete_columns(self.priors), count, rng)
        return natural_values(self.priors, quantiles)


def load(output: str | PathLike[str]) -> Results:
    """The results in an output folder, or in a posterior.h5 on its own."""
    path = posterior_path(Path(output))
    if not path.exists():
        raise SongabcError(f"There is no {path} yet. `songabc inspect` shows how far the run has come.")
    reported = Page(Layout(Path(output)).page("report"), subject=seal_text(path)).alerts()
    results = Results(read_posterior(path), [Alert(**alert) for alert in reported])
    if not is_intact(path) and path != Path(output):  # a file that is named itself may be a copy, changed on purpose
        raise SongabcError(f"{path} has been damaged or changed. Run the study again to restore it.")
    return results


def posterior_path(output: Path) -> Path:
    if not output.exists():
        raise SongabcError(f"There is no output folder {output}.")
    return Layout(output).posterior if output.is_dir() else output


def _table(rows: Any, columns: Sequence[str] | None = None, index: Any = None) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows, columns=columns, index=index)
