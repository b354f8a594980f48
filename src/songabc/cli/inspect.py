import json
from argparse import Namespace

from songabc.run.status import describe, status


def run(arguments: Namespace) -> None:
    state = status(arguments.output)
    print(json.dumps(state, indent=2) if arguments.json else describe(state))
