"""Print the simulator's speed in each regime, beside a scalar version and, if given, another program.

    python benchmarks/regimes.py [--peer COMMAND]

A peer reads one line per run, of `name=value` words: the parameters, `rule`, `years`, and `sizes` separated
by commas. It answers each with a line holding the CPU seconds that the run took. It is given only the
regimes with swamp sparrow repertoires.
"""

import argparse
import contextlib
import math
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scalar_baseline
from numpy.typing import NDArray

from songabc.models.culture.defaults import PAPER
from songabc.models.culture.population import RULES, Population

# Repertoire sizes of samples like those of each species.
SPARROWS = np.repeat([1, 2, 3, 4, 5, 6], [4, 24, 46, 21, 5, 1])
GREAT_TITS = np.repeat(np.arange(1, 13), [5, 24, 38, 34, 22, 13, 7, 4, 2, 2, 1, 1])
CHIPPING_SPARROWS = np.ones(100, int)
FIFTY_TYPES = np.full(100, 50)
FLYCATCHERS = np.arange(20, 101)

PUBLISHED = {name: median for name, (*_, median) in PAPER.items()} | {"mortality": 0.4, "memory": 8}
LOG_UNIFORM = ("population_size", "possible_types", "demonstrator_sd", "mutation_rate", "conformity", "tutors")


class Regime(NamedTuple):
    name: str
    rule: str
    sizes: NDArray[np.int64]
    parameters: dict[str, float]
    years: int

    def newborn(self) -> float:
        return self.years * self.parameters["mortality"] * round(self.parameters["population_size"])


Timer = Callable[[Regime], float | None]


def regimes() -> Iterator[Regime]:
    crowds = {
        "conformity": {f"{tutors} tutors": {"tutors": tutors} for tutors in (3, 12, 25, 50)},
        "attrition": {
            f"{first} + {second} tutors": {"first_tutors": first, "second_tutors": second}
            for first, second in ((6, 9), (15, 50))
        },
    }
    for rule in RULES:
        for name, sizes, changes, years in [
            ("published estimates", SPARROWS, {}, 5000),
            *((name, SPARROWS, changes, 500) for name, changes in crowds.get(rule, {}).items()),
            ("400 birds", SPARROWS, {"population_size": 400}, 2000),
            ("30,000 birds", SPARROWS, {"population_size": 30_000}, 30),
            ("mutation rate 0.3", SPARROWS, {"mutation_rate": 0.3}, 1000),
            ("chipping sparrow, 1 type", CHIPPING_SPARROWS, {}, 2000),
            ("great tit, 1 to 12 types", GREAT_TITS, {}, 1000),
            ("50 types of 3000", FIFTY_TYPES, {"possible_types": 3000}, 100),
            ("20 to 100 types of 3000", FLYCATCHERS, {"possible_types": 3000}, 100),
        ]:
            yield Regime(name, rule, sizes, PUBLISHED | changes, years)


def prior_draws(count: int, seed: int) -> Iterator[Regime]:
    rng = np.random.default_rng(seed)
    for _ in range(count):
        drawn = {name: math.exp(rng.uniform(*np.log(PAPER[name][1:3]))) for name in LOG_UNIFORM}
        parameters = PUBLISHED | drawn | {"attractive_share": rng.uniform(*PAPER["attractive_share"][1:3])}
        yield Regime("prior", "conformity", SPARROWS, parameters, 1000)


def time_vector(regime: Regime) -> float:
    start = time.process_time()
    population = Population(regime.rule, regime.sizes, regime.parameters, (0, 0))
    population.advance(regime.years)
    population.sample()
    return time.process_time() - start


def time_scalar(regime: Regime) -> float:
    start = time.process_time()
    scalar_baseline.simulate(regime.rule, regime.sizes, regime.parameters, regime.years, 0)
    return time.process_time() - start


@contextlib.contextmanager
def peer_timer(command: str) -> Iterator[Timer]:
    with subprocess.Popen(shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:

        def time_peer(regime: Regime) -> float | None:
            if regime.sizes is not SPARROWS:
                return None
            words = {"rule": regime.rule, "years": regime.years, "sizes": ",".join(map(str, regime.sizes))}
            line = " ".join(f"{name}={value}" for name, value in (words | regime.parameters).items())
            print(line, file=peer.stdin, flush=True)
            answer = peer.stdout.readline() if peer.stdout else ""
            if not answer:
                raise SystemExit(f"The peer ended without an answer to: {line}")
            return float(answer)

        yield time_peer


def measure(regime: Regime, timers: list[Timer], repeats: int) -> list[float]:
    """Each timer's median seconds, or NaN. They take turns, so that all meet the same load on the machine."""
    rounds = [[timer(regime) or math.nan for timer in timers] for _ in range(repeats)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def print_row(rule: str, name: str, seconds: list[float], newborn: float) -> None:
    cells = [rule, name, f"{seconds[0] / newborn * 1e9:.0f}"]
    for other in seconds[1:]:
        cells += ["", ""] if math.isnan(other) else [f"{other / newborn * 1e9:.0f}", f"{other / seconds[0]:.1f}"]
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", metavar="COMMAND", help="another simulator to time")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each regime; the median is shown")
    parser.add_argument("--draws", type=int, default=100, help="parameter sets from the prior, each run once")
    parser.add_argument("--seed", type=int, default=1, help="for those draws")
    arguments = parser.parse_args()

    with contextlib.ExitStack() as stack:
        timers: list[Timer] = [time_vector, time_scalar]
        header = ["rule", "regime", "ns per newborn", "scalar", "times faster"]
        if arguments.peer:
            timers.append(stack.enter_context(peer_timer(arguments.peer)))
            header += ["peer", "times faster"]
        for rule in RULES:
            measure(Regime("compiling", rule, SPARROWS, PUBLISHED, 10), timers, 1)
        print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
        for regime in regimes() if arguments.repeats else ():
            print_row(regime.rule, regime.name, measure(regime, timers, arguments.repeats), regime.newborn())
        if draws := list(prior_draws(arguments.draws, arguments.seed)):
            seconds = np.array([measure(draw, timers, 1) for draw in draws])
            total = sum(draw.newborn() for draw in draws)
            print_row("conformity", f"{len(draws)} draws from the prior", list(seconds.sum(axis=0)), total)
            worst = np.argmin(seconds[:, -1] / seconds[:, 0])
            name = f"the worst of them ({draws[worst].parameters['tutors']:.0f} tutors)"
            print_row("conformity", name, list(seconds[worst]), draws[worst].newborn())


if __name__ == "__main__":
    main()
