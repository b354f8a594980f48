"""Priors, as maps from quantiles to natural units.

The engine knows a parameter only by its quantile under the prior. The joint prior is then uniform on the
unit cube, whatever the units, and a quantile is the prior's own scale (logarithmic for a log-uniform prior).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from songabc import checks
from songabc.arrays import Flags, Floats
from songabc.errors import SongabcError

RANGE_KINDS = ("uniform", "log_uniform", "integer")


@dataclass(frozen=True)
class Prior:
    """`kind` is `fixed`, one of RANGE_KINDS, or `scipy.NAME` for a distribution of scipy.stats."""

    kind: str
    arguments: tuple[float, ...] = ()
    keywords: tuple[tuple[str, float], ...] = ()

    @property
    def is_fixed(self) -> bool:
        return self.kind == "fixed"

    @property
    def is_discrete(self) -> bool:
        if self.kind.startswith("scipy."):
            return hasattr(self._distribution, "pmf")
        return self.kind == "integer"

    @property
    def support(self) -> tuple[float, float]:
        if self.kind.startswith("scipy."):
            low, high = self._scipy("support")
            return float(low), float(high)
        return self.arguments[0], self.arguments[-1]

    def value_at(self, quantiles: Floats) -> Floats:
        """The inverse of the distribution function."""
        if self.kind.startswith("scipy."):
            return np.asarray(self._scipy("ppf", quantiles))
        low, high = self.support
        if self.kind == "log_uniform":
            values = low * np.exp(quantiles * math.log(high / low))
        elif self.kind == "integer":
            values = low + np.floor(quantiles * (high - low + 1))
        else:
            values = low + quantiles * (high - low)
        return np.minimum(values, high)

    def as_config(self) -> Any:
        """The form that `parse_prior` reads."""
        return self.arguments[0] if self.is_fixed else {self.kind: dict(self.keywords) or list(self.arguments)}

    def __str__(self) -> str:
        if self.is_fixed:
            return f"fixed at {self.arguments[0]:g}"
        if self.kind in RANGE_KINDS:
            return f"{self.kind} {self.arguments[0]:g} to {self.arguments[1]:g}"
        terms = [f"{value:g}" for value in self.arguments] + [f"{k}={v:g}" for k, v in self.keywords]
        return f"{self.kind}({', '.join(terms)})"

    @property
    def _distribution(self) -> Any:
        from scipy import stats  # slow to import, and most studies do without

        return getattr(stats, self.kind.removeprefix("scipy."))

    def _scipy(self, method: str, *first: Floats) -> Any:
        return getattr(self._distribution, method)(*first, *self.arguments, **dict(self.keywords))


def parse_prior(written: Any, name: str) -> Prior:
    """Read a number, `{uniform: [low, high]}` and its kin, or `{scipy.norm: {loc: 0, scale: 1}}`."""
    what = f"The prior of {name}"
    if isinstance(written, str | int | float):
        return Prior("fixed", (checks.number(written, what),))
    if not isinstance(written, Mapping) or len(written) != 1:
        raise SongabcError(f"{what} must be a number, or one kind such as {{uniform: [0, 1]}}, not {written!r}.")
    ((kind, arguments),) = written.items()
    if str(kind).startswith("scipy."):
        return _parse_scipy(kind, arguments, what)
    checks.known(kind, (*RANGE_KINDS, "scipy.NAME"), f"kind of prior for {name}:")
    if not isinstance(arguments, list | tuple) or len(arguments) != 2:
        raise SongabcError(f"{what} needs two bounds, as in {{{kind}: [1, 10]}}, not {arguments!r}.")
    low, high = (checks.number(bound, f"Each bound in the prior of {name}") for bound in arguments)
    if low >= high:
        raise SongabcError(f"{what} needs its lower bound ({low:g}) below its upper bound ({high:g}).")
    if kind == "log_uniform" and low <= 0:
        raise SongabcError(f"{what} is log_uniform, so its bounds must be above 0, and {low:g} is not.")
    if kind == "integer" and not (low.is_integer() and high.is_integer()):
        raise SongabcError(f"{what} is integer, so its bounds must be whole numbers.")
    return Prior(kind, (low, high))


def _parse_scipy(kind: str, arguments: Any, what: str) -> Prior:
    if isinstance(arguments, list | tuple):
        prior = Prior(kind, tuple(checks.number(value, what) for value in arguments))
    else:
        named = checks.mapping(arguments, what)
        prior = Prior(kind, keywords=tuple((key, checks.number(named[key], what)) for key in sorted(named)))
    try:
        quartiles = prior.value_at(np.array([0.25, 0.75]))
    except (AttributeError, TypeError) as error:
        raise SongabcError(f"{what}, {prior}, is not a distribution of scipy.stats: {error}") from None
    if not np.isfinite(quartiles).all():
        raise SongabcError(f"{what}, {prior}, has arguments that this distribution does not allow.")
    return prior


def is_free(priors: Mapping[str, Prior]) -> Flags:
    return np.array([not prior.is_fixed for prior in priors.values()], dtype=bool)


def discrete_columns(priors: Mapping[str, Prior]) -> Flags:
    """Over the free parameters."""
    return np.array([prior.is_discrete for prior in priors.values() if not prior.is_fixed], dtype=bool)


def natural_values(priors: Mapping[str, Prior], quantiles: Floats) -> Floats:
    """Map quantiles (n, free parameters) to values (n, all parameters)."""
    values = np.empty((len(quantiles), len(priors)))
    free_columns = iter(quantiles.T)
    for column, prior in zip(values.T, priors.values(), strict=True):
        column[:] = prior.arguments[0] if prior.is_fixed else prior.value_at(next(free_columns))
    return values
