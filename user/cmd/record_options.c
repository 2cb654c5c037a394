// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/record_options.h"

#include "cmd/reader_options.h"
#include "live/meter_plan.h"
#include "live/spread.h"
#include "util/parse.h"

#define SHORTEST_SLICE_NS (NS_PER_MS / 10)
#define LONGEST_SLICE_NS (10 * NS_PER_SECOND)
#define FLUSH_NS (600 * NS_PER_MS)
#define FIELD(name) offsetof(struct capture_options, name)

int option_milliseconds(void *field, const char *value, struct error *err)
{
	bool has_unit = strchr(value, 's');

	if (!parse_seconds(value, field))
		return fail(err, EINVAL, "'%s' is not a time; write milliseconds, such as 500",
			    value);
	*(uint64_t *)field /= has_unit ? 1 : NS_PER_SECOND / NS_PER_MS;
	return 0;
}

static int option_delay(void *field, const char *value, struct error *err)
{
	*(uint64_t *)field = DELAY_UNTIL_ENABLED;
	return strcmp(value, "-1") ? option_milliseconds(field, value, err) : 0;
}

int option_duration(void *field, const char *value, struct error *err)
{
	if (option_seconds(field, value, err) < 0)
		return error_result(err);
	return *(uint64_t *)field ? 0 : fail(err, EINVAL, "give a time above 0");
}

static int option_pids(void *field, const char *value, struct error *err)
{
	auto_vec id_vec given = { 0 };
	id_vec *pids = field;

	if (option_ids(&given, value, err) < 0)
		return error_result(err);
	vec_for_each(pid, &given) {
		if (!*pid)
			return fail(err, EINVAL, "give pids above 0");
		if (!ids_contain(pids, *pid))
			vec_push(pids, *pid);
	}
	return 0;
}

static int option_thread(void *field maybe_unused, const char *value, struct error *err)
{
	return fail(err, EINVAL, "measure its process with -p, then use 'report --tid %s'", value);
}

static int option_rotate(void *field, const char *value, struct error *err)
{
	*(uint64_t *)field = DEFAULT_SLICE_NS;
	if (value && option_milliseconds(field, value, err) < 0)
		return error_result(err);
	if (*(uint64_t *)field < SHORTEST_SLICE_NS || *(uint64_t *)field > LONGEST_SLICE_NS)
		return fail(err, ERANGE, "give 0.1 to 10000 ms");
	return 0;
}

static int option_backend(void *field, const char *value, struct error *err)
{
	static const char *const names[] = {
		[BACKEND_AUTO] = "auto", [BACKEND_MODULE] = "module", [BACKEND_PERF] = "perf"
	};
	int choice = option_choose(value, "backend", names, ARRAY_SIZE(names), err);

	*(enum backend_choice *)field = MAX(choice, 0);
	return choice;
}

const struct option_spec capture_event_specs[] = {
	{ "event", 'e', "EVENT[,...]", option_texts, FIELD(events),
	  "what to count: up to 16 names from 'pmccollect list', rNNN or\n"
	  "PMU/TERMS/, each with an optional :u or :k; or SUBSYSTEM:TRACEPOINT" },
	{ "metrics", 'M', "NAME[,...]", option_texts, FIELD(metrics),
	  "also count what these need: topdown, topdown2, or names\n"
	  "from 'pmccollect list metric'; all with :u or :k, or none" },
	{ "rotate", 0, "[=MS]", option_rotate, FIELD(slice_ns),
	  "let more events than the PMU has take turns of about\nthis length (default 2), and scale their counts" },
	{ "contexts", 0, NULL, option_true, FIELD(contexts),
	  "count each system call, interrupt and softirq apart" },
	{ "backend", 0, "NAME", option_backend, FIELD(backend),
	  "module, or perf for perf_event_open; auto (the default)\n"
	  "takes the module if it is loaded" },
	{ 0 }
};

