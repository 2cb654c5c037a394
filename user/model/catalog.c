// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/catalog.h"

void catalog_init(struct catalog *catalog)
{
	struct thread unknown = { .pid = PID_UNKNOWN, .tid = PID_UNKNOWN, .last_cpu = CPU_UNKNOWN };

	*catalog = (struct catalog){ .format = "recording" };
	code_init(&catalog->code, &catalog->strings);
	vec_push(&catalog->threads, unknown);
}

void catalog_fini(struct catalog *catalog)
{
	strings_fini(&catalog->strings);
	code_fini(&catalog->code);
	vec_fini(&catalog->counters);
	vec_fini(&catalog->cpus);
	vec_fini(&catalog->runs);
	vec_fini(&catalog->threads);
	vec_fini(&catalog->threads.spare);
	facts_fini(&catalog->facts);
	facts_fini(&catalog->formulas);
	meters_fini(&catalog->meters);
	warnings_fini(&catalog->warnings);
}

int catalog_find_counter(const struct catalog *catalog, const char *name)
{
	for (size_t i = 0; i < catalog->counters.count; i++) {
		if (!strcmp(catalog_counter_name(catalog, i), name))
			return (int)i;
	}
	return -1;
}

int catalog_counter(struct catalog *catalog, const char *name, struct error *err)
{
	int index = catalog_find_counter(catalog, name);

	if (index >= 0)
		return index;
	if (catalog->counters.count == MAX_COUNTERS)
		return fail(err, E2BIG, "more than %d counters, which is the limit", MAX_COUNTERS);
	vec_push(&catalog->counters, (struct counter){ .name = catalog_string(catalog, name) });
	return (int)catalog->counters.count - 1;
}

struct run *catalog_add_run(struct catalog *catalog)
{
	struct run run = { .start_ns = TIME_UNKNOWN,
			   .elapsed_ns = TIME_UNKNOWN,
			   .end_ns = TIME_UNKNOWN };

	vec_push(&catalog->runs, run);
	return catalog_last_run(catalog);
}

uint64_t catalog_elapsed_ns(const struct catalog *catalog)
{
	uint64_t sum = 0;

	vec_for_each(run, &catalog->runs) {
		if (run->elapsed_ns == TIME_UNKNOWN)
			return TIME_UNKNOWN;
		sum += run->elapsed_ns;
	}
	return catalog->runs.count ? sum : TIME_UNKNOWN;
}

struct cpu_info *catalog_cpu(struct catalog *catalog, int32_t cpu)
{
	return vec_slot(&catalog->cpus, cpu);
}

static const struct cpu_info *described_cpu(const struct catalog *catalog, int32_t cpu)
{
	if (cpu < 0 || (size_t)cpu >= catalog->cpus.count || !catalog->cpus.items[cpu].described)
		return NULL;
	return &catalog->cpus.items[cpu];
}

enum migration_class catalog_migration(const struct catalog *catalog, int32_t from, int32_t to)
{
	const struct cpu_info *a = described_cpu(catalog, from), *b = described_cpu(catalog, to);

	if (!a || !b)
		return MIGRATION_UNKNOWN;
	if (a->node != b->node)
		return MIGRATION_REMOTE;
	if (a->core == b->core)
		return MIGRATION_SMT;
	return a->cache == b->cache ? MIGRATION_CACHE : MIGRATION_NODE;
}

const char *migration_class_name(enum migration_class kind)
{
	static const char *const names[MIGRATION_CLASS_COUNT] = {
		[MIGRATION_UNKNOWN] = "unknown",    [MIGRATION_SMT] = "smt_sibling",
		[MIGRATION_CACHE] = "shared_cache", [MIGRATION_NODE] = "same_node",
		[MIGRATION_REMOTE] = "other_node",
	};

	return names[kind];
}

uint64_t catalog_shed_stacks(const struct catalog *catalog)
{
	uint64_t stated = 0;

	vec_for_each(run, &catalog->runs)
		stated += run->shed_stacks;
	/* The first recordings also state those that turned out whole. */
	return catalog->census.shed_stacks ?: stated;
}
