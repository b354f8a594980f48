"""A comparison of models in Python, and whatever should stop a reader from trusting it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from songabc import results
from songabc.config import prior_probabilities
from songabc.errors import SongabcError
from songabc.inference.choice.reliability import reliability
from songabc.results import Results
from songabc.sections import Alert
from songabc.store.comparison import Choice, fits_digest, read_choice
from songabc.store.layout import Layout
from songabc.tables.writing import listed

CONTENDER = 0.01  # the least probability at which a model's faults matter


@dataclass(frozen=True)
class Comparison:
    """Several models, fitted to the same data."""

    layout: Layout
    choice: Choice

    @cached_property
    def fits(self) -> dict[str, Results]:
        return {name: results.load(self.layout.member(name).root) for name in self.choice.models}

    @property
    def probabilities(self) -> dict[str, float]:
        return dict(zip(self.choice.models, self.choice.probabilities.tolist(), strict=True))

    @property
    def errors(self) -> dict[str, float]:
        """The Monte Carlo standard errors of `probabilities`."""
        return dict(zip(self.choice.models, self.choice.errors.tolist(), strict=True))

    @property
    def best(self) -> str:
        return self.choice.models[self.choice.probabilities.argmax()]

    @property
    def log_bayes_factors(self) -> dict[str, tuple[float, float]]:
        """Of the `best` model over each, as natural logarithms, with their Monte Carlo standard errors."""
        choice, best = self.choice, self.choice.probabilities.argmax()
        factors, replicates = (logs[..., [best]] - logs for logs in (choice.log_evidence, choice.evidence.replicates))
        pairs = zip(factors.tolist(), replicates.std(axis=0).tolist(), strict=True)
        return dict(zip(choice.models, pairs, strict=True))

    @cached_property
    def alerts(self) -> list[Alert]:
        return list(self._alerts())

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.alerts))

    def _alerts(self) -> Iterator[Alert]:
        choice, evidence = self.choice, self.choice.evidence
        misfits = [name for name, fit in self.fits.items() if any(alert.is_misfit for alert in fit.alerts)]
        if len(misfits) == len(choice.models):
            yield Alert(
                "No model fits",
                "Each of them misses something in the data. The probabilities only say which comes nearest.",
            )
        elif self.best in misfits:
            yield Alert("The most probable model does not fit", f"{self.best} misses something in the data.")
        contends = choice.probabilities > CONTENDER
        if rough := [name for name in np.compress(contends, choice.models) if not self.fits[name].is_learned]:
            yield Alert(
                "The probabilities are rough",
                f"The posterior of {listed(rough)} is blurred, which makes too little of the cost of a wide prior.",
            )
        if (contends & evidence.is_extrapolated).any():
            yield Alert(
                "The probabilities rest on an extrapolation",
                f"No simulation of {listed(np.compress(contends & evidence.is_extrapolated, choice.models).tolist())} "
                "came near the data. It stays in contention only since the others' priors are so wide.",
            )
        if reliability(evidence.truth, evidence.predicted).is_off.any():
            yield Alert(
                "The probabilities failed their test",
                "On simulated data, the true model was not as often the one named as they said. "
                "Raise `max_simulations`.",
            )


def compared_models(layout: Layout) -> list[str]:
    """Those of the latest start; none in the folder of a single fit."""
    if not layout.root.is_dir() or layout.posterior.exists() or layout.generations():
        return []
    if asked := _asked(layout):
        return list(asked)
    return choice.models if (choice := read_choice(layout.comparison)) else []


def _asked(layout: Layout) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError, KeyError):
        return dict(json.loads(layout.config.read_bytes())["models"])
    return {}


def current_comparison(layout: Layout) -> Comparison | None:
    """None until it answers the latest start, and its fits as they are now."""
    choice, asked = read_choice(layout.comparison), _asked(layout)
    if not choice or choice.source != fits_digest(layout, compared_models(layout)):
        return None
    return None if asked and not np.allclose(choice.prior, prior_probabilities(asked)) else Comparison(layout, choice)


def load(output: str | PathLike[str]) -> Results | Comparison:
    """The results in an output folder, or in a posterior.h5 on its own."""
    if not compared_models(layout := Layout(Path(output))):
        return results.load(output)
    if not (comparison := current_comparison(layout)):
        raise SongabcError(f"The comparison in {output} is not finished. `songabc inspect` shows how far it has come.")
    return comparison
