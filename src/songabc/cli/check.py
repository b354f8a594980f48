from argparse import Namespace
from contextlib import closing

from songabc.config import read_config
from songabc.run.estimate import describe_estimate
from songabc.run.start import Start
from songabc.run.steps import open_run


def run(arguments: Namespace) -> None:
    with closing(open_run(read_config(arguments.config))) as opened:
        opened.data.check()
        if not opened.data.is_current():
            return print(
                f"{opened.data.describe_next()}\nTo check the fit too, first run the workflow's target `types`."
            )
        print(opened.study.describe(), flush=True)
        Start(opened).check_study()
        print(describe_estimate(opened.isolation))
