// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "live/backend.h"
#include "machine/machine.h"
#include "cmd/destination.h"
#include "cmd/options.h"
#include "output/table.h"
#include "util/alloc.h"
#include "util/scope.h"

struct check_options {
	enum table_format format;
	const char *output;
	const char *root;
};

static const struct option_spec specs[] = {
	FORMAT_OPTION(offsetof(struct check_options, format)),
	{ "output", 'o', "FILE", option_text, offsetof(struct check_options, output),
	  "write to FILE" },
	{ "root", 0, "DIR", option_text, offsetof(struct check_options, root),
	  "check a copy of another machine's proc and sys, in DIR" },
	{ 0 }
};

static void fill_table(struct table *table, const finding_vec *findings)
{
	static const enum text_style styles[FINDING_STATUS_COUNT] = {
		[FINDING_OK] = STYLE_GREEN,
		[FINDING_WARN] = STYLE_YELLOW,
		[FINDING_STOP] = STYLE_RED,
		[FINDING_UNKNOWN] = STYLE_DIM,
	};

	table_column(table, "status", "status", COLUMN_LEFT);
	table_column(table, "check", "check", COLUMN_LEFT);
	table_column(table, "finding", "finding", COLUMN_LEFT);
	table_column(table, "remedy", "remedy (as root)", COLUMN_LEFT);
	vec_for_each(finding, findings) {
		table_text(table, finding_status_name(finding->status));
		table_style(table, styles[finding->status]);
		table_text(table, finding->check);
		table_text(table, finding->text);
		table_text(table, *finding->remedy ? finding->remedy : NULL);
		table_show_as(table, "%s", finding->remedy);
	}
}

static int run_check(const struct command *command, int argc, char **argv, struct error *err)
{
	const struct backend *backend = backend_choose(BACKEND_MODULE);
	struct check_options options = { .root = "" };
	const struct option_group group = { "Options", specs, &options };
	auto_vec finding_vec findings = { 0 };
	auto_table struct table table = { 0 };
	auto_free char *proc = NULL;
	struct destination destination;
	struct catalog catalog;

	if (options_parse(command, &group, 1, argc, argv, err) < 0)
		return error_result(err);
	proc = alloc_printf("%s/proc/sys", options.root);
	if (access(proc, X_OK) < 0)
		return fail(err, errno, "cannot read %s: %m; %s", proc,
			    *options.root ? "--root takes a folder with copies of proc and sys" :
					    "mount /proc");
	catalog_init(&catalog);
	machine_describe(options.root, &catalog);
	findings_collect(options.root, &catalog, MAX_RATE_HZ, backend->examine, &findings);
	catalog_fini(&catalog);

	fill_table(&table, &findings);
	if (destination_open(&destination, options.output, false, err) < 0)
		return error_result(err);
	table_write(&table, options.format, &destination.terminal);
	return destination_close(&destination, err);
}

const struct command check_command = {
	.name = "check",
	.summary = "What stops or disturbs a measurement here, with the remedy",
	.details = "It changes nothing. \"stop\" prevents recording, \"warn\" disturbs results,\n"
		   "and \"note\" is worth knowing. The exit status is 0 whatever it finds.",
	.example = "sudo pmccollect check",
	.run = run_check,
};
