# SPDX-License-Identifier: GPL-2.0-or-later
# "make lint [FILES='file folder...']". A check that passes leaves a stamp, and runs again
# only when its file changes.

FILES ?= .ci $(filter-out build $(O),$(wildcard *))
LINT := $(O)/lint

.PHONY: lint lint-files
lint:
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync lint-files

ifneq ($(filter lint-files,$(MAKECMDGOALS)),)
ALL_FILES := $(patsubst ./%,%,$(shell find $(FILES) -type f -not -path '*/__pycache__/*'))
scripts_in = $(shell awk 'FNR == 1 && /^\#!.*$1/ { print FILENAME } { nextfile }' \
	$(ALL_FILES) /dev/null)
C_FILES := $(filter %.c,$(ALL_FILES))
KERNEL_FILES := $(foreach file,$(C_FILES),\
	$(if $(filter kmod/%,$(file))$(wildcard $(dir $(file))Kbuild),$(file)))
USER_FILES := $(filter-out $(KERNEL_FILES),$(C_FILES))
SHELL_FILES := $(sort $(filter %.sh %.bash,$(ALL_FILES)) $(call scripts_in,sh$$))
PYTHON_FILES := $(sort $(filter %.py,$(ALL_FILES)) $(call scripts_in,python))

stamps = $(patsubst %,$(LINT)/%.$1,$2)
lint-files: $(call stamps,format,$(filter %.c %.h %.cc %.cpp,$(ALL_FILES))) \
	$(call stamps,tidy,$(USER_FILES)) \
	$(call stamps,tidy-c++,$(filter %.cc %.cpp,$(ALL_FILES))) \
	$(call stamps,tidy-kernel,$(KERNEL_FILES)) \
	$(call stamps,sparse,$(filter user/%,$(USER_FILES))) \
	$(call stamps,shellcheck,$(SHELL_FILES)) \
	$(call stamps,flake8,$(PYTHON_FILES)) \
	$(call stamps,mypy,$(filter-out tests/% scripts/vm/% scripts/gate/%,$(PYTHON_FILES))) \
	$(call stamps,eslint,$(filter %.js,$(ALL_FILES))) \
	$(if $(filter scripts/vm/%,$(PYTHON_FILES)),$(LINT)/scripts/pmc-vm.mypy) \
	$(if $(filter scripts/gate/%,$(PYTHON_FILES)),$(LINT)/scripts/pmc-kernel-gate.mypy) \
	$(if $(filter kmod/%,$(ALL_FILES)),$(LINT)/module.checked)

passed = mkdir -p $(@D) && touch $@
# clang-tidy counts aloud the warnings that it hides in system headers.
tidy = output=$$(clang-tidy --quiet $1 2>&1) || { echo "$$output" >&2; exit 1; }

$(LINT)/%.format: % .clang-format
	@clang-format --dry-run --Werror $< && $(passed)

$(LINT)/%.tidy: % .clang-tidy
	@mkdir -p $(@D) && $(CC) $(ALL_CPPFLAGS) -MM -MP -MT '$@ $(@:.tidy=.sparse)' -MF $@.d $<
	@$(call tidy,$< -- $(ALL_CPPFLAGS) -std=gnu11) && $(passed)

$(LINT)/%.tidy-c++: % .clang-tidy
	@$(call tidy,$< -- -Iinclude -std=gnu++17) && $(passed)

$(LINT)/%.sparse: %
	@sparse -Wsparse-error -Wno-non-pointer-null -D__STDC_NO_VLA__ \
		-gcc-base-dir $$($(CC) -print-file-name=) \
		-multiarch-dir $$($(CC) -print-multiarch) $(ALL_CPPFLAGS) -std=gnu11 $< && $(passed)

$(LINT)/%.shellcheck: %
	@shellcheck $< && $(passed)

$(LINT)/%.flake8: % .flake8
	@/usr/bin/python3 -m flake8 $< && $(passed)

$(LINT)/%.mypy: % $(wildcard scripts/*/*.py)
	@MYPYPATH=scripts /usr/bin/python3 -m mypy --strict --no-error-summary \
		--cache-dir $(LINT)/mypy $< && $(passed)

# A Node.js from elsewhere does not look where Debian keeps eslint's modules.
$(LINT)/%.eslint: % .eslintrc.json
	@NODE_PATH=/usr/share/nodejs eslint --max-warnings 0 $< && $(passed)

# The module is checked against Debian's 6.1 for x86-64, whatever the host runs. Its build comes
# first, since that generates a header.
MODULE_HEADERS := $(wildcard include/*.h kmod/*.h kmod/*/*.h)
$(LINT)/kdir:
	@mkdir -p $(@D) && scripts/pmc-vm --print kdir >$@

KERNEL_ARCH = x86
KERNEL_TARGET = x86_64-linux-gnu
KERNEL_HEADERS = cat $(LINT)/kdir
$(LINT)/%arm64.c.tidy-kernel: KERNEL_ARCH = arm64
$(LINT)/%arm64.c.tidy-kernel: KERNEL_TARGET = aarch64-linux-gnu
$(LINT)/%arm64.c.tidy-kernel: KERNEL_HEADERS = scripts/pmc-vm --arch arm64 --print kdir

$(LINT)/%.tidy-kernel: % .clang-tidy $(MODULE_HEADERS) | $(LINT)/module.checked
	@kdir=$$($(KERNEL_HEADERS)); common=$${kdir%-*}-common; arch=arch/$(KERNEL_ARCH); \
	$(call tidy,$< -- --target=$(KERNEL_TARGET) -std=gnu11 -nostdinc -O2 -w -D__KERNEL__ \
		$(if $(filter scripts/%,$<),,-DMODULE) \
		-DCC_USING_FENTRY -DKBUILD_MODNAME='"lint"' -Iinclude -Ikmod -I$(LINT)/module \
		$(foreach folder,$$arch/include $$arch/include/generated include \
			$$arch/include/uapi $$arch/include/generated/uapi include/uapi \
			include/generated/uapi,-isystem $$common/$(folder) -isystem $$kdir/$(folder)) \
		-include linux/kconfig.h -include linux/compiler_types.h) && $(passed)

$(LINT)/module.checked: Kbuild $(MODULE_HEADERS) $(wildcard kmod/*.c kmod/*/*.c) | $(LINT)/kdir
	@$(MAKE) module O=$(LINT) KDIR=$$(cat $(LINT)/kdir) CROSS_COMPILE=x86_64-linux-gnu- \
		W=1 KCFLAGS=-Werror C=2 CF=-Wsparse-error CONFIG_DEBUG_INFO_BTF_MODULES= && $(passed)

-include $(shell find $(LINT) -name '*.tidy.d' 2>/dev/null)
endif
