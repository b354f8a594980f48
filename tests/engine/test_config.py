import json
import pickle

import h5py
import pytest
import yaml
from jsonschema import Draft202012Validator
from support import EXAMPLE_TABLE, ROOT

from songabc.config import Config, parse_config, read_config
from songabc.config_file import read_config_file
from songabc.errors import SongabcError
from songabc.starter import write_study
from songabc.study import open_study

SCHEMA = read_config_file(ROOT / "workflow/schemas/config.schema.yaml")
EXAMPLES = [*sorted(ROOT.glob("examples/*.yaml")), ROOT / "config/config.yaml"]


def study(**config):
    return open_study(parse_config({"data": str(EXAMPLE_TABLE), **config}))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"particels": 10}, "Unknown config key 'particels'. Did you mean 'particles'"),
        ({"data": "nowhere.csv"}, "no data file .*nowhere.csv"),
        ({"data": None}, "needs `data`"),
        ({"model": "conformist"}, "Did you mean 'conformity'"),
        ({"model": "nowhere.py:simulate"}, "no model file"),
        ({"particles": 10.5}, "particles must be a whole number"),
        ({"particles": 10**9}, "particles must be between"),
        ({"seed": True}, "seed must be a number"),
        ({"report": "maybe"}, "report must be true or false, not 'maybe'"),
        ({"projection": ["pls"]}, "projection must be text"),
        ({"on_timeout": "rejct"}, "Unknown on_timeout 'rejct'. Did you mean 'reject'"),
        ({"analyses": {"replay": 1}}, "Did you mean 'replays'"),
        ({"truth": {"tutors": True}}, "truth of tutors must be a number"),
        ({"epsilon": [2, 3]}, "smaller than the one before"),
        ({"epsilon": 0}, "above 0"),
        ({"epsilon": ["x"]}, "must be a number"),
        ({"command": "sh", "model": "conformity"}, "not both"),
        ({"sampler": "best"}, "Unknown sampler"),
        ({"projection": "pca"}, "Unknown projection"),
        ({"populations": ["Z"]}, "Unknown population 'Z'"),
        ({"settings": {"year": 3}}, "Did you mean 'years'"),
        ({"settings": {"mortality": 2}}, "mortality must be between"),
        ({"priors": [1]}, "priors must be a set of"),
        ({"priors": {"tutor": 3}}, "Did you mean 'tutors'"),
        ({"priors": {"tutors": [3, 5]}}, "one kind such as"),
        ({"priors": {"tutors": {"loguniform": [3, 5]}}}, "Did you mean 'log_uniform'"),
        ({"priors": {"tutors": {"uniform": [5, 3]}}}, "lower bound"),
        ({"priors": {"tutors": {"log_uniform": [0, 3]}}}, "above 0"),
        ({"priors": {"tutors": {"scipy.gama": [2]}}}, "not a distribution"),
        ({"priors": {"tutors": {"scipy.norm": [5, -1]}}}, "does not allow"),
        ({"priors": {"mutation_rate": {"uniform": [0, 2]}}}, "mutation_rate cannot be"),
        ({"priors": {"population_size": 20}}, "sampled birds"),
        ({"priors": {"possible_types": {"uniform": [5, 500]}}}, r"shows \d+ types"),
        ({"truth": {"conformty": 1}}, "Did you mean 'conformity'"),
        ({"max_simulations": 500, "particles": 1000}, "must cover the pilot"),
    ],
)
def test_a_bad_config_names_its_cause(config, message):
    with pytest.raises(SongabcError, match=message):
        study(**config)


