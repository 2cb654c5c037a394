// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/run_record.h"

#include <math.h>

#include "model/counter_name.h"
#include "model/metric_names.h"

#define COUNTER_IS_HELPER 4U /* beside its modes */

#define RUN_STROBES 1U
#define RUN_HAS_CONTEXTS 2U
#define RUN_HAS_WAKERS 4U

#define RESULT_FAILED 1U
#define RESULT_HAS_STATUS 2U
#define RESULT_HAS_WHOLE_TALLY 4U
#define RESULT_MEMORY_IS_BOUND 8U

void run_record_put(const struct catalog *catalog, const struct chunk_position *position,
		    byte_vec *out)
{
	const struct run *run = catalog_last_run(catalog);
	auto_vec byte_vec body = { 0 };

	put_varint(&body, position->run);
	put_varint(&body, position->first_run);
	for (size_t table = 0; table < TABLE_KIND_COUNT; table++)
		put_varint(&body, position->table_sizes[table]);
	put_varint(&body, catalog->code.arch);
	put_varint(&body, run->start_ns + 1);
	put_varint(&body, catalog->counters.count);
	vec_for_each(counter, &catalog->counters) {
		put_text(&body, catalog_text(catalog, counter->name));
		put_varint(&body, counter->nanoseconds);
		put_varint(&body, counter->period);
		put_varint(&body, counter->frequency_hz);
	}
	put_varint(&body, run->slot_count);
	for (uint32_t slot = 0; slot < run->slot_count; slot++)
		put_varint(&body, run->slot_counters[slot]);
	put_varint(&body, run->trigger_slots);
	put_varint(&body, run->invalid_slots);
	put_varint(&body, run->lower_bound_slots);
	vec_for_each(counter, &catalog->counters)
		put_varint(&body, counter->modes | (counter->is_helper ? COUNTER_IS_HELPER : 0));
	put_varint(&body, catalog->gaps);
	put_varint(&body, (run->strobes ? RUN_STROBES : 0) |
				  (run->has_contexts ? RUN_HAS_CONTEXTS : 0) |
				  (run->has_wakers ? RUN_HAS_WAKERS : 0));
	for (uint32_t slot = 0; run_rotates(run) && slot < run->slot_count; slot++)
		put_varint(&body, run->slot_sets[slot]);
	put_record(out, RECORD_RUN, &body);
}

static void get_counters(struct bytes *in, struct catalog *catalog, id_vec *indices)
{
	for (uint64_t left = get_below(in, MAX_COUNTERS + 1); left && !in->overrun; left--) {
		struct error ignored;
		int index = catalog_counter(catalog, bytes_string(in), &ignored);

		if (index < 0) {
			in->overrun = true;
			return;
		}
		catalog->counters.items[index].nanoseconds = bytes_varint(in) & 1;
		catalog->counters.items[index].period = bytes_varint(in);
		catalog->counters.items[index].frequency_hz = bytes_varint(in);
		vec_push(indices, index);
	}
}

void chunk_position_get(struct bytes *in, struct chunk_position *position)
{
	position->run = get_below(in, UINT32_MAX);
	position->first_run = get_below(in, UINT32_MAX);
	for (size_t table = 0; table < TABLE_KIND_COUNT; table++)
		position->table_sizes[table] = get_below(in, UINT32_MAX);
}

int run_record_get(struct bytes *in, struct catalog *catalog, struct chunk_position *position,
		   struct run *run, struct error *err)
{
	auto_vec id_vec counters = { 0 };
	uint64_t arch, features;

	chunk_position_get(in, position);
	arch = bytes_varint(in);
	catalog->code.arch = arch <= ARCH_ARM64 ? (enum arch)arch : ARCH_UNKNOWN;
	*run = (struct run){ .elapsed_ns = TIME_UNKNOWN, .end_ns = TIME_UNKNOWN };
	run->start_ns = bytes_varint(in) - 1;
	get_counters(in, catalog, &counters);
	run->slot_count = get_below(in, counters.count + 1);
	if (run->slot_count > MAX_SLOTS)
		return fail(err, E2BIG, "a run has more than %d counters, which is the limit",
			    MAX_SLOTS);
	for (uint32_t slot = 0; slot < run->slot_count && counters.count; slot++)
		run->slot_counters[slot] = counters.items[get_below(in, counters.count)];
	run->trigger_slots = bytes_varint(in);
	run->invalid_slots = bytes_varint(in);
	run->lower_bound_slots = bytes_varint(in);
	for (size_t i = 0; i < counters.count && bytes_left(in); i++) {
		struct counter *counter = &catalog->counters.items[counters.items[i]];
		uint64_t flags = bytes_varint(in);

		counter->modes = flags & MODE_BOTH;
		counter->is_helper = flags & COUNTER_IS_HELPER;
	}
	if (bytes_left(in))
		catalog->gaps |= bytes_varint(in) & GAP_ALL;
	features = bytes_left(in) ? bytes_varint(in) : 0;
	run->strobes = features & RUN_STROBES;
	run->has_contexts = features & RUN_HAS_CONTEXTS;
	run->has_wakers = features & RUN_HAS_WAKERS;
	for (uint32_t slot = 0; slot < run->slot_count && bytes_left(in); slot++)
		run->slot_sets[slot] = (uint32_t)bytes_varint(in);
	return 0;
}

