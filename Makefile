PYTHON ?= python3
BIN := .venv/bin
TESTS := not slow
PYTHONS := 3.11 3.12 3.13 3.14
SYSTEMS := x86_64-manylinux_2_28 aarch64-apple-darwin x86_64-pc-windows-msvc

.PHONY: run test test-slow stan numba lint wheels benchmark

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

# Most users have no compiler for pip, so every requirement must come as a wheel.
wheels: .venv/installed-dev
	for system in $(SYSTEMS); do for python in $(PYTHONS); do \
	  echo "$$system, Python $$python"; \
	  $(BIN)/uv pip compile requirements.txt --quiet --system-certs --only-binary :all: \
	    --python $(BIN)/python --python-platform $$system --python-version $$python \
	    >/dev/null || exit 1; \
	done; done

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
