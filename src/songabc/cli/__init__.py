"""The `songabc` command. Each subcommand is a module with `run(arguments)`, imported only when called."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from songabc.errors import SongabcError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="songabc", description="Tools around the songabc workflow. To run a fit, use snakemake."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    init = command("init", "Start a study: write a Snakefile, a config, an example table and profiles.")
    init.add_argument("folder", type=Path, metavar="DIR")

    stats = command("stats", "Print the 13 statistics of each population in a table, as CSV.")
    stats.add_argument("table", type=Path)

    simulate = command("simulate", "Print simulated data, or their statistics, as CSV.")
    simulate.add_argument("model", help="a built-in model, or FILE.py:NAME")
    simulate.add_argument("--like", type=Path, required=True, metavar="TABLE", help="the data to imitate")
    simulate.add_argument("--design", type=Path, metavar="TABLE", help="for song_development: what each bird heard")
    simulate.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a parameter or setting")
    simulate.add_argument("--replicates", type=int, default=1, metavar="N")
    simulate.add_argument("--seed", type=int, default=1)
    simulate.add_argument("--stats", action="store_true", help="print statistics instead of tables")

    check = command("check", "Validate a study, time a few simulations and estimate its cost.")
    check.add_argument("config", type=Path)

    inspect = command("inspect", "Show a run, finished or not.")
    inspect.add_argument("output", type=Path)
    inspect.add_argument("--json", action="store_true")

    export = command("export", "Print the weighted particles of a finished run, as CSV.")
    export.add_argument("output", type=Path)
    export.add_argument("--draws", type=int, metavar="N", help="N smoothed, equally weighted draws instead")

    geography = command("geography", "Print Mantel tests of repertoire sharing against distance, as CSV.")
    geography.add_argument("table", type=Path)
    geography.add_argument("--population", action="append", metavar="NAME", help="only this one; may be repeated")
    geography.add_argument("--permutations", type=int, default=9999, metavar="N")
    geography.add_argument("--seed", type=int, default=1)
    geography.add_argument("--sharing", type=Path, metavar="OUT.csv", help="save mean sharing by distance")
    geography.add_argument("--figure", type=Path, metavar="OUT.pdf", help="save a figure of it")

    for reader in (stats, simulate, geography):
        reader.add_argument(
            "--columns",
            action="append",
            default=[],
            metavar="KEY=COLUMN",
            help="settles an ambiguous table; see docs/tables.md",
        )

    classify = command("classify", "Sort syllables into types, and print a repertoire table, as CSV.")
    classify.add_argument("file", type=Path, help="contours, dissimilarities by pair, or a square matrix")
    classify.add_argument("--types", metavar="K", help="how many; by default, where the silhouette index peaks")
    classify.add_argument("--linkage", help="average (the default), or weighted as in Luscinia")
    classify.add_argument("--labels", metavar="COLUMN", help="your own types, to measure agreement with")
    classify.add_argument("--birds", metavar="TABLE", help="each individual's population and coordinates")
    classify.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="see docs/syllables.md")
    classify.add_argument("--matrix", type=Path, metavar="OUT.csv", help="also write the matrix between exemplars")
    classify.add_argument("--pictures", type=Path, metavar="DIR", help="also write DIR/types.html")
    classify.add_argument("--threads", type=int, metavar="N", help="by default, one for each core")

    assign = command("assign", "Show which syllable should become which, by pitch alone and by pitch and order.")
    assign.add_argument("--task", metavar="NAME", help="a task of Lipkind et al. 2017: 1, 2, 3, 4.1, 4.2 or 5")
    assign.add_argument("--source", nargs="+", metavar="SYLLABLE", help="the bird's song: A=400 B=2000 C=680")
    assign.add_argument("--target", nargs="+", metavar="SYLLABLE", help="the tutor's: A C+2 B, in semitones")
    assign.add_argument("--call", action="append", default=[], metavar="HZ", help="a call; may be repeated")
    strategies = assign.add_mutually_exclusive_group()
    strategies.add_argument("--trade-off", metavar="C", help="also the least error if an order error costs C Hz")
    strategies.add_argument("--linear", action="store_true", help="by pitch alone, for motifs of over 10 syllables")
    assign.add_argument("--learner", action="store_true", help="also simulate the gradual learner")
    assign.add_argument("--json", action="store_true")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # tables are UTF-8 in any locale
    try:
        import_module(f"songabc.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except SongabcError as error:
        sys.exit(f"songabc: {error}")
    except BrokenPipeError:  # as in `songabc export OUTPUT | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
