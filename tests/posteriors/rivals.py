"""Sets of models whose probabilities are known exactly, with simulated data."""

from pathlib import Path

import numpy as np
from scipy import special, stats

CASE = Path(__file__).with_name("cases") / "model_choice"
DOSES = np.linspace(-1, 1, 20)
POWERS = np.vander(DOSES, 3, increasing=True)
TERMS = ("level", "slope", "curve")


def poisson(parameters, rng):
    return _counted(rng.poisson(parameters["rate"], 100))


def geometric(parameters, rng):
    return _counted(rng.geometric(parameters["chance"], 100) - 1)


def _counted(counts):
    return [counts.sum(), special.gammaln(counts + 1).sum()]


def polynomial(parameters, rng):
    return rng.normal(POWERS @ [parameters.get(term, 0) for term in TERMS])


def mean_and_noise(parameters, rng, shape):
    """The shape of the data is lost in their mean, which is all but normal."""
    sample = rng.normal(size=50) if shape == "normal" else rng.laplace(0, 0.5**0.5, 50)
    return [parameters["level"] + sample.mean(), rng.normal()]


def _config(folder, observed, models, **changes):
    np.savetxt(
        folder / "data.csv",
        [observed],
        delimiter=",",
        header=",".join(f"s{at}" for at in range(len(observed))),
        comments="",
    )
    for entry in models.values():
        entry["model"] = f"{__file__}:{entry['model']}"
    return {
        "data": str(folder / "data.csv"),
        "output": str(folder / "output"),
        "models": models,
        "report": False,
    } | changes


def counts(folder, **changes):
    """Like the others, it gives a config and the exact probabilities."""
    total, log_factorials = np.loadtxt(CASE / "data.csv", delimiter=",", skiprows=1)
    models = {
        "poisson": {"model": "poisson", "priors": {"rate": {"scipy.expon": [0, 1]}}},
        "geometric": {"model": "geometric", "priors": {"chance": {"uniform": [0, 1]}}},
    }
    logs = special.gammaln(total + 1) - (total + 1) * np.log(101) - log_factorials, special.betaln(101, total + 1)
    return _config(folder, [total, log_factorials], models, **changes), special.softmax(logs)


def nested(folder, truth=(0.5, 0.7, 0.9), sd=2, **changes):
    observed = np.random.default_rng(3).normal(POWERS @ truth)
    priors = [{term: {"scipy.norm": [0, sd]} for term in TERMS[: degree + 1]} for degree in range(3)]
    models = {term: {"model": "polynomial", "priors": each} for term, each in zip(TERMS, priors, strict=True)}
    covariances = (np.eye(len(DOSES)) + sd**2 * POWERS[:, :count] @ POWERS[:, :count].T for count in (1, 2, 3))
    logs = [stats.multivariate_normal.logpdf(observed, cov=each) for each in covariances]
    return _config(folder, observed, models, **changes), special.softmax(logs)


def alike(folder, **changes):
    models = {
        shape: {"model": "mean_and_noise", "settings": {"shape": shape}, "prior_probability": weight}
        for shape, weight in {"normal": 3, "laplace": 7}.items()
    }
    return _config(folder, [0.8, -0.5], models, priors={"level": {"uniform": [-5, 5]}}, **changes), np.array([0.3, 0.7])
