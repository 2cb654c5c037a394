# SPDX-License-Identifier: GPL-2.0
obj-m := pmcsample.o

pmcsample-y := $(addprefix kmod/, borders.o budget.o buffer.o cgroup.o chain.o channel.o config.o \
	counters.o cpus.o device.o goroutine.o marks.o nest.o pages.o period.o probes.o \
	regions.o sampler.o session.o signal_stack.o stack.o stream.o tally.o target.o \
	tracepoints.o unloads.o waits.o)
pmcsample-$(CONFIG_X86_64) += kmod/arch/x86_64.o
pmcsample-$(CONFIG_ARM64) += kmod/arch/arm64.o

ccflags-y := -I$(src)/include -I$(src)/kmod -I$(obj)

# Tracing the probes would only measure the tracer, and its call sites cost every switch.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# What this kernel lacks: kmod/compat/probes.h explains.
pmc_check = LC_ALL=C $(CC) $(filter-out -Wp$(comma)%,$(c_flags)) -w -fsyntax-only -x c
quiet_cmd_pmc_probe = PROBE   $@
      cmd_pmc_probe = $(pmc_check) $(src)/kmod/compat/required.h || exit; { \
	$(pmc_check) $(src)/kmod/compat/probes.h 2>&1 | grep -o '^PMC_LACKS_[A-Z_]*' | sort -u; \
	grep -qsw perf_allow_kernel $(objtree)/Module.symvers || \
		echo PMC_LACKS_PERF_ALLOW_KERNEL_EXPORT; } | sed 's/^/$(pound)define /' >$@

$(obj)/lacks.h: $(src)/kmod/compat/probes.h $(objtree)/include/generated/autoconf.h FORCE
	$(call if_changed,pmc_probe)
$(addprefix $(obj)/,$(pmcsample-y)): $(obj)/lacks.h
targets += lacks.h
