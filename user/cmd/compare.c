// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each run is a session of record, in a process of its own, that appends to its side's recording.
 * Both sides thus meet a collector in the same state. diff then compares the two files.
 */
#include <fcntl.h>
#include <inttypes.h>

#include "analyse/compare/rounds.h"
#include "cmd/compare_options.h"
#include "cmd/comparison.h"
#include "cmd/diff_files.h"
#include "cmd/recorder.h"
#include "store/output_file.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"
#include "workload/errand.h"

#define UNGATED_LIMIT_PERCENT 2

struct alternation {
	struct compare_options options;
	struct diff_origin origin;
	char *temporary_folder; /* NULL if both recordings are kept, or once it is removed */
	char *paths[SIDE_COUNT];
	bool is_temporary[SIDE_COUNT];
	struct supervisor supervisor;
	warning_vec notes;
	bool shows_progress;

	uint64_t start_ns;
	struct rounds rounds;
	enum rounds_stop cause;
};

static void remove_temporaries(struct alternation *series)
{
	if (!series->temporary_folder)
		return;
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (series->is_temporary[side])
			unlink(series->paths[side]);
	}
	rmdir(series->temporary_folder);
	free(take_pointer(&series->temporary_folder));
}

static void alternation_fini(struct alternation *series)
{
	remove_temporaries(series);
	for (int side = 0; side < SIDE_COUNT; side++)
		free(series->paths[side]);
	supervisor_fini(&series->supervisor);
	warnings_fini(&series->notes);
	warnings_fini(&series->origin.cautions);
	compare_options_fini(&series->options);
}

static int choose_paths(struct alternation *series, struct error *err)
{
	static const char *const files[] = { "base.data", "new.data" };
	const struct compare_options *options = &series->options;

	if (options->folder && file_make_folders(options->folder, err) < 0)
		return fail_within(err, "--save");
	if (!options->folder && !(options->paths[SIDE_BASE] && options->paths[SIDE_NEW]) &&
	    !(series->temporary_folder = file_make_temporary_folder(err)))
		return error_result(err);
	for (int side = 0; side < SIDE_COUNT; side++) {
		series->is_temporary[side] = !options->paths[side] && !options->folder;
		series->paths[side] =
			options->paths[side] ?
				alloc_string(options->paths[side]) :
				alloc_printf("%s/%s", options->folder ?: series->temporary_folder,
					     files[side]);
	}
	return 0;
}

/* All that would otherwise be refused only once the time is spent. */
static int check_paths(const struct alternation *series, struct error *err)
{
	const char *output = series->options.diff.reader.output ?: "-";

	for (int side = 0; side < SIDE_COUNT; side++) {
		const char *path = series->paths[side];

		if (!strcmp(path, "-") || file_is_same_place(path, series->paths[!side]) ||
		    file_is_same_place(path, output))
			return fail(
				err, EINVAL,
				"the two recordings and the output need a file each; give %s another name",
				path);
	}
	return destination_check(output, err);
}

/* If a command fails to warm up, a suite must find neither an earlier result nor nothing at all. */
static int claim_paths(const struct alternation *series, struct error *err)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (output_file_make_empty(series->paths[side], err) < 0)
			return error_result(err);
	}
	return 0;
}

struct series_turn {
	const struct alternation *series;
	enum side side;
	bool warms_up; /* it makes the side's warm-up runs, and not one measured run */
};

static int record_turn(void *argument, warning_vec *notes, struct error *err)
{
	const struct series_turn *turn = argument;
	const struct compare_options *options = &turn->series->options;
	char *argv[] = { (char *)"/bin/sh", (char *)"-c", options->commands[turn->side], NULL };
	auto_close int null_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct record_options session = options->record;
	struct capture_result result;

	if (null_fd < 0)
		return fail(err, errno, "cannot open /dev/null: %m");
	session.capture.argv = argv;
	session.capture.runs = !turn->warms_up;
	session.capture.warmups *= turn->warms_up;
	session.capture.stdout_fd = options->shows_output ? STDERR_FILENO : null_fd;
	session.output = turn->series->paths[turn->side];
	session.append = session.quiet = session.capture.keeps_peak_memory = true;
	session.own_metrics = &options->diff.metrics;
	session.notes = notes;
	if (recorder_run(&session, &result, err) < 0)
		return error_result(err);
	if (result.interrupted)
		return fail(err, EINTR, "interrupted");
	if (result.status)
		return fail(err, ECHILD,
			    "the %s command, '%s', failed with status %d, so there is no verdict%s",
			    turn->side == SIDE_BASE ? "base" : "new", argv[2], result.status,
			    options->shows_output ? "" : "; --show-output shows what it prints");
	return 0;
}

