import hashlib
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import EXAMPLE_TABLE, song_config

import songabc
from songabc.config import parse_config
from songabc.inference.keys import Purpose, generator
from songabc.models.loading import load_model
from songabc.models.protocol import Inputs
from songabc.store.atomic import is_intact, replacing, seal
from songabc.store.hdf5 import FormatTooNewError, FormatTooOldError
from songabc.study import open_study


@pytest.fixture(scope="module")
def song_fit(tmp_path_factory):
    config = song_config(tmp_path_factory.mktemp("fit"), priors={"tutors": 5})
    songabc.fit(config)
    return config, Path(config["output"])


def test_every_file_names_its_format_and_provenance(song_fit):
    config, output = song_fit
    kinds = {"posterior.h5": "posterior", "projection.h5": "projection", "generations/pilot.h5": "generation"}
    for name, kind in kinds.items():
        with h5py.File(output / name) as file:
            assert (file.attrs["format"], file.attrs["format_version"]) == (f"songabc-{kind}", 3)
            assert file.attrs["data_sha256"] == hashlib.sha256(Path(config["data"]).read_bytes()).hexdigest()
            assert json.loads(file.attrs["config"])["epsilon"] == config["epsilon"]
            assert json.loads(file.attrs["software"])["numpy"] == np.__version__


def test_a_generation_keeps_every_attempt_up_to_each_winner(song_fit):
    with h5py.File(song_fit[1] / "generations/generation_02.h5") as file:
        slot, attempt, distance = (file["attempts"][name][:] for name in ("slot", "attempt", "distance"))
        is_last = np.append(slot[1:] != slot[:-1], True)
        assert len(slot) > 40
        assert attempt.tolist() == [number for count in np.bincount(slot) for number in range(count)]
        assert ((distance < file.attrs["epsilon"]) == is_last).all()
        np.testing.assert_array_equal(file["particles/parameters"], file["attempts/parameters"][:][is_last])


def test_the_posterior_can_be_checked_with_plain_h5py(song_fit):
    with h5py.File(song_fit[1] / "posterior.h5") as file:
        differences = (file["particles/statistics"][:] - file["observed_data/statistics"][:]).sum(axis=1)
        offsets = differences / file["projection/sd"][:] @ file["projection/loadings"][:]
        np.testing.assert_allclose(np.linalg.norm(offsets, axis=1), file["particles/distance"])
        weights = file["particles/weight"][:]
        assert weights.sum() == pytest.approx(1)
        assert file["posterior"].attrs["ess"] == pytest.approx(1 / np.square(weights).sum())
        assert file["posterior/population_size"].shape == (1, 40, len(file["posterior/population"]))
        assert (file["posterior/tutors"][:] == 5).all()


def test_a_particle_replays_from_its_key(song_fit):
    config, output = song_fit
    study = open_study(parse_config(config))
    particle = songabc.load(output).posterior.particles.records[7]
    rng = generator(1, Purpose.SIMULATION, 2, int(particle["slot"]), int(particle["attempt"]))
    replayed = study.model.simulate(dict(zip(study.priors, particle["parameters"], strict=True)), rng)
    np.testing.assert_array_equal(replayed, particle["statistics"])


@pytest.mark.parametrize("seed", [0, 1, 2**32, 2**53 - 1])
def test_a_generator_is_the_one_that_the_manual_gives(seed):
    ours = generator(seed, Purpose.SIMULATION, 2, 70_000, 5)
    documented = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0, 2, 70_000, 5)))
    assert (ours.random(), ours.spawn(1)[0].random()) == (documented.random(), documented.spawn(1)[0].random())


@pytest.mark.parametrize("name", ["conformity", "attrition"])
def test_previews_and_ages_replay_the_same_birds(name):
    model = load_model(name, Inputs(EXAMPLE_TABLE, settings={"years": 1200}))
    parameters = {parameter.column: parameter.typical for parameter in model.parameters}
    plain = model.simulate(parameters, np.random.default_rng(1))
    preview, full = model.simulate_in_stages(parameters, np.random.default_rng(1))
    assert (full == plain).all() and (preview != plain).any()
    for traditions, statistics in zip(model.traditions(parameters, np.random.default_rng(1)), plain, strict=True):
        shares = traditions.singers / traditions.singers.sum()
        assert shares @ np.log2(shares) == pytest.approx(statistics[model.statistics.index("entropy")])


@pytest.mark.parametrize(("version", "error"), [(0, FormatTooOldError), (99, FormatTooNewError)])
def test_other_format_versions_are_named(song_fit, tmp_path, version, error):
    copy = tmp_path / "posterior.h5"
    copy.write_bytes((song_fit[1] / "posterior.h5").read_bytes())
    with h5py.File(copy, "r+") as file:
        file.attrs["format_version"] = version
    with pytest.raises(error):
        songabc.load(copy)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(RuntimeError), replacing(path) as temporary:
        temporary.write_text("half")
        raise RuntimeError
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [("file", "old")]


def test_the_seal_shows_any_changed_or_missing_byte(tmp_path):
    with h5py.File(tmp_path / "sound", "w", libver="earliest") as file:
        file.attrs.update(format_version=3, seeds_globals="true")
    seal(tmp_path / "sound")
    assert is_intact(tmp_path / "sound")
    sealed = (tmp_path / "sound").read_bytes()
    for at in set(range(len(sealed))) - {20, 21, 22, 23}:  # which say whether the file is open
        for name, damaged in (
            ("cut", sealed[:at]),
            ("flipped", sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :]),
        ):
            (tmp_path / f"{name}{at}").write_bytes(damaged)
            assert not is_intact(tmp_path / f"{name}{at}")


@pytest.mark.parametrize("sampler", ["guided", "paper"])
def test_the_stored_density_is_normalised(toy, sampler):
    """So the mean weight of the accepted attempts is the prior's chance of acceptance: at its bound, epsilon in 10."""
    config = toy(observed=[5], epsilon=[2, 0.3], particles=2000, sampler=sampler)
    songabc.fit(config)
    with h5py.File(Path(config["output"], "generations/generation_02.h5")) as file:
        accepted, attempts = file["attempts/distance"][:] < 0.3, file["attempts"]
        assert np.mean(accepted * np.exp(-attempts["log_density"][:])) == pytest.approx(0.03, rel=0.08)
        raw = accepted * np.exp(-attempts["log_proposal"][:]) / attempts["screen_chance"]
        assert raw.mean() != pytest.approx(0.03, rel=0.15)
