import sys
from argparse import Namespace

from songabc.models.loading import load_model
from songabc.models.protocol import Inputs
from songabc.study import shaped_statistics
from songabc.tables.writing import write_csv


def run(arguments: Namespace) -> None:
    model = load_model("conformity", Inputs(arguments.table))
    observed = shaped_statistics(model, model.observed()).tolist()
    rows = ([population, *values] for population, values in zip(model.populations, observed, strict=True))
    write_csv(sys.stdout, ["population", *model.statistics], rows)
