// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/samples.h"

#include "import/perf/switches.h"

#define MAX_DETAIL_SIZE 1024

void perf_samples_fini(struct perf_samples *samples)
{
	perf_stacks_fini(&samples->stacks);
	map_fini(&samples->cgroup_paths);
	vec_fini(&samples->domains);
	map_fini(&samples->count_slots);
	vec_fini(&samples->last_counts);
	vec_fini(&samples->values);
}

static const struct tracepoint *tracepoint_of(const struct perf_file *file,
					      const struct perf_attr *attr)
{
	if (attr->type != PERF_TYPE_TRACEPOINT)
		return NULL;
	return tracepoints_find(&file->tracepoints, attr->config);
}

/* Dummy events carry only mappings and the like, and an AUX event's data is not in samples. */
static bool takes_samples(const struct perf_file *file, const struct perf_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE)
		return attr->config != PERF_COUNT_SW_DUMMY;
	return attr->type < PERF_TYPE_MAX || attr->type != file->aux_pmu;
}

int perf_declare_counters(struct perf_file *file, struct error *err)
{
	if (file->counters_declared)
		return 0;
	file->counters_declared = true;
	for (size_t i = 0; i < file->attrs.list.count; i++) {
		struct perf_attr *attr = &file->attrs.list.items[i];
		const struct tracepoint *tracepoint = tracepoint_of(file, attr);

		if (!attr->name && i < file->names_by_position.count)
			attr->name = file->names_by_position.items[i];
		if (!attr->name && tracepoint)
			attr->name = tracepoint->name;
		if (takes_samples(file, attr) && perf_attr_counter(attr, file->catalog, err) < 0)
			return error_result(err);
	}
	return 0;
}

static int add_value(struct perf_samples *samples, const struct perf_file *file,
		     struct perf_attr *attr, uint64_t value, struct error *err)
{
	int counter = perf_attr_counter(attr, file->catalog, err);

	if (counter < 0)
		return counter;
	vec_push(&samples->values, (struct sample_value){ counter, value });
	return 0;
}

/* Counts are cumulative. One that falls has started afresh, because a tid was used again. */
static uint64_t count_since_last(struct perf_samples *samples, uint64_t key, uint64_t count)
{
	uint32_t slot = map_number(&samples->count_slots, key) - 1;
	uint64_t last = *vec_slot(&samples->last_counts, slot);

	samples->last_counts.items[slot] = count;
	return count >= last ? count - last : count;
}

/* Add one member of a group's counts. If those come without ids, @index says which event it is. */
static int add_count(struct perf_samples *samples, const struct perf_file *file,
		     const struct perf_fields *fields, size_t index, uint64_t count,
		     struct bytes *rest, struct error *err)
{
	const struct perf_attrs *attrs = &file->attrs;
	const struct perf_attr *leader = &attrs->list.items[fields->attr];
	struct perf_attr *attr = index < attrs->list.count ? &attrs->list.items[index] : NULL;
	uint64_t key;

	if (leader->read_format & PERF_FORMAT_ID) {
		key = bytes_u64(rest);
		attr = perf_attrs_find(attrs, key) ?: attr;
	} else {
		key = hash_mix(hash_mix(0, pair_key(index, fields->cpu)), fields->id);
	}
	if (leader->read_format & FORMAT_LOST)
		bytes_u64(rest);
	/* An inherited event counts for each thread apart, under one id. */
	if (perf_attr_has(leader, ATTR_INHERIT))
		key = hash_mix(hash_mix(0, key), fields->tid);
	if (!attr || !takes_samples(file, attr))
		return 0;
	return add_value(samples, file, attr, count_since_last(samples, key, count), err);
}

static int add_counts(struct perf_samples *samples, const struct perf_file *file,
		      const struct perf_fields *fields, struct bytes counts, struct error *err)
{
	uint64_t format = file->attrs.list.items[fields->attr].read_format;
	uint64_t first = bytes_u64(&counts); /* the number of members, or the one count */

	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		bytes_u64(&counts);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		bytes_u64(&counts);
	if (!(format & PERF_FORMAT_GROUP))
		return add_count(samples, file, fields, fields->attr, first, &counts, err);
	for (size_t member = 0; member < first && bytes_left(&counts); member++) {
		uint64_t count = bytes_u64(&counts);

		if (add_count(samples, file, fields, fields->attr + member, count, &counts, err))
			return error_result(err);
	}
	return 0;
}

static int emit_domain(struct perf_samples *samples, struct perf_emitter *emitter,
		       const struct perf_fields *fields, struct error *err)
{
	struct event event = perf_fields_event(fields, EVENT_DOMAIN);

	event.domain = map_get(&samples->cgroup_paths, fields->cgroup);
	if (fields->cpu != CPU_UNKNOWN) {
		if (*vec_slot(&samples->domains, fields->cpu) == event.domain)
			return 0;
		samples->domains.items[fields->cpu] = event.domain;
	}
	return perf_emit(emitter, &event, err);
}

static int emit_payload(struct perf_samples *samples, struct perf_emitter *emitter,
			const struct tracepoint *tracepoint, const struct perf_fields *fields,
			struct bytes payload, struct error *err)
{
	const struct perf_file *file = emitter->file;
	const char *name = catalog_text(file->catalog, tracepoint->name);
	struct event event = perf_fields_event(fields, EVENT_NAMED);
	bool is_waking = !strcmp(name, "sched:sched_waking");
	char detail[MAX_DETAIL_SIZE];

	if (emitter->source->options->wants_named) {
		tracepoint_describe(tracepoint, file->catalog, payload, detail, sizeof(detail));
		if (perf_emit_named(emitter, event, name, detail, err))
			return error_result(err);
	}
	if (!strcmp(name, "sched:sched_switch") && !file->attrs.has_switch_records)
		return perf_translate_sched_switch(emitter, tracepoint, event, payload, err);
	/* Where both are recorded, sched_wakeup repeats the sched_waking before it. */
	samples->has_waking |= is_waking;
	if (is_waking || !strcmp(name, "sched:sched_wakeup_new") ||
	    (!strcmp(name, "sched:sched_wakeup") && !samples->has_waking))
		return perf_translate_wakeup(emitter, tracepoint, event, payload, err);
	return 0;
}

int perf_translate_sample(struct perf_samples *samples, struct perf_emitter *emitter,
			  const struct perf_record *record, const struct perf_fields *fields,
			  struct error *err)
{
	struct perf_file *file = emitter->file;
	struct perf_attr *attr = &file->attrs.list.items[fields->attr];
	const struct tracepoint *tracepoint = tracepoint_of(file, attr);
	struct event event = perf_fields_event(fields, EVENT_SAMPLE);
	struct raw_stack raw;

	samples->values.count = 0;
	if (perf_declare_counters(file, err) ||
	    (fields->read.size ?
		     add_counts(samples, file, fields, body_part_bytes(record, fields->read), err) :
		     add_value(samples, file, attr, fields->period, err)) ||
	    (fields->cgroup && emit_domain(samples, emitter, fields, err)))
		return error_result(err);
	event.sample.values = samples->values.items;
	event.sample.value_count = samples->values.count;
	perf_stacks_read(&samples->stacks, file->catalog, attr, record, fields, &raw);
	event.stack = (struct call_stack){ .raw = &raw,
					   .pc = fields->ip,
					   .sp = samples->stacks.piece.address };
	if (perf_emit(emitter, &event, err))
		return error_result(err);
	if (!tracepoint || !fields->payload.size)
		return 0;
	return emit_payload(samples, emitter, tracepoint, fields,
			    body_part_bytes(record, fields->payload), err);
}
