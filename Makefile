PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint lint-editors test-peers bench soak types

demo: .venv/.base
	@$(BIN)/pi-lsp demo

test: .venv/.test
	$(BIN)/pytest -q -n auto

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

types: .venv/.base
	$(BIN)/python editors/protocol_types.py

lint-editors: lint-vscode
	cd editors/nvim && luacheck -q .

test-peers: .venv/.test .venv/.peers rigs vsix
	$(BIN)/pytest -q tests/peers

soak: .venv/.test .rigs/pi
	KILLS=1000 $(BIN)/pytest -q -n auto tests/peers/test_killed.py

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
include editors/vscode/vscode.mk
