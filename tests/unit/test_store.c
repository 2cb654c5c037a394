// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "books.h"
#include "../lib/memory_input.h"
#include "script.h"
#include "store/event_writer.h"
#include "store/reader.h"
#include "store/writer.h"
#include "unit.h"
#include "util/file.h"
#include "util/scope.h"

#define CHUNKS 4
#define FILE_NAME "pmc.data"

static char folder[32];
static struct script s;
static struct error err;

static void enter_folder(void)
{
	strcpy(folder, "/tmp/pmc-store.XXXXXX");
	CU_ASSERT(mkdtemp(folder) && !chdir(folder));
}

static void leave_folder(void)
{
	unlink(FILE_NAME);
	unlink(FILE_NAME ".old");
	/* Fails if the writer left anything else behind. */
	CU_ASSERT(!chdir("/") && !rmdir(folder));
}

/* Chunk i has a sample of 100 in main;f<i>, and one of 10 in the previous chunk's function. */
static void record(bool append, uint64_t ends[CHUNKS])
{
	static const char *const stacks[CHUNKS] = { "main;f0", "main;f1", "main;f2", "main;f3" };
	struct writer *writer;

	script_init(&s);
	s.catalog.counters.items[0].period =
		100; /* what the first sample after damage stands for */
	writer = writer_new(FILE_NAME, append, &s.catalog, NULL, &err);
	script_begin(&s, writer_sink(writer), 1);
	script_switch(&s, 0, 7);
	for (size_t i = 0; i < CHUNKS; i++) {
		script_work(&s, 0, 100);
		script_sample(&s, 0, 0, stacks[i]);
		script_work(&s, 0, 10);
		script_sample(&s, 0, 0, stacks[i ? i - 1 : 0]);
		if (i + 1 == CHUNKS)
			script_end(&s);
		CU_ASSERT(writer_flush(writer, &err) == 0);
		ends[i] = writer_size(writer);
	}
	writer_free(writer);
	script_fini(&s);
}

struct reading {
	struct catalog catalog;
	struct books books;
	struct ledger ledger;
	int status;
};

static void reading_init(struct reading *reading, const uint8_t *data, size_t size)
{
	catalog_init(&reading->catalog);
	books_init(&reading->books, &reading->catalog, NULL);
	reading->status =
		input_read_memory(&recording_format, data, size, &(struct source_options){ 0 },
				  &reading->catalog, &reading->books.tagger.sink, &err);
	reading->ledger = profile_ledger(reading->books.profile, 0);
	CU_ASSERT(ledger_closes(&reading->ledger));
}

static void reading_fini(struct reading *reading)
{
	books_fini(&reading->books);
	catalog_fini(&reading->catalog);
}

static void read_file(struct reading *reading, const char *path)
{
	auto_vec byte_vec bytes = { 0 };

	CU_ASSERT(file_read_all(path, SIZE_MAX, &bytes) == 0);
	reading_init(reading, bytes.items, bytes.count);
}

static void record_in_memory(byte_vec *bytes, uint64_t ends[CHUNKS])
{
	enter_folder();
	record(false, ends);
	CU_ASSERT(file_read_all(FILE_NAME, SIZE_MAX, bytes) == 0);
	leave_folder();
}

static size_t chunks_before(const uint64_t ends[CHUNKS], size_t offset)
{
	size_t count = 0;

	while (count < CHUNKS && ends[count] <= offset)
		count++;
	return count;
}

static void after_a_cut_at_any_byte_every_whole_chunk_opens(void)
{
	auto_vec byte_vec bytes = { 0 };
	uint64_t ends[CHUNKS];

	record_in_memory(&bytes, ends);
	for (size_t size = 1; size <= bytes.count; size++) {
		struct reading r;

		reading_init(&r, bytes.items, size);
		CU_ASSERT(size < 16 ? r.status < 0 && strstr(err.message, "incomplete") :
				      !r.status);
		ASSERT_U64(r.books.profile->samples, 2 * chunks_before(ends, size));
		ASSERT_U64(r.ledger.total, 110 * chunks_before(ends, size));
		ASSERT_U64(r.catalog.warnings.count, size >= 16 && size < bytes.count);
		ASSERT_U64(r.catalog.census.incomplete, size >= 16 && size < bytes.count);
		reading_fini(&r);
	}
}

