// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/data.h"

#include "util/alloc.h"
#include "util/scope.h"

#define MOST_BINS 40000
#define MOST_NAMES 2000 /* the others share one */
#define MOST_RUNS 1000 /* with more, none is wide enough to drag over */
#define BUSY_STEP_PERCENT 5

struct holder {
	uint32_t name;
	uint64_t busy;
};

typedef char *holder_namer(const struct catalog *catalog, uint32_t id);

/* The threads or the domains of a chart. Those with one name are one, as before and after an exec. */
struct roster {
	const struct catalog *catalog;
	holder_namer *name_of;
	struct strings names;
	id_vec name_of_id;
	vec_of(struct holder) holders; /* by name; busiest first once ranked */
	id_vec ranks; /* by name */
};

static void roster_add(struct roster *roster, uint32_t id, uint64_t busy)
{
	uint32_t *name = vec_slot(&roster->name_of_id, id);
	struct holder *holder;

	if (!*name) {
		auto_free char *text = roster->name_of(roster->catalog, id);

		*name = strings_intern(&roster->names, text);
	}
	holder = vec_slot(&roster->holders, *name);
	holder->name = *name;
	holder->busy += busy;
}

static uint32_t roster_rank(const struct roster *roster, uint32_t id)
{
	return roster->ranks.items[roster->name_of_id.items[id]];
}

static int compare_holders(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;

	return ORDER(b->busy, a->busy) ?: ORDER(a->name, b->name);
}

static void roster_fini(struct roster *roster)
{
	strings_fini(&roster->names);
	vec_fini(&roster->name_of_id);
	vec_fini(&roster->holders);
	vec_fini(&roster->ranks);
}

static char *thread_name(const struct catalog *catalog, uint32_t id)
{
	const char *comm = thread_comm(catalog, id);

	if (!id)
		return alloc_string(NAME_UNKNOWN);
	return alloc_printf("%.32s %d", comm ? comm : "thread", catalog->threads.items[id].tid);
}

static char *domain_name(const struct catalog *catalog, uint32_t id)
{
	return alloc_printf("%.128s", id ? catalog_text(catalog, id) : NAME_UNKNOWN);
}

/* Ranks the roster, and writes its names in that order. */
static void write_roster(struct json *json, const char *key, struct roster *roster)
{
	vec_sort(&roster->holders, compare_holders);
	json_begin_array(json, key);
	for (size_t i = 0; i < roster->holders.count && roster->holders.items[i].busy; i++) {
		uint32_t name = roster->holders.items[i].name;

		*vec_slot(&roster->ranks, name) = MIN(i, MOST_NAMES);
		if (i <= MOST_NAMES)
			html_text(json, NULL,
				  i < MOST_NAMES ? strings_text(&roster->names, name) : "[others]");
	}
	json_end_array(json);
}

/* With a @bin_ns of 0 only samples are known, and any of them makes the bin fully busy. */
static uint64_t busy_percent(const struct occupancy_bin *bin, uint64_t bin_ns)
{
	double steps = 100.0 / BUSY_STEP_PERCENT * (double)bin->busy / (double)MAX(bin_ns, 1);

	if (!bin->busy)
		return 0;
	return bin_ns ? BUSY_STEP_PERCENT * MAX((uint64_t)(steps + 0.5), 1) : 100;
}

static void write_spans(struct json *json, const occupancy_lane *lane, uint64_t bin_ns,
			struct roster *threads, struct roster *domains)
{
	json_begin_array(json, "spans");
	for (size_t start = 0, end = 0; start < lane->count; start = end) {
		const struct occupancy_bin *bin = &lane->items[start];
		uint64_t busy = busy_percent(bin, bin_ns);

		while (end < lane->count && lane->items[end].thread == bin->thread &&
		       lane->items[end].domain == bin->domain &&
		       busy_percent(&lane->items[end], bin_ns) == busy)
			end++;
		if (!busy)
			continue;
		json_begin_array(json, NULL);
		json_u64(json, NULL, start);
		json_u64(json, NULL, end - start);
		json_u64(json, NULL, roster_rank(threads, bin->thread));
		json_u64(json, NULL, roster_rank(domains, bin->domain));
		json_u64(json, NULL, busy);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_meter(struct json *json, const struct meter *meter, const meter_track *track)
{
	json_begin_object(json, NULL);
	html_text(json, "name", meter->name);
	html_text(json, "unit", meter->unit);
	json_begin_array(json, "steps");
	vec_for_each(step, track) {
		json_begin_array(json, NULL);
		json_u64(json, NULL, step->from_ns);
		json_u64(json, NULL, step->to_ns);
		json_real(json, NULL, step->per_second);
		json_end_array(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void html_timeline(struct json *json, const struct catalog *catalog, struct occupancy *occupancy)
{
	const struct occupancy_chart *chart = occupancy_finish(occupancy, MOST_BINS);
	scoped(roster_fini) struct roster threads = { catalog, .name_of = thread_name };
	scoped(roster_fini) struct roster domains = { catalog, .name_of = domain_name };
	bool is_sampled = chart == &occupancy->sampled;

	if (!chart)
		return;
	vec_for_each(lane, &chart->lanes) {
		vec_for_each(bin, lane) {
			roster_add(&threads, bin->thread, bin->busy);
			roster_add(&domains, bin->domain, bin->busy);
		}
	}
	json_begin_object(json, "timeline");
	json_bool(json, "sampled", is_sampled);
	json_u64(json, "bins", chart->bin_count);
	json_u64(json, "bin_ns", chart->bin_ns);
	write_roster(json, "threads", &threads);
	write_roster(json, "domains", &domains);
	json_begin_array(json, "run_ends");
	for (size_t i = 0; occupancy->run_ends.count <= MOST_RUNS && i < occupancy->run_ends.count;
	     i++)
		json_u64(json, NULL, occupancy->run_ends.items[i]);
	json_end_array(json);
	json_begin_array(json, "meters");
	for (size_t i = 0; i < catalog->meters.count; i++)
		write_meter(json, &catalog->meters.items[i], &occupancy->meters[i]);
	json_end_array(json);
	json_begin_array(json, "cpus");
	vec_for_each(lane, &chart->lanes) {
		if (!lane->count)
			continue;
		json_begin_object(json, NULL);
		json_u64(json, "cpu", lane - chart->lanes.items);
		write_spans(json, lane, is_sampled ? 0 : chart->bin_ns, &threads, &domains);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}
