"""Compiling for other CPUs, and the cache of compiled code. Each case is a process of its own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from song_checks import PUBLISHED, simulate

import songabc
from songabc.models.culture.names import STREAM_VERSION
from songabc.models.culture.population import RULES

HERE = Path(__file__).parent
BIRDS = """
import hashlib
from song_checks import PUBLISHED, SPARROWS, simulate
digest = hashlib.sha256()
for rule in ("conformity", "attrition"):
    for sizes, changes in [
        (SPARROWS, {}),
        (SPARROWS, {"tutors": 20, "first_tutors": 8, "demonstrator_sd": 6, "mutation_rate": 0.3}),
        (range(1, 13), {"tutors": 50, "first_tutors": 15, "second_tutors": 50}),
        (range(20, 101), {"possible_types": 3000}),
    ]:
        digest.update(simulate(rule, sizes, PUBLISHED | changes, 20, (1, 2)).birds.tobytes())
print(digest.hexdigest()[:16])
"""
# What each version of the streams makes of BIRDS. A released entry never changes: add one instead.
DIGESTS = {1: "3f24664c18042c6b"}
STATISTICS = """
from songabc.models.culture import statistics
statistics.population_statistics([[0, 1], [1, 2]])
print("compiled" if statistics._measure_compiled._compiled.stats.cache_misses else "loaded")
"""


def start(script, *paths, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    search = os.pathsep.join(map(str, [*paths, Path(songabc.__file__).parents[1], HERE]))
    environment |= {"PYTHONPATH": search} | {name: str(value) for name, value in variables.items()}
    return subprocess.Popen([sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE, text=True)


def finish(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return output.strip()


def test_stored_keys_still_give_their_birds(capsys):
    exec(BIRDS, {})
    assert capsys.readouterr().out.strip() == DIGESTS[STREAM_VERSION]


def test_generic_code_gives_the_same_birds():
    assert finish(start(BIRDS, NUMBA_CPU_NAME="generic")) == DIGESTS[STREAM_VERSION]


@pytest.mark.verify
@pytest.mark.skipif(not np._core._multiarray_umath.__cpu_features__.get("AVX2"), reason="needs AVX2")
def test_code_for_avx2_only_gives_the_same_birds():
    assert finish(start(BIRDS, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="")) == DIGESTS[STREAM_VERSION]


ASSEMBLY = """
import numba
from song_checks import PUBLISHED, SPARROWS
from songabc.models.culture import compiling, population
from songabc.models.culture.kernels.years import live
population._found = lambda *state: None  # this CPU may be unable to run any of it
for rule in population.RULES:
    birds = population.Population(rule, SPARROWS, PUBLISHED, (1, 2))
    signature = tuple(map(numba.typeof, (birds._rule, *birds._state, birds._lineages, 0, 1)))
    print(numba.njit(signature, **compiling._OPTIONS)(live).inspect_asm(signature))
"""


@pytest.mark.verify
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="compiles for x86")
@pytest.mark.parametrize("cpu", ["skylake-avx512", "znver4"])
def test_code_for_avx512_is_wide_and_rounds_like_any_other(cpu):
    assembly = finish(start(ASSEMBLY, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES="+avx2,+avx512f,+avx512bw"))
    assert "zmm" in assembly
    assert not re.search(r"\bv(fn?m(add|sub)|rcp|rsqrt)", assembly)


@pytest.fixture
def install(tmp_path):
    """A copy of the package with nothing compiled."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(songabc.__file__).parent, tmp_path / "songabc", ignore=ignored)
    return tmp_path


def test_cold_ranks_compile_once_and_an_edit_in_any_kernel_compiles_again(install):
    ranks = [start(STATISTICS, install) for _ in range(3)]
    assert sorted(map(finish, ranks)) == ["compiled", "loaded", "loaded"]
    with open(install / "songabc/models/culture/kernels/lanes.py", "a") as source:
        source.write("# edited\n")
    assert finish(start(STATISTICS, install)) == "compiled"


def test_a_read_only_install_keeps_each_cpus_code_in_the_users_cache(install):
    (install / "songabc/models/culture/__pycache__").touch()  # a file in the way stops even root
    for cpu in ({}, {"NUMBA_CPU_NAME": "generic"}):
        assert finish(start(STATISTICS, install, XDG_CACHE_HOME=install / "cache", **cpu)) == "compiled"
    assert finish(start(STATISTICS, install, XDG_CACHE_HOME=install / "cache")) == "loaded"


def test_it_runs_where_nothing_can_be_written(install):
    blocked = install / "songabc/models/culture/__pycache__"
    blocked.touch()
    assert finish(start(STATISTICS, install, XDG_CACHE_HOME=blocked)) == "compiled"


def test_the_rule_in_the_manual_works(tmp_path, monkeypatch):
    manual = (HERE.parents[1] / "docs/models.md").read_text()
    (tmp_path / "prestige.py").write_text(
        re.search(r"```python\n(.*?)```", manual.split("## Adding a rule")[1], re.S)[1]
    )
    monkeypatch.syspath_prepend(tmp_path)
    from prestige import Prestige

    monkeypatch.setitem(RULES, "prestige", Prestige)
    richness = [
        len(np.unique(simulate("prestige", [3] * 100, PUBLISHED | {"demonstrator_sd": sd}, 200, (1, 1)).sample()))
        for sd in (0, 6)
    ]
    assert richness[1] < 0.8 * richness[0]
