# Every target sets up what it needs, from Python 3.11 or later and a C compiler.
#
#   make run [ARGS='--deck nucleus.jcl']   the console
#   make test                              every check and test; CI adds ALSO=wheel-check
#   make test-lowest                       the Python tests on the lowest declared versions
#   make wheel-check                       build a wheel, install it elsewhere and try it
#   make format                            reformat the Python and the Rust

PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)

# One more than a small machine has cores, as many tests wait for a run to take its time.
WORKERS ?= 3

BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
MANIFEST := --manifest-path engine/Cargo.toml

# The folders are listed too, so that removing a file also rebuilds.
ENGINE_SOURCES := engine/Cargo.toml engine/Cargo.lock $(shell find engine/src)

# Use the machine's Rust if it is new enough, and otherwise a private one in .rust/.
export PATH := $(PATH):$(HOME)/.cargo/bin
RUST_WANTED := $(shell sed -n 's/^rust-version = "1\.\([0-9]*\).*/\1/p' engine/Cargo.toml)
RUST_FOUND := $(shell PATH="$(PATH)" cargo --version 2>/dev/null | cut -d. -f2)
ifneq ($(shell test "$(RUST_FOUND)" -ge $(RUST_WANTED) 2>/dev/null && echo enough),enough)
RUST := .rust/installed
export RUSTUP_HOME := $(CURDIR)/.rust/rustup
export CARGO_HOME := $(CURDIR)/.rust/cargo
export PATH := $(CARGO_HOME)/bin:$(PATH)
endif

.PHONY: run test lint lint-python lint-engine check-engine check-python test-engine test-python
.PHONY: test-lowest wheel-check format reference install dev clean

run: install
	@exec $(BIN)/nucmon $(ARGS)

# Much of this waits or uses one core, so the parts run side by side. The Python tests take
# longest, so the others give way to them. Cargo counts cores itself.
unexport MAKEFLAGS
test: | .venv/made $(RUST)
	@$(MAKE) --no-print-directory --jobs 3 test-python check-engine check-python

lint: lint-python lint-engine

check-engine:
	@nice $(MAKE) --no-print-directory test-engine lint-engine

check-python: dev
	@nice $(MAKE) --no-print-directory lint-python $(ALSO)

lint-python: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-engine: | .venv/made $(RUST)
	@{ cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 \
		|| rustup component add rustfmt clippy
	cargo fmt $(MANIFEST) --all --check
	PYO3_PYTHON="$(CURDIR)/$(BIN)/python" cargo clippy $(MANIFEST) --locked --workspace --all-targets \
		--features python -- -D warnings

test-engine: | $(RUST)
	cargo test $(MANIFEST) --locked

test-python: dev
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup $(ARGS)

LOWEST := .venv/lowest

# The editable install is copied from .venv, so that the engine is not built again.
test-lowest: install
	$(PIP) install --quiet uv
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --python $(LOWEST) --resolution lowest-direct --all-extras -r pyproject.toml
	cp -R .venv/lib/python*/site-packages/*nucmon* $(LOWEST)/lib/python*/site-packages
	sed 's|/$(BIN)/python|/$(LOWEST)/bin/python|' $(BIN)/nucmon >$(LOWEST)/bin/nucmon
	chmod +x $(LOWEST)/bin/nucmon
	$(LOWEST)/bin/pytest --numprocesses $(WORKERS) --dist loadgroup $(ARGS)

# ARGS=--git builds from the git URL, and ARGS='--python python3.13' installs for another Python.
wheel-check: dev
	$(BIN)/python tools/wheel_check.py $(ARGS)

format: dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	cargo fmt $(MANIFEST) --all

reference: dev
	$(BIN)/python tools/parameter_reference.py
	$(BIN)/python tools/metrics_reference.py

.PHONY: samples

# Remakes a sample's recording only if it no longer matches its scenario; ARGS=--all remakes all.
samples: install
	$(BIN)/python tools/sample_recordings.py $(ARGS)

.PHONY: bench crash-test

bench: install
	$(BIN)/python bench/engine.py $(ARGS)

# Each script in bench/ is a target: make bench-advice runs bench/advice.py.
bench-%: dev
	$(BIN)/python bench/$*.py $(ARGS)

SEEDS ?= 0..10000

crash-test: | $(RUST)
	CRASH_SEEDS=$(SEEDS) cargo test $(MANIFEST) --locked --profile crash --test crash \
		acknowledged -- --nocapture

clean:
	rm -rf .venv .rust build dist engine/target *.egg-info console/nucmon/*.so

# Set-up. It reports on stderr, because the stdout of `make run` may be JSON.

install: .venv/installed

dev: .venv/installed .venv/tools

.venv/made:
	@test -n "$(PYTHON)" || { echo "nucmon needs Python 3.11 or later." >&2; exit 1; }
	@$(PYTHON) -m venv .venv >&2
	@touch $@

.rust/installed: | .venv/made
	@echo "Fetching Rust into .rust/, as this machine has no 1.$(RUST_WANTED) or later." >&2
	@$(PIP) install --quiet 'puccinialin>=0.1,<1' >&2
	@RUSTUP_INIT_SKIP_PATH_CHECK=yes $(BIN)/python -m puccinialin --location .rust >/dev/null
	@touch $@

.venv/installed: pyproject.toml $(ENGINE_SOURCES) | .venv/made $(RUST)
	@command -v cc >/dev/null || { echo "nucmon needs a C compiler, as cc." >&2; exit 1; }
	@echo "Building the engine and installing nucmon. The first time takes a few minutes." >&2
	@$(PIP) install --quiet --editable . >&2
	@$(BIN)/python -m compileall -q console plugins >&2  # a fifth of a second off the first screen
	@touch $@

# Every extra, read from its declaration so that installing it does not rebuild the engine.
.venv/tools: pyproject.toml | .venv/installed
	@echo "Installing the test tools." >&2
	@$(BIN)/python -c 'import tomllib; project = tomllib.load(open("$<", "rb"))["project"]; \
		print(*sum(project["optional-dependencies"].values(), []), sep="\n")' \
		| grep -v '^nucmon' >.venv/tools.txt
	@$(PIP) install --quiet --no-compile --requirement .venv/tools.txt >&2
	@touch $@

.PHONY: fuzz stress

fuzz: install
	$(BIN)/python tests/live/fuzzing.py $(ARGS)
	$(BIN)/python bench/growth.py

stress: dev
	$(BIN)/python bench/stress.py $(ARGS)

.PHONY: screenshot

screenshot: dev
	$(BIN)/python tools/screenshot.py
