// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/append.h"

#include "store/chunk.h"
#include "store/meter_record.h"
#include "store/run_record.h"
#include "util/scope.h"

static bool is_trigger(const struct counter *counter)
{
	return counter->period || counter->frequency_hz;
}

static int check_counters(const char *path, const struct catalog *earlier,
			  const struct catalog *now, struct error *err)
{
	bool same = earlier->counters.count == now->counters.count, same_triggers = true;

	for (size_t i = 0; same && i < now->counters.count; i++) {
		same = !strcmp(catalog_counter_name(earlier, i), catalog_counter_name(now, i));
		same_triggers &= is_trigger(&earlier->counters.items[i]) ==
				 is_trigger(&now->counters.items[i]);
	}
	if (!earlier->counters.count || (same && same_triggers))
		return 0;
	if (same)
		return fail(
			err, EINVAL,
			"cannot append to %s: it was made by '%s', and counted and sampled runs do not mix; name another file",
			path, is_trigger(earlier->counters.items) ? "record" : "stat");
	error_set(err, EINVAL,
		  "cannot append other events to %s; name another file, or use its events: ", path);
	for (size_t i = 0; i < earlier->counters.count; i++)
		error_set(err, EINVAL, "%s%s%s", err->message, i ? "," : "",
			  catalog_counter_name(earlier, i));
	return error_result(err);
}

static int scan(struct chunk_reader *chunks, struct catalog *earlier, struct append_point *point,
		struct error *err)
{
	int status = chunk_reader_start(chunks, err);

	while (status >= 0 && (status = chunk_reader_next(chunks, err)) > 0) {
		struct bytes in = bytes_over(chunks->data.items, chunks->data.count), body;
		struct chunk_position position;
		struct run run;

		point->sequence = chunks->sequence + 1;
		if (bytes_u8(&in) != RECORD_RUN)
			continue;
		body = bytes_split(&in, bytes_varint(&in));
		if (run_record_get(&body, earlier, &position, &run, err) < 0)
			return error_result(err);
		point->run = position.run + 1;
		meters_record_seek(in, &earlier->meters);
	}
	return status;
}

int append_point_find(struct output_file *file, const struct catalog *catalog,
		      struct append_point *point, struct error *err)
{
	scoped(stream_close) struct stream stream = { .path = file->path,
						      .fd = file->fd,
						      .seekable = true,
						      .size = file->size,
						      .borrows_fd = true };
	scoped(chunk_reader_fini) struct chunk_reader chunks = { .stream = &stream };
	scoped(catalog_fini) struct catalog earlier;
	int status;

	catalog_init(&earlier);
	*point = (struct append_point){ 0 };
	status = scan(&chunks, &earlier, point, err);
	if (stream_check(&stream, err))
		return error_result(err);
	if (status < 0)
		return fail_within(err, "cannot append");
	point->is_older_format = chunks.version < RECORDING_VERSION;
	if (chunks.torn) {
		file->size = chunks.whole_end;
		file->has_torn_tail = true;
	} else if (chunks.whole_end < file->size) {
		/* Skip a number, so that readers count the damaged bytes as a chunk. */
		point->sequence++;
	}
	if (earlier.counters.count &&
	    strcmp(gaps_method(earlier.gaps), gaps_method(catalog->gaps)) != 0)
		return fail(
			err, EINVAL,
			"cannot append to %s: it was measured with %s, and this run would use %s; name another file",
			file->path, gaps_method(earlier.gaps), gaps_method(catalog->gaps));
	if (earlier.counters.count &&
	    meters_check_append(file->path, &earlier.meters, &catalog->meters, err) < 0)
		return error_result(err);
	return check_counters(file->path, &earlier, catalog, err);
}
