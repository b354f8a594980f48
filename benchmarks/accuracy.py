"""C2ST of the default fit on six tasks with exact posteriors; with --pyabc, of pyABC beside it.

TASKS_FOLDER holds TASK/K/observation.csv and TASK/K/reference_posterior_samples.csv.bz2, as in the sbibm package.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import sbibm_tasks
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPClassifier

import songabc
from songabc import cpu
from songabc.inference.smoothing import smoothed_draws


def c2st(reference, draws, folds):
    """The accuracy of a classifier at telling the two apart; 0.5 is perfect."""
    data = (np.concatenate([reference, draws]) - reference.mean(axis=0)) / reference.std(axis=0)
    labels = np.arange(len(data)) < len(reference)
    classifier = MLPClassifier((10 * data.shape[1],) * 2, max_iter=10_000, random_state=1)
    splits = list(KFold(5, shuffle=True, random_state=1).split(data))[:folds]
    return cross_val_score(classifier, data.astype(np.float32), labels, cv=splits).mean()


def songabc_draws(task, observation, simulations, count):
    with tempfile.TemporaryDirectory() as output:
        config = {"data": observation, "model": f"{sbibm_tasks.__file__}:{task}", "output": output, "report": False}
        results = songabc.fit(config | {"priors": sbibm_tasks.priors(task), "max_simulations": simulations})
    return results.draws(count).to_numpy(), results.posterior.cpu_seconds


def pyabc_draws(task, observation, simulations, count):
    """Smoothed as songabc's are, so that only the particles differ."""
    from peers import run_pyabc

    observed = pd.read_csv(observation).to_numpy()[0]
    cpu.unbilled_seconds()
    run = run_pyabc(getattr(sbibm_tasks, task), sbibm_tasks.priors(task), observed, simulations)
    dimensions, half_width = sbibm_tasks.TASKS[task]
    quantiles, discrete = (run.particles.to_numpy() / half_width + 1) / 2, np.zeros(dimensions, bool)
    draws = smoothed_draws(quantiles, run.weights, discrete, count, np.random.default_rng(1))
    return (2 * draws - 1) * half_width, cpu.unbilled_seconds()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks_folder", type=Path)
    parser.add_argument("--tasks", nargs="+", default=list(sbibm_tasks.TASKS))
    parser.add_argument("--observations", nargs="+", default=["1", "2", "3"])
    parser.add_argument("--simulations", type=int, default=25_000)
    parser.add_argument("--folds", type=int, default=5, help="fewer than 5 is quicker, with the same expectation")
    parser.add_argument("--pyabc", action="store_true")
    arguments = parser.parse_args()
    samplers = {"songabc": songabc_draws} | ({"pyABC": pyabc_draws} if arguments.pyabc else {})
    for task in arguments.tasks:
        for observation in arguments.observations:
            folder = arguments.tasks_folder / task / observation
            reference = pd.read_csv(folder / "reference_posterior_samples.csv.bz2").to_numpy()
            for name, sampler in samplers.items():
                cpu.unbilled_seconds()  # so that the last classifier is not counted
                draws, seconds = sampler(task, folder / "observation.csv", arguments.simulations, len(reference))
                score = c2st(reference, draws, arguments.folds)
                print(f"{task} {observation} {name}: C2ST {score:.3f} in {seconds:.0f} CPU s", flush=True)


if __name__ == "__main__":
    main()
