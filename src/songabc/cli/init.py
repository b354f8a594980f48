import shlex
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from songabc.starter import write_study


def run(arguments: Namespace) -> None:
    write_study(arguments.folder)
    beside = Path(sys.executable).with_name("snakemake")  # another one would not find songabc
    snakemake = "snakemake" if shutil.which("snakemake") == str(beside) else shlex.quote(str(beside))
    print(
        "Wrote a small study of a simulated table. To run it:\n\n"
        f"    cd {shlex.quote(str(arguments.folder))}\n"
        f"    {snakemake} --cores 2    # or, on a cluster: --profile slurm\n\n"
        "Then open results/trial/report.html. To fit your own birds, edit study.yaml."
    )