static int run_both(struct alternation *series, enum side first, bool warms_up, struct error *err)
{
	struct series_turn turns[] = { { series, first, warms_up }, { series, !first, warms_up } };

	for (size_t i = 0; i < ARRAY_SIZE(turns); i++) {
		if (errand_run(&series->supervisor, record_turn, &turns[i], &series->notes, err) <
		    0)
			return error_result(err);
	}
	return 0;
}

/* Returns 1 if every gated total is known well enough, or without gates the one that rows are ranked by. */
static int are_totals_settled(const struct alternation *series, struct error *err)
{
	scoped(comparison_fini) struct comparison pair = { .options = &series->options.diff };
	bool is_settled = true;
	int lead;

	if (comparison_read_totals(&pair, series->paths, err) < 0)
		return error_result(err);
	lead = comparison_lead_counter(&pair, err);
	if (lead < 0)
		return lead;
	if (!pair.options->gates.count)
		return rounds_settle(&pair.changes.totals.items[lead], UNGATED_LIMIT_PERCENT);
	vec_for_each(gate, &pair.options->gates) {
		int counter = matching_find_counter(&pair.matching, gate->event, err);

		if (counter == -ENOENT)
			return fail(err, ENOENT, "cannot gate on %s: %s; count it with -e",
				    gate->event, err->message);
		if (counter < 0 || gate_check_early(&pair.matching, counter, err) < 0)
			return fail_within(err, "cannot gate on %s", gate->event);
		is_settled &=
			rounds_settle(&pair.changes.totals.items[counter], gate->limit_percent);
	}
	return is_settled;
}

static bool more_runs_may_name(const struct gate *gate, const struct matching *matching)
{
	const struct matched_counter *counter = &matching->counters.items[gate->counter];

	return gate->failed && !counter->is_memory && !counter->meters[SIDE_NEW] &&
	       !gate->blame.culprit_count &&
	       (gate->blame.gap == GAP_SAMPLING || gate->blame.gap == GAP_RUNS);
}

/* Whether a gate fails, or without gates the total changed, and no row yet says where. */
static bool is_unexplained(const struct alternation *series)
{
	scoped(comparison_fini) struct comparison pair = { .options = &series->options.diff };
	struct error ignored; /* the last reading will meet it again */

	for (int side = 0; side < SIDE_COUNT; side++)
		pair.readers[side].is_quiet = true;
	if (comparison_read(&pair, series->paths, &ignored) < 0 ||
	    comparison_judge(&pair, &ignored) < 0)
		return false;
	if (pair.gates.count)
		return vec_any(gate, &pair.gates, more_runs_may_name(gate, &pair.matching));
	return pair.changes.totals.items[pair.view.counter].significant &&
	       pair.changes.rows.count &&
	       !vec_any(row, &pair.changes.rows, row->tests[pair.view.counter].significant);
}

/* Returns an enum rounds_finding. */
static int look(void *series, warning_vec *notes maybe_unused, struct error *err)
{
	int settled = are_totals_settled(series, err);

	if (settled < 0)
		return settled;
	if (!settled)
		return FINDING_OPEN;
	return is_unexplained(series) ? FINDING_UNEXPLAINED : FINDING_SETTLED;
}

static double seconds_spent(const struct alternation *series)
{
	return (double)(clock_monotonic_ns() - series->start_ns) / NS_PER_SECOND;
}

static int play_round(struct alternation *series, struct error *err)
{
	enum side first = rounds_first_side(series->options.seed, series->rounds.done);

	/* The cursor goes back to the start, so that the commands' output overwrites the line. */
	if (series->shows_progress && tcgetpgrp(STDERR_FILENO) == getpgrp())
		fprintf(stderr, "\rRound %" PRIu64 ", after %.0f s\033[K\r",
			series->rounds.done + 1, seconds_spent(series));
	if (run_both(series, first, false, err) < 0)
		return error_result(err);
	series->rounds.done++;
	return 0;
}

static int play(struct alternation *series, struct error *err)
{
	const struct compare_options *options = &series->options;

	series->rounds.fixed = options->record.capture.runs;
	series->start_ns = clock_monotonic_ns();
	if (run_both(series, SIDE_BASE, true, err) < 0)
		return error_result(err);
	while (!series->cause) {
		int finding = FINDING_OPEN;
		bool is_late;

		if (play_round(series, err) < 0)
			return error_result(err);
		is_late = options->time_limit_ns &&
			  clock_monotonic_ns() - series->start_ns >= options->time_limit_ns;
		if (rounds_want_look(&series->rounds, is_late))
			finding =
				errand_run(&series->supervisor, look, series, &series->notes, err);
		if (finding < 0)
			return finding;
		series->cause = rounds_decide(&series->rounds, finding, is_late);
	}
	return 0;
}

