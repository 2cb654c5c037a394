// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/topology.h"

#include "util/parse.h"

#define MAX_LIST_LENGTH 4096 /* sysfs gives a page at most */

/* A real feature names each CPU a few times; this bounds the work that a damaged one causes. */
#define MAX_CPU_MENTIONS ((size_t)16 * MAX_CPUS)

struct cpu_lists {
	id_vec cpus; /* of the list read last; first, so that auto_vec releases it */
	struct bytes bytes;
	size_t mentions;
};

/* Read a string such as "0-3,8". False when the feature has no more that make sense. */
static bool read_cpu_list(struct cpu_lists *lists)
{
	const char *text = perf_feature_string(&lists->bytes);

	lists->cpus.count = 0;
	if (lists->bytes.overrun || strlen(text) > MAX_LIST_LENGTH ||
	    (*text && !parse_number_list(text, MAX_CPUS, &lists->cpus)))
		return false;
	lists->mentions += lists->cpus.count;
	return lists->mentions <= MAX_CPU_MENTIONS;
}

void perf_topology_read_cpu_count(struct perf_file *file, struct bytes bytes)
{
	uint32_t count = bytes_u32(&bytes);

	if (count && count <= MAX_CPUS)
		catalog_cpu(file->catalog, (int32_t)count - 1);
}

/* A core or cache is named by its first CPU. Until caches are read, a package counts as one. */
void perf_topology_read_siblings(struct perf_file *file, struct bytes bytes)
{
	auto_vec struct cpu_lists lists = { .bytes = bytes };

	for (uint32_t left = bytes_u32(&lists.bytes); left && read_cpu_list(&lists); left--) {
		vec_for_each(cpu, &lists.cpus)
			catalog_cpu(file->catalog, (int32_t)*cpu)->cache =
				(int32_t)lists.cpus.items[0];
	}
	for (uint32_t left = bytes_u32(&lists.bytes); left && read_cpu_list(&lists); left--) {
		vec_for_each(cpu, &lists.cpus) {
			struct cpu_info *info = catalog_cpu(file->catalog, (int32_t)*cpu);

			info->core = (int32_t)lists.cpus.items[0];
			info->described = true;
		}
	}
}

void perf_topology_read_nodes(struct perf_file *file, struct bytes bytes)
{
	auto_vec struct cpu_lists lists = { .bytes = bytes };

	for (uint32_t left = bytes_u32(&lists.bytes); left; left--) {
		int32_t node = (int32_t)bytes_u32(&lists.bytes);

		bytes_take(&lists.bytes, 2 * sizeof(uint64_t)); /* total and free memory */
		if (!read_cpu_list(&lists))
			return;
		vec_for_each(cpu, &lists.cpus)
			catalog_cpu(file->catalog, (int32_t)*cpu)->node = node;
	}
}

/* The caches come by rising level, so the last one to name a CPU is its last level. */
void perf_topology_read_caches(struct perf_file *file, struct bytes bytes)
{
	auto_vec struct cpu_lists lists = { .bytes = bytes };

	if (bytes_u32(&lists.bytes) != 1) /* version */
		return;
	for (uint32_t left = bytes_u32(&lists.bytes); left; left--) {
		bytes_take(&lists.bytes, 4 * sizeof(uint32_t)); /* level, line size, sets, ways */
		perf_feature_string(&lists.bytes); /* type */
		perf_feature_string(&lists.bytes); /* size */
		if (!read_cpu_list(&lists))
			return;
		vec_for_each(cpu, &lists.cpus)
			catalog_cpu(file->catalog, (int32_t)*cpu)->cache =
				(int32_t)lists.cpus.items[0];
	}
}

void perf_topology_read_core_types(struct perf_file *file, struct bytes bytes)
{
	auto_vec struct cpu_lists lists = { .bytes = bytes };

	for (uint32_t left = bytes_u32(&lists.bytes); left; left--) {
		uint32_t pmu = catalog_string(file->catalog, perf_feature_string(&lists.bytes));

		if (!read_cpu_list(&lists))
			return;
		vec_for_each(cpu, &lists.cpus)
			catalog_cpu(file->catalog, (int32_t)*cpu)->core_type = pmu;
	}
}
