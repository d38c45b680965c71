# `make check-runtimes`: the tests of each managed runtime, on every version in versions.txt.
# RUNTIMES='python=3.1*' chooses some.
RUNTIMES ?= *
.PHONY: check-runtimes

check-runtimes: all
	BUILD=$(BUILD) PYTHON=$(PYTHON) tests/runtimes/check-versions $(BUILD)/runtimes '$(RUNTIMES)'