static const char *explain_cause(const struct alternation *series)
{
	bool is_fixed = series->rounds.fixed;

	if (series->cause == STOP_SETTLED)
		return series->options.diff.gates.count ?
			       "when the interval was narrow enough for the gate" :
			       "when the interval was narrow enough";
	if (series->cause == STOP_RUNS)
		return is_fixed ? "as -r asked" : "the most that a recording holds";
	if (is_fixed)
		return "at the time limit, short of -r";
	if (series->rounds.done < FEWEST_ROUNDS_TO_SETTLE)
		return "at the time limit, with few runs; raise --time-limit";
	return "at the time limit, before the interval was narrow enough; raise --time-limit";
}

/* Temporary recordings lose their names first, so that none is left however the output ends. */
static int conclude(struct alternation *series, struct error *err)
{
	static const char *const causes[] = {
		[STOP_SETTLED] = "interval", [STOP_TIME_LIMIT] = "time_limit", [STOP_RUNS] = "runs"
	};
	const struct capture_options *capture = &series->options.record.capture;
	auto_close int base_fd = open(series->paths[SIDE_BASE], O_RDONLY | O_CLOEXEC);
	auto_close int new_fd = open(series->paths[SIDE_NEW], O_RDONLY | O_CLOEXEC);
	auto_free char *base = alloc_printf("/proc/self/fd/%d", base_fd),
		       *new = alloc_printf("/proc/self/fd/%d", new_fd);
	char *paths[] = { series->is_temporary[SIDE_BASE] ? base : series->paths[SIDE_BASE],
			  series->is_temporary[SIDE_NEW] ? new : series->paths[SIDE_NEW] };
	auto_free char *ending =
		alloc_printf("stopped after %" PRIu64 " round%s (%.1f s, seed %" PRIu64 "), %s",
			     series->rounds.done, plural(series->rounds.done),
			     seconds_spent(series), series->options.seed, explain_cause(series));

	if (base_fd < 0 || new_fd < 0)
		return fail(err, errno, "cannot read %s: %m",
			    series->paths[base_fd < 0 ? SIDE_BASE : SIDE_NEW]);
	remove_temporaries(series);
	supervisor_fini(&series->supervisor);
	if (capture->duration_ns && !capture->ops_from)
		warnings_add(
			&series->origin.cautions,
			"--duration may have ended the commands with unequal work done; give --ops-from, or leave it out");
	series->origin.stopped_by = causes[series->cause];
	if (series->cause == STOP_TIME_LIMIT)
		warnings_add(&series->origin.cautions, "%s", ending);
	else
		say("%s", ending);
	return diff_files(&series->options.diff, paths, err);
}

static int run_compare(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(alternation_fini) struct alternation series = { .supervisor.signal_fd = -1 };
	struct compare_options *options = &series.options;
	int outcome;

	if (compare_options_parse(options, command, argc, argv, err) < 0)
		return error_result(err);
	series.origin =
		(struct diff_origin){ { options->commands[SIDE_BASE], options->commands[SIDE_NEW] },
				      .seed = options->seed };
	options->diff.origin = &series.origin;
	series.shows_progress = !options->record.quiet && terminal_is_capable(stderr);
	if (supervisor_init(&series.supervisor, err) < 0 || choose_paths(&series, err) < 0 ||
	    check_paths(&series, err) < 0 || claim_paths(&series, err) < 0)
		return error_result(err);
	outcome = play(&series, err);
	if (series.shows_progress)
		fputs("\r\033[K", stderr);
	vec_for_each(note, &series.notes)
		say("%s", *note);
	if (outcome == -EINTR)
		error_set(err, EINTR,
			  "interrupted after %" PRIu64
			  " round%s, so there is no verdict; to end sooner, give --time-limit",
			  series.rounds.done, plural(series.rounds.done));
	if (outcome >= 0)
		return conclude(&series, err);
	remove_temporaries(&series);
	return diff_without_verdict(&options->diff, err);
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Run two commands in turn, and compare them as diff does",
	.operands = "'BASE CMD' 'NEW CMD'",
	.details =
		"Each round runs both with sh -c, in a random order. Rounds go on until the interval is\n"
		"narrow enough for --fail-above, or until the time limit.\n"
		"The exit status is 1 when a gate fails, and 2 when there is no verdict.",
	.example =
		"pmccollect compare './old/bench' './new/bench'\n"
		"pmccollect compare --fail-above cycles=1 --fail-above peak-memory=5 'xz -5c FILE' 'xz -6c FILE'",
	.run = run_compare,
};
