"""A simulator that is a program of its own: R, Java or a binary."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from songabc.errors import SongabcError
from songabc.models.function import ObservedRow
from songabc.models.protocol import Inputs
from songabc.tables.writing import write_csv

PLACEHOLDER = re.compile(r"\{([\w.]+)\}")
SEED_LIMIT = 2**31  # the largest that R and Java's int take


class CommandModel(ObservedRow):
    """Runs the words of `command`, without a shell, and reads the statistics from the last line that it prints."""

    def __init__(self, inputs: Inputs, command: Sequence[str]) -> None:
        super().__init__(inputs)
        if shutil.which(command[0]) is None:
            raise SongabcError(f"The command's program, {command[0]}, was not found or is not executable.")
        self._command = command

    def simulate(self, parameters: dict[str, float], rng: np.random.Generator) -> list[float]:
        numbers = {name: int(value) if value.is_integer() else value for name, value in parameters.items()}
        with tempfile.TemporaryDirectory(prefix="songabc-") as scratch:
            given = {**self.settings, **numbers, "seed": int(rng.integers(SEED_LIMIT)), "scratch": scratch}
            with Path(scratch, "parameters.csv").open("w") as table:
                write_csv(table, list(numbers), [numbers.values()])
            words = [PLACEHOLDER.sub(lambda found: str(given.get(found[1], found[0])), word) for word in self._command]
            # Without the launcher's variables, a program that uses MPI does not try to join our ranks.
            environment = {name: value for name, value in os.environ.items() if not name.startswith(("PMI", "OMPI_"))}
            environment |= {"SONGABC_SEED": str(given["seed"]), "SONGABC_SCRATCH": scratch}
            done = subprocess.run(
                words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", env=environment
            )
        if done.returncode:
            raise SongabcError(f"{words} ended with status {done.returncode}:\n{done.stderr[-4000:]}")
        last_line = done.stdout.strip().rpartition("\n")[2].removeprefix("[1]")  # as R's print writes it
        try:
            return [np.nan if word == "NA" else float(word) for word in re.findall(r"[^\s,;]+", last_line)]
        except ValueError:
            raise SongabcError(f"The last line that {words} printed is not numbers: {last_line[:200]!r}") from None
