import sys
from argparse import Namespace

import numpy as np

from songabc import checks
from songabc.results import load
from songabc.tables.writing import write_csv


def run(arguments: Namespace) -> None:
    results = load(arguments.output)
    if arguments.draws is None:
        header, table = [*results.names, "weight"], np.column_stack([results.values, results.weights])
    else:
        count = checks.whole_number(arguments.draws, "--draws", 1, 10**7)
        header, table = results.names, results.smoothed_values(count)
    write_csv(sys.stdout, header, (row.tolist() for row in table))