static void damage_at_any_byte_costs_only_its_own_chunk(void)
{
	auto_vec byte_vec bytes = { 0 };
	uint64_t ends[CHUNKS];

	record_in_memory(&bytes, ends);
	for (size_t at = 16; at < ends[CHUNKS - 1]; at++) {
		bool is_last = chunks_before(ends, at) == CHUNKS - 1;
		struct reading r;

		bytes.items[at] ^= 0x10;
		reading_init(&r, bytes.items, bytes.count);
		bytes.items[at] ^= 0x10;
		ASSERT_U64(r.status, 0);
		ASSERT_U64(r.catalog.census.damaged_chunks, 1);
		ASSERT_U64(r.books.profile->samples, 2 * (CHUNKS - 1));
		ASSERT_U64(r.ledger.attributed, 110 * (CHUNKS - 1));
		ASSERT_U64(r.ledger.lost, is_last ? 0 : 110);
		ASSERT_U64(CHARGED(&r.books, .function = NAME_DAMAGED, .tid = 7), is_last ? 0 : 10);
		reading_fini(&r);
	}
}

static void bytes_dropped_from_a_chunk_do_not_cost_the_next(void)
{
	auto_vec byte_vec bytes = { 0 };
	uint64_t ends[CHUNKS];
	struct reading r;

	record_in_memory(&bytes, ends);
	memmove(bytes.items + ends[1] - 20, bytes.items + ends[1] - 10, bytes.count - ends[1] + 10);
	reading_init(&r, bytes.items, bytes.count - 10);
	ASSERT_U64(r.books.profile->samples, 2 * (CHUNKS - 1));
	reading_fini(&r);
}

static void what_compresses_past_the_limits_still_opens(void)
{
	struct writer *writer;
	struct reading r;
	struct event deep;

	enter_folder();
	script_init(&s);
	writer = writer_new(FILE_NAME, false, &s.catalog, NULL, &err);
	script_begin(&s, writer_sink(writer), 1);
	script_switch(&s, 0, 7);
	deep = script_event(&s, EVENT_SAMPLE, 0, true);
	for (int i = 0; i < MAX_STACK_DEPTH; i++)
		deep.stack.id = code_stack_push(
			&s.catalog.code, deep.stack.id,
			code_named_frame(&s.catalog.code, 0, catalog_string(&s.catalog, "f")));
	script_send(&s, deep);
	CU_ASSERT(writer_flush(writer, &err) == 0);
	for (int i = 0; i < 20000; i++)
		script_sample(&s, 0, 0, "f");
	script_end(&s);
	writer_free(writer);
	script_fini(&s);
	read_file(&r, FILE_NAME);
	ASSERT_U64(r.books.profile->samples, 20001);
	reading_fini(&r);
	leave_folder();
}

static void appending_keeps_runs_apart_even_after_a_cut(void)
{
	uint64_t ends[CHUNKS];
	struct reading r;

	enter_folder();
	record(true, ends);
	record(true, ends);
	CU_ASSERT(!truncate(FILE_NAME, ends[1] + 40));
	record(true, ends);
	read_file(&r, FILE_NAME);
	ASSERT_U64(r.catalog.runs.count, 3);
	ASSERT_U64(r.catalog.census.damaged_chunks, 0);
	CU_ASSERT(r.catalog.runs.items[0].finished && !r.catalog.runs.items[1].finished &&
		  r.catalog.runs.items[2].finished);
	ASSERT_U64(CHARGED(&r.books, .function = "f3"), 200);
	ASSERT_U64(r.ledger.total, 440 + 220 + 440);
	CU_ASSERT(access(FILE_NAME ".old", F_OK) < 0);
	reading_fini(&r);
	leave_folder();
}

