# SPDX-License-Identifier: GPL-2.0-or-later
# Installation, the static binary and the Debian packages.

PREFIX ?= /usr/local
TO := $(DESTDIR)$(PREFIX)
MODULE_SOURCES := Kbuild kmod include
# pmc-vm builds the module for each guest's kernel, and the collector for another architecture.
GUEST_SOURCES := $(MODULE_SOURCES) Makefile mk user scripts
INSTALLED_SCRIPTS := pmc-vm pmc-kernel-gate
DEB_TREE := $(O)/deb/pmccollect-$(VERSION)

# Copies the files and folders $1 into the folder $2, readable by all whatever the umask.
copy_tree = install -d "$2" && tar -c --exclude=__pycache__ --mode=u+w,go-w,a+rX $1 | \
	tar -xpm --no-same-owner -C "$2"

.PHONY: install uninstall static deb

install: tool event-table
	rm -rf "$(TO)/share/pmccollect" "$(TO)/src/pmcsample-$(VERSION)"
	install -D -t "$(TO)/bin" $(O)/pmccollect
	install -D -m 644 -t "$(TO)/include" include/pmcmark.h
	umask 022 && packaging/write-manual $(O)/pmccollect "$(TO)/share/man/man1"
	install -D -m 644 -t "$(TO)/share/doc/pmccollect" $(wildcard README.md docs/*.md)
	install -D -m 644 -t "$(TO)/share/doc/pmccollect/examples" examples/ci/*
	install -D -m 644 packaging/completion.bash \
		"$(TO)/share/bash-completion/completions/pmccollect"
	$(call copy_tree,$(GUEST_SOURCES),$(TO)/share/pmccollect)
	[ ! -e $(EVENT_TABLE) ] || install -m 644 $(EVENT_TABLE) "$(TO)/share/pmccollect"
	find $(GUEST_SOURCES) -type f | sort | xargs cat | sha256sum | cut -c -12 | \
		install -m 644 /dev/stdin "$(TO)/share/pmccollect/installed"
	for name in $(INSTALLED_SCRIPTS); do \
		ln -sf ../share/pmccollect/scripts/$$name "$(TO)/bin/$$name" && \
		ln -sf pmccollect "$(TO)/share/bash-completion/completions/$$name" || exit; \
	done
	$(call copy_tree,$(MODULE_SOURCES),$(TO)/src/pmcsample-$(VERSION))
	sed 's/#MODULE_VERSION#/$(VERSION)/' packaging/dkms.conf | \
		install -m 644 /dev/stdin "$(TO)/src/pmcsample-$(VERSION)/dkms.conf"

uninstall:
	rm -rf "$(TO)/share/pmccollect" "$(TO)/share/doc/pmccollect" "$(TO)/src/pmcsample-$(VERSION)"
	rm -f "$(TO)/include/pmcmark.h" "$(TO)"/share/man/man1/pmccollect-*.1
	for name in pmccollect $(INSTALLED_SCRIPTS); do \
		rm -f "$(TO)/bin/$$name" "$(TO)/share/man/man1/$$name.1" \
			"$(TO)/share/bash-completion/completions/$$name" || exit; \
	done

static: event-table
	@$(MAKE) $(SUBMAKE_FLAGS) O=$(O)/static STATIC=1 tool left-out
	@[ ! -e $(EVENT_TABLE) ] || cp $(EVENT_TABLE) $(O)/static
	@echo "Built $(O)/static/pmccollect"

# The packages take this build's table, which saves unpacking the kernel's source again.
deb: event-table
	@[ -e $(EVENT_TABLE) ] || { echo "The packages must ship the event table." >&2; exit 1; }
	rm -rf $(O)/deb
	$(call copy_tree,$(GUEST_SOURCES) $(wildcard README.md) docs examples packaging,$(DEB_TREE))
	install -D -m 644 -t $(DEB_TREE)/build $(EVENT_TABLE)
	echo "$(abspath $(EVENT_TABLE))" >$(DEB_TREE)/build/$(notdir $(EVENT_ORIGIN))
	cp -r packaging/debian $(DEB_TREE)
	packaging/fill-debian $(DEB_TREE)/debian $(VERSION)
	cd $(DEB_TREE) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	@ls $(O)/deb/*.deb
