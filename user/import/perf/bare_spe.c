// SPDX-License-Identifier: GPL-2.0-or-later
/* The source for Arm SPE records with nothing around them, as "aux --extract" writes them. */

#include "import/perf/aux_events.h"
#include "util/scope.h"

#define PC_PACKET_HEADER 0xb0
#define MAX_RECORD_SIZE 2048

/* There is no magic number: the file must start with a PC, an operation and a latency. */
static bool detect_spe(const uint8_t *head, size_t size)
{
	struct bytes bytes = bytes_over(head, MIN(size, MAX_RECORD_SIZE));
	struct spe_record record = { 0 };

	return size && head[0] == PC_PACKET_HEADER && spe_read_record(&bytes, &record) &&
	       record.has_operation && record.latencies[SPE_TOTAL];
}

static int read_spe(struct source *source, struct error *err)
{
	struct perf_file file = { .stream = source->streams, .catalog = source->catalog };
	scoped(perf_emitter_fini) struct perf_emitter emitter = { .file = &file, .source = source };
	scoped(aux_index_fini) struct aux_index index = { .type = AUX_ARM_SPE };
	scoped(aux_events_fini) struct aux_events events = { 0 };
	struct aux_stream stream = { .cpu = CPU_UNKNOWN, .tid = PID_UNKNOWN };

	if (stream_make_seekable(file.stream, err))
		return error_result(err);
	source->catalog->code.arch = ARCH_ARM64;
	vec_push(&stream.pieces, (struct aux_range){ .size = file.stream->size,
						     .time_ns = TIME_UNKNOWN,
						     .tid = PID_UNKNOWN });
	vec_push(&index.streams, stream);
	if (aux_events_init(&events, &emitter, &index, err))
		return error_result(err);
	return aux_events_finish(&events, err);
}

const struct source_format spe_format = {
	.name = "Arm SPE",
	.detect = detect_spe,
	.read = read_spe,
};
