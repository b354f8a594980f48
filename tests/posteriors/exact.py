"""Ten studies of simulated data whose posteriors are known, by conjugacy or on a grid."""

import runpy
from pathlib import Path

import numpy as np
from scipy import special, stats

from songabc import read_config_file

FOLDER = Path(__file__).with_name("cases")
CASES = sorted(path.parent.name for path in FOLDER.glob("*/study.yaml"))


def case_config(name, output, **changes):
    """With every default, but for the report."""
    config = read_config_file(FOLDER / name / "study.yaml")
    paths = {key: str(FOLDER / name / config[key]) for key in ("data", "model")}
    return config | paths | {"output": str(output), "report": False} | changes


def errors(name, results):
    """For each parameter that is known: the error of the mean in exact sds, and the sd over the exact one."""
    exact = exact_moments(name)
    values = results.particles[list(exact)].to_numpy()
    means, sds = np.transpose(list(exact.values()))
    found = results.weights @ values
    return (found - means) / sds, np.sqrt(results.weights @ np.square(values - found)) / sds


def exact_moments(name):
    """The mean and sd of each parameter."""
    data = np.loadtxt(FOLDER / name / "data.csv", delimiter=",", skiprows=1, ndmin=1)
    model = runpy.run_path(str(FOLDER / name / "model.py"))
    match name:
        case "vague_normal":
            return _normal_sample(data[0], data[1], mu=(2.5, 3.5), sigma=(0.25, 1))
        case "iid_populations" | "iid_raw":
            return _normal_sample(data.mean(), data.std(ddof=1), mu=(0.3, 1.7), sigma=(0.3, 1.2))
        case "seir":
            weekly = model["weekly"]
            return _on_grid(lambda *at: stats.poisson.logpmf(data, weekly(*at)).sum(), R0=(1.45, 1.75), lead=(0, 50))
        case "poisson_glm":
            return _on_grid(
                lambda a, b: (data @ (logs := a + b * model["X"])) - np.exp(logs).sum() - (a**2 + b**2) / 50,
                a=(-1.5, 2),
                b=(-1.5, 3.5),
            )
        case "many_weak":
            covariance = np.linalg.inv(model["X"].T @ model["X"] / 9 + 4 * np.eye(3))
            means, sds = covariance @ model["X"].T @ data / 9, np.sqrt(covariance.diagonal())
            return dict(zip("abc", zip(means, sds, strict=True), strict=True))
        case "many_parameters":
            return {f"p{at:02}": (value, 0.5) for at, value in enumerate(data)}
        case "simplex":
            return {f"p{at + 1}": _beta(count + 1, data.sum() + 5 - count) for at, count in enumerate(data[:5])}
        case "ordered_times":
            return {"size": (data[0], 0.3)} | {f"t{rank}": _beta(rank, 5 - rank, scale=10) for rank in range(1, 5)}
    total, log_factorials = data
    poisson = special.gammaln(total + 1) - (total + 1) * np.log(101) - log_factorials
    geometric = special.expit(special.betaln(101, total + 1) - poisson)
    return {"model": (geometric, np.sqrt(geometric * (1 - geometric)))}


def _beta(*shapes, scale=1):
    return stats.beta.mean(*shapes, scale=scale), stats.beta.std(*shapes, scale=scale)


def _normal_sample(mean, sd, **ranges):
    return _on_grid(
        lambda mu, sigma: -50 * np.log(sigma) - (49 * sd**2 + 50 * (mean - mu) ** 2) / 2 / sigma**2, **ranges
    )


def _on_grid(log_density, **ranges):
    axes = np.meshgrid(*(low + (high - low) * (np.arange(70) + 0.5) / 70 for low, high in ranges.values()))
    weights = special.softmax(np.vectorize(log_density)(*axes))
    means = [(weights * values).sum() for values in axes]
    sds = [np.sqrt((weights * (values - mean) ** 2).sum()) for values, mean in zip(axes, means, strict=True)]
    return dict(zip(ranges, zip(means, sds, strict=True), strict=True))
