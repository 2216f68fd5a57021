PYTHON ?= python3
BIN := .venv/bin
# Used on Linux without a GPU. `make run TORCH_INDEX=` asks for the ordinary build of PyTorch.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

STATIC := nabi/web/static
FORMAT_JS := $(BIN)/js-beautify --indent-size=2 --end-with-newline --brace-style=collapse,preserve-inline
FORMAT_CSS := $(BIN)/css-beautify --indent-size=2 --end-with-newline --space-around-combinator

.PHONY: install run share format test

install: .venv/installed

# Running needs none of the test tools.
.venv/runnable: WANTED := .
.venv/installed: WANTED := .[dev]
.venv/runnable .venv/installed: requirements.txt pyproject.toml
	$(PYTHON) nabi/prerequisites.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m nabi.installing "$(TORCH_INDEX)" --editable "$(WANTED)"
	touch .venv/runnable $@

run: .venv/runnable
	$(BIN)/nabi serve

share: .venv/runnable
	$(BIN)/nabi serve --share

format: install
	$(BIN)/ruff format .
	$(FORMAT_JS) --replace $(STATIC)/*.js nabi/web/bench/*.js
	$(FORMAT_CSS) --replace $(STATIC)/*.css nabi/web/bench/*.css

test: install
	command -v chromium || command -v chromium-browser || command -v google-chrome || $(BIN)/playwright install chromium
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for file in $(STATIC)/*.js nabi/web/bench/*.js; do $(FORMAT_JS) $$file | diff -u $$file - || exit 1; done
	for file in $(STATIC)/*.css nabi/web/bench/*.css; do $(FORMAT_CSS) $$file | diff -u $$file - || exit 1; done
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest
