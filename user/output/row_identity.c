// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/row_identity.h"

#include <inttypes.h>

#include "elf/symbols/folded.h"
#include "util/file.h"
#include "util/scope.h"

enum field {
	FIELD_PC,
	FIELD_LOCATION, /* for people: the file's base name and the line */
	FIELD_FILE,
	FIELD_LINE,
	FIELD_FUNCTION,
	FIELD_MODULE,
	FIELD_TID,
	FIELD_PID,
	FIELD_COMM,
	FIELD_CPU,
	FIELD_DOMAIN,
	FIELD_REGION,
	FIELD_CORE_TYPE,
	FIELD_CONTEXT,
	FIELD_REASON,
	FIELD_COUNT
};

static const struct {
	const char *key;
	const char *title;
	unsigned int flags;
} columns[FIELD_COUNT] = {
	[FIELD_PC] = { "pc", "pc", 0 },
	[FIELD_LOCATION] = { NULL, "line", COLUMN_NAME },
	[FIELD_FILE] = { "file", NULL, 0 },
	[FIELD_LINE] = { "line", NULL, 0 },
	[FIELD_FUNCTION] = { "function", "function", COLUMN_NAME },
	[FIELD_MODULE] = { "module", "module", COLUMN_NAME },
	[FIELD_TID] = { "tid", "tid", 0 },
	[FIELD_PID] = { "pid", "pid", 0 },
	[FIELD_COMM] = { "comm", "comm", COLUMN_NAME },
	[FIELD_CPU] = { "cpu", "cpu", 0 },
	[FIELD_DOMAIN] = { "domain", "domain", COLUMN_NAME },
	[FIELD_REGION] = { "region", "region", COLUMN_NAME },
	[FIELD_CORE_TYPE] = { "core_type", "core type", COLUMN_NAME },
	[FIELD_CONTEXT] = { "context", "context", COLUMN_NAME },
	[FIELD_REASON] = { "reason", "reason", COLUMN_LEFT },
};

#define BIT(field) (1U << FIELD_##field)
#define LINE_FIELDS (BIT(LOCATION) | BIT(FILE) | BIT(LINE) | BIT(FUNCTION) | BIT(MODULE))

/* The fields of the grouping's keys, in their order and once each. Returns how many. */
static size_t list_fields(const struct grouping *grouping, enum field fields[FIELD_COUNT])
{
	static const unsigned int fields_of_key[KEY_COUNT] = {
		[KEY_FUNCTION] = BIT(FUNCTION) | BIT(MODULE),
		[KEY_LINE] = LINE_FIELDS,
		[KEY_PC] = BIT(PC) | LINE_FIELDS,
		[KEY_MODULE] = BIT(MODULE),
		[KEY_THREAD] = BIT(TID) | BIT(PID) | BIT(COMM),
		[KEY_PROCESS] = BIT(PID) | BIT(COMM),
		[KEY_CPU] = BIT(CPU),
		[KEY_DOMAIN] = BIT(DOMAIN),
		[KEY_REGION] = BIT(REGION),
		[KEY_CORE_TYPE] = BIT(CORE_TYPE),
		[KEY_CONTEXT] = BIT(CONTEXT),
		[KEY_REASON] = BIT(REASON),
	};
	unsigned int listed = 0;
	size_t count = 0;

	for (size_t i = 0; i < grouping->key_count; i++) {
		for (enum field field = 0; field < FIELD_COUNT; field++) {
			if (fields_of_key[grouping->keys[i]] & ~listed & 1U << field)
				fields[count++] = field;
		}
		listed |= fields_of_key[grouping->keys[i]];
	}
	return count;
}

void row_identity_columns(const struct grouping *grouping, struct table *table)
{
	enum field fields[FIELD_COUNT];
	size_t count = list_fields(grouping, fields);

	for (size_t i = 0; i < count; i++) {
		bool is_extra = fields[i] == FIELD_MODULE && !grouping_has(grouping, KEY_MODULE);

		table_column(table, columns[fields[i]].key, columns[fields[i]].title,
			     columns[fields[i]].flags | (is_extra ? COLUMN_LAST_TO_GO : 0));
	}
}

static void add_field(struct table *table, const struct rows *rows, const struct row *row,
		      enum field field)
{
	const struct catalog *catalog = rows->profile->catalog;
	const struct row_place *place = &row->place;
	const struct row_scope *scope = &row->scope;
	const struct function *function = &rows->profile->functions->all.items[place->function];
	const struct thread *thread = &catalog->threads.items[scope->thread ?: scope->process];
	const uint32_t strings[FIELD_COUNT] = {
		[FIELD_LOCATION] = place->file,	   [FIELD_FILE] = place->file,
		[FIELD_FUNCTION] = function->name, [FIELD_MODULE] = place->module,
		[FIELD_COMM] = thread->comm,	   [FIELD_DOMAIN] = scope->domain,
		[FIELD_REGION] = scope->region,	   [FIELD_CORE_TYPE] = scope->core_type,
		[FIELD_CONTEXT] = scope->context,
	};
	char address[24];

	if (field == FIELD_PC && place->has_pc) {
		snprintf(address, sizeof(address), "0x%" PRIx64, place->pc);
		table_text(table, address);
	} else if (field == FIELD_LINE) {
		table_signed(table, place->line, 0);
	} else if (field == FIELD_TID || field == FIELD_PID) {
		table_signed(table, field == FIELD_TID ? thread->tid : thread->pid, PID_UNKNOWN);
	} else if (field == FIELD_REASON) {
		table_text(table, wait_reason_name(scope->reason));
	} else if (field == FIELD_CPU) {
		table_signed(table, scope->cpu, CPU_UNKNOWN);
	} else {
		table_text(table, catalog_name(catalog, strings[field]));
	}

	if (field == FIELD_FUNCTION && function->has_namesake && function->file)
		table_show_as(table, "%s@%s", catalog_text(catalog, function->name),
			      file_base_name(catalog_text(catalog, function->file)));
	else if (field == FIELD_LOCATION && place->file)
		table_show_as(table, "%s:%u", file_base_name(catalog_text(catalog, place->file)),
			      place->line);
	else if (field == FIELD_REGION && !scope->region)
		table_show_as(table, "[unmarked]");
}

void row_identity_cells(const struct rows *rows, const struct row *row, struct table *table)
{
	enum field fields[FIELD_COUNT];
	size_t count = list_fields(&rows->grouping, fields);

	for (size_t i = 0; i < count; i++) {
		if (row == &rows->total)
			table_text(table, i ? "" : "total");
		else
			add_field(table, rows, row, fields[i]);
	}
}

void folded_names_json(const struct functions *functions, uint32_t function, struct json *json)
{
	scoped(strings_fini) struct strings names = { 0 };
	auto_vec text_vec sorted = { 0 };

	if (function)
		function_folded_names(functions, function, &names);
	folded_sort(&names, &sorted);
	if (!sorted.count)
		return;
	json_begin_array(json, "folded");
	vec_for_each(name, &sorted)
		json_string(json, NULL, *name);
	json_end_array(json);
}

void row_identity_json(const struct rows *rows, const struct row *row, struct json *json)
{
	auto_table struct table table = { 0 };

	row_identity_columns(&rows->grouping, &table);
	row_identity_cells(rows, row, &table);
	table_write_json_members(&table, 0, json);
	if (row->place.function)
		folded_names_json(rows->profile->functions, row->place.function, json);
}
