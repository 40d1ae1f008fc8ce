# CMake does the building. This file installs what is missing and names the everyday jobs.
#
#   make         build/posterity and the libraries
#   make mpi     the same, with the module that lets the command run under mpirun
#   make demo    samples the coin example
#   make test    every check: `make lint`, `make test-plain` and `make test-sanitized`
#   make bench   races CmdStan; BENCH="FOLDER --seeds 1" passes arguments to bench/race.py, and skips the rest
#   make test-install  installs the last commit with pip in three ways, building it each time
#   make test-threads  runs the tests of the threaded paths under ThreadSanitizer
#   make fuzz    runs each target of tests/fuzz for FUZZ_SECONDS, under ASan and UBSan
#   make format  lays out the C and Python sources

JOBS ?= $(shell nproc)
BENCH ?=
FUZZ ?= model data fit
FUZZ_SECONDS ?= 600
VENV := build/venv
PYTHON := $(VENV)/bin/python
C_FILES = $(shell find include src tests bench examples -name '*.[ch]' -o -name '*.cpp')
# What the compilation database covers. Headers are checked where they are included.
TIDY_FILES = $(shell find src tests examples -name '*.c' -not -path 'tests/fuzz/*')
CMAKE := cmake -G Ninja --log-level=WARNING
WITH_PYTHON := -DPOSTERITY_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(PYTHON))
PACKAGE := PYTHONPATH=$(abspath build/python)

.PHONY: fuzz all mpi demo test lint test-plain test-sanitized test-threads test-install bench format clean test-tools
.NOTPARALLEL:

all:
	@tools/install-packages build
	@[ -f build/build.ninja ] || $(CMAKE) -B build
	@cmake --build build -j $(JOBS) --target posterity posterity_shared

mpi:
	@tools/install-packages build mpi
	@$(CMAKE) -B build -DPOSTERITY_MPI=ON
	@$(MAKE) --no-print-directory all

demo: all
	build/posterity sample examples/coin.stan --data examples/coin.json --output build/coin-fit --overwrite

test: lint test-plain test-sanitized

$(VENV)/installed: requirements.txt
	@tools/install-packages python
	@echo "Installing the Python tools of requirements.txt into $(VENV)"
	@python3 -m venv $(VENV)
	@$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-compile -r requirements.txt
	@touch $@

test-tools: $(VENV)/installed
	@tools/install-packages build mpi test
	@$(CMAKE) -B build -DPOSTERITY_TESTS=ON -DPOSTERITY_MPI=ON -DPOSTERITY_WERROR=ON $(WITH_PYTHON)

lint: test-tools
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) -m ruff format --check --quiet
	$(PYTHON) -m ruff check --quiet
	$(PYTHON) -m mypy
	@echo clang-tidy; echo $(TIDY_FILES) | xargs -n 8 -P $(JOBS) clang-tidy -p build --quiet --extra-arg=-fno-caret-diagnostics

# $(call run-tests,BUILD_FOLDER)
define run-tests
cmake --build $(1) -j $(JOBS)
ctest --test-dir $(1) -j $(JOBS) --output-on-failure
POSTERITY=$(abspath $(1))/posterity $(PYTHON) -m pytest -q -n $(JOBS)
endef

test-plain: test-tools
	$(call run-tests,build)
	$(PACKAGE) $(PYTHON) -m pytest -q python/tests
	$(PYTHON) -m pytest -q tests/install/test_c_install.py

test-sanitized: test-tools
	@$(CMAKE) -B build/sanitized -DPOSTERITY_TESTS=ON -DPOSTERITY_MPI=ON -DPOSTERITY_SANITIZE=ON
	$(call run-tests,build/sanitized)

THREADED_UNITS := test_api test_callback test_nuts test_ranks test_stats
THREADED_TESTS := $(wildcard $(addprefix tests/test_,threads.py sample.py resume.py discrete.py funnels.py summary.py))

test-threads: test-tools
	@$(CMAKE) -B build/threads -DPOSTERITY_TESTS=ON -DPOSTERITY_SANITIZE_THREADS=ON
	cmake --build build/threads -j $(JOBS) --target posterity $(THREADED_UNITS)
	for name in $(THREADED_UNITS); do build/threads/$$name || exit; done
	POSTERITY=$(abspath build/threads)/posterity $(PYTHON) -m pytest -q $(THREADED_TESTS)

test-install: test-tools
	$(PYTHON) -m pytest -q tests/install/test_pip_install.py

bench: mpi $(VENV)/installed
	@tools/install-packages bench
	@$(PYTHON) -m pip install --quiet --disable-pip-version-check -r bench/requirements.txt
	$(PYTHON) -m bench.race $(BENCH)
	$(if $(BENCH),,$(PYTHON) -m bench.methods)
	$(if $(BENCH),,$(PYTHON) -m bench.large)
	$(if $(BENCH),,$(PYTHON) -m bench.growth)
	@$(CMAKE) -B build $(WITH_PYTHON) && cmake --build build --target python_package
	$(PACKAGE) $(PYTHON) -m bench.python_calls

# Inputs that fail are left in build/fuzz/NAME. A program may rightly ask for much memory or time, so running out of
# either is no finding; the limits have tests of their own.
fuzz:
	@tools/install-packages build fuzz
	@CC=clang CXX=clang++ $(CMAKE) -B build/fuzz -DPOSTERITY_FUZZ=ON -DPOSTERITY_SANITIZE=ON
	cmake --build build/fuzz -j $(JOBS) --target $(addprefix fuzz_,$(FUZZ))
	for name in $(FUZZ); do mkdir -p build/fuzz/$$name/corpus && (cd build/fuzz/$$name && \
	    ../fuzz_$$name -fork=1 -max_total_time=$(FUZZ_SECONDS) -timeout=10 corpus $(CURDIR)/tests/fuzz/seeds/$$name) || exit; done

format: test-tools
	@clang-format -i $(C_FILES)
	$(PYTHON) -m ruff format --quiet

clean:
	rm -rf build
