# SPDX-License-Identifier: GPL-2.0-or-later
# A real profile on any machine: an emulated arm64 guest has a PMU that counts instructions.

DEMO := $(O)/demo

.PHONY: demo
demo: setup
	@$(MAKE) $(SUBMAKE_FLAGS) all $(DEMO)/wordstats
	@echo "Profiling examples/demo/wordstats.c in an emulated arm64 guest"
	@cd $(DEMO) && "$(CURDIR)/scripts/pmc-vm" --arch arm64 --exact -- \
		pmccollect record -e cycles,instructions:u -- ./wordstats
	@$(O)/pmccollect report -i $(DEMO)/pmc.data --top 10

# Static, because Debian's shared C library has no names for its inner functions.
$(DEMO)/wordstats: examples/demo/wordstats.c
	@mkdir -p $(@D)
	aarch64-linux-gnu-gcc -O2 -g -static -fno-ipa-cp $(WARNINGS) -o $@ $<
