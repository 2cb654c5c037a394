// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/recent/slices.h"

#include <math.h>

#include "store/reader.h"
#include "store/writer.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/scope.h"

static int read_slices(struct source *source, struct error *err)
{
	for (size_t i = 0; i < source->stream_count; i++) {
		struct source one = *source;

		one.streams += i;
		one.stream_count = 1;
		if (recording_format.read(&one, err) < 0)
			return error_result(err);
	}
	return 0;
}

static const struct source_format slices_format = {
	.name = "recording",
	.has_runs = true,
	.tells_losses = true,
	.tells_throttling = true,
	.read = read_slices,
};

void slices_add(struct input *slices, int fd)
{
	struct stream slice = { "recent samples", fd, .seekable = true,
				.size = lseek(fd, 0, SEEK_END) };

	slices->format = &slices_format;
	if (slices->streams.count == SLICES_KEPT) {
		stream_close(slices->streams.items);
		memmove(slices->streams.items, slices->streams.items + 1,
			--slices->streams.count * sizeof(slice));
	}
	vec_push(&slices->streams, slice);
}

/* For each run, what to multiply its counts by. To be freed. */
static double *weigh_runs(const struct catalog *catalog, uint64_t half_life_ns)
{
	double *weights = alloc_zeroed(catalog->runs.count, sizeof(*weights));
	double age_ns = 0, weighted_ns = 0;

	for (size_t run = catalog->runs.count; run--;) {
		double elapsed_ns = (double)catalog->runs.items[run].elapsed_ns;

		weights[run] = exp2(-(age_ns + elapsed_ns / 2) / (double)half_life_ns);
		weighted_ns += weights[run] * elapsed_ns;
		age_ns += elapsed_ns;
	}
	for (size_t run = 0; run < catalog->runs.count; run++)
		weights[run] *= NS_PER_SECOND / MAX(weighted_ns, 1);
	return weights;
}

/* What rounding leaves goes to the next value, or a rare event's counts would all round to 0. */
static void scale(uint64_t *value, double weight, double *rest)
{
	double exact = (double)*value * weight + *rest;

	if (!*value)
		return;
	*value = (uint64_t)MAX(nearbyint(exact), 0);
	*rest = exact - (double)*value;
}

void slices_fade(struct profile *profile, uint64_t half_life_ns)
{
	struct entries *entries = &profile->entries;
	auto_free double *weights = weigh_runs(profile->catalog, half_life_ns);
	double rests[3] = { 0 };

	for (size_t counter = 0; counter < entries->stride; counter++) {
		double rest = 0;

		profile->totals.items[counter].value = 0;
		for (size_t i = 0; i < entries->count; i++) {
			uint64_t *value = &entries_tallies(entries, i)[counter].value;

			scale(value, weights[entries->items[i].owner.run], &rest);
			profile->totals.items[counter].value += *value;
		}
	}
	vec_for_each(entry, entries) {
		scale(&entry->region_entries, weights[entry->owner.run], &rests[0]);
		scale(&entry->context_entries, weights[entry->owner.run], &rests[1]);
		scale(&entry->borders, weights[entry->owner.run], &rests[2]);
	}
	/* So that metrics of the elapsed time hold. */
	for (size_t run = 0; run < profile->catalog->runs.count; run++)
		scale(&profile->catalog->runs.items[run].elapsed_ns, weights[run], &(double){ 0 });
}

/* The stage that makes one run of all the slices. */
struct joiner {
	struct sink sink;
	struct sink *next;
	struct catalog *catalog;
	size_t slice_count;
	bool is_in_opening; /* which only repeats what the slices before have said */
	bool has_seen_start;
};

static void add_run(struct run *sum, const struct run *part)
{
	sum->elapsed_ns += part->elapsed_ns;
	for (uint32_t slot = 0; slot < sum->slot_count; slot++)
		sum->totals[slot] += part->totals[slot];
	sum->invalid_slots |= part->invalid_slots;
	sum->lower_bound_slots |= part->lower_bound_slots;
	sum->throttled += part->throttled;
	sum->dropped_marks += part->dropped_marks;
	sum->lost_mappings += part->lost_mappings;
	sum->hidden_ns += part->hidden_ns;
}

static int join(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct joiner *joiner = container_of(sink, struct joiner, sink);
	struct run *run = catalog_last_run(joiner->catalog);
	size_t number = joiner->catalog->runs.count;
	bool is_start = events->type == EVENT_READING && events->cause == READING_START;

	if (events->type == EVENT_RUN_BEGIN && number > 1) {
		run->start_ns = run[-1].start_ns;
		joiner->is_in_opening = true;
		joiner->has_seen_start = false;
		return 0;
	}
	if (events->type == EVENT_RUN_END) {
		if (number > 1)
			add_run(run, run - 1);
		return number < joiner->slice_count ? 0 : sink_take(joiner->next, events, 1, err);
	}
	joiner->is_in_opening &= is_start || !joiner->has_seen_start;
	joiner->has_seen_start |= is_start;
	return joiner->is_in_opening ? 0 : sink_take(joiner->next, events, count, err);
}

int slices_save(const struct input *slices, const char *path, uint64_t *span_ns, struct error *err)
{
	const struct source_options with_addresses = { .wants_named = true };
	scoped(input_close) struct input view;
	scoped(catalog_fini) struct catalog catalog;
	struct joiner joiner = { { join },
				 .catalog = &catalog,
				 .slice_count = slices->streams.count };
	struct writer *writer;
	int status;

	input_open_view(&view, slices);
	catalog_init(&catalog);
	writer = writer_new(path, false, &catalog, NULL, err);
	if (!writer)
		return error_result(err);
	joiner.next = writer_sink(writer);
	status = input_read(&view, &with_addresses, &catalog, &joiner.sink, err) ?:
			 writer_finish(writer, err);
	writer_free(writer);
	*span_ns = catalog.runs.count ? catalog_last_run(&catalog)->elapsed_ns : 0;
	return status;
}
