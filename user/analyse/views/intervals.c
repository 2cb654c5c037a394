// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/intervals.h"

#include "util/alloc.h"

void intervals_init(struct intervals *intervals, const struct grouping *grouping,
		    struct functions *functions)
{
	*intervals = (struct intervals){ .keys = { .grouping = grouping, .functions = functions } };
}

void intervals_forget(struct intervals *intervals)
{
	vec_for_each(row, &intervals->rows) {
		vec_fini(&row->values);
		free(row->meters);
	}
	intervals->rows.count = 0;
}

void intervals_fini(struct intervals *intervals)
{
	vec_append(&intervals->rows, intervals->open.items, intervals->open.count);
	intervals_forget(intervals);
	vec_fini(&intervals->rows);
	row_keys_fini(&intervals->keys);
	vec_fini(&intervals->open);
	map_fini(&intervals->open_ids);
}

void intervals_add(struct intervals *intervals, const struct window *window)
{
	struct owner owner = { .thread = window->thread,
			       .cpu = window->cpu,
			       .domain = window->domain,
			       .region = window->region,
			       .context = window->context };
	struct interval_row *row;
	uint32_t scope, index;

	intervals->has_lost |= window->lost;
	if (window->lost)
		return;
	scope = row_keys_scope(&intervals->keys, &owner);
	index = map_number(&intervals->open_ids, scope) - 1;
	row = vec_slot(&intervals->open, index);
	row->scope = intervals->keys.scopes.items[scope - 1];
	row->busy_ns += window->end_ns - window->start_ns;
	for (size_t slot = 0; slot < window->slot_count; slot++)
		*vec_slot(&row->values, slot) += window->values[slot];
}

static int compare_rows(const void *left, const void *right)
{
	const struct interval_row *a = left, *b = right;

	return ORDER(a->scope.cpu, b->scope.cpu) ?: ORDER(b->values.items[0], a->values.items[0]);
}

static double *meter_rises(struct intervals *intervals, const meter_vec *meters, uint32_t run)
{
	double *rises = alloc_zeroed(meters->count, sizeof(*rises));

	for (size_t i = 0; i < meters->count; i++) {
		double now = meter_so_far(&meters->items[i], run);

		rises[i] = now - (run == intervals->last_run ? intervals->last_meters[i] : 0);
		intervals->last_meters[i] = now;
	}
	return rises;
}

void intervals_close(struct intervals *intervals, uint64_t time_ns)
{
	const struct catalog *catalog = intervals->keys.functions->catalog;
	uint32_t run = catalog->runs.count - 1;
	uint64_t end_ns = time_ns - catalog->runs.items[run].start_ns;
	uint64_t start_ns = run == intervals->last_run ? intervals->last_end_ns : 0;
	uint64_t busy_ns = catalog->runs.items[run].busy_ns;
	uint64_t earlier_busy_ns = run == intervals->last_run ? intervals->last_busy_ns : 0;

	if (!intervals->open.count && !intervals->keys.grouping->key_count)
		vec_add(&intervals->open)->scope.cpu = CPU_UNKNOWN;
	if (!intervals->keys.grouping->key_count)
		intervals->open.items->meters = meter_rises(intervals, &catalog->meters, run);
	vec_sort(&intervals->open, compare_rows);
	vec_for_each(row, &intervals->open) {
		row->run = run;
		/* Without a record of each switch, only the kernel knows this, and only in all. */
		if (catalog->runs.items[run].has_busy_ns)
			row->busy_ns = intervals->keys.grouping->key_count ?
					       TIME_UNKNOWN :
					       busy_ns - earlier_busy_ns;
		/* Summed contexts have counts, but no times. */
		if (grouping_has(intervals->keys.grouping, KEY_CONTEXT))
			row->busy_ns = TIME_UNKNOWN;
		row->is_short = intervals->has_lost;
		row->end_ns = end_ns;
		row->length_ns = end_ns - start_ns;
		vec_push(&intervals->rows, *row);
	}
	intervals->open.count = 0;
	map_fini(&intervals->open_ids);
	intervals->has_lost = false;
	intervals->last_run = run;
	intervals->last_busy_ns = busy_ns;
	intervals->last_end_ns = end_ns;
}
