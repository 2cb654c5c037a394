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
			size_t before = writer.pending.count;

			event.tid = first + turn / 2 % 2;
			event.pid = turn % 2 ? event.tid : PID_UNKNOWN;
			event.time_ns += 3853;
			event_writer_put(&writer, &event, 1);
			/* Its tag takes one byte, and its time two. */
			if (turn >= 396)
				ASSERT_U64(writer.pending.count - before, 1 + 2 + 1);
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

#define CONTEXTS ((size_t)40 * BATCH_EVENTS)

/* Compares the contexts that are read with those that were written. */
struct contexts {
	struct sink sink;
	struct catalog read;
	size_t slot_count, seen;
	struct event events[CONTEXTS];
	uint64_t values[CONTEXTS][MAX_SLOTS];
};

static int compare_contexts(struct sink *sink, struct event *events, size_t count,
			    struct error *unused maybe_unused)
{
	struct contexts *contexts = container_of(sink, struct contexts, sink);

	for (const struct event *got = events; got < events + count; got++) {
		const struct event *put;

		if (got->type != EVENT_CONTEXT || contexts->seen++ >= CONTEXTS)
			continue;
		put = &contexts->events[contexts->seen - 1];
		CU_ASSERT(got->cpu == put->cpu && got->pid == put->pid && got->tid == put->tid);
		ASSERT_U64(got->time_ns, put->time_ns);
		ASSERT_U64(got->context.entries, put->context.entries);
		ASSERT_U64(got->context.borders, put->context.borders);
		CU_ASSERT(!strcmp(catalog_text(&contexts->read, got->context.name),
				  catalog_text(&s.catalog, put->context.name)));
		CU_ASSERT(!got->reading == !put->reading);
		if (!got->reading || !put->reading)
			continue;
		for (size_t slot = 0; slot < contexts->slot_count; slot++)
			ASSERT_U64(got->reading[slot], put->reading[slot]);
	}
	return 0;
}

/* Most fit a burst, with steps up to the widest. Now and then, each thing that ends one happens. */
static void make_contexts(struct contexts *contexts)
{
	struct event event = { .type = EVENT_CONTEXT, .pid = 7, .tid = 7 };
	uint64_t values[MAX_SLOTS] = { 0 };
	unsigned int seed = 1;

	for (size_t i = 0; i < CONTEXTS; i++) {
		int oddity = rand_r(&seed) % 200;
		char name[] = { (char)('a' + (oddity ? i % 3 : i % 26)), 0 };

		event.cpu ^= oddity == 1;
		event.tid += oddity == 2;
		event.time_ns += oddity == 3 ? 65536 :
				 oddity == 4 ? UINT64_MAX :
					       65535 - oddity % 2 * i;
		for (size_t slot = 0; slot < contexts->slot_count; slot++)
			values[slot] += i % 5 ? rand_r(&seed) % 65536 : 65535;
		values[i % contexts->slot_count] += oddity == 5 ? 65536 : 0;
		memcpy(contexts->values[i], values, sizeof(values));
		event.reading = oddity == 6 ? NULL : contexts->values[i];
		event.context.name = catalog_string(&s.catalog, name);
		event.context.entries = oddity == 7 ? 2 : i % 2;
		event.context.borders = oddity == 8 ? 0 : oddity == 9 ? 2 : 1;
		contexts->events[i] = event;
	}
}

static void check_contexts(size_t slot_count)
{
	auto_free struct contexts *contexts = calloc(1, sizeof(*contexts));
	auto_vec byte_vec bytes = { 0 };
	struct writer *writer;
	struct run *run;

	script_init(&s);
	run = catalog_add_run(&s.catalog);
	for (; run->slot_count < slot_count; run->slot_count++) {
		char name[] = { 'c', (char)('0' + run->slot_count), 0 };

		run->slot_counters[run->slot_count] = catalog_counter(&s.catalog, name, &err);
	}
	vec_last(&s.catalog.counters)->nanoseconds = true;
	contexts->slot_count = slot_count;
	contexts->sink.take = compare_contexts;
	make_contexts(contexts);
	writer = writer_new(FILE_NAME, false, &s.catalog, NULL, &err);
	s.sink = writer_sink(writer);
	script_send(&s, event_of(EVENT_RUN_BEGIN));
	for (size_t i = 0; i < CONTEXTS; i += BATCH_EVENTS) {
		CU_ASSERT(sink_take(s.sink, &contexts->events[i], BATCH_EVENTS, &err) == 0);
		CU_ASSERT(i % 1024 || writer_flush(writer, &err) == 0);
	}
	script_send(&s, event_of(EVENT_RUN_END));
	writer_free(writer);

	CU_ASSERT(file_read_all(FILE_NAME, SIZE_MAX, &bytes) == 0);
	catalog_init(&contexts->read);
	CU_ASSERT(input_read_memory(&recording_format, bytes.items, bytes.count,
				    &(struct source_options){ 0 }, &contexts->read, &contexts->sink,
				    &err) == 0);
	ASSERT_U64(contexts->seen, CONTEXTS);
	catalog_fini(&contexts->read);
	script_fini(&s);
}

static void contexts_are_read_as_they_were_written_in_bursts_or_not(void)
{
	enter_folder();
	check_contexts(1);
	check_contexts(2);
	check_contexts(MAX_SLOTS);
	leave_folder();
}

UNIT_MAIN(TEST(contexts_are_read_as_they_were_written_in_bursts_or_not),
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
