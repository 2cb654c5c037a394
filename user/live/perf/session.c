// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/perf/session.h"

#include <sys/epoll.h>

#include "live/perf/access.h"
#include "live/perf/buffers.h"
#include "live/perf/decode.h"
#include "live/perf/go_target.h"
#include "live/refusals.h"
#include "machine/rate_cap.h"
#include "machine/topology.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"
#include "workload/proc.h"
#include "workload/supervisor.h"

/* A record is timed before it is written, and its CPU may be a virtual one that is made to wait. */
#define WRITING_SLACK_NS (20 * NS_PER_MS)
#define TIMING_SLACK_ONE_IN 1000

struct followed_cpu {
	uint32_t number;
	bool is_measured; /* tasks are timed on the other CPUs too */
	vec_of(struct event_group)
		groups; /* one; or when following tasks, one for each first thread */
	struct own_reading latest;
};

struct perf_session {
	struct session session;
	int tracepoint_fd;
	struct group_setup setup;
	struct perf_buffers buffers;
	id_vec online;
	vec_of(struct followed_cpu) cpus;
	struct packets drained; /* while taking readings */
	bool has_stopped_counting;
	bool may_miss_threads;
	uint64_t rate_cap; /* to put back; 0 if the session cannot lower it */
};

#define perf_of(pointer) container_of(pointer, struct perf_session, session)

static void close_session(struct session *session)
{
	struct perf_session *perf = perf_of(session);

	vec_for_each(cpu, &perf->cpus) {
		vec_for_each(group, &cpu->groups)
			group_close(group);
		vec_fini(&cpu->groups);
	}
	vec_fini(&perf->cpus);
	vec_fini(&perf->online);
	packets_fini(&perf->drained);
	buffers_close(&perf->buffers);
	perf_attrs_fini(&perf->setup.attrs);
	mappings_close(&session->mappings);
	release_fd(&session->poll_fd);
	release_fd(&perf->tracepoint_fd);
	rate_cap_restore(perf->rate_cap);
	free(perf);
}

/* A container's sysfs may be missing or made up, so add the CPUs on which we may run. */
static void list_online(id_vec *out)
{
	auto_vec id_vec listed = { 0 };
	struct cpu_mask mask = { 0 };

	topology_list(&listed, SYS_CPU "/online");
	sched_getaffinity(0, sizeof(mask), mask.sets);
	vec_for_each(cpu, &listed)
		CPU_SET_S(*cpu, sizeof(mask), mask.sets);
	for (uint32_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(mask), mask.sets))
			vec_push(out, cpu);
	}
}

/* A time namespace shifts our clock, but not that of the records. */
static uint64_t read_clock_offset(void)
{
	auto_free char *text = file_read_text("/proc/self/timens_offsets");
	char *at = text ? strchr(text, ' ') : NULL;
	int64_t seconds = at ? strtoll(at, &at, 10) : 0;

	return at ? -((uint64_t)seconds * NS_PER_SECOND + strtoull(at, NULL, 10)) : 0;
}

static uint64_t records_now_ns(const struct perf_session *perf)
{
	return clock_monotonic_ns() + perf->session.clock_offset_ns;
}

static void describe_groups(struct perf_session *perf, const struct session_request *request)
{
	struct group_setup *setup = &perf->setup;
	uint64_t frequency_slots = 0;
	bool samples = false;

	setup->plan = request->plan;
	setup->flags = request->flags;
	setup->from_exec = !setup->follows_cpus && !request->trial &&
			   setup->plan->target.kind == TARGET_COMMAND;
	for (uint64_t left = request->counters; left; left &= left - 1) {
		const struct counter_spec *spec =
			&setup->plan->counters.items[__builtin_ctzll(left)];

		if (spec->flags & COUNTER_FREQUENCY)
			frequency_slots |= 1U << setup->slot_count;
		if (spec->period && !counter_is_software(spec))
			perf->rate_cap = rate_cap_read();
		samples |= spec->period != 0;
		setup->specs[setup->slot_count++] = spec;
	}
	setup->wants_user_chain = samples && target_may_be_go(setup->plan->options);
	perf_format_describe(&setup->attrs, perf->session.arch, setup->follows_cpus,
			     frequency_slots);
}