static void appending_other_events_is_refused(void)
{
	uint64_t ends[CHUNKS];

	enter_folder();
	record(false, ends);
	script_init(&s);
	catalog_counter(&s.catalog, "another", &err);
	CU_ASSERT(!writer_new(FILE_NAME, true, &s.catalog, NULL, &err));
	CU_ASSERT(strstr(err.message, "first,rider,second") != NULL);
	script_fini(&s);
	leave_folder();
}

static void an_old_recording_is_kept_and_untouched_until_the_first_flush(void)
{
	uint64_t ends[CHUNKS];
	struct writer *writer;
	struct reading r;

	enter_folder();
	record(false, ends);
	script_init(&s);
	writer = writer_new(FILE_NAME, false, &s.catalog, NULL, &err);
	script_begin(&s, writer_sink(writer), 1);
	CU_ASSERT(access(FILE_NAME ".old", F_OK) < 0);
	script_end(&s);
	writer_free(writer);
	script_fini(&s);
	read_file(&r, FILE_NAME ".old");
	ASSERT_U64(r.ledger.total, 440);
	reading_fini(&r);
	leave_folder();
}

static void a_recording_is_private_and_belongs_to_whoever_ran_sudo(void)
{
	uint64_t ends[CHUNKS];
	struct stat status;

	enter_folder();
	umask(0);
	setenv("SUDO_UID", "1234", 1);
	setenv("SUDO_GID", "5678", 1);
	record(false, ends);
	CU_ASSERT(!stat(FILE_NAME, &status));
	ASSERT_U64(status.st_mode & 07777, 0600);
	ASSERT_U64(status.st_uid, geteuid() ? geteuid() : 1234);
	ASSERT_U64(status.st_gid, geteuid() ? getegid() : 5678);
	unsetenv("SUDO_UID");
	leave_folder();
}

static void what_cannot_be_written_is_refused_at_once(void)
{
	static const char *const paths[][2] = {
		{ FILE_NAME, "symbolic link" },
		{ "missing/pmc.data", "No such file" },
		{ ".", "Is a directory" },
		{ "/dev/full", "No space" },
	};

	enter_folder();
	script_init(&s);
	CU_ASSERT(!symlink("victim", FILE_NAME));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		CU_ASSERT(!writer_new(paths[i][0], false, &s.catalog, NULL, &err));
		CU_ASSERT(strstr(err.message, paths[i][1]) != NULL);
	}
	script_fini(&s);
	leave_folder();
}

static void a_failed_write_leaves_the_earlier_runs_whole(void)
{
	struct rlimit old, limit;
	uint64_t ends[CHUNKS];
	struct writer *writer;
	struct reading r;

	enter_folder();
	record(false, ends);
	script_init(&s);
	writer = writer_new(FILE_NAME, true, &s.catalog, NULL, &err);
	script_begin(&s, writer_sink(writer), 1);
	getrlimit(RLIMIT_FSIZE, &old);
	limit = (struct rlimit){ writer_size(writer) + 50, old.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &limit);
	CU_ASSERT(writer_flush(writer, &err) == -EFBIG);
	setrlimit(RLIMIT_FSIZE, &old);
	writer_free(writer);
	script_fini(&s);
	read_file(&r, FILE_NAME);
	ASSERT_U64(r.ledger.total, 440);
	ASSERT_U64(r.catalog.warnings.count, 0);
	reading_fini(&r);
	leave_folder();
}

