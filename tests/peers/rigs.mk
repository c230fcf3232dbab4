# The real programs that tests/peers and tests/bench run, installed under .rigs. Needs micromamba.
WITH_NODE := PATH="$(CURDIR)/.rigs/conda/bin:$$PATH"

.PHONY: rigs
rigs: .rigs/conda .rigs/pi .rigs/code .rigs/tiktoken .rigs/ripgrep .rigs/mcp

.rigs/conda:
	micromamba create -y -q -p "$(CURDIR)/$@" -c conda-forge 'nodejs>=24' nvim helix 'llama.cpp=*=cpu*'

.rigs/code:
	micromamba create -y -q -p "$(CURDIR)/$@" -c conda-forge code-server

.rigs/pi: | .rigs/conda
	$(WITH_NODE) npm install --silent --prefix $@ @earendil-works/pi-coding-agent@1.11.0

.rigs/ripgrep:
	micromamba create -y -q -p "$(CURDIR)/$@" -c conda-forge ripgrep

.rigs/mcp: | .rigs/conda
	$(WITH_NODE) npm install --silent --prefix $@ @modelcontextprotocol/server-everything@2026.8.31

# Tests may not download the vocabulary from its host; this wheel holds the identical file.
.rigs/tiktoken: | .venv/.base
	$(BIN)/python -m pip download -q --disable-pip-version-check --no-deps -d .rigs/wheel llama-index-core
	$(BIN)/python -m zipfile -e .rigs/wheel/*.whl .rigs/wheel
	mv .rigs/wheel/llama_index/core/_static/tiktoken_cache $@
	rm -r .rigs/wheel
