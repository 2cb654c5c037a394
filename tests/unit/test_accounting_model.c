// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Random schedules, written as a recording and read back, against a model that knows the truth: it
 * books each piece of work when it is done, and never subtracts a reading. It covers all that is
 * exact; test_split.c covers the estimate by function.
 */
#include <stdio.h>

#include "books.h"
#include "../lib/memory_input.h"
#include "script.h"
#include "store/reader.h"
#include "store/writer.h"
#include "unit.h"
#include "util/file.h"
#include "util/scope.h"

#define CPUS 12
#define THREADS 5 /* targets are 1 to this */
#define KINDS 2 /* of domain, and of region */
#define FUNCTIONS 3
#define STEPS 3000

static const char *const domains[KINDS] = { "/", "/bench" }, *const regions[KINDS] = { "", "loop" };
static const char *const functions[FUNCTIONS] = { "a", "b", "c" };

typedef uint64_t counts_by_tag[THREADS + 1][KINDS][CPUS][KINDS][SCRIPT_SLOTS];

struct model {
	struct script script;
	unsigned int seed;
	bool offline[CPUS];
	int domain[CPUS];
	int region[THREADS + 1];
	counts_by_tag charged;
	uint64_t since_sample[THREADS + 1][KINDS][SCRIPT_SLOTS], attributed[SCRIPT_SLOTS];
	uint64_t other, idle, lost, samples;
};

static int pick(struct model *model, int count)
{
	return rand_r(&model->seed) / 256 % count;
}

static bool is_target(int32_t tid)
{
	return tid && tid <= THREADS;
}

static void work(struct model *model, int cpu)
{
	int32_t tid = model->script.running[cpu];
	uint64_t count = pick(model, 100000);

	script_work(&model->script, cpu, count);
	if (!is_target(tid))
		*(tid ? &model->other : &model->idle) += count;
	for (size_t slot = 0; is_target(tid) && slot < SCRIPT_SLOTS; slot++) {
		int region = model->region[tid];

		model->charged[tid][region][cpu][model->domain[cpu]][slot] += count * (slot + 1);
		model->since_sample[tid][region][slot] += count * (slot + 1);
	}
}

static void attribute(struct model *model, int32_t tid, unsigned int slots)
{
	uint64_t *counts = model->since_sample[tid][model->region[tid]];

	for (int slot = 0; slot < SCRIPT_SLOTS; slot++) {
		if (slots & 1U << slot) {
			model->attributed[slot] += counts[slot];
			counts[slot] = 0;
		}
	}
}

static int32_t pick_next(struct model *model)
{
	int32_t tid = pick(model, THREADS + 2);

	for (int cpu = 0; cpu < CPUS; cpu++) {
		if (model->script.running[cpu] == tid)
			return 0;
	}
	return tid > THREADS ? FIRST_OTHER_TID : tid;
}

static void toggle_cpu(struct model *model, int cpu)
{
	struct event event;

	if (!model->offline[cpu])
		script_switch(&model->script, cpu, 0);
	event = script_event(&model->script, EVENT_READING, cpu, true);
	model->offline[cpu] = !model->offline[cpu];
	event.cause = model->offline[cpu] ? READING_CPU_OFFLINE : READING_CPU_ONLINE;
	script_send(&model->script, event);
}

static void act_as_target(struct model *model, int cpu, int32_t tid)
{
	struct script *script = &model->script;
	int choice = pick(model, 20), function = pick(model, FUNCTIONS);

	if (choice < 10) {
		bool is_first = choice < 9 || script->second_rides;

		script_sample(script, cpu, is_first ? 0 : 2, functions[function]);
		if (script->second_rides)
			attribute(model, tid, 7);
		else
			attribute(model, tid, is_first ? 3 : 4);
		model->samples += is_first;
	} else if (choice < 19) {
		model->region[tid] = pick(model, KINDS);
		script_region(script, cpu, regions[model->region[tid]]);
	} else {
		script_send(script, script_event(script, EVENT_EXEC, cpu, true));
		memset(model->since_sample[tid], 0, sizeof(model->since_sample[tid]));
		model->region[tid] = 0;
	}
}

