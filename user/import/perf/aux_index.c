// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/aux_index.h"

#include "import/perf/aux_match.h"

#define MAX_AUX_STREAMS 8192
#define MAX_STREAM_OFFSET (1ULL << 62) /* keeps sums of offsets and sizes from wrapping */
#define SPE_VERSION_1_SIZE (2 * sizeof(uint64_t))

void aux_index_fini(struct aux_index *index)
{
	vec_for_each(stream, &index->streams)
		vec_fini(&stream->pieces);
	vec_fini(&index->streams);
	vec_fini(&index->announcements);
	vec_fini(&index->chunks);
}

const char *aux_type_name(uint32_t type)
{
	static const char *const names[] = { "unknown", "intel_pt",    "intel_bts", "coresight",
					     "arm_spe", "s390_cpumsf", "hisi_ptt",  "vpa_dtl" };

	return names[type < ARRAY_SIZE(names) ? type : AUX_UNKNOWN];
}

/* A TIME_CONV record, which older versions of perf end after three words. */
static struct time_conv read_time_conv(struct bytes body)
{
	struct time_conv conv = { 0 };

	conv.shift = bytes_u64(&body);
	conv.multiplier = bytes_u64(&body);
	conv.zero = bytes_u64(&body);
	conv.is_usable = !body.overrun && conv.shift < 64 && conv.multiplier;
	if (bytes_left(&body)) {
		conv.cycles = bytes_u64(&body);
		conv.mask = bytes_u64(&body);
		conv.is_usable &= bytes_u8(&body) != 0; /* cap_user_time_zero */
		conv.is_short = bytes_u8(&body);
	}
	return conv;
}

/* An AUXTRACE_INFO record. Each type of trace has its own place for the PMU that wrote it. */
static void read_info(struct aux_index *index, struct perf_file *file, struct bytes body)
{
	bool starts_with_pmu;
	uint64_t first;

	index->type = bytes_u32(&body);
	bytes_u32(&body);
	starts_with_pmu = index->type != AUX_ARM_SPE || bytes_left(&body) <= SPE_VERSION_1_SIZE;
	first = bytes_u64(&body);
	if (index->type == AUX_CORESIGHT) {
		file->aux_pmu = bytes_u64(&body) >> 32;
	} else if (!starts_with_pmu) {
		bytes_u64(&body); /* the size of this header */
		file->aux_pmu = bytes_u64(&body);
	} else {
		file->aux_pmu = first;
	}
	/* Intel PT had the conversion here before TIME_CONV existed. */
	if (index->type == AUX_INTEL_PT && !index->time_conv.is_usable) {
		index->time_conv = read_time_conv(bytes_split(&body, 3 * sizeof(uint64_t)));
		index->time_conv.is_usable &= bytes_u64(&body) != 0;
	}
}

static void read_announcement(struct aux_index *index, struct perf_file *file, struct bytes body,
			      const struct perf_fields *fields)
{
	struct aux_range range = { .file_offset = index->announcements.count,
				   .time_ns = fields->time_ns,
				   .cpu = fields->cpu,
				   .tid = fields->tid };

	range.offset = bytes_u64(&body);
	range.size = bytes_u64(&body);
	range.flags = bytes_u64(&body);
	if (body.overrun || range.offset > MAX_STREAM_OFFSET || range.size > MAX_STREAM_OFFSET)
		return;
	if (!file->aux_pmu && file->attrs.list.count)
		file->aux_pmu = file->attrs.list.items[fields->attr].type;
	vec_push(&index->announcements, range);
}

static void read_chunk(struct aux_index *index, const struct perf_record *record)
{
	struct aux_range range = { .size = record->data_size,
				   .file_offset = record->data_offset,
				   .time_ns = TIME_UNKNOWN };
	struct bytes body = record->body;

	bytes_u64(&body); /* the size, of which the file may hold less */
	range.offset = bytes_u64(&body);
	range.clock_top = bytes_u64(&body) >> 56;
	bytes_u32(&body); /* the buffer's number */
	range.tid = perf_read_pid(&body);
	range.cpu = perf_read_cpu(&body);
	if (!body.overrun && range.size && range.offset <= MAX_STREAM_OFFSET)
		vec_push(&index->chunks, range);
}

void aux_index_add(struct aux_index *index, struct perf_file *file,
		   const struct perf_record *record, const struct perf_fields *fields)
{
	if (record->type == RECORD_AUXTRACE_INFO)
		read_info(index, file, record->body);
	else if (record->type == RECORD_TIME_CONV)
		index->time_conv = read_time_conv(record->body);
	else if (record->type == PERF_RECORD_AUX)
		read_announcement(index, file, record->body, fields);
	else if (record->type == RECORD_AUXTRACE)
		read_chunk(index, record);
}

/* Streams of CPUs sort before those of threads. */
static uint64_t stream_key(const struct aux_range *range)
{
	return range->cpu == CPU_UNKNOWN ? pair_key(1, range->tid) : (uint64_t)range->cpu;
}

static int compare_by_stream(const void *left, const void *right)
{
	const struct aux_range *a = left, *b = right;

	return ORDER(stream_key(a), stream_key(b)) ?: ORDER(a->file_offset, b->file_offset);
}

/* The chunks say whether buffers belong to CPUs or threads; an announcement may name both. */
static void bind_announcements(struct aux_index *index)
{
	bool by_thread = false, by_cpu = false;
	size_t kept = 0;

	vec_for_each(chunk, &index->chunks) {
		by_thread |= chunk->cpu == CPU_UNKNOWN;
		by_cpu |= chunk->cpu != CPU_UNKNOWN;
	}
	vec_for_each(range, &index->announcements) {
		if (by_thread && !by_cpu)
			range->cpu = CPU_UNKNOWN;
		if (range->cpu != CPU_UNKNOWN || by_thread || !by_cpu)
			index->announcements.items[kept++] = *range;
	}
	index->announcements.count = kept;
}

/* Split off the ranges of the stream @key from the front of the sorted @rest. */
static struct aux_ranges take_stream(struct aux_ranges *rest, uint64_t key)
{
	struct aux_ranges taken = { rest->items, 0 };

	for (; rest->count && stream_key(rest->items) == key; rest->items++, rest->count--)
		taken.count++;
	return taken;
}

int aux_index_complete(struct aux_index *index, const struct perf_file *file, struct error *err)
{
	struct aux_ranges announcements, chunks;

	bind_announcements(index);
	vec_sort(&index->announcements, compare_by_stream);
	vec_sort(&index->chunks, compare_by_stream);
	announcements =
		(struct aux_ranges){ index->announcements.items, index->announcements.count };
	chunks = (struct aux_ranges){ index->chunks.items, index->chunks.count };
	while (announcements.count || chunks.count) {
		uint64_t key =
			MIN(chunks.count ? stream_key(chunks.items) : UINT64_MAX,
			    announcements.count ? stream_key(announcements.items) : UINT64_MAX);
		struct aux_stream *stream;

		if (index->streams.count == MAX_AUX_STREAMS)
			return fail(err, E2BIG, "more than %d AUX streams, which is the limit",
				    MAX_AUX_STREAMS);
		stream = vec_add(&index->streams);
		stream->cpu = key < MAX_CPUS ? (int32_t)key : CPU_UNKNOWN;
		stream->tid = key < MAX_CPUS ? PID_UNKNOWN : (int32_t)key;
		aux_match(stream, file->stream, take_stream(&announcements, key),
			  take_stream(&chunks, key));
	}
	vec_fini(&index->announcements);
	vec_fini(&index->chunks);
	return 0;
}
