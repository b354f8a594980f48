from argparse import Namespace
from contextlib import closing

from songabc.config import read_config
from songabc.errors import in_model
from songabc.run.estimate import describe_estimate
from songabc.run.identity import check_folder
from songabc.run.protocol import Run
from songabc.run.start import Start
from songabc.run.steps import open_run


def run(arguments: Namespace) -> None:
    with closing(open_run(read_config(arguments.config))) as opened:
        opened.data.check()
        if not opened.data.is_current():
            return print(
                f"{opened.data.describe_next()}\nTo check the fit too, first run the workflow's target `types`."
            )
        if not opened.members:
            return _check(opened)
        check_folder(opened)
        for name, member in opened.members.items():
            print(f"\nModel {name}")
            with in_model(name), closing(member):
                _check(member)


def _check(opened: Run) -> None:
    print(opened.study.describe(), flush=True)
    Start(opened).check_study()
    print(describe_estimate(opened.isolation))
