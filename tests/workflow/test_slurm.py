"""The workflow on a real two-node SLURM."""

import shlex
import subprocess

import pytest
import yaml
from support import ROOT, assert_same_results, snakemake, snakemake_command, song_config

import songabc

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]
BOTH_NODES = ("--profile", "slurm", "--set-resources", "batch:nodes=2")


def test_four_ranks_on_two_nodes_give_the_particles_of_one_local_rank(tmp_path):
    local, cluster = song_config(tmp_path, "laptop", ranks=1), song_config(tmp_path, "cluster", ranks=4)
    songabc.fit(local)
    assert snakemake(tmp_path, cluster, *BOTH_NODES).count("submitted with SLURM") == 3
    assert_same_results(local, cluster)
    logs = list((tmp_path / "cluster").glob("logs/*/*/*/batch*.log"))
    assert len(logs) == 3
    assert all("on n1, n2 with 4 ranks" in log.read_text() for log in logs)

    inside = song_config(tmp_path, "inside")
    command = shlex.join(map(str, snakemake_command(tmp_path, inside, "--profile", "allocation")))
    sbatch = ["sbatch", "--wait", "--nodes=2", "--ntasks-per-node=2", "--output=printed", "--wrap", command]
    assert subprocess.run(sbatch, cwd=tmp_path).returncode == 0, (tmp_path / "printed").read_text()
    assert_same_results(local, inside)
    (log,) = (tmp_path / "inside").glob("logs/**/*.log")
    assert "on n1, n2 with 4 ranks" in log.read_text()


def test_site_settings_come_from_the_profile(tmp_path, toy):
    profile = yaml.safe_load((ROOT / "slurm" / "config.yaml").read_text())
    profile["resources"]["planning_jobs"] = 1
    profile["slurm-status-command"] = "sacct"  # ignored, for this cluster has no accounting
    profile["default-resources"] |= {"slurm_partition": "urgent", "runtime": 7, "cpus_per_task": 2}
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(profile))
    cluster, local = toy(epsilon=[1], ranks=1, batches=2), toy(epsilon=[1], name="laptop")
    printed = snakemake(tmp_path, cluster, "--profile", "site.yaml")
    assert printed.count("submitted with SLURM") == 4  # planning, two batches, gathering
    songabc.fit(local)
    assert_same_results(local, cluster)