static void two_threads_that_take_turns_soon_need_a_byte_each_whatever_their_ids(void)
{
	struct table_writer tables = { .catalog = &s.catalog };
	struct event_writer writer = { .tables = &tables };

	script_init(&s);
	catalog_add_run(&s.catalog);
	for (int32_t first = 100; first < 1100; first++) {
		struct event event = { .type = EVENT_WAKEUP };

		event_writer_begin_run(&writer);
		for (int turn = 0; turn < 400; turn++) {
			const uint8_t *before = writer.bytes_end;

			event.tid = first + turn / 2 % 2;
			event.pid = turn % 2 ? event.tid : PID_UNKNOWN;
			event.time_ns += 3853;
			event_writer_put(&writer, &event, 1);
			/* Its tag takes one byte, and its time is in a column. */
			if (turn >= 396)
				ASSERT_U64(writer.bytes_end - before, 1 + 1);
		}
	}
	event_writer_fini(&writer);
	table_writer_fini(&tables);
	script_fini(&s);
}

/* The last of them is a clock, is a trigger, and was throttled. */
static void a_run_of_64_counters_is_read_as_it_was_written(void)
{
	uint64_t values[MAX_SLOTS] = { 0 };
	struct event event = { .type = EVENT_CURRENT, .pid = 7, .tid = 7, .reading = values };
	struct writer *writer;
	struct reading r;
	struct run *run;

	enter_folder();
	script_init(&s);
	run = catalog_add_run(&s.catalog);
	for (; run->slot_count < 64; run->slot_count++) {
		char name[] = { 'c', (char)('0' + run->slot_count), 0 };

		run->slot_counters[run->slot_count] = catalog_counter(&s.catalog, name, &err);
	}
	vec_last(&s.catalog.counters)->nanoseconds = true;
	run->trigger_slots = 1 | 1ULL << 63;
	run->lower_bound_slots = 1ULL << 63;
	writer = writer_new(FILE_NAME, false, &s.catalog, NULL, &err);
	s.sink = writer_sink(writer);
	script_send(&s, event_of(EVENT_RUN_BEGIN));
	script_send(&s, event);
	for (size_t slot = 0; slot < 64; slot++)
		run->totals[slot] = values[slot] = 100 + slot;
	event.type = EVENT_SAMPLE;
	event.time_ns = 5000;
	event.sample.trigger_slot = 63;
	event.stack.id = script_stack(&s, "f");
	script_send(&s, event);
	run->finished = true;
	script_send(&s, event_of(EVENT_RUN_END));
	writer_free(writer);
	script_fini(&s);

	read_file(&r, FILE_NAME);
	for (size_t slot = 0; slot < 64; slot++) {
		size_t counter = SCRIPT_SLOTS + slot;

		ASSERT_U64(CHARGED(&r.books, .function = slot == 63 ? "f" : NAME_UNSAMPLED,
				   .counter = counter),
			   100 + slot);
		ASSERT_U64(profile_ledger(r.books.profile, counter).lower_bound, slot == 63);
	}
	reading_fini(&r);
	leave_folder();
}

/* Events to write, and a sink that compares those that are read with them. */
struct trip {
	struct sink sink;
	struct catalog read;
	size_t slot_count, count, seen;
	struct event *events;
	uint64_t *values;
};

/* The last counter is a clock. */
static void trip_init(struct trip *trip, size_t slot_count, size_t count)
{
	struct run *run;

	*trip = (struct trip){ .slot_count = slot_count,
			       .count = count,
			       .events = calloc(count, sizeof(struct event)),
			       .values = calloc(count * slot_count, sizeof(uint64_t)) };
	enter_folder();
	script_init(&s);
	run = catalog_add_run(&s.catalog);
	for (; run->slot_count < slot_count; run->slot_count++) {
		char name[] = { 'c', (char)('0' + run->slot_count), 0 };

		run->slot_counters[run->slot_count] = catalog_counter(&s.catalog, name, &err);
	}
	vec_last(&s.catalog.counters)->nanoseconds = true;
}

static bool same_text(const struct trip *trip, uint32_t got, uint32_t put)
{
	return !strcmp(catalog_text(&trip->read, got), catalog_text(&s.catalog, put));
}

static uint32_t leaf_name(const struct code *code, uint32_t stack)
{
	return code->symbols.items[code->frames.items[code_leaf(code, stack)].symbol].name;
}

