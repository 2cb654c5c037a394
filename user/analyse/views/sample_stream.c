// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/sample_stream.h"

#include "analyse/views/measure.h"
#include "model/counter_name.h"

#define NO_COUNTER (MEASURE_SAMPLES - 1)
#define NOTABLE_GAP 0.01

static bool has_gaps(const struct catalog *catalog, int counter)
{
	return vec_any(run, &catalog->runs,
		       run_slot(run, counter) >= 0 && run->slot_sets[run_slot(run, counter)]);
}

/* An input may name its counters as it goes. */
static void choose_counter(struct sample_stream *stream)
{
	struct error ignored;
	int counter;

	stream->counters_seen = stream->catalog->counters.count;
	if (!stream->client.event || stream->chosen != NO_COUNTER)
		return;
	counter = counter_choose(stream->catalog, stream->client.event, &ignored);
	if (counter >= 0 && !has_gaps(stream->catalog, counter))
		stream->chosen = counter;
}

static void give(struct sample_stream *stream, struct timed_sample *sample, int counter,
		 uint64_t value)
{
	sample->counter = counter;
	sample->value = value;
	if (counter >= 0)
		*vec_slot(&stream->sums, counter) += value;
	stream->client.sample(stream->client.argument, sample);
}

static bool is_wanted(const struct sample_stream *stream, uint32_t counter)
{
	const struct event *event = stream->event;

	if (stream->client.event)
		return (int)counter == stream->chosen;
	return !event->reading ||
	       counter ==
		       catalog_last_run(stream->catalog)->slot_counters[event->sample.trigger_slot];
}

static void take_sample(struct sample_stream *stream, const struct charge *charge,
			struct timed_sample *sample)
{
	bool by_cause = !stream->client.event;

	if (charge->is_sample &&
	    (stream->chosen == MEASURE_SAMPLES || (by_cause && !charge->value_count)))
		give(stream, sample, MEASURE_SAMPLES, 1);
	for (uint32_t i = 0; i < charge->value_count; i++) {
		uint64_t value = charge->values[i].value;

		if (charge->is_weight)
			value = (value + WEIGHT_UNIT / 2) / WEIGHT_UNIT;
		/* Readers take a period of 0 for one that is unknown, and count it as 1. */
		if (is_wanted(stream, charge->values[i].counter) && (value || (by_cause && !i)))
			give(stream, sample, (int)charge->values[i].counter, value);
	}
}

static void take_wait(struct sample_stream *stream, const struct charge *charge,
		      struct timed_sample *wait)
{
	const struct run *run = catalog_last_run(stream->catalog);
	uint64_t first_ns = MAX(filter_start_ns(stream->filter), run->start_ns);

	/* --time may have cut it short. */
	wait->time_ns = first_ns + filter_overlap_ns(stream->filter, first_ns, charge->end_ns);
	wait->counter = (int)charge->values[0].counter;
	wait->value = charge->values[0].value;
	if (stream->client.wait)
		stream->client.wait(stream->client.argument, wait);
	if (wait->counter == stream->chosen)
		give(stream, wait, wait->counter, wait->value);
}

static void take_charges(void *argument, struct charge *charges, size_t count)
{
	struct sample_stream *stream = argument;
	struct code_filter *filter = &stream->code_filter;

	for (const struct charge *charge = charges; charge < charges + count; charge++) {
		struct timed_sample sample = { stream->event->time_ns, .owner = charge->owner };
		uint32_t own;

		if (!charge->is_hit ||
		    (!charge->owner.reason && stream->event->type != EVENT_SAMPLE))
			continue;
		own = sample.owner.stack = code_filter_stack(filter, sample.owner.stack);
		if (sample.owner.reason && filter->selects)
			own = asking_stack(filter->functions, own);
		if (!code_filter_selects(filter, own))
			continue;
		if (sample.owner.reason)
			take_wait(stream, charge, &sample);
		else
			take_sample(stream, charge, &sample);
	}
}

static void take_window(void *argument, const struct window *window)
{
	const struct sample_stream *stream = argument;

	stream->client.window(stream->client.argument, window);
}

/* A sample's charge has no time, so each event's charges are taken before the next event. */
static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct sample_stream *stream = container_of(sink, struct sample_stream, sink);

	if (stream->counters_seen != stream->catalog->counters.count)
		choose_counter(stream);
	for_each_event(event, events, count) {
		stream->event = event;
		if (sink_take(accounting_sink(stream->accounting), event, 1, err) < 0)
			return error_result(err);
		accounting_flush(stream->accounting);
	}
	return 0;
}

void sample_stream_init(struct sample_stream *stream, struct functions *functions,
			const struct filter *filter, const struct sample_client *client)
{
	const struct accounting_client books = { .window = client->window ? take_window : NULL,
						 .charge = take_charges,
						 .argument = stream,
						 .by_cpu = true };

	*stream = (struct sample_stream){
		.sink.take = take,
		.client = *client,
		.catalog = functions->catalog,
		.filter = filter,
		.accounting = accounting_new(functions->catalog, filter, &books),
		.chosen = client->event && !strcmp(client->event, "samples") ? MEASURE_SAMPLES :
									       NO_COUNTER,
	};
	code_filter_init(&stream->code_filter, filter, functions);
}

void sample_stream_fini(struct sample_stream *stream)
{
	accounting_free(stream->accounting);
	code_filter_fini(&stream->code_filter);
	vec_fini(&stream->sums);
}

static void caution_sum(const struct sample_stream *stream, const struct profile *profile,
			size_t counter, warning_vec *out)
{
	double sum = counter < stream->sums.count ? (double)stream->sums.items[counter] : 0;
	double total = (double)profile_total(profile, counter).value;

	if ((sum || (int)counter == stream->chosen) && total && fabs(sum / total - 1) > NOTABLE_GAP)
		warnings_add(
			out,
			"the samples stand for %.0f%% of the %s that report has; the folded, pprof and callgrind formats have all",
			100 * sum / total, catalog_counter_name(profile->catalog, counter));
}

int sample_stream_check(const struct sample_stream *stream, const struct profile *profile,
			warning_vec *cautions, struct error *err)
{
	const struct catalog *catalog = profile->catalog;
	struct measure measure;

	if (measure_find(profile, stream->client.event ?: "samples", &measure, err) < 0)
		return error_result(err);
	if (measure.counter >= 0 &&
	    (has_gaps(catalog, measure.counter) || counter_is_tallied(catalog, measure.counter)))
		return fail(
			err, EINVAL,
			"%s is known only for a whole run, not for each sample; choose another --event, or the folded, pprof or callgrind format",
			measure.name);
	for (size_t i = 0; i < catalog->counters.count; i++)
		caution_sum(stream, profile, i, cautions);
	return 0;
}
