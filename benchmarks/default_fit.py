"""The default fit of a simulated table of the paper's size: its CPU beside the scalar baseline, and its coverage."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import regimes

import songabc
from songabc.models.culture.population import Population

SAMPLES = (208, 71, 70, 74, 91, 101)
YEARS = 5000
MODELS = {"conformist": {}, "unbiased": {"priors": {"conformity": 1}}, "attrition": {"model": "attrition"}}


def write_table(path, rule, truth, populations, seed):
    rng, rows = np.random.default_rng(seed), []
    for number, birds in enumerate(np.resize(SAMPLES, populations)):
        size = round(np.exp(rng.uniform(*np.log([400, 3000]))))
        population = Population(
            rule, rng.choice(regimes.SPARROWS, birds), truth | {"population_size": size}, (seed, number)
        )
        population.advance(YEARS)
        for bird, songs in enumerate(population.sample()):
            rows += [(f"P{number}", f"b{number}_{bird}", f"s{song}") for song in songs[songs >= 0]]
    pd.DataFrame(rows, columns=["population", "individual", "type"]).to_csv(path, index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", nargs="*", metavar="NAME=VALUE", help="in place of the published estimates")
    parser.add_argument("--model", default="conformity")
    parser.add_argument("--populations", type=int, default=len(SAMPLES))
    parser.add_argument("--cores", default="1")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--validate", action="store_true", help="also test the result on 200 fresh tables")
    parser.add_argument("--compare", action="store_true", help="compare three models in place of the one")
    parser.add_argument("--target", default="all", help="or power, for its cost")
    arguments = parser.parse_args()
    truth = regimes.PUBLISHED | {name: float(value) for name, value in (word.split("=") for word in arguments.truth)}
    published = regimes.Regime("", "conformity", regimes.SPARROWS, regimes.PUBLISHED, YEARS)
    baseline = len(SAMPLES) * regimes.measure(published, [regimes.time_scalar], repeats=5)[0]
    with tempfile.TemporaryDirectory() as folder:
        config = {"data": f"{folder}/table.csv", "model": arguments.model, "output": f"{folder}/output"}
        config |= {"models": MODELS} if arguments.compare else {}
        write_table(config["data"], arguments.model, truth, arguments.populations, arguments.seed)
        Path(folder, "study.json").write_text(json.dumps(config))
        workflow = ["-s", Path(__file__).parents[1] / "workflow/Snakefile", "--configfile", "study.json"]
        subprocess.run(
            [sys.executable, "-m", "snakemake", arguments.target, "--cores", arguments.cores, *workflow],
            cwd=folder,
            check=True,
        )
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = used.ru_utime + used.ru_stime
        print(f"{seconds:.0f} CPU s, or {seconds / baseline:.0f} scalar simulations; {used.ru_maxrss >> 10} MB")
        if arguments.validate:
            songabc.validate(config | {"analyses": {"validation": 100}})
            print(pd.read_csv(Path(config["output"], "validation/test.csv")).to_string())


if __name__ == "__main__":
    main()
