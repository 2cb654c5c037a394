// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs "pmccollect record" on "pmccollect selftest --workload", so it tests what users run. */
#include <ftw.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>

#include "pmu/counters.h"
#include "machine/machine.h"
#include "cmd/reader.h"
#include "output/table.h"
#include "selftest/bottlenecks.h"
#include "selftest/verdicts.h"
#include "selftest/workload.h"
#include "util/alloc.h"
#include "util/scope.h"

#define RATE_OPTION "-F4000"

struct selftest_options {
	enum table_format format;
	const char *keep;
	bool workload;
	bool flood;
	bool bottlenecks;
};

static const struct option_spec specs[] = {
	FORMAT_OPTION(offsetof(struct selftest_options, format)),
	{ "keep", 0, "FILE", option_text, offsetof(struct selftest_options, keep),
	  "keep the recordings in FILE and FILE.*, as for a bug report" },
	{ "workload", 0, NULL, option_true, offsetof(struct selftest_options, workload), NULL },
	{ "flood", 0, NULL, option_true, offsetof(struct selftest_options, flood), NULL },
	{ "bottlenecks", 0, NULL, option_true, offsetof(struct selftest_options, bottlenecks),
	  NULL },
	{ 0 }
};

static bool is_counted(const struct pmus *pmus, const char *name)
{
	scoped(counters_fini) counter_specs found = { 0 };
	struct error ignored;

	return counters_parse(pmus, name, &found, &ignored) >= 0 &&
	       counter_probe(pmus, found.items);
}

static char *choose_events(const struct pmus *pmus)
{
	return alloc_printf(
		"%s,%s" SELFTEST_FAULTS, is_counted(pmus, "cycles") ? "cycles" : SELFTEST_CLOCK,
		is_counted(pmus, SELFTEST_INSTRUCTIONS) ? SELFTEST_INSTRUCTIONS "," : "");
}

static char *choose_flood_events(const struct pmus *pmus)
{
	static const char *const wanted[] = { "cycles:u", SELFTEST_INSTRUCTIONS, "branches:u" };
	char *events = alloc_string("cpu-clock:u/period=20000/," SELFTEST_CLOCK);

	for (size_t i = ARRAY_SIZE(wanted); i--;) {
		auto_free char *others = events;

		events = is_counted(pmus, wanted[i]) ?
				 alloc_printf("%s/period=2/,%s", wanted[i], others) :
				 alloc_string(others);
	}
	return events;
}

/* A workload of this program, by its option, and how to record it. */
struct selftest_part {
	const char *workload;
	const char *events;
	const char *options[2]; /* may end early */
};

/* The recorder's messages go to @messages. */
static int record(const char *path, const struct selftest_part *part, int messages,
		  struct error *err)
{
	auto_free char *self = realpath("/proc/self/exe", NULL);
	const char *const argv[] = { self,
				     "record",
				     "--backend=module",
				     "-e",
				     part->events,
				     part->options[0],
				     part->options[1] ?: "--quiet",
				     "--quiet",
				     "-o",
				     path,
				     "--",
				     self,
				     "selftest",
				     part->workload,
				     NULL };
	posix_spawn_file_actions_t actions;
	int code, status;
	pid_t child;

	if (!self)
		return fail(err, errno, "cannot find this program through /proc/self/exe: %m");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	code = posix_spawn(&child, self, &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (code)
		return fail(err, code, "cannot run %s: %s", self, strerror(code));
	if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status)
		return fail(err, EIO,
			    "nothing was tested, as the recording failed; see 'pmccollect check'");
	return 0;
}

static struct profile *read_profile(struct reader *reader, const char *path, struct error *err)
{
	vec_push(&reader->options.inputs, path);
	if (reader_open(reader, err) < 0)
		return NULL;
	return reader_profile(reader, &(struct profile_options){ .stacks = true }, err);
}

/* CPUs may differ in speed, and a collector on the same core's other thread would slow the work. */
static int stay_on_this_cpu(void)
{
	int cpu = MAX(sched_getcpu(), 0);
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
	return cpu;
}

/*
 * Record @part in @path.@check. That is bound to warn, as of stretched periods, so its messages are
 * shown only if it fails.
 */
