# SPDX-License-Identifier: GPL-2.0-or-later
# Builds the collector. The module, tests, packages and benchmarks are in mk/.

VERSION := 1.0.0
O ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

.PHONY: all tool unit-programs clean FORCE
.DELETE_ON_ERROR:
all: tool
tool: $(O)/pmccollect

include mk/libraries.mk

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wformat-security -Wundef
ALL_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPMCCOLLECT_VERSION='"$(VERSION)"' \
	-Iuser -Iinclude $(LIBRARY_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread $(WARNINGS) $(CFLAGS) $(EXTRA_CFLAGS)
ALL_LDFLAGS = $(if $(STATIC),-static) -Wl,--as-needed $(LDFLAGS) $(EXTRA_LDFLAGS)

SOURCES := $(sort $(shell find user -name '*.c'))
COMMAND_OBJECTS := $(patsubst %.c,$(O)/%.o,$(filter user/cmd/%,$(SOURCES)))
LIBRARY_OBJECTS := $(patsubst %.c,$(O)/%.o,$(filter-out user/cmd/%,$(SOURCES)))
UNIT_PROGRAMS := $(patsubst tests/unit/%.c,$(O)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(patsubst %.c,$(O)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

include $(filter-out mk/libraries.mk,$(sort $(wildcard mk/*.mk)))

# Rewrites $@ only when the text $1 differs, so that what depends on it rebuilds only then.
remember = @mkdir -p $(@D); text='$(subst ','\'',$1)'; \
	[ "$$text" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$text" >$@

$(O)/flags: FORCE
	$(call remember,$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(LIBRARIES))

$(O)/objects: FORCE
	$(call remember,$(LIBRARY_OBJECTS) $(COMMAND_OBJECTS))

# The tests set WERROR. It changes no object, so it is not among the flags that cause a rebuild.
$(O)/%.o: %.c $(O)/flags
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(WERROR) -MMD -MP -c -o $@ $<

$(O)/libpmccollect.a: $(LIBRARY_OBJECTS) $(O)/objects
	@rm -f $@
	$(AR) rcsTP $@ $(LIBRARY_OBJECTS)

$(O)/pmccollect: $(COMMAND_OBJECTS) $(O)/libpmccollect.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

unit-programs: $(UNIT_PROGRAMS)

$(UNIT_PROGRAMS): $(O)/unit/%: $(O)/tests/unit/%.o $(UNIT_HELPERS) $(O)/libpmccollect.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES) -lcunit

clean:
	rm -rf $(O)

-include $(patsubst %.o,%.d,$(COMMAND_OBJECTS) $(LIBRARY_OBJECTS)) $(wildcard $(O)/tests/unit/*.d)
