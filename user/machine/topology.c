// SPDX-License-Identifier: GPL-2.0-or-later
/* Each group of CPUs is read once, through its first member, and is known by that CPU's number. */
#include "machine/machine_parts.h"

#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define UNGROUPED (-1)
#define MAX_CACHES 16

static void read_core(struct machine *machine, int32_t cpu)
{
	auto_vec id_vec siblings = { 0 };

	machine_list(machine, &siblings, SYS_CPU "/cpu%d/topology/thread_siblings_list", cpu);
	vec_push(&siblings, cpu);
	vec_for_each(sibling, &siblings)
		catalog_cpu(machine->catalog, (int32_t)*sibling)->core = cpu;
}

static unsigned int last_level_cache(const struct machine *machine, int32_t cpu)
{
	unsigned int last = 0;
	uint64_t highest = 0, level;

	for (unsigned int index = 0; index < MAX_CACHES; index++) {
		auto_free char *text = file_read_text("%s" SYS_CPU "/cpu%d/cache/index%u/level",
						      machine->root, cpu, index);

		if (!text || !parse_u64(text, &level))
			break;
		if (level >= highest) {
			highest = level;
			last = index;
		}
	}
	return last;
}

static void read_cache(struct machine *machine, int32_t cpu)
{
	auto_vec id_vec sharers = { 0 };

	machine_list(machine, &sharers, SYS_CPU "/cpu%d/cache/index%u/shared_cpu_list", cpu,
		     last_level_cache(machine, cpu));
	vec_push(&sharers, cpu);
	vec_for_each(sharer, &sharers)
		catalog_cpu(machine->catalog, (int32_t)*sharer)->cache = cpu;
}

static void read_nodes(struct machine *machine)
{
	auto_vec id_vec nodes = { 0 }, cpus = { 0 };

	machine_list(machine, &nodes, "/sys/devices/system/node/online");
	vec_for_each(node, &nodes) {
		machine_list(machine, &cpus, "/sys/devices/system/node/node%u/cpulist", *node);
		vec_for_each(cpu, &cpus)
			catalog_cpu(machine->catalog, (int32_t)*cpu)->node = (int32_t)*node;
	}
}

void machine_read_topology(struct machine *machine)
{
	auto_free char *online = machine_text(machine, SYS_CPU "/online");

	if (!online || !parse_number_list(online, MAX_CPUS, &machine->online))
		return;
	facts_set(&machine->catalog->facts, FACT_CPUS, "%s", online);
	vec_for_each(cpu, &machine->online) {
		struct cpu_info *info = catalog_cpu(machine->catalog, (int32_t)*cpu);

		info->described = true;
		info->core = info->cache = UNGROUPED;
	}
	vec_for_each(number, &machine->online) {
		int32_t cpu = (int32_t)*number;

		if (catalog_cpu(machine->catalog, cpu)->core == UNGROUPED)
			read_core(machine, cpu);
		if (catalog_cpu(machine->catalog, cpu)->cache == UNGROUPED)
			read_cache(machine, cpu);
	}
	read_nodes(machine);
}