void result_record_put(const struct catalog *catalog, byte_vec *out)
{
	const struct run *run = catalog_last_run(catalog);
	auto_vec byte_vec body = { 0 };
	uint64_t operations;

	memcpy(&operations, &run->operations, sizeof(operations));
	put_varint(&body, (run->failed ? RESULT_FAILED : 0) |
				  (run->has_exit_status ? RESULT_HAS_STATUS : 0) |
				  (run->has_whole_tally ? RESULT_HAS_WHOLE_TALLY : 0) |
				  (run->peak_memory.is_upper_bound ? RESULT_MEMORY_IS_BOUND : 0));
	put_varint(&body, (uint32_t)run->exit_status);
	put_varint(&body, run->elapsed_ns + 1);
	put_varint(&body, operations);
	put_varint(&body, run->throttled);
	put_varint(&body, run->shed_stacks);
	put_varint(&body, run->dropped_marks);
	put_varint(&body, run->unreported_losses);
	for (uint32_t slot = 0; slot < run->slot_count; slot++)
		put_varint(&body, run->totals[slot]);
	put_varint(&body, run->lost_mappings);
	put_varint(&body, run->stretched_periods);
	if (run->hidden_ns || run->peak_memory.bytes)
		put_varint(&body, run->hidden_ns);
	if (run->peak_memory.bytes)
		put_varint(&body, run->peak_memory.bytes);
	put_record(out, RECORD_RESULT, &body);
}

void result_record_get(struct bytes *in, struct run *run)
{
	uint64_t flags = bytes_varint(in), operations;

	run->finished = true;
	run->failed = flags & RESULT_FAILED;
	run->has_exit_status = flags & RESULT_HAS_STATUS;
	run->has_whole_tally = flags & RESULT_HAS_WHOLE_TALLY;
	run->exit_status = (int32_t)bytes_varint(in);
	run->elapsed_ns = bytes_varint(in) - 1;
	operations = bytes_varint(in);
	memcpy(&run->operations, &operations, sizeof(operations));
	if (!isnormal(run->operations) || run->operations < 0)
		run->operations = 0;
	run->throttled = bytes_varint(in);
	run->shed_stacks = bytes_varint(in);
	run->dropped_marks = bytes_varint(in);
	run->unreported_losses = bytes_varint(in);
	for (uint32_t slot = 0; slot < run->slot_count; slot++)
		run->totals[slot] = bytes_varint(in);
	if (!bytes_left(in))
		return;
	run->lost_mappings = bytes_varint(in);
	run->stretched_periods = bytes_varint(in);
	run->hidden_ns = bytes_left(in) ? bytes_varint(in) : 0;
	run->peak_memory.bytes = bytes_left(in) ? bytes_varint(in) : 0;
	run->peak_memory.is_upper_bound = flags & RESULT_MEMORY_IS_BOUND;
}

static void put_facts(const struct facts *facts, uint8_t type, byte_vec *out)
{
	auto_vec byte_vec body = { 0 };

	vec_for_each(fact, &facts->all) {
		put_text(&body, fact->key);
		put_text(&body, fact->value);
	}
	put_record(out, type, &body);
}

void machine_records_put(const struct catalog *catalog, byte_vec *out)
{
	auto_vec byte_vec body = { 0 };

	put_facts(&catalog->facts, RECORD_FACTS, out);
	if (catalog->formulas.all.count)
		put_facts(&catalog->formulas, RECORD_FORMULAS, out);
	vec_for_each(cpu, &catalog->cpus) {
		if (!cpu->described && !cpu->core_type && !cpu->uncounted)
			continue;
		put_varint(&body, cpu - catalog->cpus.items);
		put_varint(&body, cpu->described);
		put_varint(&body, (uint32_t)cpu->core);
		put_varint(&body, (uint32_t)cpu->cache);
		put_varint(&body, (uint32_t)cpu->node);
		put_text(&body, catalog_text(catalog, cpu->core_type));
		put_varint(&body, cpu->uncounted);
	}
	put_record(out, RECORD_CPUS, &body);
}

void facts_record_get(struct bytes *in, struct facts *facts)
{
	while (bytes_left(in)) {
		const char *key = bytes_string(in);

		facts_set(facts, key, "%s", bytes_string(in));
	}
}

void formulas_record_get(struct bytes *in, struct catalog *catalog)
{
	size_t bytes = 0;

	facts_record_get(in, &catalog->formulas);
	vec_for_each(formula, &catalog->formulas.all)
		bytes += strlen(formula->value);
	in->overrun |= bytes > MAX_FORMULA_BYTES;
}

void cpus_record_get(struct bytes *in, struct catalog *catalog)
{
	while (bytes_left(in)) {
		struct cpu_info *cpu = catalog_cpu(catalog, (int32_t)get_below(in, MAX_CPUS));

		cpu->described = bytes_varint(in) & 1;
		cpu->core = (int32_t)bytes_varint(in);
		cpu->cache = (int32_t)bytes_varint(in);
		cpu->node = (int32_t)bytes_varint(in);
		cpu->core_type = catalog_string(catalog, bytes_string(in));
		cpu->uncounted = bytes_varint(in);
	}
}
