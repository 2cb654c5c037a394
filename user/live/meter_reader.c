// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/meter_reader.h"

#include <linux/perf_event.h>
#include <stdio.h>

#include "live/decode_meters.h"
#include "pmu/meter_spec.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

/* A reading interrupts a CPU of each socket, so only record, for its tracks, takes many. */
#define RECORD_REST_NS (20 * NS_PER_MS)
#define STAT_REST_NS NS_PER_SECOND
#define REST_FACTOR 100 /* times the CPU time that a reading took */

/* How far perf's clock may fall behind ours between two readings. */
#define CLOCK_SLACK_NS (5 * NS_PER_MS)
#define CLOCK_SLACK_SHARE 100

struct part_reading {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/* One box on one socket. */
struct meter_part {
	int fd;
	size_t meter;
	struct part_reading last;
};

/* A pinned event that has found no counter reads as the end of a file. */
static bool read_part(int fd, struct part_reading *out)
{
	return read(fd, out, sizeof(*out)) == sizeof(*out);
}

static int refuse_part(const char *name, const struct pmu *pmu, uint32_t cpu, int code,
		       struct error *err)
{
	if (code == EACCES || code == EPERM)
		return fail(
			err, code,
			"'%s' counts for the whole machine, which is beyond this user: run as root, or first 'sudo sysctl kernel.perf_event_paranoid=0'",
			name);
	if (code == EMFILE)
		return fail(
			err, code,
			"'%s' takes a file for each box on each socket, which is too many: raise 'ulimit -n'",
			name);
	if (code == ENOSPC)
		return fail(
			err, code,
			"%s has no counter left for '%s': give fewer events, or use 'stat --passes'",
			pmu->name, name);
	return fail(err, code, "the kernel refuses '%s' on %s, CPU %u (%s): see the events in %s",
		    name, pmu->name, cpu, strerror(code), pmu->folder);
}

static int open_box(struct meter_reader *reader, const char *name, const struct meter_box *box,
		    struct error *err)
{
	/* Read anew for each run: a driver picks another CPU when one goes offline. */
	auto_free char *mask = file_read_text("%s/cpumask", box->pmu->folder);
	auto_vec id_vec cpus = { 0 };

	if (!mask && errno == EMFILE)
		return refuse_part(name, box->pmu, 0, EMFILE, err);
	if (!mask || !parse_number_list(mask, MAX_CPUS, &cpus) || !cpus.count)
		return fail(err, ENODEV, "cannot count '%s': %s/cpumask names no CPU", name,
			    box->pmu->folder);
	vec_for_each(cpu, &cpus) {
		struct perf_event_attr attr = { .size = sizeof(attr),
						.type = box->event.type,
						.config = box->event.config,
						.config1 = box->event.config1,
						.config2 = box->event.config2,
						.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
							       PERF_FORMAT_TOTAL_TIME_RUNNING,
						.pinned = 1 };
		struct meter_part part = { .fd = event_open(&attr, -1, (int)*cpu, -1),
					   .meter = reader->meters.count - 1 };

		if (part.fd < 0)
			return refuse_part(name, box->pmu, *cpu, errno, err);
		vec_push(&reader->parts, part);
		if (!read_part(part.fd, &part.last))
			return refuse_part(name, box->pmu, *cpu, ENOSPC, err);
	}
	return 0;
}

int meter_reader_open(struct meter_reader *reader, const struct capture_plan *plan, uint64_t chosen,
		      struct error *err)
{
	reader->paused = plan->session_flags & SESSION_PAUSED;
	reader->leaves_notes = !plan->options->counts_only;
	reader->rest_ns = plan->options->counts_only ? STAT_REST_NS : RECORD_REST_NS;
	vec_for_each(spec, &plan->meters) {
		struct raw_meter *raw;

		if (!(chosen >> (spec - plan->meters.items) & 1))
			continue;
		raw = vec_add(&reader->meters);
		raw->scale = spec->meter->scale;
		snprintf(raw->name, sizeof(raw->name), "%s", spec->name);
		snprintf(raw->unit, sizeof(raw->unit), "%s", spec->meter->unit);
		for (size_t i = 0; i < spec->meter->box_count; i++) {
			if (open_box(reader, spec->name, &spec->meter->boxes[i], err) < 0)
				return error_result(err);
		}
	}
	return 0;
}

void meter_reader_close(struct meter_reader *reader)
{
	vec_for_each(part, &reader->parts)
		close(part->fd);
	vec_fini(&reader->parts);
	vec_fini(&reader->meters);
}

/* An event whose CPU goes offline just stands still, and so do both of its times. */
static bool ran_throughout(const struct part_reading *before, const struct part_reading *now,
			   uint64_t least_ns)
{
	uint64_t running_ns = now->running_ns - before->running_ns;

	return running_ns == now->enabled_ns - before->enabled_ns &&
	       running_ns + CLOCK_SLACK_NS + least_ns / CLOCK_SLACK_SHARE >= least_ns;
}

void meter_reader_read(struct meter_reader *reader, uint64_t offset_ns, uint32_t flags,
		       struct packets *out)
{
	bool counts = reader->read_ns && !reader->paused;
	uint64_t cost_ns, began_ns, middle_ns, time_ns;

	if (!reader->meters.count)
		return;
	cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	began_ns = clock_read_ns(CLOCK_MONOTONIC_RAW);
	vec_for_each(part, &reader->parts) {
		struct raw_meter *meter = &reader->meters.items[part->meter];
		struct part_reading now = part->last;
		bool is_read = read_part(part->fd, &now);

		if (!is_read ||
		    (counts && !ran_throughout(&part->last, &now, began_ns - reader->ended_ns)))
			meter->flags |= METER_STOPPED;
		meter->count += counts ? now.count - part->last.count : 0;
		part->last = now;
	}
	reader->ended_ns = clock_read_ns(CLOCK_MONOTONIC_RAW);
	middle_ns = began_ns + (reader->ended_ns - began_ns) / 2;
	time_ns = clock_monotonic_ns() + offset_ns;
	vec_for_each(meter, &reader->meters) {
		meter->time_ns = time_ns;
		meter->flags |= flags;
		meter->measured_ns += counts ? middle_ns - reader->read_ns : 0;
	}
	cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
	reader->cost_ns = reader->read_ns ? MIN(reader->cost_ns, cost_ns) : cost_ns;
	reader->read_ns = middle_ns;
	reader->due_ns = time_ns + MAX(reader->rest_ns, REST_FACTOR * reader->cost_ns);
	packets_add(out, packet_of(PACKET_METERS, 0, reader->meters.items,
				   reader->meters.count * sizeof(struct raw_meter)));
}

void meter_reader_notes(const struct meter_reader *reader, warning_vec *notes)
{
	vec_for_each(meter, &reader->meters) {
		if (reader->leaves_notes && meter->flags & METER_STOPPED)
			warnings_add(notes, "warning: %s " METER_FLAW, meter->name);
	}
}
