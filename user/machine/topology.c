// SPDX-License-Identifier: GPL-2.0-or-later
/* Each group of CPUs is read once, through its first member, and is known by that CPU's number. */
#include "machine/topology.h"

#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define UNGROUPED (-1)
#define MAX_CACHES 16

bool topology_list(id_vec *out, const char *path_format, ...)
{
	auto_free char *path = NULL, *text = NULL;
	va_list args;

	va_start(args, path_format);
	path = alloc_vprintf(path_format, args);
	va_end(args);
	text = file_read_text("%s", path);
	out->count = 0;
	if (text && !parse_number_list(text, MAX_CPUS, out))
		out->count = 0;
	return out->count;
}

static void read_core(const char *root, int32_t cpu, struct catalog *catalog)
{
	auto_vec id_vec siblings = { 0 };

	topology_list(&siblings, "%s" SYS_CPU "/cpu%d/topology/thread_siblings_list", root, cpu);
	vec_push(&siblings, cpu);
	vec_for_each(sibling, &siblings)
		catalog_cpu(catalog, (int32_t)*sibling)->core = cpu;
}

static unsigned int last_level_cache(const char *root, int32_t cpu)
{
	unsigned int last = 0;
	uint64_t highest = 0, level;

	for (unsigned int index = 0; index < MAX_CACHES; index++) {
		auto_free char *text =
			file_read_text("%s" SYS_CPU "/cpu%d/cache/index%u/level", root, cpu, index);

		if (!text || !parse_u64(text, &level))
			break;
		if (level >= highest) {
			highest = level;
			last = index;
		}
	}
	return last;
}

static void read_cache(const char *root, int32_t cpu, struct catalog *catalog)
{
	auto_vec id_vec sharers = { 0 };

	topology_list(&sharers, "%s" SYS_CPU "/cpu%d/cache/index%u/shared_cpu_list", root, cpu,
		      last_level_cache(root, cpu));
	vec_push(&sharers, cpu);
	vec_for_each(sharer, &sharers)
		catalog_cpu(catalog, (int32_t)*sharer)->cache = cpu;
}

static void read_nodes(const char *root, struct catalog *catalog)
{
	auto_vec id_vec nodes = { 0 }, cpus = { 0 };

	topology_list(&nodes, "%s/sys/devices/system/node/online", root);
	vec_for_each(node, &nodes) {
		topology_list(&cpus, "%s/sys/devices/system/node/node%u/cpulist", root, *node);
		vec_for_each(cpu, &cpus)
			catalog_cpu(catalog, (int32_t)*cpu)->node = (int32_t)*node;
	}
}

void topology_read(const char *root, const id_vec *online, struct catalog *catalog)
{
	vec_for_each(cpu, online) {
		struct cpu_info *info = catalog_cpu(catalog, (int32_t)*cpu);

		info->described = true;
		info->core = info->cache = UNGROUPED;
	}
	vec_for_each(number, online) {
		int32_t cpu = (int32_t)*number;

		if (catalog_cpu(catalog, cpu)->core == UNGROUPED)
			read_core(root, cpu, catalog);
		if (catalog_cpu(catalog, cpu)->cache == UNGROUPED)
			read_cache(root, cpu, catalog);
	}
	read_nodes(root, catalog);
}
