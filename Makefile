PYTHON ?= python3
BIN := .venv/bin
# Used on Linux without a GPU. `make run TORCH_INDEX=` asks for the ordinary build of PyTorch.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

# Each worker keeps to one thread, since libraries that spin for a core slow each other several times over.
PYTEST := OMP_NUM_THREADS=1 NABI_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 \
	--dist loadfile --no-loadscope-reorder

.PHONY: install run share format texts test test-full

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

# Only the checks need Node.
node_modules: package-lock.json
	npm ci
	touch $@

format: install node_modules
	$(BIN)/ruff format .
	npm run --silent format

texts: install
	$(BIN)/python -m nabi.locales.updating

test: install node_modules
	command -v chromium || command -v chromium-browser || command -v google-chrome || $(BIN)/playwright install chromium
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check
	npm test --silent
	$(PYTEST) -m "not slow"

test-full: test
	$(PYTEST) -m slow
