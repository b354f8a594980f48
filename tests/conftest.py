import os
import shutil
import subprocess

import pytest
from support import toy_config


@pytest.fixture
def toy(tmp_path):
    """Make the config of a toy study, whose files are in the test's own folder."""
    return lambda *arguments, **changes: toy_config(tmp_path, *arguments, **changes)


def pytest_runtest_setup(item):
    if item.get_closest_marker("slurm") and not _test_cluster_answers():
        if os.environ.get("CI"):
            pytest.fail("CI must run the SLURM tests, but the test cluster does not answer.")
        pytest.skip("needs the test cluster: see docs/development.md")


def _test_cluster_answers():
    """Only the throw-away cluster counts: these tests cancel jobs and take nodes down."""
    if "slurm-test" not in os.environ.get("SLURM_CONF", "") or not shutil.which("sinfo"):
        return False
    return subprocess.run(["sinfo"], capture_output=True, timeout=60).returncode == 0
