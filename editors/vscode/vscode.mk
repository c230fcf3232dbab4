# The VS Code extension. Needs Node 22 or later, from .rigs or from PATH.
VSCODE := editors/vscode
VSCODE_NPM := cd $(VSCODE) && PATH="$(CURDIR)/.rigs/conda/bin:$$PATH" npm
VSCODE_SOURCES := $(wildcard $(addprefix $(VSCODE)/,README.md src/*.ts src/*/*.ts webview/* media/*))
VSCODE_MODULES := $(VSCODE)/node_modules/.package-lock.json

.PHONY: vsix lint-vscode

vsix: $(VSCODE)/pi-lsp.vsix

lint-vscode: $(VSCODE_MODULES)
	$(VSCODE_NPM) run --silent lint

$(VSCODE)/pi-lsp.vsix: $(VSCODE_SOURCES) $(VSCODE)/package.json $(VSCODE_MODULES)
	$(VSCODE_NPM) run --silent package

$(VSCODE_MODULES): $(VSCODE)/package-lock.json
	$(VSCODE_NPM) ci --ignore-scripts --no-audit --no-fund --loglevel=error
