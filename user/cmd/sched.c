// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reader.h"
#include "output/schedule_table.h"
#include "util/scope.h"

#define BY_DEFAULT (-1)

struct sched_options {
	int by; /* enum schedule_key, or BY_DEFAULT */
	enum table_format format;
	uint64_t top;
	const char *sort;
	bool wakers;
};

static int set_key(void *field, const char *value, struct error *err)
{
	static const char *const names[] = { [SCHEDULE_BY_THREAD] = "thread",
					     [SCHEDULE_BY_PROCESS] = "process",
					     [SCHEDULE_BY_DOMAIN] = "domain",
					     [SCHEDULE_BY_CPU] = "cpu" };

	return *(int *)field = option_choose(value, "key", names, ARRAY_SIZE(names), err);
}

static const struct option_spec specs[] = {
	{ "by", 0, "KEY", set_key, offsetof(struct sched_options, by),
	  "thread (default), process, domain (default for a Xen trace) or cpu" },
	{ "wakers", 0, NULL, option_true, offsetof(struct sched_options, wakers),
	  "show who woke whom instead" },
	{ "sort", 's', "COLUMN", option_text, offsetof(struct sched_options, sort),
	  "by this key of the JSON, largest first: run (default),\nwait, blocked, latency_p99, wakeups, migrations, ..." },
	{ "top", 0, "N", option_u64, offsetof(struct sched_options, top),
	  "show the first N rows (default: all)" },
	FORMAT_OPTION(offsetof(struct sched_options, format)),
	{ 0 }
};

static int check_has_data(const struct reader *reader, const struct schedule *schedule,
			  struct error *err)
{
	const char *name = reader_name(reader), *format = reader->catalog.format;

	if (!timeline_has_data(&reader->catalog))
		return fail(
			err, ENODATA,
			"%s (%s) has no context switches; 'pmccollect record', 'perf record --switch-events' and 'xentrace -e 0x2f000' record them",
			name, format);
	if (schedule->key == SCHEDULE_BY_DOMAIN && !schedule->has_domains)
		return fail(err, ENODATA, "%s (%s) has no domains; use --by thread", name, format);
	if (schedule->key == SCHEDULE_BY_CPU && !schedule->has_cpus)
		return fail(
			err, ENODATA,
			"%s (%s) has no CPU numbers; use --by thread, or record with 'perf record --sample-cpu'",
			name, format);
	return 0;
}

static int check_has_wakers(const struct reader *reader, const struct schedule *schedule,
			    struct error *err)
{
	const struct catalog *catalog = &reader->catalog;

	if (vec_any(run, &catalog->runs, !run->has_wakers))
		return fail(
			err, ENODATA,
			"%s does not say who woke a thread; use 'pmccollect record' with the module, and without --no-wakeups",
			reader_name(reader));
	if (!catalog_has_contexts(catalog) && vec_any(row, &schedule->wakers, row->interrupt))
		say("interrupts have names only under 'record --contexts'");
	return 0;
}

static void say_what_is_missing(const struct schedule *schedule)
{
	const struct census *census = &schedule->catalog->census;

	if (!schedule->has_reasons)
		say("these switches do not say why a thread left, so wait and blocked time are unknown");
	else if (!schedule->has_wakeups)
		say("the input has no wake-ups, so latency is unknown and counts as blocked time%s",
		    schedule->catalog->gaps & GAP_MODULE ? "; they need the module" : "");
	if (census->lost_records || census->damaged_chunks)
		say("records were lost: runs are missing, and their time may count as waiting or blocked");
}

static int write_schedule(struct reader *reader, const struct sched_options *options,
			  struct error *err)
{
	scoped(schedule_fini) struct schedule schedule;
	auto_table struct table table = { 0 };
	struct destination destination;

	schedule_init(&schedule, &reader->catalog, &reader->filter, options->by);
	if (reader_run(reader, &schedule.sink, err) < 0 ||
	    check_has_data(reader, &schedule, err) < 0 ||
	    (options->wakers && check_has_wakers(reader, &schedule, err) < 0))
		return error_result(err);
	say_what_is_missing(&schedule);
	schedule_sort(&schedule);
	(options->wakers ? schedule_fill_wakers : schedule_fill)(&schedule, &table);
	if ((options->sort && table_sort(&table, options->sort, err) < 0) ||
	    destination_open(&destination, reader->options.output, options->format == FORMAT_TABLE,
			     err) < 0)
		return error_result(err);
	schedule_write(&schedule, &table, options->top, options->format, &destination.terminal);
	return destination_close(&destination, err);
}

static int run_sched(const struct command *command, int argc, char **argv, struct error *err)
{
	struct sched_options options = { .by = BY_DEFAULT };
	auto_reader struct reader reader = { 0 };
	const struct option_group groups[] = { { "Options", specs, &options },
					       READER_OPTION_GROUPS(&reader.options) };

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0 ||
	    reader_open(&reader, err) < 0)
		return error_result(err);
	if (reader.options.filter.contexts.count)
		return fail(err, EINVAL,
			    "runs and waits span contexts; leave out --context, or use report");
	if (options.wakers && options.by > SCHEDULE_BY_PROCESS)
		return fail(err, EINVAL, "--wakers goes --by thread or process");
	if (options.by == BY_DEFAULT)
		options.by = strcmp(reader.input.format->name, "xentrace") ? SCHEDULE_BY_THREAD :
									     SCHEDULE_BY_DOMAIN;
	return write_schedule(&reader, &options, err);
}

const struct command sched_command = {
	.name = "sched",
	.summary = "Run, wait and blocked time, wake-up latency and migrations",
	.details =
		"A thread waits while it is runnable but off its CPU. The Wake columns give the wait\n"
		"from a wake-up to the run. Migrations are classed by what the two CPUs share: a core\n"
		"(SMT), a cache, a node, or nothing (Remote).",
	.example =
		"pmccollect record -a --duration 5\npmccollect sched --by process --sort wait\npmccollect sched --wakers",
	.run = run_sched,
};
