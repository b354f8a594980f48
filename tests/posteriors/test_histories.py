"""Default fits to independent populations, whose histories may stop early."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from simulators import Drifting
from support import EXAMPLE_TABLE

import songabc
from songabc.batches.isolation import Isolation
from songabc.config import parse_config
from songabc.errors import SongabcError
from songabc.inference.learned.rations import draw_stops, mean_length
from songabc.run.simulator_checks import check_replays
from songabc.study import open_study

pytestmark = pytest.mark.xdist_group("histories")
SIMULATORS = Path(__file__).with_name("simulators.py")


def drifting(folder, towns=4, seed=1, **settings):
    rng = np.random.default_rng(seed)
    np.savetxt(
        folder / "data.csv", data := rng.normal(rng.normal(0, 0.5, (towns, 1)) + np.array([1, 0]), 0.5), delimiter=","
    )
    config = {"data": str(folder / "data.csv"), "model": f"{SIMULATORS}:Drifting", "output": str(folder / "output")}
    return config | {"settings": {"drift": 1.0} | settings, "report": False, "seed": seed}, Drifting.exact(data)


def assert_exact(results, means, sds):
    """Each of very many towns has few simulations to itself, so the worst of their offsets may be further out."""
    shifts = np.abs((results.weights @ results.values - means) / sds)
    assert results.is_learned and shifts[0] < 0.3 and shifts.max() < (0.5 if len(means) > 50 else 0.3)
    assert (ratios := results.values.std(axis=0) / sds).min() > 0.85 and ratios.max() < 1.2


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    config, exact = drifting(tmp_path_factory.mktemp("drifting"))
    return config, songabc.fit(config | {"report": True}), exact


def test_short_histories_teach_the_posterior_of_the_full_time(fitted):
    config, results, (means, sds) = fitted
    assert_exact(results, means, sds)
    assert results.ess == pytest.approx(1000) and results.warnings == []
    with h5py.File(Path(config["output"], "generations/pilot.h5")) as file:
        assert (file["attempts/stops"][:] < 2).mean() > 0.5
        missed = file["attempts/statistics"][..., 0] - file["attempts/parameters"][:, :1]
    assert missed.mean() < -4 * sds[0]  # control: taken for full ones, they would be far off


def test_the_result_says_how_much_the_time_matters(fitted):
    config, results, (_, sds) = fitted
    assert results.posterior.verdict.time_shift == pytest.approx(np.log(2) / sds[0], rel=0.25)
    said = "`weeks` matters: with 8 in place of 16, trend would be"
    assert said in results.kind and "in place of 16" in Path(config["output"], "report.html").read_text()


def test_only_simulated_particles_have_statistics_and_only_full_ones_are_accepted(fitted):
    config, results, _ = fitted
    simulated = results.statistics.level.unstack().notna().all(axis=1).to_numpy()
    assert 60 <= simulated.sum() < 1000 and simulated[: simulated.sum()].all()
    with h5py.File(Path(config["output"], "posterior.h5")) as file:
        np.testing.assert_equal(file["particles/finished"][:], simulated)
        assert file["accepted/generation"][:].min() == 4


def test_impossible_parameters_stay_out_and_a_time_that_does_not_matter_is_said_not_to(tmp_path):
    config, (means, _) = drifting(tmp_path, drift=0.0, least=1.0)
    results = songabc.fit(config | {"particles": 300})
    assert means[0] < 1.5 and results.particles.trend.min() > 1
    assert results.is_learned and "`weeks` matters little" in results.kind


def test_a_limit_holds_and_a_raised_one_or_a_threshold_carries_on(tmp_path):
    config = drifting(tmp_path)[0] | {"particles": 100}
    first = songabc.fit(config | {"max_simulations": 700})
    assert first.posterior.simulations <= 700
    more = songabc.fit(config | {"max_simulations": 1000})
    assert more.posterior.generations[: len(first.generations)] == first.posterior.generations
    assert 700 < more.posterior.simulations <= 1000
    assert songabc.fit(config | {"epsilon": 6}).epsilon == 6


def test_a_limit_that_the_pilot_nearly_spends_still_gives_a_result_and_says_so(tmp_path):
    results = songabc.fit(drifting(tmp_path)[0] | {"particles": 50, "pilot": 40, "max_simulations": 90})
    assert results.posterior.simulations <= 90 and any("budget limits" in warning for warning in results.warnings)


def test_a_changed_history_is_noticed(fitted, monkeypatch):
    study = open_study(parse_config(fitted[0]))
    study.simulator.is_users_code = False  # so that it runs here
    monkeypatch.setattr("songabc.run.simulator_checks.REPLAYS", 2)
    check_replays(Isolation(study))
    study.model.settings = {"drift": 2.0}
    with pytest.raises(SongabcError, match="another simulator"):
        check_replays(Isolation(study))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"times": (2, 1)}, "must be numbers above 0 that rise"),
        ({"simulate_histories": lambda *_: [[[0, 0]]]}, "ended after 1"),
    ],
)
def test_faulty_histories_are_named(tmp_path, changes, message):
    study = open_study(parse_config(drifting(tmp_path)[0]))
    vars(study.model).update(changes)
    with pytest.raises(SongabcError, match=message):
        type(study.simulator)(study.model, False).history({}, np.random.default_rng(1), np.full(4, 3))


@pytest.mark.parametrize("shortening", [0, 0.3, 0.9])
def test_stops_cost_what_is_planned(shortening):
    stops = draw_stops(Drifting.times, shortening, 100_000, np.random.default_rng(1))
    assert np.take(Drifting.times, stops).mean() / 16 == pytest.approx(mean_length(Drifting.times, shortening), 0.02)


@pytest.mark.parametrize("model", ["conformity", "attrition"])
def test_a_song_history_is_the_simulation_at_each_of_its_years(model):
    def opened(years):
        return open_study(parse_config({"data": str(EXAMPLE_TABLE), "model": model, "settings": {"years": years}}))

    study = opened(70)
    parameters = {parameter.column: parameter.typical for parameter in study.parameters}
    times = study.simulator.times
    history = study.simulator.history(parameters, np.random.default_rng(1), np.array([len(times) - 1, 0]))
    for year, sample in zip(times, history, strict=True):
        np.testing.assert_equal(sample[0], opened(int(year)).model.simulate(parameters, np.random.default_rng(1))[0])
    assert times[-1] == 70 and np.isfinite(history[0, 1]).all() and np.isnan(history[1:, 1]).all()


@pytest.mark.verify
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("towns", [1, 6, 60])
def test_errors_do_not_multiply_over_populations(tmp_path, towns, seed):
    config, exact = drifting(tmp_path, towns, seed)
    results = songabc.fit(config)
    print(f"\n{towns} {seed}:", (results.values.mean(axis=0) - exact[0])[0] / exact[1][0], results.posterior.verdict)
    assert_exact(results, *exact)
