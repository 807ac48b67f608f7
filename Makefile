PYTHON ?= python$(shell cat .python-version)
ARGS ?= --use_surprise_pursuit
BIN := .venv/bin

.PHONY: install train test

install: .venv/installed

train: .venv/installed
	$(BIN)/python main.py $(ARGS)

test: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[test]'
	touch $@ .venv/installed
