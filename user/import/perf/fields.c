// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/fields.h"

#define WORD sizeof(uint64_t)
#define BRANCH_SIZE (3 * WORD)

#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define SAMPLE_ID_FIELDS                                                                           \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER)

/* Where the name starts in the body of a record that has one before its sample id; else 0. */
static size_t name_offset(uint32_t type)
{
	return type == PERF_RECORD_MMAP	 ? 32 :
	       type == PERF_RECORD_MMAP2 ? 64 :
	       type == PERF_RECORD_COMM	 ? 8 :
					   0;
}

static size_t words_of(uint64_t bits)
{
	return __builtin_popcountll(bits) * WORD;
}

/* All the events of a file keep their id in one place, so the first says where it is. */
static uint64_t peek_id(const struct perf_attr *first, const struct perf_record *record)
{
	bool leads = first->sample_type & PERF_SAMPLE_IDENTIFIER;
	struct bytes body = record->body;

	if (!leads && !(first->sample_type & PERF_SAMPLE_ID))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		bytes_take(&body, leads ? 0 : words_of(first->sample_type & BEFORE_ID));
	else
		bytes_take(&body, bytes_left(&body) - WORD -
					  (leads ? 0 : words_of(first->sample_type & AFTER_ID)));
	return bytes_u64(&body);
}

static uint64_t word_if(struct bytes *body, uint64_t present, uint64_t otherwise)
{
	return present ? bytes_u64(body) : otherwise;
}

/* The fields from the thread to the CPU have the same order in a sample and in a sample id. */
static void read_identity(struct bytes *body, uint64_t type, struct perf_fields *out)
{
	if (type & PERF_SAMPLE_TID) {
		out->pid = perf_read_pid(body);
		out->tid = perf_read_pid(body);
	}
	out->time_ns = word_if(body, type & PERF_SAMPLE_TIME, TIME_UNKNOWN);
	word_if(body, type & PERF_SAMPLE_ADDR, 0);
	out->id = word_if(body, type & PERF_SAMPLE_ID, out->id);
	word_if(body, type & PERF_SAMPLE_STREAM_ID, 0);
	if (type & PERF_SAMPLE_CPU) {
		out->cpu = perf_read_cpu(body);
		bytes_u32(body);
	}
}

static void read_sample_id(const struct perf_attr *attr, const struct perf_record *record,
			   struct perf_fields *out)
{
	uint64_t type = attr->sample_type & SAMPLE_ID_FIELDS;
	size_t name_at = name_offset(record->type);
	struct bytes body = record->body;

	if (!perf_attr_has(attr, ATTR_SAMPLE_ID_ALL))
		return;
	/* Some tools omit the sample id, so step over the name, lest its end be read as one. */
	if (name_at && bytes_take(&body, name_at))
		bytes_string(&body);
	if (bytes_left(&body) < words_of(type))
		return;
	bytes_take(&body, bytes_left(&body) - words_of(type));
	read_identity(&body, type, out);
	if (!out->time_ns) { /* perf made it up from /proc, and left the sample id blank */
		out->time_ns = TIME_UNKNOWN;
		out->cpu = CPU_UNKNOWN;
	}
}

struct sample_reader {
	struct bytes body;
	const uint8_t *start;
};

static struct body_part take_part(struct sample_reader *reader, uint64_t count, size_t item_size)
{
	struct body_part part = { reader->body.at - reader->start, 0 };

	if (bytes_take(&reader->body, MIN(count, UINT32_MAX) * item_size))
		part.size = count * item_size;
	return part;
}