static bool same_fields(const struct trip *trip, const struct event *got, const struct event *put)
{
	switch (put->type) {
	case EVENT_CONTEXT:
		return got->context.entries == put->context.entries &&
		       got->context.borders == put->context.borders &&
		       same_text(trip, got->context.name, put->context.name);
	case EVENT_REGION:
		return got->region.restated == put->region.restated &&
		       same_text(trip, got->region.name, put->region.name);
	case EVENT_SWITCH:
		return !memcmp(&got->context_switch, &put->context_switch,
			       sizeof(put->context_switch));
	case EVENT_SAMPLE:
		return !put->reading || got->sample.trigger_slot == put->sample.trigger_slot;
	default:
		return true;
	}
}

static bool same_event(const struct trip *trip, const struct event *got, const struct event *put)
{
	return got->type == put->type && got->cpu == put->cpu && got->pid == put->pid &&
	       got->tid == put->tid && got->time_ns == put->time_ns &&
	       !got->reading == !put->reading &&
	       (!put->reading ||
		!memcmp(got->reading, put->reading, trip->slot_count * sizeof(uint64_t))) &&
	       same_text(trip, leaf_name(&trip->read.code, got->stack.id),
			 leaf_name(&s.catalog.code, put->stack.id)) &&
	       (!put->stack.id || got->stack.sp == put->stack.sp) && same_fields(trip, got, put);
}

static int compare_events(struct sink *sink, struct event *events, size_t count,
			  struct error *error)
{
	struct trip *trip = container_of(sink, struct trip, sink);

	for (const struct event *got = events; got < events + count; got++) {
		if (got->type == EVENT_RUN_BEGIN || got->type == EVENT_RUN_END)
			continue;
		if (trip->seen == trip->count || !same_event(trip, got, &trip->events[trip->seen]))
			return fail(error, EINVAL, "event %zu differs", trip->seen);
		trip->seen++;
	}
	return 0;
}

/* Write them in full batches, with a flush after each @chunk_events. Returns the file's size. */
static size_t trip_finish(struct trip *trip, size_t chunk_events)
{
	struct writer *writer = writer_new(FILE_NAME, false, &s.catalog, NULL, &err);
	auto_vec byte_vec bytes = { 0 };

	s.sink = writer_sink(writer);
	script_send(&s, event_of(EVENT_RUN_BEGIN));
	for (size_t i = 0; i < trip->count; i += BATCH_EVENTS) {
		CU_ASSERT(sink_take(s.sink, &trip->events[i], MIN(BATCH_EVENTS, trip->count - i),
				    &err) == 0);
		CU_ASSERT(i % chunk_events || writer_flush(writer, &err) == 0);
	}
	script_send(&s, event_of(EVENT_RUN_END));
	writer_free(writer);

	CU_ASSERT(file_read_all(FILE_NAME, SIZE_MAX, &bytes) == 0);
	catalog_init(&trip->read);
	trip->sink.take = compare_events;
	CU_ASSERT(input_read_memory(&recording_format, bytes.items, bytes.count,
				    &(struct source_options){ 0 }, &trip->read, &trip->sink,
				    &err) == 0);
	ASSERT_U64(trip->seen, trip->count);
	catalog_fini(&trip->read);
	free(trip->events);
	free(trip->values);
	script_fini(&s);
	leave_folder();
	return bytes.count;
}

/* Mostly up to 16 bits; now and then on either side of what a word holds, or backwards. */
static uint64_t random_step(unsigned int *seed, unsigned int one_in)
{
	static const uint64_t edges[] = { 0,	      (1U << 31) - 1, 1U << 31,	 UINT32_MAX,
					  1ULL << 32, 1ULL << 63,     UINT64_MAX };
	size_t pick = rand_r(seed) % (one_in * ARRAY_SIZE(edges));

	return pick < ARRAY_SIZE(edges) ? edges[pick] : (uint64_t)rand_r(seed) % 65536;
}

