PYTHON ?= $(shell command -v python3.11 || command -v python3.12 || command -v python3.13 || command -v python3)
CORES ?= all
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install run test verify lint schema

install: $(INSTALLED)

# The last command compiles the simulator, so that no job has to.
$(INSTALLED): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/songabc simulate conformity --like examples/simulated_repertoires.csv --set years=1 --stats >/dev/null
	touch $@

run: install
	$(BIN)/snakemake --cores $(CORES) --configfile examples/quick.yaml

# One worker more than a small machine has cores, since the SLURM tests mostly wait.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadgroup --durations 10 --timeout 400

verify: install
	$(BIN)/pytest -m verify

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakemake --lint

# After a change to the config's keys.
schema: install
	$(BIN)/python -c "import sys, yaml; from songabc.config import Config; \
		print('# Written by make schema, from src/songabc/config.py.'); \
		yaml.safe_dump(Config.model_json_schema(), sys.stdout, sort_keys=False, width=120)" \
		>workflow/schemas/config.schema.yaml
