# SPDX-License-Identifier: GPL-2.0-or-later
# Programs to profile: on this machine, and in an emulated arm64 guest, whose PMU counts
# instructions.

DEMO := $(O)/demo

.PHONY: demo
all: $(O)/wordstats $(O)/lockserver

$(O)/wordstats $(O)/lockserver: $(O)/%: examples/demo/%.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -pthread $(WARNINGS) $(WERROR) -o $@ $<

demo:
	@scripts/setup --for vm
	@$(MAKE) $(SUBMAKE_FLAGS) tool $(DEMO)/wordstats
	@echo "Profiling examples/demo/wordstats.c in an emulated arm64 guest"
	@cd $(DEMO) && "$(CURDIR)/scripts/pmc-vm" --arch arm64 --exact -- \
		pmccollect record -e cycles,instructions:u -- ./wordstats
	@$(O)/pmccollect report -i $(DEMO)/pmc.data --top 10

# Static, because Debian's shared C library has no names for its inner functions.
$(DEMO)/wordstats: examples/demo/wordstats.c
	@mkdir -p $(@D)
	aarch64-linux-gnu-gcc -O2 -g -static -fno-ipa-cp $(WARNINGS) $(WERROR) -o $@ $<
