from argparse import Namespace

from songabc.config import read_config
from songabc.run.estimate import describe_estimate
from songabc.run.state import check_same_study
from songabc.study import open_study


def run(arguments: Namespace) -> None:
    study = open_study(read_config(arguments.config))
    check_same_study(study)
    print("\n  ".join(["Priors", *study.describe_priors()]), flush=True)
    print(describe_estimate(study))
