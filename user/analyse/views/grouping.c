// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/grouping.h"

#include <xxhash.h>

#include "analyse/views/cautions.h"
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
	[KEY_CONTEXT] = "context",
	[KEY_REASON] = "reason",
	[KEY_LOCK] = "lock",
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
	struct split_options split = {
		.threads = grouping_has(grouping, KEY_THREAD),
		.processes = grouping_has(grouping, KEY_PROCESS),
		.cpus = grouping_has(grouping, KEY_CPU) || grouping_has(grouping, KEY_CORE_TYPE),
	};

	return (struct profile_options){
		.stacks = grouping->children && grouping_needs_samples(grouping),
		.children = grouping->children && grouping_needs_samples(grouping),
		.only_symbols = grouping_needs_samples(grouping) &&
				!grouping_has(grouping, KEY_LINE) &&
				!grouping_has(grouping, KEY_PC),
		.folds_threads = !split.threads && !split.processes,
		.cpus = split.cpus,
		.split = split,
	};
}

void grouping_cautions(const struct grouping *grouping, const struct profile *profile,
		       warning_vec *out)
{
	const struct catalog *catalog = profile->catalog;
	bool has_callers = vec_any(entry, &profile->entries,
				   catalog->code.stacks.items[entry->owner.stack].depth > 1);

	if (profile->options.stacks && profile->samples && !has_callers)
		vec_push(out,
			 alloc_string("this input has no call stacks, so it shows no callers"));
	if (profile->options.stacks && catalog->census.events[EVENT_TALLY])
		vec_push(out, alloc_string(CAUTION_CALLERS));
	if (grouping_has(grouping, KEY_CONTEXT) && catalog->census.events[EVENT_TALLY])
		vec_push(
			out,
			alloc_string(
				"the emulator's tally has no contexts, so it is in a row of its own"));
	if (grouping_needs_samples(grouping) && catalog_has_readings(catalog) &&
	    !catalog->runs.items[0].trigger_slots)
		vec_push(
			out,
			alloc_string(
				catalog->gaps & GAP_READINGS ?
					"this recording has counts but no samples; use --by cpu" :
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
	return vec_any(cpu, &catalog->cpus, cpu->seen && (key == KEY_CPU || cpu->core_type));
}

int grouping_check_gaps(const struct grouping *grouping, const struct catalog *catalog,
			bool is_sampled, struct error *err)
{
	for (size_t i = 0; i < grouping->key_count; i++) {
		enum row_key key = grouping->keys[i];

		if (key == KEY_LOCK)
			return fail(
				err, EINVAL,
				"--by lock is a table of its own: use 'report --by lock', with no other key");
		if (key == KEY_REASON && catalog_find_counter(catalog, OFF_CPU_COUNTER) < 0)
			return fail(err, ENODATA,
				    "--by reason needs the waits of 'record --off-cpu'");
		if (catalog->gaps & GAP_MODULE && (key == KEY_DOMAIN || key == KEY_REGION))
			return fail(
				err, ENODATA,
				"--by %s needs the module, and this is measured with perf_event_open: load pmcsample.ko, and measure again",
				row_key_names[key]);
		if (catalog->gaps & GAP_READINGS && !is_sampled &&
		    (key == KEY_THREAD || key == KEY_PROCESS))
			return fail(
				err, ENODATA,
				"--by %s needs root, CAP_PERFMON or kernel.perf_event_paranoid=0 to count; 'record' and 'report' estimate it from samples",
				row_key_names[key]);
	}
	return 0;
}

int grouping_check(const struct grouping *grouping, const struct catalog *catalog,
		   struct error *err)
{
	if (grouping_check_gaps(grouping, catalog, vec_any(run, &catalog->runs, run->trigger_slots),
				err) < 0)
		return error_result(err);
	if (grouping_has(grouping, KEY_CONTEXT) && !catalog_has_contexts(catalog))
		return fail(err, ENODATA,
			    "--by context needs --contexts in every run: measure again with that");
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

void row_keys_fini(struct row_keys *keys)
{
	vec_fini(&keys->places);
	vec_fini(&keys->scopes);
	map_fini(&keys->place_ids);
	map_fini(&keys->scope_ids);
	map_fini(&keys->thread_ids);
	vec_fini(&keys->latest_places);
	vec_fini(&keys->list_of_frame);
	vec_fini(&keys->lists);
}

/* The number of @item among the @count at @items; count + 1 if it is new and must be added. */
static uint32_t number_item(struct map *ids, const void *items, size_t count, const void *item,
			    size_t size)
{
	uint64_t key = XXH3_64bits(item, size);
	uint32_t id;

	for (; count && (id = map_get(ids, key)); key++) {
		if (!memcmp((const char *)items + (id - 1) * size, item, size))
			return id;
	}
	map_set(ids, key, count + 1);
	return count + 1;
}

static void list_place(struct row_keys *keys, const struct row_place *place)
{
	uint32_t *id = vec_slot(&keys->latest_places, place->function);

	if (!*id || memcmp(&keys->places.items[*id - 1], place, sizeof(*place)) != 0)
		*id = number_item(&keys->place_ids, keys->places.items, keys->places.count, place,
				  sizeof(*place));
	if (*id > keys->places.count)
		vec_push(&keys->places, *place);
	vec_push(&keys->lists, *id);
}

static void list_lines(struct row_keys *keys, uint32_t frame, struct row_place place)
{
	auto_vec vec_of(struct location) copies = { 0 };
	const struct location *locations;
	size_t count = symbolizer_locations(keys->functions->symbolizer, frame, true, &locations);

	if (!keys->grouping->children || grouping_has(keys->grouping, KEY_PC)) {
		place.file = locations[0].file;
		place.line = locations[0].line;
		list_place(keys, &place);
		return;
	}
	vec_append(&copies, locations, count);
	vec_for_each(location, &copies) {
		place.function = functions_of_symbol(keys->functions, location->symbol);
		place.file = location->file;
		place.line = location->line;
		list_place(keys, &place);
	}
}

static void list_places(struct row_keys *keys, uint32_t frame)
{
	const struct grouping *grouping = keys->grouping;
	const struct code *code = &keys->functions->catalog->code;
	bool by_pc = grouping_has(grouping, KEY_PC), by_line = grouping_has(grouping, KEY_LINE);
	bool by_function = by_pc || by_line || grouping_has(grouping, KEY_FUNCTION);
	struct row_place place = { 0 };
	const uint32_t *chain;
	size_t count;

	if (grouping_needs_samples(grouping)) {
		uint32_t function = functions_of_frame(keys->functions, frame);

		place.function = by_function ? function : 0;
		place.module = keys->functions->all.items[function].module;
	}
	if (by_pc && code->frames.items[frame].kind != FRAME_NAME) {
		place.has_pc = true;
		place.pc = code_frame_address(code, frame);
	}
	if ((by_pc || by_line) && keys->functions->symbolizer) {
		list_lines(keys, frame, place);
	} else if (by_function && grouping->children) {
		count = functions_at(keys->functions, frame, &chain);
		/* A row's own value is that of the symbol, as without --children. */
		while (count--) {
			place.function = chain[count];
			list_place(keys, &place);
		}
	} else {
		list_place(keys, &place);
	}
}

uint32_t row_keys_add_list(struct row_keys *keys, uint32_t frame)
{
	uint32_t start = keys->lists.count + 1;

	vec_push(&keys->lists, 0);
	list_places(keys, frame);
	keys->lists.items[start - 1] = keys->lists.count - start;
	return *vec_slot(&keys->list_of_frame, frame) = start;
}

/* Entries before and after an exec of the same name are one, and so are those of several runs. */
static uint32_t first_alike(struct row_keys *keys, uint32_t id)
{
	const struct thread *threads = keys->functions->catalog->threads.items,
			    *thread = &threads[id];
	uint64_t key = hash_mix(hash_mix(0, pair_key(thread->comm, thread->generation)),
				pair_key(thread->pid, thread->tid));
	uint32_t known;

	if (!id)
		return 0;
	for (; (known = map_get(&keys->thread_ids, key)); key++) {
		if (threads[known].pid == thread->pid && threads[known].tid == thread->tid &&
		    threads[known].comm == thread->comm &&
		    threads[known].generation == thread->generation)
			return known;
	}
	map_set(&keys->thread_ids, key, id);
	return id;
}

uint32_t row_keys_scope(struct row_keys *keys, const struct owner *owner)
{
	const struct catalog *catalog = keys->functions->catalog;
	struct row_scope scope = { .cpu = CPU_UNKNOWN };
	uint32_t id;

	for (size_t i = 0; i < keys->grouping->key_count; i++) {
		enum row_key key = keys->grouping->keys[i];

		if (key == KEY_THREAD)
			scope.thread = first_alike(keys, owner->thread);
		else if (key == KEY_PROCESS)
			scope.process =
				first_alike(keys, catalog->threads.items[owner->thread].leader);
		else if (key == KEY_CPU)
			scope.cpu = owner->cpu;
		else if (key == KEY_DOMAIN)
			scope.domain = owner->domain;
		else if (key == KEY_REGION)
			scope.region = owner->region;
		else if (key == KEY_CONTEXT)
			scope.context = owner->context;
		else if (key == KEY_REASON)
			scope.reason = owner->reason;
		else if (key == KEY_CORE_TYPE && (size_t)owner->cpu < catalog->cpus.count)
			scope.core_type = catalog->cpus.items[owner->cpu].core_type;
	}
	if (keys->scopes.count && !memcmp(vec_last(&keys->scopes), &scope, sizeof(scope)))
		return keys->scopes.count;
	id = number_item(&keys->scope_ids, keys->scopes.items, keys->scopes.count, &scope,
			 sizeof(scope));
	if (id > keys->scopes.count)
		vec_push(&keys->scopes, scope);
	return id;
}
