# SPDX-License-Identifier: GPL-2.0-or-later
# The benchmarks. docs/performance.md describes them.

BENCH_PROGRAMS := $(O)/bench/replay $(O)/bench/synthesize
BENCH_HELPERS := $(patsubst %,$(O)/tests/bench/%.o,big_machine program stages)

.PHONY: bench bench-programs

bench: setup
	@$(MAKE) $(SUBMAKE_FLAGS) tool bench-programs
	@tests/bench/run $(BENCH_FLAGS) $(ROWS)

bench-programs: $(BENCH_PROGRAMS)

$(BENCH_PROGRAMS): $(O)/bench/%: $(O)/tests/bench/%.o $(BENCH_HELPERS) $(O)/libpmccollect.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

-include $(wildcard $(O)/tests/bench/*.d)
