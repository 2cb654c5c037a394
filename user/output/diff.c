// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/diff.h"

#include <inttypes.h>
#include <math.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

struct short_text diff_percent(double percent)
{
	struct short_text result = { "0%" };
	double size = fabs(percent);

	if (isinf(percent))
		strcpy(result.text, "from 0");
	else if (size >= 1e6)
		snprintf(result.text, sizeof(result.text), "%+.3g%%", percent);
	else if (size)
		snprintf(result.text, sizeof(result.text), "%+.*f%%",
			 size >= 10  ? 1 :
			 size >= 0.1 ? 2 :
				       4,
			 percent);
	return result;
}

const char *diff_presence(const struct diff_row *row)
{
	return !row->present[SIDE_BASE] ? "new" : !row->present[SIDE_NEW] ? "gone" : NULL;
}

static bool names_function(const struct grouping *grouping)
{
	return grouping_has(grouping, KEY_FUNCTION) || grouping_has(grouping, KEY_LINE);
}

static bool names_context(enum row_key key)
{
	return key != KEY_FUNCTION && key != KEY_LINE && key != KEY_MODULE;
}

void diff_key_columns(struct table *table, const struct grouping *grouping)
{
	bool by_line = grouping_has(grouping, KEY_LINE);

	for (size_t i = 0; i < grouping->key_count; i++) {
		enum row_key key = grouping->keys[i];
		bool is_comm = key == KEY_THREAD ||
			       (key == KEY_PROCESS && !grouping_has(grouping, KEY_THREAD));

		if (names_context(key))
			table_column(table, is_comm ? "comm" : row_key_names[key],
				     row_key_names[key], key == KEY_CPU ? 0 : COLUMN_NAME);
	}
	if (names_function(grouping)) {
		table_column(table, "function", "function", COLUMN_NAME);
		table_column(table, "file", NULL, 0);
	}
	if (by_line)
		table_column(table, "line", "line", COLUMN_NAME);
	if (grouping_needs_samples(grouping))
		table_column(table, "module", "module",
			     COLUMN_NAME | (names_function(grouping) ? COLUMN_OPTIONAL : 0));
}

static void context_cell(struct table *table, enum row_key key, const struct diff_row *row)
{
	const char *const texts[KEY_COUNT] = {
		[KEY_THREAD] = row->thread,	  [KEY_PROCESS] = row->process,
		[KEY_DOMAIN] = row->domain,	  [KEY_REGION] = row->region,
		[KEY_CORE_TYPE] = row->core_type,
	};

	if (key == KEY_CPU)
		table_signed(table, row->cpu, CPU_UNKNOWN);
	else
		table_text(table, texts[key]);
}

static char *function_label(const struct diff_row *row)
{
	const char *name = row->function ? row->function : NAME_UNKNOWN;

	return row->file && !row->line ? alloc_printf("%s@%s", name, file_base_name(row->file)) :
					 alloc_string(name);
}

void diff_key_cells(struct table *table, const struct grouping *grouping,
		    const struct diff_row *row)
{
	const struct diff_row nameless = { .cpu = CPU_UNKNOWN };

	row = row ? row : &nameless;
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (names_context(grouping->keys[i]))
			context_cell(table, grouping->keys[i], row);
	}
	if (names_function(grouping)) {
		auto_free char *label = function_label(row);

		table_text(table, row->function);
		table_show_as(table, "%s", label);
		table_text(table, row->file);
	}
	if (row->line && row->file) {
		table_count(table, row->line);
		table_show_as(table, "%s:%u", file_base_name(row->file), row->line);
	} else if (grouping_has(grouping, KEY_LINE)) {
		table_unknown(table);
	}
	if (grouping_needs_samples(grouping))
		table_text(table, row->module);
}

static void describe_culprits(FILE *out, const struct gate *gate, const struct matching *matching)
{
	for (size_t i = 0; i < gate->culprit_count; i++) {
		auto_free char *label = function_label(&gate->culprits[i].row);
		auto_free char *escaped = text_escaped(label);

		fprintf(out, "%s%s (%s", i ? ", " : ". The rise is in ", escaped,
			diff_percent(gate->culprits[i].rise_percent).text);
		if (!i && gate->counter < matching->counter_count)
			fputs(" of the total", out);
		else if (!i)
			fprintf(out, " of %s", matching->counters.items[0].name);
		fputs(")", out);
	}
}

static void describe_noise(FILE *out, const struct gate *gate)
{
	fprintf(out,
		". The runs are too noisy to resolve this limit: the interval is %.2g%% each way. ",
		t_test_percent(&gate->total, gate->total.margin));
	if (gate->runs_needed)
		fprintf(out, "About %" PRIu64 " runs a side would do", gate->runs_needed);
	else
		fputs("No number of runs would do; raise the limit, or quieten the machine", out);
}

char *diff_verdict(const struct gate *gate, const struct matching *matching)
{
	double percent = t_test_percent(&gate->total, gate->total.change);
	const char *relation = percent <= gate->limit_percent ? "within" :
			       gate->failed		      ? "above" :
								"not significant, though above";
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		memory_exhausted();
	fprintf(out, "gate %s: %s changed %s%s, %s the limit of %g%%",
		gate->failed ? "failed" : "passed", matching->counters.items[gate->counter].name,
		isinf(percent) ? "" : "by ", diff_percent(percent).text, relation,
		gate->limit_percent);
	describe_culprits(out, gate, matching);
	if (gate->too_noisy)
		describe_noise(out, gate);
	fputs(".", out);
	if (fclose(out))
		memory_exhausted();
	return text;
}
