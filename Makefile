# Each target first builds .venv, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable

.PHONY: demo test lint format bench faults constraints

demo: .venv/.product  ## Serve the sample scene and print its matches
	@$(BIN)/python -m cli.demo samples/scene $(ARGS)

test: .venv/.everything  ## ARGS go to pytest
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: .venv/.everything
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

bench: .venv/.everything  ## Time the product beside its peers; ARGS=--help lists the rows
	$(BIN)/python -m lab.bench $(ARGS)

faults: .venv/.everything  ## Upload clips while processes and servers are killed
	$(BIN)/python -m lab.faults $(ARGS)

constraints:  ## Pin what .venv holds now
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev,lab]'
	touch $@ .venv/.product