static int list_threads(const id_vec *pids, id_vec *tids, struct error *err)
{
	vec_for_each(pid, pids) {
		size_t before = tids->count;

		proc_list_threads(*pid, tids);
		if (tids->count == before)
			return fail(
				err, ESRCH,
				"/proc does not show the threads of process %u: it is gone, or /proc needs mounting anew",
				*pid);
	}
	return 0;
}

/* Those that take the events, which all that they start inherits. */
static int list_first_threads(const struct perf_session *perf,
			      const struct session_request *request, id_vec *tids,
			      struct error *err)
{
	if (perf->setup.follows_cpus)
		vec_push(tids, (uint32_t)-1);
	else if (request->trial || perf->setup.from_exec)
		vec_push(tids, request->command);
	else
		return list_threads(&request->plan->options->pids, tids, err);
	return 0;
}

static int open_groups(struct perf_session *perf, const id_vec *cpus, const id_vec *tids,
		       struct error *err)
{
	vec_for_each(number, perf->setup.follows_cpus ? cpus : &perf->online)
		vec_push(&perf->cpus, (struct followed_cpu){
					      *number, .is_measured = ids_contain(cpus, *number) });
	vec_for_each(tid, tids) {
		vec_for_each(cpu, &perf->cpus) {
			int result = group_open(vec_add(&cpu->groups), &perf->setup, (pid_t)*tid,
						cpu->number,
						buffers_outputs(&perf->buffers, cpu->number), err);

			if (result == -ESRCH)
				group_close(&cpu->groups.items[--cpu->groups.count]);
			else if (result < 0)
				return result;
		}
	}
	return 0;
}

/* A thread that began while we opened the events may have inherited only some. */
static bool has_new_threads(const id_vec *pids, const id_vec *tids)
{
	auto_vec id_vec now = { 0 };

	vec_for_each(pid, pids)
		proc_list_threads(*pid, &now);
	return vec_any(tid, &now, !ids_contain(tids, *tid));
}

/* Sets ->latest. False if some counter has stopped. */
static bool read_groups(const struct perf_session *perf, struct followed_cpu *cpu)
{
	struct own_reading sum = { { OWN_READING, 0, sizeof(sum) }, .collector_pid = getpid() };
	bool is_whole = true;

	vec_for_each(group, &cpu->groups)
		is_whole &= group_read(group, &perf->setup, &sum);
	/* We may be held up here. Counts from after its time would go to the wrong thread. */
	sum.time_ns = records_now_ns(perf);
	cpu->latest = sum;
	return is_whole;
}

/* In the reverse order, so that the last group to start runs only while all do. */
static void disable_groups(const struct perf_session *perf)
{
	for (size_t at = perf->cpus.count; at--;) {
		vec_for_each(group, &perf->cpus.items[at].groups)
			group_disable(group, &perf->setup);
	}
}

/* By the latest readings, whether the tasks ever ran while other events held the PMU. */
static bool were_multiplexed(const struct perf_session *perf)
{
	uint64_t running_ns = 0, enabled_ns = UINT64_MAX;

	vec_for_each(cpu, &perf->cpus) {
		running_ns += cpu->latest.busy_ns;
		enabled_ns = MIN(enabled_ns, cpu->latest.enabled_ns);
	}
	return running_ns < enabled_ns - enabled_ns / TIMING_SLACK_ONE_IN;
}

/* The kernel accepts a group for an empty PMU, and finds out only here if others hold counters. */
static int enable_groups(struct perf_session *perf, struct error *err)
{
	const struct group_setup *setup = &perf->setup;

	vec_for_each(cpu, &perf->cpus) {
		vec_for_each(group, &cpu->groups)
			group_enable(group, setup);
		if (!read_groups(perf, cpu))
			return refuse_no_fit(setup->plan, setup->specs[setup->slot_count - 1],
					     (int)cpu->number, err);
	}
	return 0;
}

static int try_groups(struct perf_session *perf, struct error *err)
{
	const struct group_setup *setup = &perf->setup;

	if (enable_groups(perf, err) < 0)
		return error_result(err);
	disable_groups(perf);
	vec_for_each(cpu, &perf->cpus)
		read_groups(perf, cpu);
	if (were_multiplexed(perf))
		return refuse_no_fit(setup->plan, setup->specs[setup->slot_count - 1],
				     sched_getcpu(), err);
	return 0;
}

