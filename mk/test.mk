# SPDX-License-Identifier: GPL-2.0-or-later
# The tests. docs/testing.md describes them.

# Set-up comes in a make of its own, because reading the makefiles probes for libraries.
SUBMAKE_FLAGS = --no-print-directory -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED ?= unit-programs
FUZZERS := $(patsubst tests/fuzz/%.c,$(O)/fuzzers/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_HELPERS := $(patsubst %.c,$(O)/%.o,$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 300

.PHONY: setup test stress test-drivers test-kernel-ci test-interop test-portable fuzz sanitized \
	fuzzers fuzz-programs

setup:
	@scripts/setup

test: setup
	@$(MAKE) $(SUBMAKE_FLAGS) WERROR=-Werror all
	@$(MAKE) $(SUBMAKE_FLAGS) lint
	@tests/run

stress: setup
	@tests/run stress
	@PMC_TEST_COUNTING_KERNELS="6.1 6.12-rt" tests/run vm/record_exact vm/record_smp

test-drivers: setup
	@tests/run drivers
	@PMC_TEST_KERNEL_ARM64=$$(scripts/build-kernel --arch arm64) tests/run vm/module

test-kernel-ci: setup
	@tests/run kernel

test-interop: setup
	@tests/run interop

test-portable: setup
	@tests/run --verbose portable

fuzz: setup
	@PMC_FUZZ_SECONDS=$(FUZZ_SECONDS) tests/run --verbose fuzz

sanitized:
	@$(MAKE) --no-print-directory O=$(O)/sanitize CFLAGS='-O1 -g' EXTRA_CFLAGS='$(SANITIZERS)' \
		$(SANITIZED)

fuzzers:
	@$(MAKE) --no-print-directory O=$(O)/fuzz CC=clang CFLAGS='-O1 -g' \
		EXTRA_CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' \
		$(if $(FUZZER),$(O)/fuzz/fuzzers/fuzz_$(FUZZER),fuzz-programs)

fuzz-programs: $(FUZZERS)

$(FUZZERS): $(O)/fuzzers/%: $(O)/tests/fuzz/%.o $(FUZZ_HELPERS) $(O)/libpmccollect.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

-include $(wildcard $(O)/tests/fuzz/*.d)
