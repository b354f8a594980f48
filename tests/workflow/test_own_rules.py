"""The results as files of a user's own workflow."""

import json
import os
import re
import subprocess
import sys

import pytest
from support import BIN, ROOT, assert_same_results

import songabc
from songabc.cli import main
from songabc.errors import SongabcError
from songabc.run.launch import allocation

OWN_RULE = """
rule particles:
    input: "fit/posterior.h5"
    output: "particles.csv"
    shell: "%s export fit > {output}"
"""


def run(folder, *words):
    done = subprocess.run([BIN / "snakemake", *words, "--cores", "2"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_a_rule_on_the_posterior_builds_the_fit_follows_it_and_cannot_lose_it(tmp_path, toy):
    main(["init", str(tmp_path)])
    config = toy(output="fit", epsilon=[2], ranks=1, report=True)
    (tmp_path / "study.yaml").write_text(json.dumps(config))
    with (tmp_path / "Snakefile").open("a") as snakefile:
        snakefile.write(OWN_RULE % (BIN / "songabc"))
    table, posterior = tmp_path / "particles.csv", tmp_path / "fit/posterior.h5"
    run(tmp_path, "particles.csv")
    assert len(table.read_text().splitlines()) == 101 and not (tmp_path / "fit/report.html").exists()
    assert "Nothing to be done" in run(tmp_path, "particles.csv")

    (tmp_path / "study.yaml").write_text(json.dumps(config | {"particles": 150}))
    run(tmp_path, "particles.csv", "fit/report.html")
    assert len(table.read_text().splitlines()) == 151 and (tmp_path / "fit/report.html").exists()

    written = posterior.read_bytes()
    for option in ("--forceall", "--delete-all-output"):
        run(tmp_path, "particles.csv", option)
        assert posterior.read_bytes() == written
    assert not table.exists()


def test_two_studies_run_from_the_manuals_snakefile(tmp_path, toy):
    manual = (ROOT / "docs/workflow.md").read_text()
    (tmp_path / "Snakefile").write_text(re.findall(r"(?s)```snakemake\n(.*?)```", manual)[-1])
    studies = {"north": toy(seed=1, ranks=1), "south": toy(seed=2, ranks=1, batches=2)}
    for name, config in studies.items():
        (tmp_path / f"{name}.yaml").write_text(json.dumps(config | {"output": f"results/{name}"}))
    run(tmp_path)
    for name, config in studies.items():
        songabc.fit(alone := config | {"output": str(tmp_path / f"{name} alone")})
        assert_same_results(alone, {"output": tmp_path / "results" / name})


def test_fitting_a_plain_function_imports_nothing_about_birds(toy):
    code = f"import sys, songabc, songabc.run.job, songabc.run.driver; songabc.fit({toy(report=True)!r})"
    code += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "songabc.report.fit" in loaded
    assert not [name for name in loaded if re.search("songabc.*(culture|development|syllab)|numba", name)]


@pytest.mark.parametrize(
    ("variables", "shape"),
    [
        ({"JOB_CPUS_PER_NODE": "8(x2),4"}, (20, 1)),
        ({"JOB_CPUS_PER_NODE": "8", "NTASKS": "1", "CPUS_PER_TASK": "8"}, (8, 1)),
        ({"JOB_CPUS_PER_NODE": "8(x2)", "NTASKS": "4", "CPUS_PER_TASK": "4"}, (4, 4)),
    ],
)
def test_an_allocation_is_filled(monkeypatch, variables, shape):
    monkeypatch.setattr(os, "environ", {})
    with pytest.raises(SongabcError, match="inside a SLURM job"):
        allocation()
    os.environ.update({f"SLURM_{name}": value for name, value in variables.items()})
    assert allocation() == shape
