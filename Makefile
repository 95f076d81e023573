PYTHON ?= python3
BIN := .venv/bin
TESTS := not slow

.PHONY: run test test-slow stan numba lint benchmark

run: .venv/installed
	$(BIN)/adaptive-bayes

test: .venv/installed-dev
	$(MAKE) -j 2 stan numba
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist worksteal -m "$(TESTS)"

test-slow:
	$(MAKE) test TESTS=slow

stan: .venv/installed-dev
	$(BIN)/adaptive-bayes setup

numba: .venv/installed-dev
	$(BIN)/python -m tests.precompile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ .venv/installed
