// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A Xen trace as events. Each vCPU is a thread, whose pid is its domain's number, and is also a
 * domain of its own in the model's sense, as "d14v2".
 */
#include <inttypes.h>
#include <stdio.h>

#include "import/xentrace/names.h"
#include "util/scope.h"

#define DEFAULT_TSC_HZ 2400000000ULL /* as xenalyze assumes */
#define MAX_VCPUS 65536
#define LATEST_NS (UINT64_MAX >> 2)

/* A vCPU is domain << 16 | number. */
#define NO_VCPU UINT32_MAX

struct xen_reader {
	struct source *source;
	struct xen_records records;
	uint64_t tsc_hz;
	uint64_t time_ns; /* of the record in hand */
	struct map vcpu_names;
	id_vec running; /* by CPU: the vCPU plus one, so that NO_VCPU is the zeroed state */
};

static uint32_t domain_of(uint32_t vcpu)
{
	return vcpu >> 16;
}

/* Xen reserves the domain numbers from the idle domain's upwards. */
static bool is_guest(uint32_t vcpu)
{
	return domain_of(vcpu) < XEN_IDLE_DOMAIN;
}

static enum role role_of(uint32_t vcpu)
{
	return is_guest(vcpu) ? ROLE_TARGET : ROLE_IDLE;
}

static void set_ids(uint32_t vcpu, int32_t *pid, int32_t *tid)
{
	*pid = *tid = domain_of(vcpu) == XEN_IDLE_DOMAIN ? 0 : PID_UNKNOWN;
	if (is_guest(vcpu)) {
		*pid = (int32_t)domain_of(vcpu);
		*tid = (int32_t)vcpu + (1 << 16); /* clear of every pid, and of the idle task */
	}
}

static struct event event_about(const struct xen_reader *reader, enum event_type type, int32_t cpu,
				uint32_t vcpu)
{
	struct event event = event_of(type);

	event.cpu = cpu;
	event.time_ns = reader->time_ns;
	event.implied = type != EVENT_NAMED;
	set_ids(vcpu, &event.pid, &event.tid);
	return event;
}

static int send(struct xen_reader *reader, struct event *event, struct error *err)
{
	return sink_take(reader->source->sink, event, 1, err);
}

/* Name the vCPU and its domain, the first time that it is met. */
static int introduce(struct xen_reader *reader, uint32_t vcpu, struct error *err)
{
	struct catalog *catalog = reader->source->catalog;
	struct event thread, process;
	char name[sizeof("d65535v65535")];

	if (!is_guest(vcpu) || map_get(&reader->vcpu_names, vcpu))
		return 0;
	if (reader->vcpu_names.count == MAX_VCPUS)
		return fail(err, E2BIG,
			    "more than %d vCPUs, which is the limit; is the trace damaged?",
			    MAX_VCPUS);
	thread = process = event_about(reader, EVENT_RENAME, CPU_UNKNOWN, vcpu);
	snprintf(name, sizeof(name), "d%uv%u", domain_of(vcpu), vcpu & 0xffff);
	thread.comm = catalog_string(catalog, name);
	process.comm = strings_intern_bytes(&catalog->strings, name, strcspn(name, "v"));
	process.tid = process.pid;
	map_set(&reader->vcpu_names, vcpu, thread.comm);
	return send(reader, &process, err) < 0 ? error_result(err) : send(reader, &thread, err);
}

static int send_domain(struct xen_reader *reader, int32_t cpu, uint32_t vcpu, struct error *err)
{
	struct event event = event_about(reader, EVENT_DOMAIN, cpu, vcpu);

	event.domain = domain_of(vcpu) == XEN_IDLE_DOMAIN ?
			       catalog_string(reader->source->catalog, "idle") :
			       map_get(&reader->vcpu_names, vcpu);
	return send(reader, &event, err);
}

/* Send @arrival, which puts @vcpu on its CPU, and then the change of domain. */
static int arrive(struct xen_reader *reader, struct event *arrival, uint32_t vcpu,
		  struct error *err)
{
	if (introduce(reader, vcpu, err) < 0 || send(reader, arrival, err) < 0)
		return error_result(err);
	*vec_slot(&reader->running, arrival->cpu) = vcpu + 1;
	return send_domain(reader, arrival->cpu, vcpu, err);
}

/* Leaving a CPU and taking it are separate records, so each is half a switch. */
static int take_cpu(struct xen_reader *reader, const struct xen_record *record, struct error *err)
{
	uint32_t vcpu = record->words[0];
	struct event event = event_about(reader, EVENT_SWITCH, record->cpu,
					 record->code == XEN_CONTINUE_RUNNING ? vcpu : NO_VCPU);

	set_ids(vcpu, &event.context_switch.next_pid, &event.context_switch.next_tid);
	event.context_switch.next_role = role_of(vcpu);
	return arrive(reader, &event, vcpu, err);
}

/* @cpu is CPU_UNKNOWN for a vCPU that is paused while it waits. */
static int leave_cpu(struct xen_reader *reader, int32_t cpu, uint32_t vcpu, enum xen_runstate to,
		     struct error *err)
{
	struct event event = event_about(reader, EVENT_SWITCH, cpu, vcpu);
	uint32_t known = cpu == CPU_UNKNOWN ? vcpu : *vec_slot(&reader->running, cpu) - 1;

