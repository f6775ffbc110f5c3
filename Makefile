PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint benchmark clean

demo: $(VENV)/.installed
	$(BIN)/skillfit simulate --out demo-results/course.txt --geometry --hidden-splits 1 \
		--steps 12000 --students 120 --kcs 6 --slip 0.12 --item-sd 0.3 --seed 4
	$(BIN)/skillfit afm demo-results/course.txt --out demo-results

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -n auto $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/.installed-benchmark
	$(BIN)/python test/benchmarks/run.py $(ARGS)

clean:
	rm -rf $(VENV) demo-results

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[$*]'
	touch $@
