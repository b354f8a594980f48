from argparse import Namespace
from contextlib import closing

from songabc.batches.isolation import Isolation
from songabc.config import read_config
from songabc.run.estimate import describe_estimate
from songabc.run.simulator_checks import check_simulator
from songabc.run.state import check_same_study
from songabc.study import open_study


def run(arguments: Namespace) -> None:
    config = read_config(arguments.config)
    if config.contours:
        from songabc.syllables.steps import Typing

        typing = Typing(config)
        typing.check_same_study()
        if not typing.has_types():
            return print(f"{typing.describe_work()}\nTo check the fit too, first run the workflow's target `types`.")
    study = open_study(config)
    check_same_study(study)
    print(study.describe(), flush=True)
    with closing(Isolation(study)) as isolation:
        check_simulator(isolation)
        print(describe_estimate(isolation))
