"""A study that names contours: its steps resume, its results never mix, and it ends in a posterior."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import snakemake
from syllable_checks import CONTOURS, FROM_ZERO, classify

import songabc
from songabc.config import parse_config
from songabc.errors import SongabcError
from songabc.syllables import pairs
from songabc.syllables import steps as syllable_types
from songabc.syllables.steps import Typing, make_types
from songabc.syllables.tables import contours


@pytest.fixture
def study(tmp_path):
    fit = {"settings": {"years": 5}, "particles": 20, "epsilon": [1000], "projection": "none", "sampler": "paper"}
    return {"contours": str(CONTOURS), "output": str(tmp_path / "it's {out} $HOME"), "report": False, **fit}


@pytest.fixture
def compared(monkeypatch):
    """The parts that are compared, of which the reference contours now make four."""
    seen, compare = [], pairs.Pairs.compare
    monkeypatch.setattr(pairs, "CELLS_PER_PART", 1000)
    monkeypatch.setattr(pairs.Pairs, "compare", lambda *given: seen.append(given[1].start) or compare(*given))
    return seen


def test_only_missing_or_damaged_parts_are_compared(study, compared, capsys):
    typing = Typing(config := parse_config(study | {"batches": 2}))
    assert typing.jobs_lacking() == ([1, 2], 2)
    typing.compare(job=2, jobs=2, threads=1)
    typing.conclude()
    assert (compared, typing.jobs_lacking(), typing.has_types()) == ([1, 3], ([1], 2), False)
    (damaged,) = typing.files.folder.glob("work/part_3_*")
    damaged.write_bytes(damaged.read_bytes()[:-40])
    make_types(config)
    assert compared == [1, 3, 0, 2, 3]
    assert not (typing.files.folder / "work").exists()
    rows, _ = classify(capsys, CONTOURS)
    assert typing.table.read_text().splitlines()[1:] == [",".join(row.values()) for row in rows]


def test_another_cut_reuses_the_matrix_and_other_weights_do_not(study, compared):
    for settings, parts in (({}, 4), ({"types": 3, "time_weight": 10}, 4), ({"types": 3, "time_weight": 5}, 8)):
        make_types(config := parse_config(study | {"syllables": settings}))
        assert len(compared) == parts
        assert Typing(config).clustering.count == settings.get("types", 6)


def test_types_under_a_fit_cannot_change(study, compared):
    assert len(songabc.fit(study).particles) == 20
    table = Path(parse_config(study).data)
    written = table.read_text()
    with pytest.raises(SongabcError, match="holds a fit to types from other contours"):
        songabc.fit(study | {"syllables": {"types": 3}})
    table.write_text(written + "all,new,1\n")
    with pytest.raises(SongabcError, match="has been edited"):
        songabc.fit(study)
    table.unlink()
    songabc.fit(study)
    assert (table.read_text(), len(compared)) == (written, 4)


@contextmanager
def method_1():
    """It took every 0 for unassigned."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(syllable_types, "METHOD_VERSION", 1)
        patch.setattr(contours, "MISSING", contours.MISSING | {"0"})
        yield


def test_types_made_without_syllable_0_are_made_again(study):
    config = parse_config(study | {"contours": str(FROM_ZERO)})
    with method_1():
        make_types(config)
    assert "single" not in Path(config.data).read_text()
    make_types(config)
    assert "single" in Path(config.data).read_text()


def test_a_fit_to_such_types_is_kept_but_is_not_current(study):
    study |= {"contours": str(FROM_ZERO)}
    with method_1():
        songabc.fit(study)
    stored = {path: path.read_bytes() for path in Path(study["output"]).rglob("*") if path.is_file()}
    with pytest.raises(SongabcError, match="an earlier songabc, which misread"):
        songabc.fit(study)
    assert all(path.read_bytes() == contents for path, contents in stored.items())
    assert len(songabc.load(study["output"]).particles) == 20


def test_a_study_that_reads_as_before_continues(study, compared):
    config = parse_config(study)
    with method_1():
        Typing(config).compare(job=2, jobs=2, threads=1)
    songabc.fit(study)
    assert compared == [1, 3, 0, 2]
    assert Typing(config).is_done()


def test_no_file_of_the_users_is_replaced(study):
    typing = Typing(config := parse_config(study))
    typing.table.parent.mkdir(parents=True)
    for path in (typing.table, typing.page.path):
        path.write_text("mine")
        with pytest.raises(SongabcError, match=path.name):
            make_types(config)
        assert path.read_text() == "mine"
        path.unlink()
    make_types(config)
    typing.table.write_text("corrected")
    with pytest.raises(SongabcError, match="has been edited"):
        make_types(parse_config(study | {"syllables": {"types": 3}}))


def test_data_and_contours_exclude_each_other():
    with pytest.raises(SongabcError, match="not both"):
        parse_config({"data": "a.csv", "contours": "b.csv"})
    with pytest.raises(SongabcError, match="names `contours`"):
        parse_config({"data": "a.csv", "syllables": {"types": 3}})


def test_help_and_the_jobs_of_a_fit_import_none_of_this():
    code = (
        "import sys, songabc.cli, songabc.run.job, songabc.run.driver; print([m for m in sys.modules if 'syllab' in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_workflow_stops_at_the_types_on_request(study, tmp_path):
    assert "18 exemplars fall into" in snakemake(tmp_path, study, "types", "--cores", "2")
    assert Typing(parse_config(study)).has_types()
    assert not Path(study["output"], "posterior.h5").exists()


@pytest.mark.verify
def test_one_workflow_goes_from_contours_to_a_report(study, tmp_path):
    study |= {"report": True, "analyses": {"replays": 2, "predictive": 10}}
    snakemake(tmp_path, study)
    for page in ("types.html", "report.html"):
        assert "contours_1.pdf" in Path(study["output"], page).read_text()
    logs = set(Path(study["output"]).rglob("*.log"))
    snakemake(tmp_path, study)
    assert set(Path(study["output"]).rglob("*.log")) == logs