static struct body_part take_counts(struct sample_reader *reader, uint64_t format)
{
	size_t times = words_of(format &
				(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	size_t member = WORD + words_of(format & (PERF_FORMAT_ID | FORMAT_LOST));
	struct bytes ahead = reader->body;
	uint64_t count;

	if (!(format & PERF_FORMAT_GROUP))
		return take_part(reader, times + member, 1);
	count = bytes_u64(&ahead);
	return take_part(reader, WORD + times + MIN(count, UINT16_MAX) * member, 1);
}

static struct body_part take_branches(struct sample_reader *reader, uint64_t branch_type)
{
	uint64_t count = bytes_u64(&reader->body);
	struct body_part branches;

	word_if(&reader->body, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, 0);
	branches = take_part(reader, count, BRANCH_SIZE);
	if (branch_type & BRANCH_COUNTERS)
		take_part(reader, count, WORD);
	return branches;
}

static void read_stack(struct sample_reader *reader, struct perf_fields *out)
{
	uint64_t size = bytes_u64(&reader->body), live;

	if (!size)
		return;
	out->stack = take_part(reader, size, 1);
	live = bytes_u64(&reader->body);
	out->stack_is_full = live >= size;
	out->stack.size = MIN(live, out->stack.size);
	out->used_size = out->stack.at + out->stack.size;
}

static uint64_t read_cgroup(struct bytes *body, const struct perf_attr *attr)
{
	uint64_t type = attr->sample_type;

	word_if(body, type & PERF_SAMPLE_WEIGHT_TYPE, 0);
	bytes_take(body, words_of(type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION)));
	if (word_if(body, type & PERF_SAMPLE_REGS_INTR, 0))
		bytes_take(body, words_of(attr->interrupt_registers));
	word_if(body, type & PERF_SAMPLE_PHYS_ADDR, 0);
	return bytes_u64(body);
}

static bool read_sample(const struct perf_attr *attr, const struct perf_record *record,
			struct perf_fields *out)
{
	struct sample_reader reader = { record->body, record->body.at };
	struct bytes *body = &reader.body;
	uint64_t type = attr->sample_type, abi;

	out->id = word_if(body, type & PERF_SAMPLE_IDENTIFIER, 0);
	out->ip = word_if(body, type & PERF_SAMPLE_IP, 0);
	read_identity(body, type, out);
	out->period = word_if(body, type & PERF_SAMPLE_PERIOD,
			      perf_attr_has(attr, ATTR_FREQUENCY) ? 1 : attr->period);
	if (type & PERF_SAMPLE_READ)
		out->read = take_counts(&reader, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		out->chain = take_part(&reader, bytes_u64(body), WORD);
	if (type & PERF_SAMPLE_RAW)
		out->payload = take_part(&reader, bytes_u32(body), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		out->branches = take_branches(&reader, attr->branch_sample_type);
	abi = word_if(body, type & PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_ABI_NONE);
	out->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	if (abi != PERF_SAMPLE_REGS_ABI_NONE)
		out->registers = take_part(&reader, words_of(attr->user_registers), 1);
	out->used_size = body->at - reader.start;
	if (type & PERF_SAMPLE_STACK_USER)
		read_stack(&reader, out);
	if (type & PERF_SAMPLE_CGROUP)
		out->cgroup = read_cgroup(body, attr);
	return !body->overrun;
}

bool perf_fields_read(const struct perf_attrs *attrs, const struct perf_record *record,
		      struct perf_fields *out)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const struct perf_attr *attr = attrs->list.items;

	*out = (struct perf_fields){ .pid = PID_UNKNOWN,
				     .tid = PID_UNKNOWN,
				     .cpu = CPU_UNKNOWN,
				     .time_ns = TIME_UNKNOWN,
				     .used_size = bytes_left(&record->body) };
	if (!attrs->list.count || record->type > RECORD_LAST_KERNEL)
		return !is_sample;
	if (attrs->list.count > 1) {
		uint64_t id = peek_id(attr, record);
		const struct perf_attr *found = perf_attrs_find(attrs, id);

		if (!found && id && is_sample)
			return false;
		attr = found ? found : attr;
	}
	out->attr = attr - attrs->list.items;
	if (is_sample)
		return read_sample(attr, record, out);
	read_sample_id(attr, record, out);
	return true;
}