static void step(struct model *model, int switch_percent)
{
	struct script *script = &model->script;
	int cpu = pick(model, CPUS), choice = pick(model, 1000);

	if (model->offline[cpu] || choice < 10) {
		toggle_cpu(model, cpu);
	} else if (choice < 12) {
		script_work(script, cpu, 777);
		model->lost += 777;
		script_loss(script, cpu, pick_next(model));
		memset(model->since_sample, 0, sizeof(model->since_sample));
	} else if (is_target(script->running[cpu]) && choice >= 10 * switch_percent) {
		work(model, cpu);
		act_as_target(model, cpu, script->running[cpu]);
	} else {
		work(model, cpu);
		script_switch(script, cpu, pick_next(model));
		model->domain[cpu] = pick(model, KINDS);
		script_domain(script, cpu, domains[model->domain[cpu]]);
	}
}

static void record(struct model *model, const char *path)
{
	int switch_percent = model->seed % 2 ? 99 : 40;
	struct writer *writer;
	struct error err;

	script_init(&model->script);
	model->script.second_rides = model->seed % 4 < 2;
	writer = writer_new(path, false, &model->script.catalog, NULL, &err);
	script_begin(&model->script, writer_sink(writer), CPUS);
	for (int cpu = 0; cpu < CPUS; cpu++)
		script_domain(&model->script, cpu, domains[0]);
	for (int i = 0; i < STEPS; i++) {
		step(model, switch_percent);
		if (!pick(model, 500))
			CU_ASSERT(writer_flush(writer, &err) == 0);
	}
	script_end(&model->script);
	writer_free(writer);
	script_fini(&model->script);
}

/* The last index if it is none of the others. */
static int index_of(const char *const *names, int count, const char *name)
{
	int index = 0;

	while (index + 1 < count && strcmp(names[index], name) != 0)
		index++;
	return index;
}

/* Takes what the profile has out of the model's books, which must leave nothing. */
static void check_profile(struct model *model, struct books *books)
{
	static const counts_by_tag nothing;
	const struct profile *profile = books->profile;
	const struct catalog *catalog = profile->catalog;
	struct ledger ledger = profile_ledger(profile, 0);

	for (size_t i = 0; i < profile->entries.count; i++) {
		const struct owner *owner = &profile->entries.items[i].owner;
		int region = index_of(regions, KINDS, catalog_text(catalog, owner->region));
		int domain = index_of(domains, KINDS, catalog_text(catalog, owner->domain));
		int32_t tid = catalog->threads.items[owner->thread].tid;

		for (size_t slot = 0; slot < SCRIPT_SLOTS; slot++)
			model->charged[tid][region][owner->cpu][domain][slot] -=
				profile_tally(profile, i, slot).value;
	}
	CU_ASSERT(!memcmp(model->charged, nothing, sizeof(nothing)));
	CU_ASSERT(ledger_closes(&ledger));
	for (size_t slot = 0; slot < SCRIPT_SLOTS; slot++)
		ASSERT_U64(profile_ledger(profile, slot).attributed, model->attributed[slot]);
	ASSERT_U64(ledger.other, model->other);
	ASSERT_U64(ledger.idle, model->idle);
	ASSERT_U64(ledger.lost, model->lost);
	ASSERT_U64(profile->samples, model->samples);
}

static void random_schedules_match_the_model(void)
{
	const char *wanted = getenv("PMC_TEST_SEEDS");
	unsigned int seeds = wanted ? strtoul(wanted, NULL, 10) : 60;
	char path[] = "/tmp/pmc-model.XXXXXX";

	close(mkstemp(path));
	for (unsigned int seed = 1; seed <= seeds && !CU_get_number_of_failures(); seed++) {
		auto_free struct model *model = calloc(1, sizeof(*model));
		auto_vec byte_vec bytes = { 0 };
		struct catalog catalog;
		struct books books;
		struct error err;

		model->seed = seed;
		record(model, path);
		CU_ASSERT(file_read_all(path, SIZE_MAX, &bytes) == 0);
		unlink(path);
		catalog_init(&catalog);
		books_init(&books, &catalog, NULL);
		CU_ASSERT(input_read_memory(&recording_format, bytes.items, bytes.count,
					    &(struct source_options){ 0 }, &catalog,
					    &books.tagger.sink, &err) == 0);
		check_profile(model, &books);
		if (CU_get_number_of_failures())
			printf("  with seed %u\n", seed);
		books_fini(&books);
		catalog_fini(&catalog);
	}
}

UNIT_MAIN(TEST(random_schedules_match_the_model))