const struct option_spec capture_target_specs[] = {
	{ "all-cpus", 'a', NULL, option_true, FIELD(all), "every task" },
	{ "pid", 'p', "PID,...", option_pids, FIELD(pids),
	  "running processes, and what they fork" },
	{ "tid", 't', "TID", option_thread, 0, NULL },
	{ "cgroup", 'G', "CGROUP", option_text, FIELD(cgroup), "a v2 cgroup, and those below it" },
	{ "idle", 0, NULL, option_true, FIELD(idle), "the idle task too, for its interrupts" },
	{ "cpu", 'C', "CPUS", option_cpus, FIELD(cpus), "measure only there; this pins nothing" },
	{ "duration", 0, "SECONDS", option_duration, FIELD(duration_ns),
	  "stop after this long, and end the command" },
	{ "buffer", 0, "BYTES", option_size, FIELD(buffer_bytes), "the buffer of each CPU" },
	{ 0 }
};

const struct option_spec capture_benchmark_specs[] = {
	{ "repeat", 'r', "RUNS", option_positive, FIELD(runs), "make this many runs" },
	{ "warmup", 0, "RUNS", option_u64, FIELD(warmups), "make unmeasured runs first" },
	{ "pre", 0, "CMD", option_text, FIELD(pre), "a shell command to run before each run" },
	{ "input", 0, "FILE", option_text, FIELD(input),
	  "the command's standard input, in each run" },
	{ "user", 0, "NAME", option_text, FIELD(user), "run the command as this user" },
	{ "pin", 0, "CPUS", option_cpus, FIELD(pin), "run the command on these CPUs" },
	{ "collector-cpu", 0, "N", option_cpus, FIELD(collector_cpus),
	  "run pmccollect on this CPU" },
	{ "ops-from", 0, "REGEX", option_text, FIELD(ops_from),
	  "take the number of operations from the command's output:\n"
	  "the first group of the last line that matches" },
	{ "delay", 'D', "MS", option_delay, FIELD(delay_ns),
	  "start counting after this long; with -1, when enabled" },
	{ "control", 0, "fifo:CTL,ACK", option_text, FIELD(control),
	  "obey enable, disable and stop, as perf does; or fd:CTL,ACK" },
	{ 0 }
};

static int option_detail(void *field, const char *value maybe_unused,
			 struct error *err maybe_unused)
{
	++*(uint64_t *)field;
	return 0;
}

const struct option_spec capture_counting_specs[] = {
	{ "detailed", 'd', NULL, option_detail, FIELD(detail),
	  "add the data caches' events; again for the instruction\ncache and TLBs; and again for prefetches" },
	{ "passes", 0, NULL, option_true, FIELD(passes),
	  "spread more events than the PMU has over several runs" },
	{ 0 }
};

static int option_max_stack(void *field, const char *value, struct error *err)
{
	struct capture_options *options = field;

	options->has_max_stack = true;
	return option_size(&options->max_stack, value, err);
}

static int option_frequency(void *field, const char *value, struct error *err)
{
	*(uint64_t *)field = MAX_RATE_HZ;
	return strcmp(value, "max") ? option_positive(field, value, err) : 0;
}

static int option_strobe(void *field, const char *value, struct error *err)
{
	*(uint64_t *)field = DEFAULT_STROBE_PERIOD;
	if (value && option_positive(field, value, err) < 0)
		return error_result(err);
	if (*(uint64_t *)field < SHORTEST_STROBE_PERIOD)
		return fail(err, ERANGE,
			    "the interrupt's own noise would fill it: give at least %d",
			    SHORTEST_STROBE_PERIOD);
	return 0;
}

#define RECORD_FIELD(name) offsetof(struct record_options, name)

