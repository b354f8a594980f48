"""The pages, and the simulations behind them."""

import base64
import re
import shutil
from contextlib import closing
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pandas as pd
import pytest
from support import EXAMPLE_TABLE, song_config

import songabc
from songabc.batches.ranks import Ranks
from songabc.config import parse_config
from songabc.run.serial import make
from songabc.run.start import is_running
from songabc.run.steps import open_run
from songabc.store.journal import JournalWriter
from songabc.store.layout import Layout

NAME = "<b>$x$</b>"
MISFIT = "The model does not reproduce the data"


def text_of(config, page="report"):
    return (Path(config["output"]) / f"{page}.html").read_text()


def alerts(config):
    songabc.fit(config | {"report": True})
    return re.findall(r'class="alert"><strong>(.*?)\.<', text_of(config))


def table_of(config, name):
    return pd.read_csv(Path(config["output"]) / f"{name}.csv")


def series_values(config, name):
    with h5py.File(Path(config["output"]) / "analyses" / f"{name}.h5") as file:
        return file["values"][:]


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    """A fit to the simulated example, with coordinates and awkward names."""
    folder = tmp_path_factory.mktemp("song")
    birds = pd.read_csv(EXAMPLE_TABLE).replace({"population": {"North": NAME, "South": "=1+1"}})
    number = birds.groupby(["population", "individual"]).ngroup()
    birds["x"], birds["y"] = (number % 12).where(number > 0), (number // 12).where(number > 0)
    birds.to_csv(folder / "birds.csv", index=False)
    priors = {"possible_types": 300, "demonstrator_sd": 1.15, "attractive_share": 0.6, "tutors": 5}
    priors |= {"population_size[=1+1]": 600, f"population_size[{NAME}]": {"log_uniform": [400, 900]}}
    config = song_config(folder, data=str(folder / "birds.csv"), priors=priors, settings={"years": 200}, report=True)
    songabc.fit(config)
    return config


def test_the_page_stands_alone_and_its_links_lead_to_its_files(song):
    page, output = text_of(song), Path(song["output"])
    assert all(source.startswith("data:") for source in re.findall(r'src="(.*?)"', page))
    links = {output / link for link in re.findall(r'href="([^#].*?)"', page)}
    assert links == set((output / "report").iterdir())
    figures = "prior_and_posterior pairs predictive_checks frequencies age_and_frequency geography generations"
    figures += " learning loadings"
    assert {path.stem for path in links if path.suffix == ".pdf"} == {
        *figures.split(),
        "cross_validation",
        "thresholds",
    }
    assert "Left out for lack of them: 1." in page and "years = 200" in page and "lasted 200 years" in page


def test_names_show_as_typed(song):
    page = text_of(song)
    assert NAME not in page and NAME in unescape(page)
    drawings = [ElementTree.fromstring(base64.b64decode(data)) for data in re.findall(r'base64,(.*?)"', page)]
    assert sum(NAME in "".join(drawing.itertext()) for drawing in drawings) == 5
    assert set(table_of(song, "report/predictive_checks").population) == {NAME, "'=1+1"}


def test_the_numbers_are_the_posteriors(song):
    results = songabc.load(song["output"])
    estimates = table_of(song, "report/estimates").set_index("parameter")
    np.testing.assert_allclose(estimates[["median", "95% from", "95% to"]], results.estimates.loc[estimates.index])
    above = results.particles.query("conformity > 1").weight.sum()
    np.testing.assert_allclose(table_of(song, "report/conformity").iloc[0], [0.5, above])


def test_replays_are_the_accepted_simulations(song):
    singers = series_values(song, "replays")[:, 0]
    shares = singers / np.nansum(singers, axis=-1, keepdims=True)
    accepted = songabc.load(song["output"]).statistics.entropy.unstack().to_numpy()
    for entropy in np.nansum(shares * np.log2(shares), axis=-1):
        assert np.isclose(np.sort(accepted, axis=1), np.sort(entropy), rtol=1e-12).all(axis=1).any()


def test_a_table_that_the_model_cannot_have_produced_is_flagged(song, tmp_path):
    assert MISFIT not in alerts(song)
    # Two groups of birds, each of which sings one fixed set of types.
    rows = (f"A,b{bird},t{bird % 2}{kind}" for bird in range(60) for kind in range(3))
    (tmp_path / "cliques.csv").write_text("\n".join(["population,individual,type", *rows]))
    config = song_config(tmp_path, data=str(tmp_path / "cliques.csv"), epsilon=None, max_simulations=400)
    assert MISFIT in alerts(config | {"analyses": {"replays": 0}})


def test_each_doubt_is_raised_only_when_due(toy):
    assert alerts(toy(particles=200)) == []
    assert alerts(toy(name="edge", observed=[5.0], particles=20, epsilon=[2, 1e-9], max_simulations=600)) == [
        "The threshold was not reached",
        "The effective sample is small",
        "A posterior is piled on a bound of its prior",
    ]


def test_new_simulations_give_the_true_predictive_spread(toy):
    config = toy(particles=300, epsilon=[2, 0.2], analyses={"predictive": 2000})
    assert alerts(config) == []
    check = table_of(config, "report/predictive_checks").iloc[0]
    # Noise twice over; the accepted simulations span only 0.4.
    assert check.upper - check.lower == pytest.approx(2 * 1.96 * np.sqrt(2 * 0.5**2 + 0.2**2 / 3), rel=0.1)


def test_a_page_is_written_again_only_when_it_is_not_current(toy):
    config = toy(report=True)
    output = Path(config["output"])
    songabc.fit(config)
    written, posterior = (output / "report.html").stat().st_mtime_ns, (output / "posterior.h5").read_bytes()
    songabc.fit(config)
    assert (output / "report.html").stat().st_mtime_ns == written
    (output / "report/estimates.csv").rename(output / "report/mine.csv")
    songabc.fit(config)
    assert (output / "report/estimates.csv").exists() and (output / "posterior.h5").read_bytes() == posterior
    songabc.fit(config | {"epsilon": [2, 0.5, 0.4], "report": False})
    assert not (output / "report.html").exists() and (output / "previous_report.html").exists()
    assert [path.name for path in (output / "report").iterdir()] == ["mine.csv"]


def test_a_series_resumes_and_extends_without_repeating_work(toy, monkeypatch):
    whole, pieces = (toy(name=name, analyses={"validation": 300}) for name in ("whole", "pieces"))
    songabc.validate(whole)
    assert not (Path(whole["output"]) / "posterior.h5").exists()
    assert table_of(whole, "validation/recovery").verdict.tolist() == ["recovered"]

    made, append = [], JournalWriter.append
    monkeypatch.setattr(JournalWriter, "append", lambda *call: (made.extend(call[1]), append(*call)))
    with closing(run := open_run(parse_config(pieces | {"analyses": {"validation": 120}}))):
        run.steps["validation_series"].make()
        work = run.steps["validation_series"].work()
        for batch in (3, 1, 2):
            assert not work.gather()
            work.do(Ranks(None, run), batch, batches=3)
    assert work.gather() and len(series_values(pieces, "validation")) == 120
    songabc.validate(pieces)
    assert len(made) == 300
    np.testing.assert_equal(series_values(pieces, "validation"), series_values(whole, "validation"))


def test_a_series_keeps_to_the_time_limit_with_the_same_results(toy):
    free, limited = (toy(name=name, analyses={"validation": 100}) for name in ("free", "limited"))
    for config in (free, limited | {"simulation_time_limit": 60}):
        make(config, "validation_series")
    np.testing.assert_equal(series_values(limited, "validation"), series_values(free, "validation"))


def test_a_failed_run_does_not_keep_the_lock(toy):
    with pytest.raises(songabc.SongabcError, match="own fault") as kept:
        songabc.fit(config := toy("raises"))
    assert kept.traceback and not is_running(Layout(Path(config["output"])))


def test_signatures(song, toy):
    config = song | {"analyses": {"signatures": 8}}
    songabc.signatures(config)
    shares = table_of(config, "signatures/signatures").query("population == @NAME").set_index("birds at least")
    assert shares.columns[2:].tolist() == [
        "control", "mutation_rate 0.001", "demonstrator_sd 2", "attractive_share 0.1", "conformity 1.2"
    ]  # fmt: skip
    # Without new types, few stay rare; conformity makes the commonest types commoner.
    assert shares.loc[2, "mutation_rate 0.001"] > shares.loc[2, "control"]
    assert shares.loc[13, "conformity 1.2"] > 1.5 * shares.loc[13, "control"]
    with pytest.raises(songabc.SongabcError, match="no signatures"):
        songabc.signatures(toy())


def test_results_open_in_xarray_and_arviz_without_their_folder(song, tmp_path):
    import arviz
    import xarray

    path = shutil.copy(Path(song["output"]) / "posterior.h5", tmp_path)
    with xarray.open_datatree(path) as tree:
        results = songabc.load(path)
        assert tree["posterior/population_size"].dims == ("chain", "draw", "population")
        np.testing.assert_equal(
            tree["observed_data/statistics"].sel(population=NAME).values, results.observed.loc[NAME].values
        )
        np.testing.assert_equal(tree["particles/weight"].values, results.weights)
    draws = arviz.from_netcdf(path).posterior["conformity"].values
    for value, weight in results.particles[["conformity", "weight"]].values:
        assert abs((draws == value).sum() - weight * draws.size) < 1


@pytest.mark.verify
def test_validation_gives_the_papers_finding(tmp_path):
    config = song_config(tmp_path, priors={"tutors": 5}, settings={"years": 300}, pilot=600)
    songabc.validate(config | {"analyses": {"validation": 3000}})
    found = table_of(config, "validation/recovery").set_index("parameter")
    assert found.verdict[["conformity", "mutation_rate", "demonstrator_sd"]].tolist() == [
        "recovered", "recovered", "not recovered"
    ]  # fmt: skip
    assert found["in 95% interval (%)"].between(93, 99).all()
