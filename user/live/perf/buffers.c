// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/perf/buffers.h"

#include <inttypes.h>

#include "live/perf/access.h"
#include "live/perf_records.h"
#include "live/refusals.h"
#include "util/alloc.h"
#include "util/clock.h"

#define WORD sizeof(uint64_t)
#define SMALLEST_RING (64U << 10)
#define USUAL_RING (4U << 20)
#define RINGS_BUDGET (256U << 20)
#define MEMORY_SHARE 16

/* A sample fills as much of a ring as its stack may have. The ring must hold this long of them. */
#define HELD_MS 25
#define FEWEST_HELD 32
#define SHORT_STACK (8U << 10)

/* Beside the stack: the identity, a reading, the kernel's chain and the registers. */
#define LONGEST_FIELDS 2048
#define LONGEST_SWITCH 256

static uint64_t samples_to_hold(const struct group_setup *setup)
{
	uint64_t rate_hz = 0;

	for (uint32_t slot = 0; slot < setup->slot_count; slot++) {
		const struct counter_spec *spec = setup->specs[slot];

		if (spec->flags & COUNTER_FREQUENCY)
			rate_hz += spec->period;
		else if (spec->period)
			rate_hz += counter_is_clock(spec) ? NS_PER_SECOND / spec->period :
							    DEFAULT_FREQUENCY_HZ;
	}
	return MAX(rate_hz * HELD_MS / 1000, FEWEST_HELD);
}

/* A power of two: @wanted or just above it, if that is within @most. */
static size_t ring_size_for(uint64_t wanted, uint64_t most)
{
	size_t size = SMALLEST_RING;

	while (size < wanted && 2 * size <= most)
		size *= 2;
	return size;
}

static void close_rings(struct perf_buffers *buffers)
{
	vec_for_each(cpu, &buffers->cpus) {
		perf_ring_close(&cpu->samples.ring);
		perf_ring_close(&cpu->switches.ring);
	}
}

void buffers_close(struct perf_buffers *buffers)
{
	close_rings(buffers);
	vec_fini(&buffers->cpus);
	vec_fini(&buffers->wrapped);
}

static int open_ring(struct perf_buffer *buffer, const struct group_setup *setup, uint32_t cpu,
		     size_t size, int poll_fd)
{
	buffer->cpu = cpu;
	return perf_ring_open(&buffer->ring, group_open_ring_owner(setup, cpu, size), size,
			      poll_fd);
}

/* Returns 0, or -1 with errno set. */
static int open_rings(struct perf_buffers *buffers, const struct group_setup *setup,
		      const id_vec *cpus, size_t size, int poll_fd)
{
	const struct capture_options *options = setup->plan->options;
	size_t for_switches = options->buffer_bytes ? size : MIN(size, USUAL_RING);

	close_rings(buffers);
	vec_for_each(cpu, cpus) {
		struct cpu_buffers *own = vec_slot(&buffers->cpus, *cpu);

		own->samples.has_stacks = true;
		if ((!options->counts_only &&
		     open_ring(&own->samples, setup, *cpu, size, poll_fd) < 0) ||
		    (setup->follows_cpus &&
		     open_ring(&own->switches, setup, *cpu, for_switches, poll_fd) < 0))
			return -1;
	}
	return 0;
}

static void choose_stack(struct group_setup *setup, uint64_t wanted, size_t ring_size,
			 bool is_all_we_may)
{
	const struct capture_options *options = setup->plan->options;
	struct catalog *catalog = setup->plan->catalog;
	uint64_t room = !options->has_max_stack ?
				MAX(ring_size / samples_to_hold(setup), SHORT_STACK) :
				ring_size / 4;
	uint64_t bytes = MIN(wanted, room >> 10 << 10);

	/* The kernel takes a whole number of words below 64 KB, and with none it tells of no limit. */
	setup->stack_bytes = MIN(roundup(MAX(bytes, 1), WORD), PERF_MAX_STACK - WORD);
	facts_set(&catalog->facts, FACT_MAX_STACK, "%" PRIu64, bytes);
	if (bytes < wanted)
		warnings_add(&catalog->warnings,
			     "stacks stop at %" PRIu64
			     " KB, to fit buffers of %zu KB; for more, lower the rate, or raise %s",
			     bytes >> 10, ring_size >> 10,
			     is_all_we_may ? "'ulimit -l'" : "--buffer");
}

