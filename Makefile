PYTHON ?= python3
BIN := .venv/bin
INSTALL := pip install --quiet --constraint constraints.txt --editable
SNAKEFILES := Snakefile rules workflow

.PHONY: run test lint test-slow test-slurm bench format

run: .venv/.installed
	$(BIN)/snakemake --cores all

test: lint
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check $(SNAKEFILES)
	$(BIN)/snakemake --lint

test-slow: .venv/.installed-dev
	$(BIN)/pytest -m slow

test-slurm: .venv/.installed-dev
	scripts/with_slurm $(BIN)/pytest -m slurm tests/portability/test_slurm.py

bench: .venv/bench/.installed
	.venv/bench/bin/python scripts/bench

format: .venv/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt $(SNAKEFILES)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/$(INSTALL) .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/$(INSTALL) '.[dev]'
	touch $@ .venv/.installed

# The peers get an environment of their own: they bring scikit-learn, which slows every import of
# transformers, and an older dateutil.
.venv/bench/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv/bench
	.venv/bench/bin/$(INSTALL) '.[bench]'
	touch $@
