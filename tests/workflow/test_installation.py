"""The MPI library that comes with the install, and the versions and packages that are asked for."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
import yaml
from support import BIN, ROOT

NETWORK = ("MPIR_CVAR_CH4_NETMOD", "FI_PROVIDER")
JOIN = f"""
import os
from songabc.batches.mpi import mpi_world
mpi_world(2)
print("/".join(os.environ.get(name, "unset") for name in {NETWORK}))
"""
TWO_RANKS = (BIN / "mpiexec", "-n", "2")
PMIX = {"PMIX_NAMESPACE": "slurm.pmix.1.0", "PMIX_RANK": "0"}


def join_world(*launcher, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in NETWORK} | variables
    command = [*launcher, sys.executable, "-c", JOIN]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_a_launcher_with_only_pmix_is_refused_with_the_remedy():
    printed = join_world(**PMIX).stderr
    assert "--mpi=pmi2" in printed and "MPI4PY_LIBMPI" in printed


@pytest.mark.parametrize(
    ("variables", "network"),
    [
        (PMIX, "ofi/tcp"),  # left over from an outer launcher
        ({"MPIR_CVAR_CH4_NETMOD": "ucx"}, "ucx/tcp"),
        ({"MPI4PY_LIBMPI": str(BIN.parent / "lib")}, "unset/unset"),
    ],
)
def test_ranks_keep_to_tcp_unless_the_user_chose_a_network_or_a_library(variables, network):
    joined = join_world(*TWO_RANKS, **variables)
    assert joined.stdout.count(network) == 2, joined.stderr


@pytest.mark.slurm
@pytest.mark.xdist_group("slurm")
def test_ranks_on_two_nodes_send_srun_no_line_longer_than_it_reads():
    joined = join_world("timeout", "60", "srun", "--mpi=pmi2", "--nodes=2", PMI_DEBUG="1")
    addresses = re.findall(r"cmd=put .*", joined.stdout + joined.stderr)
    assert joined.returncode == 0, joined.stderr
    assert addresses and not any("segments=" in line for line in addresses)  # a full segment is too long


def test_packages_whose_insides_we_use_are_held_to_one_minor_version():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    numba, plugin = (line for line in required if line.startswith(("numba", "snakemake-executor-plugin-slurm")))
    assert all(re.search(r">=(\d+)\.\d+,<\1\.\d+$", line) for line in (numba, plugin))
    assert numba in yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]


def test_the_packages_named_for_reading_a_result_include_a_reader_of_hdf5():
    assert re.search(r"pip install .*h5netcdf.* h5py", (ROOT / "docs" / "output.md").read_text())
