// SPDX-License-Identifier: GPL-2.0-or-later
/* The cores' PMUs: their names, their free counters, and what their interrupts can reach. */
#include "machine/machine_parts.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>

#include "pmu/encoding.h"
#include "util/file.h"
#include "util/scope.h"

#define MAX_PROBES 32

static void read_core_type(struct catalog *catalog, const struct pmu *pmu)
{
	const char *others = facts_get(&catalog->facts, FACT_CORE_TYPES);
	auto_free char *list = file_read_text("%s/cpus", pmu->folder);
	uint32_t name = catalog_string(catalog, pmu->name);

	vec_for_each(cpu, &pmu->cpus)
		catalog_cpu(catalog, (int32_t)*cpu)->core_type = name;
	facts_set(&catalog->facts, FACT_CORE_TYPES, "%s%s%s=%s", others ? others : "",
		  others ? " " : "", pmu->name, list ? list : "");
}

/* A pinned event on this CPU or, without the privilege for that, on this thread. */
static int open_probe(uint64_t config, int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.size = sizeof(attr),
					.config = config,
					.pinned = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	long fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 && errno == EACCES)
		fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return (int)fd;
}

/* How many copies of an event fit at once; -1 if it cannot be opened at all. */
static int count_fitting(uint64_t config)
{
	int fds[MAX_PROBES], opened = 0, fitting = 0, cpu = sched_getcpu();
	uint64_t value;

	while (opened < MAX_PROBES && opened == fitting) {
		fds[opened] = open_probe(config, cpu);
		if (fds[opened] < 0)
			break;
		/* A pinned event that found no counter reads as the end of a file. */
		fitting += read(fds[opened++], &value, sizeof(value)) == sizeof(value);
	}
	for (int i = 0; i < opened; i++)
		close(fds[i]);
	return opened ? fitting : -1;
}

static void count_free_counters(struct catalog *catalog)
{
	/* Branch misses have no fixed counter, which would inflate the figure. QEMU lacks them. */
	int count = count_fitting(PERF_COUNT_HW_BRANCH_MISSES);

	if (count < 0)
		count = count_fitting(PERF_COUNT_HW_INSTRUCTIONS);
	if (count >= 0)
		facts_set(&catalog->facts, FACT_FREE_COUNTERS, "%d", count);
}

static bool overflows_are_nmis(const struct machine *machine)
{
	static const char option[] = "irqchip.gicv3_pseudo_nmi=";
	auto_free char *arguments = NULL;
	const char *value;

	if (machine->catalog->code.arch == ARCH_X86_64)
		return true;
	arguments = machine_text(machine, "/proc/cmdline");
	value = arguments ? strstr(arguments, option) : NULL;
	if (!value)
		return false;
	value += strlen(option);
	return (*value && strchr("1yY", *value)) || !strncmp(value, "on", 2);
}

void machine_read_pmus(struct machine *machine)
{
	struct catalog *catalog = machine->catalog;
	scoped(pmus_fini) struct pmus pmus;

	pmus_init(&pmus, machine->root);
	for (size_t i = 0; i < pmus.core_count; i++)
		machine_add_to_fact(machine, FACT_PMU, pmus.all.items[i].name);
	if (!pmus.core_count)
		facts_set(&catalog->facts, FACT_PMU, "none");
	else if (!*machine->root)
		count_free_counters(catalog);
	for (size_t i = 0; pmus_are_hybrid(&pmus) && i < pmus.core_count; i++)
		read_core_type(catalog, &pmus.all.items[i]);
	facts_set(&catalog->facts, FACT_IRQS_OFF, "%s",
		  pmus.core_count && overflows_are_nmis(machine) ? "on" : "off");
}
