// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/drainer.h"

#include "util/scope.h"
#include "workload/proc.h"
#include "workload/supervisor.h"

/* Rounds are frequent after a new mapping, so that its file is opened while it still exists. */
#define SHORTEST_REST_NS (10 * NS_PER_MS)
#define LONGEST_REST_NS (200 * NS_PER_MS)

/* Past this much undecoded data we stop draining. The buffers then fill, and stacks are shed. */
#define MAX_BACKLOG (512U << 20)
#define BACKLOG_MEMORY_SHARE 8

static struct run_begin *add_begin(struct drainer *drainer, const struct session_request *request)
{
	const struct capture_plan *plan = request->plan;
	const id_vec *pids = &plan->options->pids;
	struct packet *packet =
		packet_new(PACKET_BEGIN, 0, BEGIN_BYTES(__builtin_popcountll(request->counters)));
	struct run_begin *begin = memset(packet->data, 0, packet->header.size);
	struct raw_counter *counters = (void *)(begin + 1);

	begin->arch = drainer->session->arch;
	begin->cpu_count = drainer->session->cpu_count;
	begin->pac_mask = drainer->session->pac_mask;
	begin->session_flags = request->flags & ~drainer->session->ignored_flags;
	begin->target = plan->target.kind;
	begin->target_pid = begin->target == TARGET_COMMAND ? (uint32_t)request->command :
			    pids->count			    ? pids->items[0] :
							      0;
	for (size_t i = 0; i < plan->counters.count; i++) {
		if (request->counters & 1ULL << i)
			counters[begin->counter_count++] =
				plan_describe_counter(&plan->counters.items[i]);
	}
	packets_add(&drainer->pending, packet);
	for (size_t i = 1; i < pids->count; i++)
		packets_add(&drainer->pending,
			    packet_of(PACKET_TARGETS, 0, &(uint64_t){ pids->items[i] },
				      sizeof(uint64_t)));
	return begin;
}

/* The session's perf events are open by now, so no mapping falls between them and the scan. */
static void scan_processes(struct drainer *drainer, const struct capture_plan *plan,
			   bool follows_all)
{
	unsigned int parts = (plan->options->counts_only ? 0 : SCAN_CODE) |
			     (plan->backend->decode_task ? SCAN_ALL_NAMES : 0);
	auto_vec id_vec pids = { 0 };

	if (!parts || (plan->target.kind == TARGET_COMMAND && !follows_all))
		return;
	if (!proc_is_ours())
		warnings_add(
			&plan->catalog->warnings,
			"/proc is not this pid namespace's, so processes that already run get no names: mount it anew");
	else if (!follows_all)
		vec_append(&pids, plan->options->pids.items, plan->options->pids.count);
	else
		proc_list(&pids);
	packets_add(&drainer->pending, mappings_scan(&pids, parts, drainer->session->cpu_count, 0));
}

/* Counting has just begun or resumed. @pids, if there are any, are all that can be targets. */
static void find_sleepers(struct drainer *drainer, const id_vec *pids)
{
	auto_vec id_vec all = { 0 };

	if (!drainer->wants_sleepers)
		return;
	if (!pids->count)
		proc_list(&all);
	vec_for_each(pid, pids->count ? pids : &all) {
		auto_vec id_vec tids = { 0 };

		proc_list_threads(*pid, &tids);
		vec_for_each(tid, &tids)
			drainer->backend->describe_sleeper(drainer->session, *tid,
							   &drainer->pending);
	}
}

static void read_meters(struct drainer *drainer, uint32_t flags)
{
	meter_reader_read(&drainer->meters, drainer->session->clock_offset_ns, flags,
			  &drainer->pending);
}

static void set_due(struct drainer *drainer, uint64_t now_ns)
{
	drainer->due_ns = MIN(now_ns + drainer->rest_ns, meter_reader_due_ns(&drainer->meters));
}

int drainer_start(struct drainer *drainer, const struct session_request *request,
		  const struct worker_options *worker, struct error *err)
{
	const struct capture_plan *plan = request->plan;
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	struct run_begin *begin;

	drainer->backend = plan->backend;
	drainer->session = plan->backend->open(request, err);
	if (!drainer->session ||
	    meter_reader_open(&drainer->meters, plan, request->meters, err) < 0)
		return error_result(err);
	begin = add_begin(drainer, request);
	scan_processes(drainer, plan, run_follows_all(begin));
	drainer->worker = worker_start(plan->backend, worker, err);
	if (!drainer->worker)
		return error_result(err);
	supervisor_raise_priority();
	if (plan->backend->start(drainer->session, err) < 0)
		return error_result(err);
	begin->start_ns = drainer->session->start_ns;
	drainer->max_backlog = MIN(MAX_BACKLOG, memory / BACKLOG_MEMORY_SHARE);
	/* A tally takes long to decode, and the interrupts that fell on us would be nobody's. */
	if (request->flags & SESSION_TALLY && plan->target.kind == TARGET_ALL)
		drainer->room_to_defer = drainer->max_backlog;
	drainer->rest_ns = plan->options->counts_only ? LONGEST_REST_NS : SHORTEST_REST_NS;
	/* On a machine that needs a pool, longer rounds would take gigabytes. */
	drainer->longest_rest_ns = plan->workers ? SHORTEST_REST_NS : LONGEST_REST_NS;
	read_meters(drainer, 0);
	drainer->wants_sleepers = begin->session_flags & SESSION_WAITS;
	if (plan->target.kind != TARGET_COMMAND && !(request->flags & SESSION_PAUSED))
		find_sleepers(drainer, &plan->options->pids);
	set_due(drainer, drainer->session->read_ns);
	return 0;
}

