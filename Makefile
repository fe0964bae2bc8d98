PYTHON ?= python3
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores 8 --resources gpu=1

.PHONY: report install test lint results

report: install
	$(SNAKEMAKE)

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cwcf needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

test: install
	CWCF_OFFLINE=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile rules
	CWCF_OFFLINE=1 $(BIN)/snakemake --lint

# Runs the standard preset, and rewrites docs/results.md and docs/results/ from it.
results: install
	$(SNAKEMAKE) --config preset=standard
	$(BIN)/python docs/publish.py results/standard
