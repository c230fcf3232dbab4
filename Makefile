PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint test-peers bench soak

demo: .venv/.base
	@$(BIN)/pi-lsp demo

test: .venv/.test
	$(BIN)/pytest -q -n auto

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-peers: .venv/.test .venv/.peers rigs
	$(BIN)/pytest -q tests/peers

bench: .venv/.test .rigs/pi .rigs/tiktoken
	$(BIN)/python -m tests.bench $(ARGS)

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q --disable-pip-version-check -e .
	@touch $@

.venv/.%: .venv/.base
	$(BIN)/python -m pip install -q --disable-pip-version-check -e ".[$*]"
	@touch $@

include tests/peers/rigs.mk