static int prepare(struct perf_session *perf, const struct session_request *request,
		   struct error *err)
{
	const struct capture_options *options = request->plan->options;
	const id_vec *cpus = options->cpus.count ? &options->cpus : &perf->online;
	struct session *session = &perf->session;
	auto_vec id_vec tids = { 0 };
	struct mappings_scope scope = { .no_code = options->counts_only };

	list_online(&perf->online);
	session->cpu_count = *vec_last(&perf->online) + 1;
	session->clock_offset_ns = read_clock_offset();
	session->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	describe_groups(perf, request);
	if (list_first_threads(perf, request, &tids, err) < 0)
		return error_result(err);
	if (request->trial)
		return open_groups(perf, cpus, &tids, err) ?: try_groups(perf, err);
	if (!perf->setup.follows_cpus)
		scope = (struct mappings_scope){ &tids, &perf->online, perf->setup.from_exec,
						 scope.no_code };
	/* The small rings come first, since the others take all that may be locked. */
	if (mappings_open(&session->mappings, session->cpu_count, &scope, err) < 0 ||
	    buffers_open(&perf->buffers, &perf->setup, cpus, session->poll_fd, err) < 0 ||
	    open_groups(perf, cpus, &tids, err) < 0)
		return error_result(err);
	perf->may_miss_threads = scope.tids && has_new_threads(&options->pids, &tids);
	return 0;
}

static struct session *open_session(bool follows_cpus, const struct session_request *request,
				    struct error *err)
{
	struct perf_session *perf = alloc_one(struct perf_session);

	perf->setup.follows_cpus = follows_cpus;
	perf->session.poll_fd = -1;
#ifdef __aarch64__
	perf->session.arch = ARCH_ARM64;
#else
	perf->session.arch = ARCH_X86_64;
#endif
	perf->tracepoint_fd = !request && follows_cpus ? group_hold_tracepoint() : -1;
	if (!request || prepare(perf, request, err) == 0)
		return &perf->session;
	close_session(&perf->session);
	return NULL;
}

static struct session *open_on_cpus(const struct session_request *request, struct error *err)
{
	return open_session(true, request, err);
}

static struct session *open_on_tasks(const struct session_request *request, struct error *err)
{
	return open_session(false, request, err);
}

static void add_reading(struct perf_session *perf, struct followed_cpu *cpu,
			enum reading_cause cause)
{
	cpu->latest.cause = cause;
	if (cpu->is_measured)
		packets_add(&perf->drained, packet_of(PACKET_RECORDS, cpu->number, &cpu->latest,
						      sizeof(cpu->latest)));
}

static void add_ceiling(struct perf_session *perf, struct followed_cpu *cpu)
{
	read_groups(perf, cpu);
	cpu->latest.header.type = OWN_CEILING;
	packets_add(&perf->drained,
		    packet_of(PACKET_SAMPLES, cpu->number, &cpu->latest, sizeof(cpu->latest)));
}

static void drain_buffer(struct perf_session *perf, struct followed_cpu *cpu,
			 struct perf_buffer *buffer)
{
	struct packet *packet;

	if (buffer_is_empty(buffer))
		return;
	packet = buffers_drain(&perf->buffers, buffer, &perf->setup, perf->session.clock_offset_ns);
	if (!perf->setup.follows_cpus)
		add_ceiling(perf, cpu);
	packets_add(&perf->drained, packet);
}

static void take_reading(struct perf_session *perf, struct followed_cpu *cpu,
			 enum reading_cause cause)
{
	struct perf_buffer *switches = &perf->buffers.cpus.items[cpu->number].switches;
	bool is_whole = read_groups(perf, cpu);

	/* Each earlier switch must come first. So may a later one, which leaves the reading empty. */
	drain_buffer(perf, cpu, switches);
	perf->has_stopped_counting |= !is_whole && cause == READING_STOP;
	add_reading(perf, cpu, cause);
}

static int take_readings(struct perf_session *perf, enum reading_cause cause)
{
	vec_for_each(cpu, &perf->cpus)
		take_reading(perf, cpu, cause);
	perf->session.read_ns = records_now_ns(perf);
	return 0;
}

static int start(struct session *session, struct error *err)
{
	struct perf_session *perf = perf_of(session);

	session->start_ns = records_now_ns(perf);
	vec_for_each(cpu, &perf->cpus) {
		cpu->latest = (struct own_reading){ { OWN_READING, 0, sizeof(cpu->latest) },
						    session->start_ns,
						    .collector_pid = getpid() };
		add_reading(perf, cpu, READING_START);
	}
	if (!perf->setup.from_exec && enable_groups(perf, err) < 0)
		return error_result(err);
	session->read_ns = records_now_ns(perf);
	return 0;
}