static void fill_fields(struct event *event, size_t i, int oddity, const char *name,
			size_t slot_count)
{
	if (event->type == EVENT_CONTEXT) {
		event->context.name = oddity == 10 ? 0 : catalog_string(&s.catalog, name);
		event->context.entries = oddity == 7 ? 2 : i % 2;
		event->context.borders = oddity == 8 ? 0 : oddity == 9 ? 2 : 1;
	} else if (event->type == EVENT_REGION) {
		event->region.name = i % 2 ? 0 : catalog_string(&s.catalog, name);
		event->region.restated = oddity == 7;
	} else if (event->type == EVENT_SWITCH) {
		event->context_switch = (struct context_switch){ 7, 7 + i % 3, i % 3, i % 4 };
	} else if (event->type == EVENT_SAMPLE) {
		event->sample.trigger_slot = i % slot_count;
	}
}

/* Series of one type on one CPU. Now and then, each thing that is unusual in one happens. */
static void make_mixture(struct trip *trip)
{
	static const enum event_type types[] = { EVENT_CONTEXT, EVENT_REGION, EVENT_SWITCH,
						 EVENT_WAKEUP, EVENT_SAMPLE };
	static const int32_t cpus[] = { 0, 1, 300, MAX_CPUS - 1 };
	uint64_t values[ARRAY_SIZE(cpus)][MAX_SLOTS] = { 0 }, time_ns = 0;
	int32_t running[ARRAY_SIZE(cpus)] = { 0 };
	unsigned int seed = 1, type = 0, cpu = 0;

	for (size_t i = 0; i < trip->count; i++) {
		struct event *event = &trip->events[i];
		int oddity = rand_r(&seed) % 200;
		uint64_t *reading = &trip->values[i * trip->slot_count];
		char name[32];

		/* So many names are new that the last ones need three bytes. */
		snprintf(name, sizeof(name), "n%zu", oddity > 60 ? i / 4 : i % 3);
		type = oddity > 190 ? rand_r(&seed) % ARRAY_SIZE(types) : type;
		cpu = oddity == 1 ? rand_r(&seed) % ARRAY_SIZE(cpus) : cpu;
		*event = (struct event){ .type = types[type],
					 .cpu = cpus[cpu],
					 .pid = 7,
					 .tid = oddity == 2 ? 99 : running[cpu],
					 .time_ns = time_ns +=
					 oddity == 11 ? 0 : random_step(&seed, 50),
					 .reading = oddity == 6 ? NULL : reading };
		for (size_t slot = 0; slot < trip->slot_count; slot++)
			reading[slot] = values[cpu][slot] +=
				oddity == 11 ? 1U << 31 : random_step(&seed, 50 * trip->slot_count);
		if (oddity == 3 || (event->type == EVENT_SAMPLE && oddity != 4)) {
			event->stack.id = script_stack(&s, name);
			event->stack.sp = random_step(&seed, 3);
		}
		fill_fields(event, i, oddity, name, trip->slot_count);
		if (event->type == EVENT_SWITCH)
			running[cpu] = event->context_switch.next_tid;
	}
}

static void any_mixture_of_events_in_a_batch_is_read_as_it_was_written(void)
{
	/* Slots, events, and events in a chunk. Without flushes, the columns fill up. */
	static const size_t cases[][3] = { { 1, 5000, 1024 },
					   { 2, 150000, SIZE_MAX },
					   { 3, 5000, BATCH_EVENTS },
					   { MAX_SLOTS, 20000, SIZE_MAX } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct trip trip;

		trip_init(&trip, cases[i][0], cases[i][1]);
		make_mixture(&trip);
		trip_finish(&trip, cases[i][2]);
	}
}

