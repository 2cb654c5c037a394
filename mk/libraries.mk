# SPDX-License-Identifier: GPL-2.0-or-later
# The libraries that the collector links. An optional one defines HAVE_NAME as 1 or 0.

PACKAGES := libdw libelf libzstd zlib liblzma libdeflate libxxhash libRmath
LIBRARY_CPPFLAGS := $(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)
# Debian keeps demangle.h in this folder, and Fedora above it.
LIBRARY_CPPFLAGS += -idirafter $(PKG_CONFIG_SYSROOT_DIR)/usr/include/libiberty
LIBRARIES := $(shell $(PKG_CONFIG) $(if $(STATIC),--static) --libs $(PACKAGES) 2>/dev/null)
LIBRARIES += -lpfm -liberty $(if $(STATIC),-lbz2 -llzma -lz) -lm

# 1 when a program that includes header $1 links with $2, else 0.
can_link = $(shell echo 'int main(void) { return 0; }' | $(CC) $(EXTRA_CFLAGS) $(EXTRA_LDFLAGS) \
	$(if $(STATIC),-static) -include $1 -x c - -o /dev/null $2 2>/dev/null && echo 1 || echo 0)

ifndef HAVE_CAPSTONE
HAVE_CAPSTONE := $(call can_link,capstone/capstone.h,-lcapstone)
endif
ifndef HAVE_EXPAT
HAVE_EXPAT := $(call can_link,expat.h,-lexpat)
endif
ifndef HAVE_LIBIPT
HAVE_LIBIPT := $(call can_link,intel-pt.h,-lipt)
endif
ifndef HAVE_MINIZIP
HAVE_MINIZIP := $(call can_link,minizip/unzip.h,-lminizip -lz)
endif
ifndef HAVE_NCURSES
HAVE_NCURSES := $(call can_link,curses.h,-lncursesw -ltinfo)
endif
LIBRARY_CPPFLAGS += -DHAVE_CAPSTONE=$(HAVE_CAPSTONE) -DHAVE_EXPAT=$(HAVE_EXPAT) -DHAVE_LIBIPT=$(HAVE_LIBIPT) \
	-DHAVE_MINIZIP=$(HAVE_MINIZIP) -DHAVE_NCURSES=$(HAVE_NCURSES)
ifdef STATIC
LIBRARY_CPPFLAGS += -DLINKED_STATICALLY
endif
LIBRARIES += $(if $(filter 1,$(HAVE_CAPSTONE)),-lcapstone) $(if $(filter 1,$(HAVE_EXPAT)),-lexpat) \
	$(if $(filter 1,$(HAVE_LIBIPT)),-lipt) $(if $(filter 1,$(HAVE_NCURSES)),-lncursesw -ltinfo) \
	$(if $(filter 1,$(HAVE_MINIZIP)),-lminizip -lz)

.PHONY: left-out check-libraries
all: left-out
left-out: tool
	@[ $(HAVE_CAPSTONE) = 1 ] || echo "Built without disassembly in annotate: it needs libcapstone-dev."
	@[ $(HAVE_EXPAT) = 1 ] || echo "Built without history and the reader of xctrace exports: they need libexpat1-dev."
	@[ $(HAVE_LIBIPT) = 1 ] || echo "Built without Intel PT packets in dump: they need" \
		"$(if $(STATIC),a build that is not static,libipt-dev)."
	@[ $(HAVE_MINIZIP) = 1 ] || echo "Built without reading .abc files inside archives: it needs libminizip-dev."
	@[ $(HAVE_NCURSES) = 1 ] || echo "Built without browse and top: they need libncurses-dev."

$(O)/flags: | check-libraries
check-libraries:
	@$(PKG_CONFIG) --exists $(PACKAGES) || \
		{ echo "Some of these libraries are missing: $(PACKAGES)." \
			"Run 'scripts/setup --for build'." >&2; exit 1; }
