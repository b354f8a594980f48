import sys
from argparse import Namespace

from songabc.cli.columns import parse_columns
from songabc.models.loading import load_model
from songabc.models.outputs import shaped_statistics
from songabc.models.protocol import Inputs
from songabc.tables.writing import write_csv


def run(arguments: Namespace) -> None:
    model = load_model("conformity", Inputs(arguments.table, columns=parse_columns(arguments.columns)))
    print(*model.describe_data(), sep="\n", file=sys.stderr)
    observed = shaped_statistics(model, model.observed()).tolist()
    rows = ([population, *values] for population, values in zip(model.populations, observed, strict=True))
    write_csv(sys.stdout, ["population", *model.statistics], rows)
