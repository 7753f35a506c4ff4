PYTHON ?= python3
VENV ?= .venv
FUZZ_SECONDS ?= 300
BIN := $(VENV)/bin
PACKAGES := src generator generated
# An install compiles the kernel. This repeats that if the kernel has since changed or gone.
KERNEL := $(BIN)/python -c 'import dsdlkit.maps' 2>/dev/null || $(BIN)/pip install --quiet --editable .

.PHONY: demo test check generate benchmark fuzz

demo: $(VENV)/installed ## Install, and validate an example
	@$(KERNEL)
	$(BIN)/dsdlkit validate examples/panoptic-map/dataset.yaml

test: $(VENV)/installed-dev ## Install with the development tools, and run the tests
	@$(KERNEL)
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest -q -n auto --dist loadfile

check: $(VENV)/installed-dev ## Lint, format, types, layers, and generated files
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/dsdlkit generate --check

generate: $(VENV)/installed ## Regenerate generated/ from schemas/
	$(BIN)/dsdlkit generate

benchmark: $(VENV)/installed-bench ## Time dsdlkit beside its peers
	@$(KERNEL)
	$(BIN)/python -m benchmarks $(ARGS)

# It has an install of its own, whose kernel is compiled with AddressSanitizer.
fuzz: ## Fuzz what the kernel reads, for FUZZ_SECONDS each. It needs Linux and clang
	$(PYTHON) -m venv build/fuzz
	CC=clang LDSHARED='clang -shared' CFLAGS=-fsanitize=address,fuzzer-no-link \
		build/fuzz/bin/pip install --quiet . atheris pycocotools
	for fuzzer in png kernel; do \
		LD_PRELOAD=$$(echo build/fuzz/lib/*/site-packages/asan_with_fuzzer.so) \
		ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc build/fuzz/bin/python fuzz/$$fuzzer.py \
		-max_total_time=$(FUZZ_SECONDS) -len_control=0 -max_len=600 -artifact_prefix=build/ || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q $(PACKAGES)
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	$(BIN)/python -m compileall -q $(PACKAGES)
	touch $@