int buffers_open(struct perf_buffers *buffers, struct group_setup *setup, const id_vec *cpus,
		 int poll_fd, struct error *err)
{
	const struct capture_options *options = setup->plan->options;
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	uint64_t share = MIN(RINGS_BUDGET, memory / MEMORY_SHARE) / cpus->count;
	uint64_t stack = MIN(options->max_stack, PERF_MAX_STACK);
	size_t size = options->buffer_bytes ?
			      ring_size_for(options->buffer_bytes, UINT64_MAX) :
			      ring_size_for(MAX(2 * samples_to_hold(setup) * stack, USUAL_RING),
					    MAX(share, FEWEST_HELD * PERF_MAX_STACK));
	bool is_cut = false;

	/* What a user may lock depends on their other processes too, so only trying tells. */
	while (open_rings(buffers, setup, cpus, size, poll_fd) < 0) {
		if ((errno != EPERM && errno != ENOMEM) || options->buffer_bytes ||
		    size == SMALLEST_RING)
			return refuse_for_resources(errno, err);
		size /= 2;
		is_cut = true;
	}
	if (!options->counts_only)
		choose_stack(setup, stack, size, is_cut);
	return 0;
}

static int fd_of(const struct perf_buffer *buffer)
{
	return buffer->ring.page ? buffer->ring.fd : -1;
}

struct group_outputs buffers_outputs(struct perf_buffers *buffers, uint32_t cpu)
{
	const struct cpu_buffers *own = vec_slot(&buffers->cpus, cpu);

	return (struct group_outputs){ fd_of(&own->samples), fd_of(&own->switches) };
}

/* The record at @position, in one piece. */
static const struct perf_event_header *record_at(struct perf_buffers *buffers,
						 const struct perf_ring *ring, uint64_t position)
{
	size_t offset = position & (ring->size - 1), before_wrap = ring->size - offset;
	const struct perf_event_header *header = (const void *)(perf_ring_data(ring) + offset);

	if (likely(header->size <= before_wrap))
		return header;
	buffers->wrapped.count = 0;
	vec_append(&buffers->wrapped, (const uint8_t *)header, before_wrap);
	vec_append(&buffers->wrapped, perf_ring_data(ring), header->size - before_wrap);
	return (const void *)buffers->wrapped.items;
}

/* Returns where they went. */
static void *append(struct packet *out, const void *data, size_t size)
{
	void *copy = memcpy((char *)out->data + out->header.size, data, size);

	out->header.size += size;
	return copy;
}

/* Keep only the live part of its stack, and name its event by its part. */
static void copy_sample(struct packet *out, const struct perf_event_header *header,
			const struct perf_attrs *attrs)
{
	struct perf_record record = perf_format_record(header);
	struct perf_fields fields;
	struct perf_event_header *copy;
	uint64_t *body, room;
	size_t size;

	if (!perf_fields_read(attrs, &record, &fields))
		return;
	/* A stack that ended before the limit must still show room to spare. */
	room = roundup(fields.stack.size + !fields.stack_is_full, WORD);
	size = fields.stack.at ? sizeof(*header) + fields.stack.at + room + WORD : header->size;
	copy = append(out, header, size);
	copy->size = size;
	body = (void *)(copy + 1);
	body[0] = fields.attr + 1;
	if (fields.stack.at) {
		body[fields.stack.at / WORD - 1] = room;
		body[(fields.stack.at + room) / WORD] = fields.stack.size;
	}
}

static void add_loss(struct packet *out, uint64_t records, uint64_t until_ns)
{
	struct own_loss loss = { { OWN_LOSS, 0, sizeof(loss) }, until_ns, records };

	append(out, &loss, sizeof(loss));
}

static void copy_record(struct packet *out, struct perf_buffer *buffer,
			const struct perf_event_header *header, const struct perf_attrs *attrs)
{
	if (header->type == PERF_RECORD_SAMPLE) {
		copy_sample(out, header, attrs);
	} else if (header->type == PERF_RECORD_LOST) {
		uint64_t count = ((const struct perf_lost *)header)->count;

		if (count > buffer->early_losses)
			add_loss(out, count - buffer->early_losses, 0);
		buffer->early_losses = 0;
	} else {
		append(out, header, header->size);
	}
}

struct packet *buffers_drain(struct perf_buffers *buffers, struct perf_buffer *buffer,
			     const struct group_setup *setup, uint64_t clock_offset_ns)
{
	const struct perf_ring *ring = &buffer->ring;
	uint64_t head = perf_ring_head(ring);
	struct packet *out =
		packet_new(buffer->has_stacks ? PACKET_SAMPLES : PACKET_RECORDS, buffer->cpu,
			   head - ring->page->data_tail + sizeof(struct own_loss));

	/* No record grows on the way, and most of the room is given back. */
	out->header.size = 0;
	for (uint64_t position = ring->page->data_tail; position < head;) {
		const struct perf_event_header *header = record_at(buffers, ring, position);

		copy_record(out, buffer, header, &setup->attrs);
		position += header->size;
	}
	/* The kernel tells of a loss only with its next record, which may never come. */
	if (perf_ring_release(ring, head,
			      buffer->has_stacks ? setup->stack_bytes + LONGEST_FIELDS :
						   LONGEST_SWITCH)) {
		add_loss(out, 1, clock_monotonic_ns() + clock_offset_ns);
		buffer->early_losses++;
	}
	return alloc_resize(out, 1, sizeof(*out) + out->header.size);
}