/* Whether the packets, which are new from the one after @last on, can wait for the run's end. */
static bool can_defer(struct drainer *drainer, const struct packet *last)
{
	for (const struct packet *packet = last ? last->next : drainer->pending.first;
	     packet && drainer->room_to_defer; packet = packet->next)
		drainer->room_to_defer -= MIN(drainer->room_to_defer, packet->header.size);
	return drainer->room_to_defer;
}

/*
 * Drain everything once, and add a packet of kind @closing. @just_read says that all records up to
 * the session's latest readings are there. Returns whether there were mappings.
 */
static bool drain(struct drainer *drainer, enum packet_kind closing, bool just_read)
{
	struct session *session = drainer->session;
	const struct packet *last = drainer->pending.first ? drainer->pending.last : NULL;
	uint64_t watermark_ns;
	bool mapped;

	/* First, so that this round's packets reuse that memory. */
	worker_free_spent(drainer->worker);
	watermark_ns = drainer->backend->drain(session, &drainer->pending);
	/* After the samples, so that each mapping that one of them needs is here. */
	mapped = mappings_drain(&session->mappings, &drainer->pending);

	for (uint32_t cpu = 0; drainer->backend->cpu_returned && cpu < session->cpu_count; cpu++) {
		if (drainer->backend->cpu_returned(session, cpu))
			mappings_reopen(&session->mappings, cpu, &drainer->pending);
	}
	watermark_ns = just_read ? session->read_ns : watermark_ns;
	packets_add(&drainer->pending, packet_of(closing, 0, &watermark_ns, sizeof(watermark_ns)));
	if (!can_defer(drainer, last) && !drainer->held)
		worker_send(drainer->worker, &drainer->pending);
	return mapped;
}

void drainer_round(struct drainer *drainer, uint64_t now_ns)
{
	if (now_ns >= meter_reader_due_ns(&drainer->meters))
		read_meters(drainer, 0);
	drainer->backlogged = worker_backlog(drainer->worker) > drainer->max_backlog;
	if (drainer->backlogged || drain(drainer, PACKET_WATERMARK, false))
		drainer->rest_ns = SHORTEST_REST_NS;
	else
		drainer->rest_ns = MIN(2 * drainer->rest_ns, drainer->longest_rest_ns);
	set_due(drainer, now_ns);
}

int drainer_set_paused(struct drainer *drainer, bool paused, struct error *err)
{
	/* The meters' time lies within the counters', as it does at the start and the stop. */
	if (paused)
		read_meters(drainer, 0);
	if (drainer->backend->set_paused(drainer->session, paused, err) < 0)
		return error_result(err);
	if (!paused) {
		read_meters(drainer, 0);
		find_sleepers(drainer, &(id_vec){ 0 });
	}
	drainer->meters.paused = paused;
	return 0;
}

int drainer_end_interval(struct drainer *drainer, struct error *err)
{
	read_meters(drainer, 0);
	if (drainer->backend->read(drainer->session, err) < 0)
		return error_result(err);
	drain(drainer, PACKET_INTERVAL, true);
	return 0;
}

int drainer_stop(struct drainer *drainer, warning_vec *notes, struct error *err)
{
	auto_free struct packet *end =
		packet_new(PACKET_END, 0, drainer->backend->totals_bytes + sizeof(struct run_end));

	read_meters(drainer, METER_FINAL);
	meter_reader_notes(&drainer->meters, notes);
	if (drainer->backend->stop(drainer->session, end->data, notes, err) < 0)
		return error_result(err);
	drainer->end = take_pointer(&end);
	drain(drainer, PACKET_WATERMARK, true);
	return 0;
}

static void close_session(struct drainer *drainer)
{
	meter_reader_close(&drainer->meters);
	if (drainer->session)
		drainer->backend->close(take_pointer(&drainer->session));
}

int drainer_finish(struct drainer *drainer, const struct run_end *end, struct error *err)
{
	if (drainer->end) {
		memcpy((char *)drainer->end->data + drainer->backend->totals_bytes, end,
		       sizeof(*end));
		packets_add(&drainer->pending, take_pointer(&drainer->end));
	}
	worker_send(drainer->worker, &drainer->pending);
	/* Closing waits for the kernel, so do it while the worker decodes the last packets. */
	close_session(drainer);
	return worker_finish(take_pointer(&drainer->worker), err);
}

void drainer_fini(struct drainer *drainer)
{
	struct error ignored;

	close_session(drainer);
	packets_fini(&drainer->pending);
	free(drainer->end);
	if (drainer->worker)
		worker_finish(drainer->worker, &ignored);
}
