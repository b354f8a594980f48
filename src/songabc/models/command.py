"""A simulator that is a program of its own: R, Java or a binary."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from songabc import checks
from songabc.errors import SongabcError
from songabc.models.function import ObservedRow
from songabc.models.protocol import Inputs
from songabc.tables.writing import write_csv

# A name in double braces, or else one in single braces with any dollar sign before it.
PLACEHOLDER = re.compile(r"\{(\{[^{}]*\})\}|(\$?)\{( *[^\W\d][\w.:-]* *)\}")
SEED_LIMIT = 2**31  # the largest that R and Java's int take
OUTPUT_BYTES = 1 << 22
ERROR_BYTES = 3000


class CommandModel(ObservedRow):
    """Runs the words of `command`, without a shell, and reads the statistics from the last line that it prints."""

    def __init__(self, inputs: Inputs, command: Sequence[str]) -> None:
        super().__init__(inputs)
        if shutil.which(command[0]) is None:
            raise SongabcError(f"The command's program, {command[0]}, was not found or is not executable.")
        self._command = command

    def simulate(self, parameters: dict[str, float], rng: np.random.Generator) -> Any:
        numbers = {name: int(value) if value.is_integer() else value for name, value in parameters.items()}
        with tempfile.TemporaryDirectory(prefix="songabc-", ignore_cleanup_errors=True) as scratch:
            seed = int(rng.integers(SEED_LIMIT))
            with Path(scratch, "parameters.csv").open("w") as table:
                write_csv(table, list(numbers), [numbers.values()])
            words = self._words({"seed": seed, "scratch": scratch}, self.settings, numbers)
            printed = _run(words, {"SONGABC_SEED": str(seed), "SONGABC_SCRATCH": scratch})
        above, last = ["", "", *printed.strip().splitlines()][-2:]
        names, cells = (re.findall(r'[^\s,;"]+', line) for line in (above, last.removeprefix("[1]")))  # as R prints
        try:
            values = [np.nan if cell == "NA" else float(cell) for cell in cells]
        except ValueError:
            raise SongabcError(f"The last line that {words} printed is not numbers: {last[:200]!r}") from None
        is_named = sorted(names) == sorted(self.statistics) and len(names) == len(values)
        return dict(zip(names, values, strict=True)) if is_named else values

    def _words(self, *sources: Mapping[str, Any]) -> list[str]:
        given = {name: value for source in sources for name, value in source.items()}

        def filled(found: re.Match[str]) -> str:
            literal, dollar, name = found.groups()
            if literal or (dollar and name not in given):  # the latter is a shell's variable
                return literal or found[0]
            if sum(name in source for source in sources) > 1:
                raise SongabcError(f"{{{name}}} in the command could mean two things. Rename the parameter or setting.")
            checks.known(name, given, "placeholder in the command (double its braces to pass it as text):")
            return f"{dollar}{given[name]}"

        return [PLACEHOLDER.sub(filled, word) for word in self._command]


def outside_mpi() -> dict[str, str]:
    """The environment without the launcher's variables, so that a program that uses MPI does not join our ranks."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("PMI", "OMPI_"))}


def _run(words: list[str], variables: dict[str, str]) -> str:
    # Into files, since a pipe stays open for as long as any background child lives.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        environment = outside_mpi() | variables
        if status := subprocess.call(words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment):
            raise SongabcError(f"{words} ended with status {status}:\n{_tail(errors, ERROR_BYTES)}")
        return _tail(output, OUTPUT_BYTES)


def _tail(file: IO[bytes], length: int) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - length, 0))
    return file.read().decode(errors="replace")
