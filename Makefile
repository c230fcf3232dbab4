PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint lint-editors lint-pi-scripts test-peers bench soak types catalogue agreement pictures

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

lint-editors: lint-vscode lint-pi-scripts
	cd editors/nvim && luacheck -q .

# Against Pi's own types, with the VS Code extension's tools and rules.
lint-pi-scripts: export PATH := $(CURDIR)/editors/vscode/node_modules/.bin:$(CURDIR)/.rigs/conda/bin:$(PATH)
lint-pi-scripts: editors/vscode/node_modules/.package-lock.json .rigs/pi
	tsc -p pi_lsp/pi_scripts
	eslint --max-warnings 0 --config editors/vscode/eslint.config.mjs pi_lsp/pi_scripts
	prettier --check --log-level=warn --print-width 120 "pi_lsp/pi_scripts/**/*.ts"

catalogue: .venv/.base
	$(BIN)/python -m pi_lsp.models.catalogue.snapshot $(ARGS)

agreement: .venv/.test .rigs/pi
	$(BIN)/python -m tests.bench.agreement $(ARGS)

test-peers: .venv/.test .venv/.peers rigs vsix
	$(BIN)/pytest -q tests/peers

pictures: .venv/.test .venv/.peers rigs vsix
	$(BIN)/pytest -q tests/peers/pictures.py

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