def test_yaml_exponents_are_numbers(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text(
        f"data: {EXAMPLE_TABLE}\nepsilon: [1e1, 1e-4]\nmax_simulations: 1e5\nsettings: {{years: 1e3}}\n"
        "priors: {mutation_rate: {log_uniform: [1e-4, 1e-1]}, demonstrator_sd: 1e-2}"
    )
    opened = open_study(read_config(path))
    assert (opened.config.epsilon, opened.config.max_simulations) == ((10, 1e-4), 100_000)
    assert opened.priors["mutation_rate"].support == (1e-4, 0.1)
    assert opened.priors["demonstrator_sd"].support == (0.01, 0.01)
    assert opened.model.settings["years"] == 1000


def test_defaults_are_the_papers():
    opened = study(epsilon=2)
    assert (opened.model.settings["years"], opened.goal.particles, opened.pilot_size) == (5000, 1000, 2400)
    assert str(opened.priors["population_size[North]"]) == "log_uniform 400 to 3000"
    assert str(opened.priors["possible_types"]) == "log_uniform 180 to 500"


def test_default_priors_move_where_the_data_rule_them_out(tmp_path):
    table = tmp_path / "big.csv"
    rows = [f"big,{bird},{bird % 300}" for bird in range(450)] + ["small,a,1", "small,b,2"]
    table.write_text("\n".join(["population,individual,type", *rows]))
    opened = study(data=str(table))
    assert opened.priors["population_size[big]"].support == (450, 3000)
    assert opened.priors["population_size[small]"].support == (400, 3000)
    assert opened.priors["possible_types"].support == (300, 600)
    assert "moved from the paper's 400 to 3000: big has 450 sampled birds" in opened.describe_priors()[0]


def test_a_population_size_applies_to_all_unless_one_is_named():
    priors = study(priors={"population_size": 500, "population_size[South]": 700}).priors
    assert (priors["population_size[North]"].arguments, priors["population_size[South]"].arguments) == (
        (500,),
        (700,),
    )


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_are_valid(example, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert open_study(read_config(example)).free_parameters
    Draft202012Validator(SCHEMA).validate(read_config_file(example))


@pytest.mark.parametrize(
    "written",
    [
        {"data": "a.csv", "command": "run '{a b}'", "populations": 2021, "epsilon": ["1e1", 2], "report": "false"},
        {"contours": "c.csv", "syllables": {"birds": "b.csv"}, "priors": {"a": {"scipy.norm": {"loc": "1e1"}}}},
    ],
)
def test_a_config_survives_json_and_pickle(written):
    config = parse_config(written)
    assert parse_config(json.loads(json.dumps(config.as_dict()))).as_dict() == config.as_dict()
    assert pickle.loads(pickle.dumps(config)) == config
    with pytest.raises(ValueError, match="frozen"):
        config.seed = 2


@pytest.mark.parametrize("version", [1, 2])
def test_stored_configs_are_read(version):
    with h5py.File(ROOT / f"tests/engine/format_{version}/output/posterior.h5") as file:
        stored = json.loads(file.attrs["config"])
    read = json.loads(json.dumps(parse_config(stored).as_dict()))
    assert all(read[key] == value for key, value in stored.items() if key not in ("data", "model", "output"))


def test_a_config_knows_which_keys_were_named():
    named = parse_config({"data": "a.csv", "sampler": "guided", "adjustment": None}).model_fields_set
    assert named & {"sampler", "adjustment"} == {"sampler"}


def test_the_schema_is_current():
    assert Config.model_json_schema() == SCHEMA, "Run `make schema`."
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize(
    ("written", "is_valid"),
    [
        ({"contours": "c.csv", "command": "run {a}", "populations": [2021], "epsilon": 1}, True),
        ({"data": "a.csv", "particels": 100}, False),
        ({"data": "a.csv", "particles": 5}, False),
        ({"data": "a.csv", "sampler": "best"}, False),
        ({"particles": 100}, False),
    ],
)
def test_the_schema_finds_mistakes(written, is_valid):
    assert Draft202012Validator(SCHEMA).is_valid(written) == is_valid


def test_a_new_study_points_editors_at_its_schema(tmp_path):
    write_study(tmp_path)
    text = (tmp_path / "study.yaml").read_text()
    schema = read_config_file(tmp_path / text.splitlines()[0].removeprefix("# yaml-language-server: $schema="))
    assert schema == SCHEMA
    Draft202012Validator(schema).validate(yaml.safe_load(text))


def test_the_repository_has_what_the_workflow_catalogue_asks_for():
    assert {"snakemake", "workflow"} <= set((ROOT / "README.md").read_text().lower().split())
    assert (ROOT / "workflow/Snakefile").is_file() and (ROOT / "config/README.md").is_file()
    assert any(ROOT.glob("workflow/rules/*.smk"))
    usage = read_config_file(ROOT / ".snakemake-workflow-catalog.yml")["usage"]
    assert usage.keys() == {"mandatory-flags", "software-stack-deployment", "report"}
    # A deployment copies config/ alone.
    assert read_config_file(ROOT / "config/config.yaml")["data"].startswith("config/")
