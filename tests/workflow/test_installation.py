"""The MPI library that comes with the install, and the versions and packages that are asked for."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
import yaml
from support import BIN, ROOT

JOIN = "import os; from songabc.batches.mpi import mpi_world; mpi_world(2); print(os.environ.get('UCX_TLS'))"
TWO_RANKS = (BIN / "mpiexec", "-n", "2")
PMIX = {"PMIX_NAMESPACE": "slurm.pmix.1.0", "PMIX_RANK": "0"}


def join_world(*launcher, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "UCX_TLS"} | variables
    command = [*launcher, sys.executable, "-c", JOIN]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_a_launcher_with_only_pmix_is_refused_with_the_remedy():
    printed = join_world(**PMIX).stderr
    assert "--mpi=pmi2" in printed and "MPI4PY_LIBMPI" in printed


@pytest.mark.parametrize(
    ("variables", "transports"),
    [
        (PMIX, "self,sm,tcp"),  # left over from an outer launcher
        ({"UCX_TLS": "sm,self"}, "sm,self"),
        ({"MPI4PY_LIBMPI": str(BIN.parent / "lib")}, "None"),
    ],
)
def test_ucx_keeps_to_tcp_unless_the_user_chose_transports_or_a_library(variables, transports):
    joined = join_world(*TWO_RANKS, **variables)
    assert joined.stdout.count(transports) == 2, joined.stderr


def test_packages_whose_insides_we_use_are_held_to_one_minor_version():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    numba, plugin = (line for line in required if line.startswith(("numba", "snakemake-executor-plugin-slurm")))
    assert all(re.search(r">=(\d+)\.\d+,<\1\.\d+$", line) for line in (numba, plugin))
    assert numba in yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]


def test_the_packages_named_for_reading_a_result_include_a_reader_of_hdf5():
    assert re.search(r"pip install .*h5netcdf.* h5py", (ROOT / "docs" / "output.md").read_text())
