// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/grouping.h"

#include "util/alloc.h"

const char *const row_key_names[KEY_COUNT] = {
	[KEY_FUNCTION] = "function",
	[KEY_LINE] = "line",
	[KEY_PC] = "pc",
	[KEY_MODULE] = "module",
	[KEY_THREAD] = "thread",
	[KEY_PROCESS] = "process",
	[KEY_CPU] = "cpu",
	[KEY_DOMAIN] = "domain",
	[KEY_REGION] = "region",
	[KEY_CORE_TYPE] = "core_type",
};

bool grouping_has(const struct grouping *grouping, enum row_key key)
{
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (grouping->keys[i] == key)
			return true;
	}
	return false;
}

void grouping_add(struct grouping *grouping, enum row_key key)
{
	if (!grouping_has(grouping, key))
		grouping->keys[grouping->key_count++] = key;
}

bool grouping_needs_samples(const struct grouping *grouping)
{
	return grouping_has(grouping, KEY_FUNCTION) || grouping_has(grouping, KEY_LINE) ||
	       grouping_has(grouping, KEY_PC) || grouping_has(grouping, KEY_MODULE);
}

struct profile_options grouping_profile_options(const struct grouping *grouping)
{
	return (struct profile_options){
		.stacks = grouping->children && grouping_needs_samples(grouping),
		.only_symbols = grouping_needs_samples(grouping) &&
				!grouping_has(grouping, KEY_LINE) &&
				!grouping_has(grouping, KEY_PC),
		.folds_threads =
			!grouping_has(grouping, KEY_THREAD) && !grouping_has(grouping, KEY_PROCESS),
		.cpus = grouping_has(grouping, KEY_CPU) || grouping_has(grouping, KEY_CORE_TYPE),
	};
}

void grouping_cautions(const struct grouping *grouping, const struct profile *profile,
		       warning_vec *out)
{
	const struct catalog *catalog = profile->catalog;
	bool has_callers = false;

	vec_for_each(entry, &profile->entries)
		has_callers |= catalog->code.stacks.items[entry->owner.stack].depth > 1;
	if (profile->options.stacks && profile->samples && !has_callers)
		vec_push(out,
			 alloc_string("this input has no call stacks, so it shows no callers"));
	if (grouping_needs_samples(grouping) && catalog_has_readings(catalog) &&
	    !catalog->runs.items[0].trigger_slots)
		vec_push(
			out,
			alloc_string(
				"this recording has counts but no samples; use --by thread, cpu, domain or region"));
}

static bool has_data(const struct catalog *catalog, enum row_key key)
{
	bool is_recording = catalog_has_readings(catalog);

	if (key == KEY_THREAD || key == KEY_PROCESS)
		return is_recording || catalog->threads.count > 1;
	if (key == KEY_DOMAIN || key == KEY_REGION)
		return is_recording ||
		       catalog->census.events[key == KEY_DOMAIN ? EVENT_DOMAIN : EVENT_REGION];
	if (key != KEY_CPU && key != KEY_CORE_TYPE)
		return true;
	vec_for_each(cpu, &catalog->cpus) {
		if (cpu->seen && (key == KEY_CPU || cpu->core_type))
			return true;
	}
	return false;
}

int grouping_check(const struct grouping *grouping, const struct catalog *catalog,
		   struct error *err)
{
	for (size_t i = 0; i < grouping->key_count; i++) {
		const char *name = row_key_names[grouping->keys[i]];

		if (!has_data(catalog, grouping->keys[i]))
			return fail(
				err, ENODATA,
				"this %s input does not say which %s a sample is from; choose another --by key",
				catalog->format, name);
	}
	return 0;
}
