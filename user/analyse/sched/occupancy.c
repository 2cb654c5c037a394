// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/sched/occupancy.h"

#define LANE_BINS 1024
#define CHART_BINS (1 << 20)
#define FIRST_BIN_NS 1000
#define SAMPLES_A_BIN 2 /* with fewer, a busy CPU would show false gaps */

/* A weighted majority vote (Boyer and Moore), which needs no list of the candidates. */
static void merge_bin(struct occupancy_bin *bin, struct occupancy_bin other)
{
	bin->busy += other.busy;
	if (!other.busy)
		return;
	if (bin->thread == other.thread && bin->domain == other.domain) {
		bin->lead += other.lead;
	} else if (bin->lead > other.lead) {
		bin->lead -= other.lead;
	} else {
		bin->lead = other.lead - bin->lead;
		bin->thread = other.thread;
		bin->domain = other.domain;
	}
}

static void double_bins(struct occupancy_chart *chart)
{
	vec_for_each(lane, &chart->lanes) {
		for (size_t i = 0; i < lane->count; i++) {
			if (i % 2)
				merge_bin(&lane->items[i / 2], lane->items[i]);
			else
				lane->items[i / 2] = lane->items[i];
		}
		lane->count = (lane->count + 1) / 2;
	}
	chart->bin_count = (chart->bin_count + 1) / 2;
	chart->bin_ns *= 2;
}

/* The lane of @cpu, long enough for @time_ns. */
static occupancy_lane *lane_until(struct occupancy_chart *chart, int32_t cpu, uint64_t time_ns)
{
	occupancy_lane *lane = vec_slot(&chart->lanes, cpu);

	while (time_ns / chart->bin_ns >= MIN(LANE_BINS, CHART_BINS / chart->lanes.count))
		double_bins(chart);
	vec_extend(lane, time_ns / chart->bin_ns + 1);
	chart->bin_count = MAX(chart->bin_count, lane->count);
	return lane;
}

/* The time that --time has kept since the first run's start, clamped so that no sum can overflow. */
static uint64_t chart_time(const struct occupancy *occupancy, uint64_t time_ns)
{
	uint64_t start_ns = MIN(catalog_last_run(occupancy->catalog)->start_ns, time_ns);
	uint64_t earlier_ns = occupancy->run_ends.count ? *vec_last(&occupancy->run_ends) : 0;

	return MIN(earlier_ns +
			   MIN(filter_overlap_ns(occupancy->filter, start_ns, time_ns), INT64_MAX),
		   INT64_MAX);
}

static void take_slice(void *argument, const struct slice *slice)
{
	struct occupancy *occupancy = argument;
	struct occupancy_chart *chart = &occupancy->switched;
	uint64_t from = chart_time(occupancy, slice->start_ns);
	uint64_t to = chart_time(occupancy, slice->end_ns);
	occupancy_lane *lane;

	if (slice->kind != SLICE_RUN || slice->cpu == CPU_UNKNOWN || to <= from)
		return;
	lane = lane_until(chart, slice->cpu, to - 1);
	while (slice->role != ROLE_IDLE && from < to) {
		uint64_t ns = MIN(to - from, chart->bin_ns - from % chart->bin_ns);

		merge_bin(&lane->items[from / chart->bin_ns],
			  (struct occupancy_bin){ slice->thread, slice->domain, ns, ns });
		from += ns;
	}
}

static void take_sample(struct occupancy *occupancy, const struct event *event)
{
	struct occupancy_chart *chart = &occupancy->sampled;
	uint64_t time_ns = chart_time(occupancy, event->time_ns);
	occupancy_lane *lane = lane_until(chart, event->cpu, time_ns);

	if (event->tid)
		merge_bin(&lane->items[time_ns / chart->bin_ns],
			  (struct occupancy_bin){ event->tags.thread, event->tags.domain, 1, 1 });
}

static int take(struct sink *sink, struct event *events, size_t count,
		struct error *err maybe_unused)
{
	struct occupancy *occupancy = container_of(sink, struct occupancy, sink);

	for_each_event(event, events, count) {
		timeline_take(occupancy->timeline, event);
		if (event->type == EVENT_SAMPLE && event->tags.selected &&
		    event->cpu != CPU_UNKNOWN && event->time_ns != TIME_UNKNOWN)
			take_sample(occupancy, event);
		if (event->type == EVENT_METER)
			meter_track_add(&occupancy->meters[event->meter.index],
					chart_time(occupancy, event->meter.since_ns),
					chart_time(occupancy, event->time_ns),
					event->meter.per_second);
		if (event->type == EVENT_RUN_END) {
			uint64_t end_ns =
				chart_time(occupancy, catalog_last_run(occupancy->catalog)->end_ns);

			vec_push(&occupancy->run_ends, end_ns);
		}
	}
	return 0;
}

void occupancy_init(struct occupancy *occupancy, const struct catalog *catalog,
		    const struct filter *filter)
{
	*occupancy = (struct occupancy){
		.sink.take = take,
		.switched.bin_ns = FIRST_BIN_NS,
		.sampled.bin_ns = FIRST_BIN_NS,
		.catalog = catalog,
		.filter = filter,
		.timeline = timeline_new(catalog, filter, take_slice, occupancy),
	};
}

static void chart_fini(struct occupancy_chart *chart)
{
	vec_for_each(lane, &chart->lanes)
		vec_fini(lane);
	vec_fini(&chart->lanes);
}

void occupancy_fini(struct occupancy *occupancy)
{
	timeline_free(occupancy->timeline);
	vec_fini(&occupancy->run_ends);
	chart_fini(&occupancy->switched);
	chart_fini(&occupancy->sampled);
	for (size_t i = 0; i < MAX_METERS; i++)
		vec_fini(&occupancy->meters[i]);
}

static bool is_sparse(const struct occupancy_chart *chart)
{
	uint64_t samples = 0, bins = 0;

	vec_for_each(lane, &chart->lanes) {
		vec_for_each(bin, lane) {
			samples += bin->busy;
			bins += bin->busy != 0;
		}
	}
	return samples < SAMPLES_A_BIN * bins;
}

const struct occupancy_chart *occupancy_finish(struct occupancy *occupancy, size_t most_bins)
{
	bool has_switches = occupancy->switched.bin_count;
	struct occupancy_chart *chart = has_switches ? &occupancy->switched : &occupancy->sampled;

	while (chart->bin_count > 1 && (chart->bin_count * chart->lanes.count > most_bins ||
					(!has_switches && is_sparse(chart))))
		double_bins(chart);
	return chart->bin_count ? chart : NULL;
}
