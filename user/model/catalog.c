// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/catalog.h"

#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define MAX_WARNINGS 100
#define MAX_FACTS 1024

void catalog_init(struct catalog *catalog)
{
	struct thread unknown = { .pid = PID_UNKNOWN, .tid = PID_UNKNOWN, .last_cpu = CPU_UNKNOWN };

	*catalog = (struct catalog){ .format = "recording" };
	code_init(&catalog->code);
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
	vec_fini(&catalog->spare_threads);
	vec_fini(&catalog->facts);
	vec_fini(&catalog->warnings);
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

int run_slot(const struct run *run, uint32_t counter)
{
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		if (run->slot_counters[slot] == counter)
			return (int)slot;
	}
	return -1;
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

static uint32_t intern_formatted(struct catalog *catalog, const char *format, va_list args)
	printf_like(2, 0);

static uint32_t intern_formatted(struct catalog *catalog, const char *format, va_list args)
{
	auto_free char *text = alloc_vprintf(format, args);

	return catalog_string(catalog, text);
}

void catalog_set_fact(struct catalog *catalog, const char *key, const char *format, ...)
{
	struct fact fact;
	va_list args;

	va_start(args, format);
	fact.value = intern_formatted(catalog, format, args);
	va_end(args);
	fact.key = catalog_string(catalog, key);
	vec_for_each(known, &catalog->facts) {
		if (known->key == fact.key) {
			*known = fact;
			return;
		}
	}
	if (catalog->facts.count < MAX_FACTS)
		vec_push(&catalog->facts, fact);
}

const char *catalog_fact(const struct catalog *catalog, const char *key)
{
	vec_for_each(fact, &catalog->facts) {
		if (!strcmp(catalog_text(catalog, fact->key), key))
			return catalog_text(catalog, fact->value);
	}
	return NULL;
}

void catalog_warn(struct catalog *catalog, const char *format, ...)
{
	uint32_t warning;
	va_list args;

	if (catalog->warnings.count > MAX_WARNINGS)
		return;
	va_start(args, format);
	warning = intern_formatted(catalog, format, args);
	va_end(args);
	vec_for_each(known, &catalog->warnings) {
		if (*known == warning)
			return;
	}
	if (catalog->warnings.count == MAX_WARNINGS)
		warning = catalog_string(catalog, "there are more warnings, which are not shown");
	vec_push(&catalog->warnings, warning);
}

uint32_t catalog_named_frame(struct catalog *catalog, const char *name)
{
	return code_named_frame(&catalog->code, 0, catalog_string(catalog, name));
}

uint32_t catalog_named_stack(struct catalog *catalog, const char *name)
{
	return code_stack_push(&catalog->code, 0, catalog_named_frame(catalog, name));
}

const char *catalog_module_name(const struct catalog *catalog, uint32_t binary)
{
	const struct binary *entry = &catalog->code.binaries.items[binary];

	if (!binary)
		return NULL;
	if (entry->kind == BINARY_KERNEL)
		return NAME_KERNEL;
	return file_base_name(catalog_text(catalog, entry->path));
}