	event.context_switch.next_pid = event.context_switch.next_tid = PID_UNKNOWN;
	event.context_switch.reason = to == XEN_RUNNABLE ? LEAVE_PREEMPTED : LEAVE_BLOCKED;
	if (known == vcpu)
		return send(reader, &event, err);
	/* The vCPU took the CPU before the trace began, so give its domain to this switch alone. */
	if (send_domain(reader, cpu, vcpu, err) < 0 || send(reader, &event, err) < 0)
		return error_result(err);
	return send_domain(reader, cpu, known, err);
}

static int change_state(struct xen_reader *reader, const struct xen_record *record,
			struct error *err)
{
	enum xen_runstate from = xen_old_state(record->code), to = xen_new_state(record->code);
	uint32_t vcpu = record->words[0];
	struct event wakeup = event_about(reader, EVENT_WAKEUP, record->cpu, vcpu);

	if (to == XEN_RUNNING)
		return take_cpu(reader, record, err);
	if (introduce(reader, vcpu, err) < 0)
		return error_result(err);
	if (from == XEN_RUNNING)
		return leave_cpu(reader, record->cpu, vcpu, to, err);
	if (from == XEN_RUNNABLE)
		return to == from ? 0 : leave_cpu(reader, CPU_UNKNOWN, vcpu, to, err);
	return to == XEN_RUNNABLE ? send(reader, &wakeup, err) : 0;
}

static int note_loss(struct xen_reader *reader, const struct xen_record *record, struct error *err)
{
	uint32_t word = record->words[1];
	uint32_t vcpu = record->word_count > 1 ? word << 16 | word >> 16 : NO_VCPU;
	struct event loss = event_about(reader, EVENT_LOSS, record->cpu, NO_VCPU);
	struct event current = event_about(reader, EVENT_CURRENT, record->cpu, vcpu);

	loss.lost_records = record->words[0];
	current.role = role_of(vcpu);
	return send(reader, &loss, err) < 0 ? error_result(err) :
					      arrive(reader, &current, vcpu, err);
}

static int interpret(struct xen_reader *reader, const struct xen_record *record, struct error *err)
{
	if (!record->word_count)
		return 0;
	if (record->code == XEN_LOST_RECORDS)
		return note_loss(reader, record, err);
	if (record->code == XEN_CONTINUE_RUNNING)
		return take_cpu(reader, record, err);
	return xen_is_runstate_change(record->code) ? change_state(reader, record, err) : 0;
}

/* Sent even when no text is wanted, since these events give the trace's length and its CPUs. */
static int send_record(struct xen_reader *reader, const struct xen_record *record,
		       struct error *err)
{
	const struct xen_event_type *type = xen_event_type(record->code);
	uint32_t vcpu = *vec_slot(&reader->running, record->cpu) - 1;
	struct event event =
		event_about(reader, EVENT_NAMED, record->cpu, is_guest(vcpu) ? vcpu : NO_VCPU);
	char detail[XEN_TEXT_SIZE];

	*detail = '\0';
	if (reader->source->options->wants_named)
		xen_describe(record, type, detail);
	reader->source->catalog->census.unknown_records += !type;
	event.named.name = type ? type->name : "unknown";
	event.named.detail = detail;
	return send(reader, &event, err);
}

static void advance_time(struct xen_reader *reader, const struct xen_record *record)
{
	unsigned __int128 exact = (unsigned __int128)record->tsc * NS_PER_SECOND / reader->tsc_hz;
	uint64_t time_ns = MIN(exact, LATEST_NS);

	if (!record->has_tsc)
		return;
	if (reader->time_ns == TIME_UNKNOWN || time_ns >= reader->time_ns)
		reader->time_ns = time_ns;
	else
		warnings_add(&reader->source->catalog->warnings,
			     "the TSC steps backwards; such records take the latest earlier time");
}

static void reader_fini(struct xen_reader *reader)
{
	xen_records_fini(&reader->records);
	map_fini(&reader->vcpu_names);
	vec_fini(&reader->running);
}

static int read_trace(struct source *source, struct error *err)
{
	struct catalog *catalog = source->catalog;
	scoped(reader_fini) struct xen_reader reader = { .source = source,
							 .records.stream = source->streams,
							 .tsc_hz = source->options->tsc_hz ?:
									   DEFAULT_TSC_HZ,
							 .time_ns = TIME_UNKNOWN };
	struct xen_record record;
	int result;

	if (stream_make_seekable(source->streams, err) < 0 ||
	    xen_records_start(&reader.records, err) < 0)
		return error_result(err);
	facts_set(&catalog->facts, FACT_TSC_HZ, "%" PRIu64, reader.tsc_hz);
	if (!source->options->tsc_hz)
		warnings_add(
			&catalog->warnings,
			"times assume a TSC of 2.4 GHz, which the trace does not record; give --tsc-hz the rate of 'xl info' (cpu_mhz), in Hz");
	while ((result = xen_records_next(&reader.records, &record, err)) > 0) {
		advance_time(&reader, &record);
		if (interpret(&reader, &record, err) < 0 || send_record(&reader, &record, err) < 0)
			return error_result(err);
	}
	if (!result && reader.records.cut) {
		catalog->census.incomplete = true;
		warnings_add(
			&catalog->warnings,
			"%s is cut short: it is incomplete, and its whole records end at offset %" PRIu64,
			source->streams->path, reader.records.whole_to);
	}
	return result;
}

const struct source_format xentrace_format = {
	.tells_losses = true,
	.name = "xentrace",
	.detect = xen_starts_with_block,
	.read = read_trace,
};
