PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo review test lint

demo: .venv/app
	$(BIN)/weedlens demo

review: .venv/app
	$(BIN)/weedlens review

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/app: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

.venv/dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install -e ".[dev]"
	touch $@ .venv/app
