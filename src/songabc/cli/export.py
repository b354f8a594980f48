import sys
from argparse import Namespace

import numpy as np

from songabc import checks
from songabc.comparison import compared_models
from songabc.errors import SongabcError
from songabc.results import load
from songabc.store.layout import Layout
from songabc.tables.writing import write_csv


def run(arguments: Namespace) -> None:
    if models := compared_models(layout := Layout(arguments.output)):
        raise SongabcError(
            f"Each model has particles of its own. Name its folder, as in {layout.member(models[0]).root}."
        )
    results = load(arguments.output)
    if arguments.draws is None:
        header, table = [*results.names, "weight"], np.column_stack([results.values, results.weights])
    else:
        count = checks.whole_number(arguments.draws, "--draws", 1, 10**7)
        header, table = results.names, results.smoothed_values(count)
    write_csv(sys.stdout, header, (row.tolist() for row in table))
