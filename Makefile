# The short way to build and test. On Debian and Ubuntu each target first installs what it lacks.
#
#   make          build/plait and the libraries
#   make demo     make a recording, clean it on the best device, and report on that
#   make test     the tests, the comparisons with SciPy included
#   make test-devices  the slower ones: on emulated GPUs, and with the vendors' compilers
#   make matrix   the suites and the main job on every device of this machine, as one table
#   make fuzz     libFuzzer on each parser, for FUZZ_SECONDS
#   make bench    each figure beside its peer
#   make figures  the manual's tables and chart, from bench/results
#   make interface  the lists in tests/interface, after an addition to the public interface

BUILD ?= build
CMAKE_OPTIONS ?=
FUZZ_SECONDS ?= 300
JOBS ?= $(shell nproc)
PYTHON := .deps/python/bin/python
CTEST = ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
EMULATED := 'hip-mock|lavapipe|oclgrind|vendors'

export PLAIT_BUILD := $(abspath $(BUILD))
export PLAIT_TEST_DATA ?= $(abspath $(wildcard ../shared/data))
MAKEFLAGS += --no-print-directory

.PHONY: all tests demo test test-devices matrix fuzz interface bench figures clean

all:
	@scripts/setup build
	cmake -S . -B $(BUILD) --log-level=NOTICE $(CMAKE_OPTIONS)
	cmake --build $(BUILD) --parallel $(JOBS)

tests:
	@scripts/setup test
	@$(MAKE) all CMAKE_OPTIONS='-DPLAIT_BUILD_TESTS=ON $(CMAKE_OPTIONS)'

demo: all
	@mkdir -p $(BUILD)/demo/raw $(BUILD)/demo/out
	$(BUILD)/plait devices
	$(BUILD)/plait synth $(BUILD)/demo/raw/rec.ap.bin --force
	$(BUILD)/plait run $(BUILD)/demo/raw/rec.ap.bin $(BUILD)/demo/out/clean.ap.bin \
	    bandpass:300,6000 cmr whiten --force --report $(BUILD)/demo/report.html

test: tests
	@scripts/setup python
	$(CTEST) --label-exclude $(EMULATED)
	$(PYTHON) -m pytest -q --numprocesses $(JOBS)

test-devices: tests
	$(CTEST) --label-regex $(EMULATED)

matrix: tests
	python3 tests/matrix.py

fuzz:
	@scripts/setup build test fuzz
	cmake -S . -B build-fuzz --log-level=NOTICE -DPLAIT_BUILD_TESTS=ON -DCMAKE_C_COMPILER=clang \
	    -DPLAIT_SANITIZE=address,undefined,fuzzer-no-link -DCMAKE_BUILD_TYPE=None \
	    '-DCMAKE_C_FLAGS=-O1 -gline-tables-only'
	cmake --build build-fuzz --parallel $(JOBS) --target plait-cli plait-fuzz
	tests/fuzz/run build-fuzz $(FUZZ_SECONDS) $(FUZZ)

interface: all
	@scripts/setup python
	PYTHONPATH=python:tests/python $(PYTHON) -m package.interface

bench: all
	@scripts/setup python
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(PYTHON) bench/main.py $(BENCH)

figures:
	python3 bench/draw.py

clean:
	rm -rf $(BUILD)
