# SPDX-License-Identifier: GPL-2.0-or-later
# The table of the vendors' events and metrics, from the kernel's source in KERNEL_TREE, or else
# from Debian's. Without either, everything else still builds.

EVENT_TABLE := $(O)/pmu-events.bin
# Names the KERNEL_TREE of such a table, which a later plain make then leaves alone.
EVENT_ORIGIN := $(O)/pmu-events.origin
KERNEL_ARCHIVE ?= /usr/src/linux-source-6.12.tar.xz
UNPACKED_EVENTS := $(O)/kernel-events

.PHONY: event-table
all: event-table

ifneq ($(KERNEL_TREE),)
event-table:
	@mkdir -p $(O)
	scripts/make-event-table "$(KERNEL_TREE)" $(EVENT_TABLE)
	@realpath "$(KERNEL_TREE)" >$(EVENT_ORIGIN)
else ifeq ($(words $(wildcard $(EVENT_TABLE) $(EVENT_ORIGIN))),2)
event-table:
	@:
else ifeq ($(words $(wildcard $(KERNEL_ARCHIVE) /usr/bin/python3)),2)
event-table: $(EVENT_TABLE)
else
event-table:
	@[ -e $(EVENT_TABLE) ] || echo "Built without the vendors' events and metrics:" \
		"run scripts/setup and make again, or name a kernel's source with KERNEL_TREE=DIR."
endif

$(EVENT_TABLE): scripts/make-event-table $(UNPACKED_EVENTS)/unpacked
	@rm -f $(EVENT_ORIGIN)
	scripts/make-event-table $(UNPACKED_EVENTS) $@

# Unpacking is slow, so the same pass takes the parser that the tests read KTAP with.
$(UNPACKED_EVENTS)/unpacked: $(KERNEL_ARCHIVE) mk/events.mk
	@rm -rf $(@D) && mkdir -p $(@D)
	tar -xf $< -C $(@D) --strip-components=1 --wildcards \
		'*/tools/perf/pmu-events/arch/x86' '*/tools/perf/pmu-events/arch/arm64' \
		'*/tools/testing/kunit'
	@touch $@

# For tests/cli/test_event_tables.py.
$(O)/encode-events: $(O)/tests/lib/encode_events.o $(O)/libpmccollect.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)
