// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/vendor_tables.h"

#include "pmu/vendor_file.h"
#include "util/alloc.h"
#include "util/scope.h"

struct loaded_part {
	char *cpu_id;
	enum vendor_part part;
	struct vendor_block block;
};

/* A view of that part's texts. Each is read once, since "list" looks up thousands of names. */
static int load(const char *cpu_id, enum vendor_part part, text_vec *fields, struct error *err)
{
	static vec_of(struct loaded_part) loaded;
	struct vendor_block block;

	vec_for_each(known, &loaded) {
		if (known->part == part && !strcmp(known->cpu_id, cpu_id)) {
			*fields = known->block.fields;
			return 0;
		}
	}
	if (vendor_file_read(cpu_id, part, &block, err) < 0)
		return error_result(err);
	vec_push(&loaded, (struct loaded_part){ alloc_string(cpu_id), part, block });
	*fields = block.fields;
	return 0;
}

int vendor_metrics(const char *cpu_id, vendor_metric_vec *out, struct error *err)
{
	text_vec fields = { 0 };

	if (load(cpu_id, VENDOR_METRICS, &fields, err) < 0)
		return error_result(err);
	for (size_t i = 0; i < fields.count; i += VENDOR_FIELDS) {
		const char **at = fields.items + i;

		vec_push(out, (struct vendor_metric){ at[0], at[1], at[2], at[3], at[4], at[5] });
	}
	return 0;
}

static struct vendor_event event_at(const char **at)
{
	return (struct vendor_event){ at[0], at[1], at[2], at[3], at[4], at[5] };
}

static int add_events(const char *cpu_id, enum vendor_part part, vendor_event_vec *out,
		      struct error *err)
{
	text_vec fields = { 0 };

	if (load(cpu_id, part, &fields, err) < 0)
		return error_result(err);
	for (size_t i = 0; i < fields.count; i += VENDOR_FIELDS)
		vec_push(out, event_at(fields.items + i));
	return 0;
}

int vendor_core_events(const char *cpu_id, vendor_event_vec *out, struct error *err)
{
	return add_events(cpu_id, VENDOR_CORE_EVENTS, out, err);
}

int vendor_uncore_events(const char *cpu_id, vendor_event_vec *out, struct error *err)
{
	return add_events(cpu_id, VENDOR_UNCORE_EVENTS, out, err);
}

/* With a @pmu, pass over the events of the other types of core. */
static int find_event(const char *cpu_id, enum vendor_part part, const struct pmu *pmu,
		      const char *name, struct vendor_event *out, struct error *err)
{
	text_vec fields = { 0 };
	int result = load(cpu_id, part, &fields, err);

	if (result < 0)
		return vendor_table_is_absent(result) ? 0 : result;
	for (size_t i = 0; i < fields.count; i += VENDOR_FIELDS) {
		struct vendor_event event = event_at(fields.items + i);

		if (!strcasecmp(event.name, name) && (!pmu || vendor_event_is_for(&event, pmu))) {
			*out = event;
			return 1;
		}
	}
	return 0;
}

int vendor_find_core_event(const struct pmu *pmu, const char *name, struct vendor_event *out,
			   struct error *err)
{
	auto_free char *cpu_id = vendor_cpu_id_of(pmu);

	return find_event(cpu_id, VENDOR_CORE_EVENTS, pmu, name, out, err);
}

int vendor_find_uncore_event(const char *cpu_id, const char *name, struct vendor_event *out,
			     struct error *err)
{
	return find_event(cpu_id, VENDOR_UNCORE_EVENTS, NULL, name, out, err);
}

int vendor_table_check(const struct pmu *pmu, struct error *err)
{
	auto_free char *cpu_id = vendor_cpu_id_of(pmu);
	text_vec fields;

	return load(cpu_id, VENDOR_CORE_EVENTS, &fields, err);
}
