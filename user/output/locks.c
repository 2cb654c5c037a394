// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/locks.h"

#include <inttypes.h>

#include "util/alloc.h"
#include "util/scope.h"

#define DETAILED_LOCKS 3
#define USERS_SHOWN 3
#define FUNCTIONS_SHOWN 12

static void sum_columns(struct table *table)
{
	table_column(table, "total_ns", "total", 0);
	table_column(table, "waits", "waits", 0);
	table_column(table, "longest_ns", "longest", COLUMN_LAST_TO_GO);
}

static void sum_cells(struct table *table, const struct wait_sum *sum)
{
	table_duration(table, sum->total_ns);
	table_count(table, sum->waits);
	table_duration(table, sum->longest_ns);
}

/* To be freed. */
static char *lock_label(const struct catalog *catalog, const struct lock *lock)
{
	return lock->name ? alloc_string(catalog_text(catalog, lock->name)) :
			    alloc_printf("0x%" PRIx64, lock->address);
}

static const char *first_function(const struct locks *locks, const struct lock *lock,
				  enum lock_side side)
{
	struct functions *functions = locks->functions;
	uint32_t stack = lock->users[side].count ? lock->users[side].items[0].stack : 0;

	if (!stack)
		return NULL;
	stack = asking_stack(functions, stack);
	return function_name(
		functions,
		functions_of_frame(functions, code_leaf(&functions->catalog->code, stack)));
}

static void fill_locks(const struct locks *locks, size_t shown, struct table *table)
{
	const struct catalog *catalog = locks->functions->catalog;

	sum_columns(table);
	table_column(table, "lock", "lock", COLUMN_NAME);
	table_column(table, "address", NULL, 0);
	table_column(table, "kind", "kind", COLUMN_LEFT | COLUMN_OPTIONAL);
	table_column(table, "pid", "pid", COLUMN_OPTIONAL);
	table_column(table, "comm", "process", COLUMN_NAME | COLUMN_OPTIONAL);
	table_column(table, "waited_in", "waited in", COLUMN_NAME | COLUMN_LAST_TO_GO);
	table_column(table, "released_in", "released in", COLUMN_NAME | COLUMN_LAST_TO_GO);
	for (const struct lock *lock = locks->all.items; shown--; lock++) {
		auto_free char *label = lock_label(catalog, lock);
		auto_free char *address = alloc_printf("0x%" PRIx64, lock->address);

		sum_cells(table, &lock->sum);
		table_text(table, label);
		table_text(table, address);
		table_text(table, lock->pid == PID_UNKNOWN ? "kernel" : "futex");
		table_signed(table, lock->pid, PID_UNKNOWN);
		table_text(table, catalog_name(catalog, lock->comm));
		table_text(table, first_function(locks, lock, LOCK_WAITER));
		table_text(table, first_function(locks, lock, LOCK_RELEASER));
	}
}

static void stack_cell(struct table *table, struct functions *functions, uint32_t stack)
{
	auto_vec id_vec chain = { 0 };
	auto_free char *text = NULL;

	functions_of_stack(functions, stack, &chain);
	for (size_t i = 0; i < MIN(chain.count, FUNCTIONS_SHOWN + 1); i++) {
		auto_free char *before = text;

		text = alloc_printf("%s%s%s", before ?: "", before ? " <- " : "",
				    i < FUNCTIONS_SHOWN ? function_name(functions, chain.items[i]) :
							  "..");
	}
	table_text(table, text);
}

static void write_users(const struct locks *locks, const struct lock *lock, size_t most,
			const struct terminal *terminal)
{
	static const char *const roles[LOCK_SIDE_COUNT] = { "waited", "released" };
	const struct catalog *catalog = locks->functions->catalog;
	auto_free char *label = lock_label(catalog, lock);
	auto_table struct table table = { 0 };

	table_column(&table, NULL, label, COLUMN_NAME);
	sum_columns(&table);
	table_column(&table, NULL, "thread", COLUMN_LEFT);
	table_column(&table, NULL, "function <- its callers", COLUMN_NAME);
	for (int side = 0; side < LOCK_SIDE_COUNT; side++) {
		for (size_t i = 0; i < MIN(lock->users[side].count, most); i++) {
			const struct lock_user *user = &lock->users[side].items[i];

			table_text(&table, roles[side]);
			sum_cells(&table, &user->sum);
			table_text(&table, catalog_name(catalog, user->comm));
			stack_cell(&table, locks->functions, user->stack);
		}
	}
	putc('\n', terminal->file);
	table_write(&table, FORMAT_TABLE, terminal);
}

static void write_json_users(const struct locks *locks, const struct lock *lock,
			     enum lock_side side, struct json *json)
{
	auto_vec id_vec chain = { 0 };

	json_begin_array(json, side == LOCK_WAITER ? "waiters" : "releasers");
	vec_for_each(user, &lock->users[side]) {
		json_begin_object(json, NULL);
		json_u64(json, "total_ns", user->sum.total_ns);
		json_u64(json, "waits", user->sum.waits);
		json_u64(json, "longest_ns", user->sum.longest_ns);
		json_string(json, "comm", catalog_name(locks->functions->catalog, user->comm));
		functions_of_stack(locks->functions, user->stack, &chain);
		json_begin_array(json, "stack");
		vec_for_each(function, &chain)
			json_string(json, NULL, function_name(locks->functions, *function));
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_json(const struct locks *locks, const struct table *table, size_t shown,
		       const warning_vec *cautions, FILE *out)
{
	struct json json = json_begin_document(out);

	json_warnings(&json, "warnings", cautions);
	json_begin_array(&json, "rows");
	for (size_t row = 0; row < shown; row++) {
		json_begin_object(&json, NULL);
		table_write_json_members(table, row, &json);
		for (int side = 0; side < LOCK_SIDE_COUNT; side++)
			write_json_users(locks, &locks->all.items[row], side, &json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

void locks_write(const struct locks *locks, uint64_t top, const warning_vec *cautions,
		 enum table_format format, const struct terminal *terminal)
{
	size_t shown = top ? MIN(top, locks->all.count) : locks->all.count;
	auto_table struct table table = { 0 };

	fill_locks(locks, shown, &table);
	if (format == FORMAT_JSON) {
		write_json(locks, &table, shown, cautions, terminal->file);
		return;
	}
	if (format == FORMAT_TABLE && !shown) {
		text_paragraph(terminal, "No selected thread waited for a lock.");
		return;
	}
	table_write(&table, format, terminal);
	if (format != FORMAT_TABLE)
		return;
	for (size_t i = 0; i < (top ? MIN(shown, DETAILED_LOCKS) : shown); i++)
		write_users(locks, &locks->all.items[i], top ? USERS_SHOWN : SIZE_MAX, terminal);
	if (top)
		text_paragraph(
			terminal,
			"%zu of %zu locks, and the main stacks of the first; --top 0 shows all.",
			shown, locks->all.count);
}