const struct option_spec record_sampling_specs[] = {
	{ "freq", 'F', "HZ", option_frequency, RECORD_FIELD(capture.frequency_hz),
	  "sample the first event this often (default 1000)" },
	{ "count", 'c', "PERIOD", option_positive, RECORD_FIELD(capture.period),
	  "sample it once in this many counts. Another event\nsamples too when written EVENT/period=N/" },
	{ "strobe", 0, "[=CYCLES]", option_strobe, RECORD_FIELD(capture.strobe_period),
	  "take functions' ratios from a short window before each\nsample, of this many counts (default 8000)" },
	{ "off-cpu", 0, NULL, option_true, RECORD_FIELD(capture.off_cpu),
	  "also take a stack when a thread blocks, and count its wait" },
	{ "no-wakeups", 0, NULL, option_true, RECORD_FIELD(capture.no_wakeups),
	  "leave out wake-ups: switches cost less, but sched cannot tell waiting from blocking" },
	{ "max-stack", 0, "BYTES", option_max_stack, RECORD_FIELD(capture),
	  "unwind at most this much stack (default 512K)" },
	{ "no-hints", 0, NULL, option_true, RECORD_FIELD(capture.no_hints),
	  "copy each stack whole, even locals that seem needless" },
	{ "unwinder", 0, "NAME", option_unwinder, RECORD_FIELD(unwinder),
	  "cached (default), or libdwfl, the slower reference" },
	{ "stacks", 'g', NULL, option_ignore, 0, NULL },
	{ "call-graph", 0, "fp", option_call_graph, RECORD_FIELD(trusts_frame_pointers),
	  "trust frame pointers where there is no CFI; this may skip callers" },
	{ "compress", 'z', NULL, option_ignore, 0, NULL },
	{ 0 }
};

void capture_options_fini(struct capture_options *options)
{
	vec_fini(&options->events);
	vec_fini(&options->metrics);
	vec_fini(&options->pids);
	vec_fini(&options->cpus);
	vec_fini(&options->pin);
	vec_fini(&options->collector_cpus);
}

void record_options_fini(struct record_options *options)
{
	capture_options_fini(&options->capture);
}

int spread_events(struct capture *capture, const metric_vec *metrics, struct error *err)
{
	auto_vec u64_vec groups = { 0 };

	/* The user's own metrics are the last, and get the first choice. */
	for (size_t i = metrics->count; i--;) {
		uint64_t *group = vec_add(&groups);

		vec_for_each(counter, &metrics->items[i].expression.counters)
			*group |= *counter < capture_plan_of(capture)->counters.count ?
					  1ULL << *counter :
					  0;
	}
	if (plan_spread(capture_plan_of(capture), &groups, err) < 0)
		return error_result(err);
	meter_plan_add_passes(capture_plan_of(capture));
	return 0;
}

/* By the recorded time, so that a replay gives the same file. */
int flush_when_due(struct writer *writer, const struct progress *progress, uint64_t *due_ns,
		   struct error *err)
{
	if (progress->ended)
		*due_ns = 0;
	else if (!*due_ns)
		*due_ns = FLUSH_NS;
	if (progress->ended || (progress->elapsed_ns < *due_ns && !progress->stalled))
		return 0;
	*due_ns = progress->elapsed_ns + FLUSH_NS;
	return writer_flush(writer, err);
}

int finish_recording(struct writer *writer, int outcome, struct error *err)
{
	struct error own;

	if (writer_finish(writer, &own) == 0)
		return outcome;
	if (outcome < 0)
		say("%s", err->message);
	*err = own;
	return error_result(err);
}

void say_note(void *argument maybe_unused, const char *text)
{
	say("%s", text);
}

void say_plan_notes(struct capture *capture)
{
	const struct capture_plan *plan = capture_plan_of(capture);

	if (plan->backend_note)
		say("%s", plan->backend_note);
	if (plan->note)
		say("%s", plan->note);
}

int status_after_capture(int outcome, const struct capture_result *result, struct error *err)
{
	if (outcome >= 0)
		return result->status;
	if (!result->started)
		return error_result(err);
	say("%s", err->message);
	return STATUS_OWN_FAILURE;
}
