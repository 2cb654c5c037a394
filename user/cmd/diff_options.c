// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/diff_options.h"

#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

static int set_gate(void *field, const char *value, struct error *err)
{
	const char *equals = strrchr(value, '='), *number = equals ? equals + 1 : "";
	size_t length = strlen(number);
	auto_free char *limit =
		alloc_printf("%.*s", (int)length - (length && number[length - 1] == '%'), number);
	struct gate gate = { 0 };

	if (!equals || equals == value || !parse_real(limit, &gate.limit_percent) ||
	    gate.limit_percent < 0)
		return fail(
			err, EINVAL,
			"'%s' is not EVENT=PERCENT with a limit of 0 or more, such as instructions:u=0.5",
			value);
	gate.event = alloc_printf("%.*s", (int)(equals - value), value);
	vec_push((gate_vec *)field, gate);
	return 0;
}

static int set_format(void *field, const char *value, struct error *err)
{
	static const char *const names[] = {
		[FORMAT_TABLE] = "table",	[FORMAT_JSON] = "json",	  [FORMAT_CSV] = "csv",
		[FORMAT_MARKDOWN] = "markdown", [FORMAT_JUNIT] = "junit", [FORMAT_KTAP] = "ktap"
	};

	return *(int *)field = option_choose(value, "format", names, ARRAY_SIZE(names), err);
}

#define AT(field) offsetof(struct diff_options, field)

const struct option_spec diff_specs[] = {
	{ "by", 0, "KEY,...", option_grouping, AT(grouping),
	  "function (the default), line, module, thread, process,\ncpu, domain, region, context or reason" },
	{ "children", 0, NULL, option_true, AT(grouping.children),
	  "include each function's callees" },
	{ "sort", 's', "EVENT", option_text, AT(sort),
	  "rank by this counter (default: the gated, else the first)" },
	{ "metric", 0, "NAME=EXPR", option_texts, AT(metrics),
	  "add a value, such as cpi=cycles/instructions; repeatable" },
	{ "top", 0, "N", option_u64, AT(top), "show N rows (default: up to 25; 0 for all)" },
	{ "fail-above", 0, "EVENT=PERCENT", set_gate, AT(gates),
	  "exit with 1 if this total, wall or peak-memory rose by\nmore; repeatable" },
	{ "format", 0, "FORMAT", set_format, AT(format),
	  "table, json, csv, markdown, junit or ktap" },
	{ 0 }
};

int diff_options_check(const struct diff_options *options, struct error *err)
{
	if (grouping_has(&options->grouping, KEY_PC))
		return fail(
			err, EINVAL,
			"addresses change from build to build, so diff cannot match by pc; use --by line");
	return 0;
}

void diff_options_fini(struct diff_options *options)
{
	vec_for_each(gate, &options->gates)
		free(gate->event);
	vec_fini(&options->gates);
	vec_fini(&options->metrics);
	reader_options_fini(&options->reader);
}