static int test_part(const char *path, const char *check, const struct selftest_part *part,
		     void (*collect)(const struct profile *profile, verdict_vec *out),
		     verdict_vec *verdicts, struct error *err)
{
	auto_free char *own_path = alloc_printf("%s.%s", path, check);
	auto_close int messages = memfd_create("messages", MFD_CLOEXEC);
	auto_reader struct reader reader = { 0 };
	auto_profile struct profile *profile = NULL;

	if (messages < 0)
		return fail(err, errno, "cannot make a file in memory: %m");
	if (record(own_path, part, messages, err) < 0) {
		sendfile(STDERR_FILENO, messages, &(off_t){ 0 }, INT_MAX);
		vec_push(verdicts,
			 (struct verdict){ check, VERDICT_FAILED, "it could not be recorded" });
		return 0;
	}
	profile = read_profile(&reader, own_path, err);
	if (!profile)
		return error_result(err);
	collect(profile, verdicts);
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

static void describe_machine(const struct catalog *catalog, const struct terminal *terminal)
{
	text_paragraph(terminal, "pmccollect " PMCCOLLECT_VERSION ", module %s, on Linux %s, %s",
		       fact_or_unknown(catalog, FACT_MODULE), fact_or_unknown(catalog, FACT_KERNEL),
		       arch_name(catalog->code.arch));
	text_paragraph(
		terminal, "%s; CPUs: %s; hypervisor: %s", fact_or_unknown(catalog, FACT_CPU_MODEL),
		fact_or_unknown(catalog, FACT_CPUS), fact_or_unknown(catalog, FACT_HYPERVISOR));
	text_paragraph(
		terminal, "PMU: %s; free counters: %s; NMI watchdog: %s; samples with IRQs off: %s",
		fact_or_unknown(catalog, FACT_PMU), fact_or_unknown(catalog, FACT_FREE_COUNTERS),
		fact_or_unknown(catalog, FACT_NMI_WATCHDOG),
		fact_or_unknown(catalog, FACT_IRQS_OFF));
}

static int report(const struct catalog *catalog, const verdict_vec *verdicts,
		  enum table_format format, struct error *err)
{
	auto_table struct table table = { 0 };
	size_t failures = fill_table(&table, verdicts);
	struct destination destination;

	if (destination_open(&destination, NULL, false, err) < 0)
		return error_result(err);
	if (format == FORMAT_TABLE)
		describe_machine(catalog, &destination.terminal);
	table_write(&table, format, &destination.terminal);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	if (!failures)
		return 0;
	say("%zu check%s failed; see 'pmccollect check', and report the lines above with the files from 'selftest --keep FILE'",
	    failures, plural(failures));
	return STATUS_OWN_FAILURE;
}

static int test(const char *path, enum table_format format, struct error *err)
{
	auto_free char *events = NULL, *flood_events = NULL, *cpu_option = NULL;
	auto_reader struct reader reader = { 0 };
	auto_profile struct profile *profile = NULL;
	auto_vec verdict_vec verdicts = { 0 };
	scoped(pmus_fini) struct pmus pmus;

	pmus_init(&pmus, "");
	events = choose_events(&pmus);
	if (record(path, &(struct selftest_part){ "--workload", events, { RATE_OPTION } },
		   STDERR_FILENO, err) < 0)
		return error_result(err);
	profile = read_profile(&reader, path, err);
	if (!profile)
		return error_result(err);
	verdicts_collect(profile, &verdicts);
	flood_events = choose_flood_events(&pmus);
	cpu_option = alloc_printf("--cpu=%d", stay_on_this_cpu());
	if (verdicts_can_judge_entries(profile, &verdicts) &&
	    test_part(
		    path, "entry",
		    &(struct selftest_part){ "--flood", "cycles:k/period=10000/", { cpu_option } },
		    verdicts_collect_entries, &verdicts, err) < 0)
		return error_result(err);
	if (test_part(path, "flood",
		      &(struct selftest_part){ "--flood", flood_events, { cpu_option } },
		      verdicts_collect_flood, &verdicts, err) < 0)
		return error_result(err);
	if (is_counted(&pmus, "cycles") && bottlenecks_can_judge(&verdicts) &&
	    test_part(path, "topdown",
		      &(struct selftest_part){
			      "--bottlenecks", "cycles:u", { "-Mtopdown:u", "--rotate" } },
		      bottlenecks_collect, &verdicts, err) < 0)
		return error_result(err);
	return report(profile->catalog, &verdicts, format, err);
}

static int remove_entry(const char *path, const struct stat *status maybe_unused,
			int type maybe_unused, struct FTW *walk maybe_unused)
{
	return remove(path);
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
	nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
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
	if (options.flood) {
		workload_run_flood();
		return 0;
	}
	if (options.bottlenecks) {
		bottlenecks_run();
		return 0;
	}
	return options.keep ? test(options.keep, options.format, err) :
			      test_in_scratch_folder(options.format, err);
}

const struct command selftest_command = {
	.name = "selftest",
	.summary = "Record workloads with known answers, and print what held",
	.details =
		"It checks exact counts, the split between functions, stacks, the ledger, samples at the\n"
		"kernel's entry, what the shortest periods cost, and top-down, in about three seconds.\n"
		"Its output suits a bug report. The exit status is 0 if none failed, and 125 if one did.",
	.example = "sudo pmccollect selftest",
	.run = run_selftest,
};
