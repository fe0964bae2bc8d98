PYTHON ?= python3
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores 8 --resources gpu=1
PUBLISH := PYTHONPATH=workflow_scripts $(BIN)/python docs/publish.py

.PHONY: report install test test-quick test-lowest sweep sweep-sample lint site results publish golden gpu-check

report: install
	$(SNAKEMAKE)

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cwcf needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

test: install
	tests/install_programs.sh
	CWCF_OFFLINE=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup -rfEs

test-quick: install
	CWCF_OFFLINE=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup -m "not slow"

# The quick tests, with each dependency at the lowest version that pyproject.toml allows. The golden
# values are left out: they are those of constraints.txt, and other releases grow other trees.
test-lowest: .venv-lowest/installed
	CWCF_OFFLINE=1 .venv-lowest/bin/pytest --numprocesses 2 --dist loadgroup -m "not slow" \
		--ignore tests/methods/test_golden.py

# Each `name>=version` becomes `name==version`, and the test tools keep their pins. So does torch,
# as any other release is a download of several GB. Starlette's version follows from FastAPI's.
.venv-lowest/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv --clear .venv-lowest
	sed -nE '/"torch/d; s/^    "([a-z0-9-]+)[^>]*>=([0-9.]+).*/\1==\2/p' pyproject.toml \
		| awk -F == '!seen[tolower($$1)]++ && $$1 != "starlette"' - constraints.txt > .venv-lowest/pins.txt
	.venv-lowest/bin/pip install --quiet --no-compile --constraint .venv-lowest/pins.txt --editable '.[dev]'
	touch $@

# Every pair of features under every method, against a known truth. docs/benchmarks.md explains it.
sweep: install
	CWCF_OFFLINE=1 $(BIN)/python -m benchmarks.sweep --jobs 2

sweep-sample: install
	CWCF_OFFLINE=1 $(BIN)/python -m benchmarks.sweep --jobs 2 --seed 101 --sample 6

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile rules
	CWCF_OFFLINE=1 $(BIN)/snakemake --lint

# The manual as a site, in build/site. A broken link or reference fails it.
site: install
	$(BIN)/zensical build --strict --clean

# Runs those jobs of the standard preset that are not published as they now stand, then rewrites
# docs/results.md and docs/results/.
results: install
	$(PUBLISH) restore
	$(SNAKEMAKE) --config preset=standard
	$(PUBLISH)

# The same without training: from the published jobs and those in results/standard/.
publish: install
	$(PUBLISH) restore
	$(PUBLISH)

# Records what each method's tiny fit gives, for the methods that are new or have a new revision.
golden: install
	PYTHONPATH=workflow_scripts $(BIN)/python tests/golden.py

gpu-check: install
	$(BIN)/python tests/check_gpu.py