static int read_counters(struct session *session, struct error *err maybe_unused)
{
	return take_readings(perf_of(session), READING_REQUESTED);
}

/* As with the module the counters run on, and the decoder sets aside what they count. */
static int set_paused(struct session *session, bool paused, struct error *err maybe_unused)
{
	return take_readings(perf_of(session), paused ? READING_PAUSE : READING_RESUME);
}

static bool has_new_cpus(const struct perf_session *perf)
{
	auto_vec id_vec now = { 0 };

	list_online(&now);
	return !perf->setup.plan->options->cpus.count &&
	       vec_any(cpu, &now, !ids_contain(&perf->online, *cpu));
}

static void leave_notes(const struct perf_session *perf, bool is_invalid, warning_vec *notes)
{
	if (is_invalid)
		warnings_add(
			notes,
			"warning: a CPU came or went, which only the module can follow, or other users took the PMU");
	if (perf->may_miss_threads)
		warnings_add(
			notes,
			"warning: the process started threads while pmccollect attached, and they may be uncounted; run as root");
	for (uint32_t slot = 0; slot < perf->setup.slot_count; slot++) {
		if (perf->setup.host_only_slots & 1U << slot)
			warnings_add(notes, NOTE_HOST_ONLY, perf->setup.specs[slot]->name);
	}
}

static int stop(struct session *session, void *data, warning_vec *notes,
		struct error *err maybe_unused)
{
	struct perf_session *perf = perf_of(session);
	struct perf_totals *totals = memset(data, 0, sizeof(*totals));

	disable_groups(perf);
	take_readings(perf, READING_STOP);
	vec_for_each(cpu, &perf->cpus) {
		for (uint32_t slot = 0; cpu->is_measured && slot < perf->setup.slot_count; slot++)
			totals->values[slot] += cpu->latest.values[slot];
	}
	if (perf->has_stopped_counting || were_multiplexed(perf) || has_new_cpus(perf))
		totals->invalid_slots = (1U << perf->setup.slot_count) - 1;
	leave_notes(perf, totals->invalid_slots, notes);
	return 0;
}

static uint64_t drain(struct session *session, struct packets *out)
{
	struct perf_session *perf = perf_of(session);
	uint64_t now_ns = records_now_ns(perf);

	perf_rings_take_wakeups(session->poll_fd);
	vec_for_each(cpu, &perf->cpus) {
		drain_buffer(perf, cpu, &perf->buffers.cpus.items[cpu->number].switches);
		drain_buffer(perf, cpu, &perf->buffers.cpus.items[cpu->number].samples);
	}
	for (struct packet *packet; (packet = packets_take(&perf->drained));)
		packets_add(out, packet);
	return MAX(now_ns - WRITING_SLACK_NS, session->start_ns);
}

#define PERF_BACKEND                                                                               \
	.max_counters = PERF_SLOTS, .max_period = 1ULL << 40, .max_stack_bytes = 64U << 20,        \
	.min_buffer_bytes = 64U << 10, .max_buffer_bytes = 1U << 30,                               \
	.totals_bytes = sizeof(struct perf_totals), .close = close_session, .start = start,        \
	.read = read_counters, .set_paused = set_paused, .stop = stop, .drain = drain,             \
	.decoding_free = perf_decoding_free, .decode = perf_decode,                                \
	.decode_samples = perf_decode_samples, .decode_task = perf_decode_task,                    \
	.decode_totals = perf_decode_totals

const struct backend perf_cpus_backend = {
	PERF_BACKEND,
	.raw_magic = "PMCRAWC\1",
	.adapt = perf_adapt_to_cpus,
	.open = open_on_cpus,
	.decoding_new = perf_cpus_decoding_new,
};

const struct backend perf_tasks_backend = {
	PERF_BACKEND,
	.raw_magic = "PMCRAWT\1",
	.adapt = perf_adapt_to_tasks,
	.open = open_on_tasks,
	.decoding_new = perf_tasks_decoding_new,
};

const struct backend *perf_backend_choose(void)
{
	return perf_access_probe() == ACCESS_CPUS ? &perf_cpus_backend : &perf_tasks_backend;
}
