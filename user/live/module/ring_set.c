// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/ring_set.h"

#include "util/pool.h"
#include "workload/supervisor.h"

void ring_set_fini(struct ring_set *set)
{
	pool_free(set->copiers);
	vec_fini(&set->nodes);
	vec_fini(&set->cpus);
}

static void keep_to_node(void *argument, size_t member)
{
	const struct ring_set *set = argument;
	struct cpu_mask mask = { 0 };

	sched_getaffinity(0, sizeof(mask), mask.sets);
	for (size_t cpu = 0; cpu < set->cpus.count; cpu++) {
		if (set->cpus.items[cpu].node != set->nodes.items[member])
			CPU_CLR_S(cpu, sizeof(mask), mask.sets);
	}
	/* With none left this fails, and the thread stays where it may be. */
	sched_setaffinity(0, sizeof(mask), mask.sets);
}

int ring_set_spread(struct ring_set *set, struct error *err)
{
	vec_for_each(cpu, &set->cpus) {
		if (!ids_contain(&set->nodes, cpu->node))
			vec_push(&set->nodes, cpu->node);
	}
	if (set->nodes.count < 2)
		return 0;
	set->copiers = pool_new(set->nodes.count, err);
	if (!set->copiers)
		return error_result(err);
	pool_run(set->copiers, keep_to_node, set);
	return 0;
}

static void copy_node(void *argument, size_t member)
{
	struct ring_set *set = argument;

	vec_for_each(cpu, &set->cpus) {
		if (cpu->packet && (!set->copiers || cpu->node == set->nodes.items[member]))
			ring_take(&cpu->ring, cpu->packet);
	}
}

uint64_t ring_set_drain(struct ring_set *set, uint64_t settled_ns, struct packets *out)
{
	uint64_t watermark_ns = settled_ns;

	/* One thread allocates and frees every packet, so that their memory is used again. */
	vec_for_each(cpu, &set->cpus) {
		if (ring_claim(&cpu->ring, cpu - set->cpus.items, &cpu->packet))
			cpu->watermark_ns = settled_ns;
		watermark_ns = MIN(watermark_ns, cpu->watermark_ns);
		if (cpu->packet)
			packets_add(out, cpu->packet);
	}
	if (set->copiers)
		pool_run(set->copiers, copy_node, set);
	else
		copy_node(set, 0);
	return watermark_ns;
}
