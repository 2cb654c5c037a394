// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs "pmccollect record" on "pmccollect selftest --workload", so it tests what users run. */
#include <spawn.h>
#include <sys/wait.h>

#include "pmu/counters.h"
#include "machine/machine.h"
#include "cmd/reader.h"
#include "output/table.h"
#include "selftest/verdicts.h"
#include "selftest/workload.h"
#include "util/alloc.h"
#include "util/scope.h"

#define SAMPLE_HZ "4000"

struct selftest_options {
	enum table_format format;
	const char *keep;
	bool workload;
};

static const struct option_spec specs[] = {
	FORMAT_OPTION(offsetof(struct selftest_options, format)),
	{ "keep", 0, "FILE", option_text, offsetof(struct selftest_options, keep),
	  "keep the recording in FILE, as for a bug report" },
	{ "workload", 0, NULL, option_true, offsetof(struct selftest_options, workload), NULL },
	{ 0 }
};

static bool is_counted(const struct pmus *pmus, const char *name)
{
	scoped(counters_fini) counter_specs found = { 0 };
	struct error ignored;

	return counters_parse(pmus, name, &found, &ignored) >= 0 &&
	       counter_probe(pmus, found.items);
}

static char *choose_events(void)
{
	scoped(pmus_fini) struct pmus pmus;

	pmus_init(&pmus, "");
	return alloc_printf(
		"%s,%s" SELFTEST_FAULTS, is_counted(&pmus, "cycles") ? "cycles" : "cpu-clock",
		is_counted(&pmus, SELFTEST_INSTRUCTIONS) ? SELFTEST_INSTRUCTIONS "," : "");
}

static int record(const char *path, struct error *err)
{
	auto_free char *self = realpath("/proc/self/exe", NULL);
	auto_free char *events = choose_events();
	const char *const argv[] = { self, "record",   "--quiet",    "-e", events,
				     "-F", SAMPLE_HZ,  "-o",	     path, "--",
				     self, "selftest", "--workload", NULL };
	int code, status;
	pid_t child;

	if (!self)
		return fail(err, errno, "cannot find this program through /proc/self/exe: %m");
	code = posix_spawn(&child, self, NULL, NULL, (char *const *)argv, environ);
	if (code)
		return fail(err, code, "cannot run %s: %s", self, strerror(code));
	if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status)
		return fail(err, EIO,
			    "nothing was tested, as the recording failed; see 'pmccollect check'");
	return 0;
}

static const char *fact_or_unknown(const struct catalog *catalog, const char *key)
{
	const char *value = facts_get(&catalog->facts, key);

	return value ? value : "unknown";
}

/* Returns the number of checks that failed. */
static size_t fill_table(struct table *table, const verdict_vec *verdicts)
{
	static const char *const names[] = {
		[VERDICT_HELD] = "held", [VERDICT_FAILED] = "failed", [VERDICT_SKIPPED] = "skipped"
	};
	static const enum text_style styles[] = { [VERDICT_HELD] = STYLE_GREEN,
						  [VERDICT_FAILED] = STYLE_RED,
						  [VERDICT_SKIPPED] = STYLE_DIM };
	size_t failures = 0;

	table_column(table, "result", "result", COLUMN_LEFT);
	table_column(table, "check", "check", COLUMN_LEFT);
	table_column(table, "detail", "measured", COLUMN_LEFT);
	vec_for_each(verdict, verdicts) {
		table_text(table, names[verdict->result]);
		table_style(table, styles[verdict->result]);
		table_text(table, verdict->check);
		table_text(table, verdict->detail);
		failures += verdict->result == VERDICT_FAILED;
	}
	return failures;
}

static int report(const struct profile *profile, enum table_format format, struct error *err)
{
	const struct catalog *catalog = profile->catalog;
	auto_vec verdict_vec verdicts = { 0 };
	auto_table struct table table = { 0 };
	struct destination destination;
	size_t failures;

	verdicts_collect(profile, &verdicts);
	failures = fill_table(&table, &verdicts);
	if (destination_open(&destination, NULL, false, err) < 0)
		return error_result(err);
	if (format == FORMAT_TABLE)
		text_paragraph(&destination.terminal, "%s; Linux %s; PMU: %s; hypervisor: %s",
			       fact_or_unknown(catalog, FACT_CPU_MODEL),
			       fact_or_unknown(catalog, FACT_KERNEL),
			       fact_or_unknown(catalog, FACT_PMU),
			       fact_or_unknown(catalog, FACT_HYPERVISOR));
	table_write(&table, format, &destination.terminal);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	if (!failures)
		return 0;
	say("%zu check%s failed; see 'pmccollect check', and report it with the file from 'selftest --keep FILE'",
	    failures, plural(failures));
	return STATUS_OWN_FAILURE;
}

static int test(const char *path, enum table_format format, struct error *err)
{
	auto_reader struct reader reader = { 0 };
	auto_profile struct profile *profile = NULL;

	vec_push(&reader.options.inputs, path);
	if (record(path, err) < 0 || reader_open(&reader, err) < 0)
		return error_result(err);
	profile = reader_profile(&reader, &(struct profile_options){ .stacks = true }, err);
	return profile ? report(profile, format, err) : error_result(err);
}

static int test_in_scratch_folder(enum table_format format, struct error *err)
{
	const char *variable = getenv("TMPDIR");
	auto_free char *folder =
		alloc_printf("%s/pmccollect.XXXXXX", variable && *variable ? variable : P_tmpdir);
	auto_free char *path = NULL;
	int status;

	if (!mkdtemp(folder))
		return fail(err, errno, "cannot create %s: %m; set TMPDIR, or use --keep", folder);
	path = alloc_printf("%s/selftest.data", folder);
	status = test(path, format, err);
	unlink(path);
	rmdir(folder);
	return status;
}

static int run_selftest(const struct command *command, int argc, char **argv, struct error *err)
{
	struct selftest_options options = { 0 };
	const struct option_group group = { "Options", specs, &options };

	if (options_parse(command, &group, 1, argc, argv, err) < 0)
		return error_result(err);
	if (options.workload)
		return workload_run(err);
	return options.keep ? test(options.keep, options.format, err) :
			      test_in_scratch_folder(options.format, err);
}

const struct command selftest_command = {
	.name = "selftest",
	.summary = "Record workloads with known answers, and print what held",
	.details =
		"It checks exact counts, the split between functions, stacks and the ledger, in about\n"
		"two seconds. The exit status is 0 if none failed, and 125 if one did.",
	.example = "sudo pmccollect selftest",
	.run = run_selftest,
};
