PYTHON_VERSION := $(shell cat .python-version)
# The interpreter of .venv. If this one does not start, uv finds or downloads one of that version.
PYTHON ?= python$(PYTHON_VERSION)
CONFIG ?=
# A script that times the yardstick, if one comes with the recordings. Otherwise benchmarks/front_end.py does.
BASELINE ?= $(if $(AVLIVE_DATA),$(wildcard $(AVLIVE_DATA)/../bench/baseline.py))
# A directory of pretrained networks, if one comes with the recordings. Otherwise the benchmark fetches the hub's.
NETWORKS ?= $(if $(AVLIVE_DATA),$(wildcard $(AVLIVE_DATA)/../models))
BIN := .venv/bin
# Modules and not their scripts, whose first line holds the checkout's path. -P keeps its folders off sys.path.
RUN := $(BIN)/python -P -m
INSTALL := $(RUN) pip install --quiet --constraint envs/requirements.txt --editable
READY := .venv/ready
TOOLS := .venv/tools-ready
PEERS := .venv-peers
UV := .venv-uv/bin/uv

.PHONY: study install test test-slow lint bench results crosscheck config docs pins

study: $(READY)
	$(RUN) avlive run $(ARGS) $(if $(CONFIG),--configfile "$(CONFIG)")

install: $(READY)

test: $(TOOLS)
	$(RUN) pytest -n auto --dist loadgroup -m "not slow"

test-slow: $(TOOLS)
	$(RUN) pytest -n auto --dist loadgroup -m slow

lint: $(TOOLS)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) snakefmt --check Snakefile rules
	$(RUN) snakemake --lint

bench: $(TOOLS) $(PEERS)/ready
	$(BIN)/python benchmarks/bench.py --peers $(PEERS)/bin/python $(if $(BASELINE),--baseline "$(BASELINE)") \
		$(if $(NETWORKS),--networks "$(NETWORKS)") $(ARGS)

results: $(READY)
	$(BIN)/python benchmarks/write_manifests.py
	$(BIN)/python benchmarks/write_results.py $(ARGS)

crosscheck: $(TOOLS) $(PEERS)/ready
	$(BIN)/python benchmarks/crosscheck.py $(PEERS)/bin/python

config: $(READY)
	$(BIN)/python tools/write_config.py config.yaml

docs: $(READY)
	$(BIN)/python tools/write_command_reference.py docs/commands.md

pins: $(UV)
	$(UV) pip compile pyproject.toml --extra dev --universal --python-version $(PYTHON_VERSION) --upgrade --quiet \
		--no-header --no-annotate --output-file envs/requirements.txt
	$(MAKE) $(TOOLS)
	$(BIN)/python tools/write_conda_environment.py envs/avlive.yaml

# Started outside the checkout, where .python-version would make pyenv refuse a version that it lacks.
$(UV):
	checkout=$$PWD && cd / && python3 -m venv "$$checkout/.venv-uv"
	.venv-uv/bin/python -m pip install --quiet uv

$(BIN)/pip: .python-version
	"$(PYTHON)" -m venv --clear .venv 2> /dev/null || \
		{ $(MAKE) $(UV) && $(UV) run --no-project --isolated --python $(PYTHON_VERSION) python -m venv --clear .venv; }

# Every job is a new process, and without bytecode its imports take twice as long.
$(READY): $(BIN)/pip pyproject.toml envs/requirements.txt
	$(INSTALL) .
	$(RUN) compileall -q src
	touch $@

$(TOOLS): $(READY)
	$(INSTALL) ".[dev]"
	touch $@

# Bob's pinned dependencies have no builds for a later Python.
$(PEERS)/ready: benchmarks/peers.txt | $(UV)
	$(UV) run --no-project --isolated --python 3.11 python -m venv --clear $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	touch $@
