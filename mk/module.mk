# SPDX-License-Identifier: GPL-2.0-or-later
# The module, for the kernel whose headers are in KDIR.

KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: module
all: module

ifeq ($(wildcard $(KDIR)/Makefile),)
module:
	@echo "Built without pmcsample.ko: no kernel headers in $(KDIR). Install them, or set KDIR."
else
# kbuild has an O of its own, so ours must not reach it.
module: MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))

# Before 6.13 kbuild writes beside the sources, so it works on links to them.
module:
	@mkdir -p $(O)/module
	@find $(O)/module -type l -delete
	@cp -rs "$(CURDIR)/Kbuild" "$(CURDIR)/kmod" "$(CURDIR)/include" $(O)/module
	env -u O $(MAKE) -C $(KDIR) M=$(abspath $(O)/module) modules
	@cp -u $(O)/module/pmcsample.ko $(O)/pmcsample.ko
endif
