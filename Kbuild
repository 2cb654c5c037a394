# SPDX-License-Identifier: GPL-2.0
obj-m := pmcsample.o

pmcsample-y := $(addprefix kmod/, buffer.o cgroup.o channel.o config.o counters.o cpus.o device.o \
	marks.o pages.o period.o probes.o ratecap.o regions.o sampler.o session.o signal_stack.o \
	stack.o stream.o target.o tracepoints.o unloads.o)
pmcsample-$(CONFIG_X86_64) += kmod/arch/x86_64.o
pmcsample-$(CONFIG_ARM64) += kmod/arch/arm64.o

ccflags-y := -I$(src)/include -I$(src)/kmod

# Tracing the probes would only measure the tracer, and its call sites cost every switch.
ccflags-remove-y := $(CC_FLAGS_FTRACE)