/* The time has 16 bits of chance, the cycles 12 more, and the instructions 4: 4 bytes in all. */
static void counts_that_follow_the_time_or_each_other_take_only_the_bits_that_differ(void)
{
	uint64_t time_ns = 0, cycles = 0, instructions = 0;
	unsigned int seed = 1;
	struct trip trip;

	trip_init(&trip, 2, 50000);
	for (size_t i = 0; i < trip.count; i++) {
		uint64_t step_ns = 100000 + rand_r(&seed) % 65536;
		uint64_t rise = step_ns * 5 / 2 + rand_r(&seed) % 4096;

		trip.values[2 * i] = cycles += rise;
		trip.values[2 * i + 1] = instructions += rise / 3 + rand_r(&seed) % 16;
		trip.events[i] = (struct event){ .type = EVENT_SAMPLE,
						 .time_ns = time_ns += step_ns,
						 .reading = &trip.values[2 * i] };
	}
	CU_ASSERT(trip_finish(&trip, SIZE_MAX) < 50000 * 4.5);
}

struct last_context {
	struct sink sink;
	uint32_t name;
};

static int keep_context(struct sink *sink, struct event *events, size_t count,
			struct error *unused maybe_unused)
{
	for (size_t i = 0; i < count; i++) {
		if (events[i].type == EVENT_CONTEXT)
			container_of(sink, struct last_context, sink)->name =
				events[i].context.name;
	}
	return 0;
}

static void after_a_damaged_chunk_a_cpu_is_in_the_last_context_of_a_series(void)
{
	static const char *const names[2][3] = { { "c", "b", "a" }, { "a", "b", "c" } };
	struct last_context last = { .sink.take = keep_context };
	auto_vec byte_vec bytes = { 0 };
	struct event events[3];
	struct catalog catalog;
	struct writer *writer;
	uint64_t second_end;

	enter_folder();
	script_init(&s);
	writer = writer_new(FILE_NAME, false, &s.catalog, NULL, &err);
	script_begin(&s, writer_sink(writer), 1);
	for (size_t chunk = 0; chunk < 2; chunk++) {
		for (size_t i = 0; i < 3; i++) {
			events[i] = script_event(&s, EVENT_CONTEXT, 0, true);
			events[i].context.name = catalog_string(&s.catalog, names[chunk][i]);
			events[i].context.borders = 1;
		}
		CU_ASSERT(!sink_take(s.sink, events, 3, &err) && !writer_flush(writer, &err));
	}
	second_end = writer_size(writer);
	script_end(&s);
	writer_free(writer);
	script_fini(&s);

	CU_ASSERT(file_read_all(FILE_NAME, SIZE_MAX, &bytes) == 0);
	bytes.items[second_end - 1] ^= 1;
	catalog_init(&catalog);
	CU_ASSERT(input_read_memory(&recording_format, bytes.items, bytes.count,
				    &(struct source_options){ 0 }, &catalog, &last.sink,
				    &err) == 0);
	ASSERT_U64(catalog.census.damaged_chunks, 1);
	CU_ASSERT_STRING_EQUAL(catalog_text(&catalog, last.name), "c");
	catalog_fini(&catalog);
	leave_folder();
}

UNIT_MAIN(TEST(after_a_damaged_chunk_a_cpu_is_in_the_last_context_of_a_series),
	  TEST(any_mixture_of_events_in_a_batch_is_read_as_it_was_written),
	  TEST(counts_that_follow_the_time_or_each_other_take_only_the_bits_that_differ),
	  TEST(two_threads_that_take_turns_soon_need_a_byte_each_whatever_their_ids),
	  TEST(a_run_of_64_counters_is_read_as_it_was_written),
	  TEST(after_a_cut_at_any_byte_every_whole_chunk_opens),
	  TEST(damage_at_any_byte_costs_only_its_own_chunk),
	  TEST(bytes_dropped_from_a_chunk_do_not_cost_the_next),
	  TEST(appending_keeps_runs_apart_even_after_a_cut),
	  TEST(appending_other_events_is_refused),
	  TEST(what_compresses_past_the_limits_still_opens),
	  TEST(an_old_recording_is_kept_and_untouched_until_the_first_flush),
	  TEST(a_recording_is_private_and_belongs_to_whoever_ran_sudo),
	  TEST(what_cannot_be_written_is_refused_at_once),
	  TEST(a_failed_write_leaves_the_earlier_runs_whole))
