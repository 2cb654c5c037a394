// SPDX-License-Identifier: GPL-2.0-or-later
#include "machine/pmus.h"

#include <dirent.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>

#include "model/event.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define MAX_PROBES 32

static void add_pmu(struct pmus *pmus, const char *folder, const char *name)
{
	auto_free char *type = file_read_text("%s/%s/type", folder, name);
	auto_free char *cpus = file_read_text("%s/%s/cpus", folder, name);
	auto_free char *shared = file_read_text("%s/%s/cpumask", folder, name);
	struct pmu pmu = { .kind = shared ? PMU_SHARED : PMU_OTHER };
	uint64_t number;

	if (!type || !parse_u64(type, &number))
		return;
	if ((cpus || !strcmp(name, "cpu")) && pmus->core_count < MAX_CORE_TYPES) {
		pmu.kind = PMU_CORE;
		pmus->core_count++;
	}
	if (cpus && !parse_number_list(cpus, MAX_CPUS, &pmu.cpus))
		pmu.cpus.count = 0;
	pmu.type = number;
	pmu.name = alloc_string(name);
	pmu.folder = alloc_printf("%s/%s", folder, name);
	vec_push(&pmus->all, pmu);
}

static int compare_pmus(const void *left, const void *right)
{
	const struct pmu *a = left, *b = right;

	return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

void pmus_init(struct pmus *pmus, const char *root)
{
	auto_free char *folder = alloc_printf("%s/sys/bus/event_source/devices", root);
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);

	*pmus = (struct pmus){ 0 };
	for (int i = 0; i < count; i++) {
		add_pmu(pmus, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	vec_sort(&pmus->all, compare_pmus);
}

void pmus_fini(struct pmus *pmus)
{
	vec_for_each(pmu, &pmus->all) {
		free(pmu->name);
		free(pmu->folder);
		vec_fini(&pmu->cpus);
	}
	vec_fini(&pmus->all);
}

const struct pmu *pmus_find(const struct pmus *pmus, const char *name)
{
	vec_for_each(pmu, &pmus->all) {
		if (!strcmp(pmu->name, name))
			return pmu;
	}
	return NULL;
}

int pmus_core_type_of(const struct pmus *pmus, uint32_t cpu)
{
	if (!pmus_are_hybrid(pmus))
		return 0;
	for (size_t type = 0; type < pmus->core_count; type++) {
		if (ids_contain(&pmus->all.items[type].cpus, cpu))
			return (int)type;
	}
	return -1;
}

/* A pinned event on this CPU or, without the privilege for that, on this thread. */
static int open_probe(uint64_t config, int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.size = sizeof(attr),
					.config = config,
					.pinned = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.exclude_guest = 1 };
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

int pmu_free_counters(void)
{
	/* Branch misses have no fixed counter, which would inflate the figure. QEMU lacks them. */
	int count = count_fitting(PERF_COUNT_HW_BRANCH_MISSES);

	return count >= 0 ? count : count_fitting(PERF_COUNT_HW_INSTRUCTIONS);
}
