"""A study that names contours: its steps resume, its results never mix, and it ends in a posterior."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from support import snakemake
from syllable_checks import CONTOURS, FROM_ZERO, classify

import songabc
from songabc.batches.ranks import Ranks
from songabc.config import parse_config
from songabc.errors import SongabcError
from songabc.run.serial import make
from songabc.run.steps import open_run
from songabc.syllables import pairs
from songabc.syllables import steps as syllable_types
from songabc.syllables.tables import contours


def typing_of(config):
    return open_run(config).data


def make_types(config):
    make(config.as_dict(), "data")


def compare_second_half(typing):
    typing.do(Ranks(None, typing.run), batch=2, batches=2)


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
    typing = typing_of(config := parse_config(study | {"batches": 2}))
    assert typing.lacking()[:2] == ([1, 2], 2)
    compare_second_half(typing)
    assert (compared, typing.lacking()[:2], typing.has_types()) == ([1, 3], ([1], 2), False)
    (damaged,) = typing.files.folder.glob("work/part_3_*")
    damaged.write_bytes(damaged.read_bytes()[:-40])
    make_types(config)
    assert compared == [1, 3, 0, 2, 3]
    assert not (typing.files.folder / "work").exists()
    rows, _ = classify(capsys, CONTOURS)
    assert typing.path.read_text().splitlines()[1:] == [",".join(row.values()) for row in rows]


def test_another_cut_reuses_the_matrix_and_other_weights_do_not(study, compared):
    for settings, parts in (({}, 4), ({"types": 3, "time_weight": 10}, 4), ({"types": 3, "time_weight": 5}, 8)):
        make_types(config := parse_config(study | {"syllables": settings}))
        assert len(compared) == parts
        assert typing_of(config).clustering.count == settings.get("types", 6)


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
        compare_second_half(typing_of(config))
    songabc.fit(study)
    assert compared == [1, 3, 0, 2]
    assert typing_of(config).is_current()


def test_no_file_of_the_users_is_replaced(study):
    typing = typing_of(config := parse_config(study))
    typing.path.parent.mkdir(parents=True)
    for path in (typing.path, typing.page.path):
        path.write_text("mine")
        with pytest.raises(SongabcError, match=path.name):
            make_types(config)
        assert path.read_text() == "mine"
        path.unlink()
    make_types(config)
    typing.path.write_text("corrected")
    with pytest.raises(SongabcError, match="has been edited"):
        make_types(parse_config(study | {"syllables": {"types": 3}}))


def test_data_and_contours_exclude_each_other():
    with pytest.raises(SongabcError, match="not both"):
        parse_config({"data": "a.csv", "contours": "b.csv"})
    with pytest.raises(SongabcError, match="names `contours`"):
        parse_config({"data": "a.csv", "syllables": {"types": 3}})


def test_the_workflow_stops_at_the_types_on_request(study, tmp_path):
    table = parse_config(study | {"output": str(tmp_path / "plain")}).data
    snakemake(tmp_path, study | {"output": "plain", "batches": 2}, "plain/syllables/repertoires.csv", "--cores", "2")
    assert "18 exemplars fall into" in snakemake(tmp_path, study, "types", "--cores", "2")
    assert Path(table).read_text() == Path(parse_config(study).data).read_text()
    assert typing_of(parse_config(study)).has_types()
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
