// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the page needs to narrow itself to some threads and a span of time: three tables of cells,
 * each by place, track and bin. A track is a thread under one name, in one of the pools of split.h.
 * "counts" has the windows' exact counts, which split.js shares out by the samples' "weights".
 * "values" has what needs no split: waits, and imported samples.
 */
#include "output/html/data.h"

#include <math.h>

#include "analyse/views/cautions.h"
#include "model/counter_name.h"
#include "output/html/thinning.h"
#include "util/scope.h"

/* Time is coarsened first, down to so many bins; and further once few cells would be left. */
#define ENOUGH_BINS 100
#define FEWEST_BINS 40
#define WIDE_SHARE 4e-5
#define LEAST_TRACK_BYTES strlen("[0,0,0,0,0,0],")
#define TINY_SHARE 2e-6 /* thinning less would not help */

enum {
	CELL_COUNTS,
	CELL_WEIGHTS,
	CELL_VALUES,
	CELL_KINDS
};

/* Each is forgotten, and so cannot be chosen, if it has too small a share. */
enum {
	TAG_PID,
	TAG_TID,
	TAG_THREAD, /* one life of a tid, between execs */
	TAG_COMM,
	TAG_PROGRAM,
	TAG_GROUP,
	TAG_KINDS
};

struct cell_track {
	int32_t pid, tid; /* or PID_UNKNOWN */
	uint32_t comm, process; /* in the names */
	uint32_t own_pool; /* 0 for threads that were merged */
	uint32_t shared_pool;
};

struct narrower {
	struct html_model *model;
	const struct flame_view *view;
	struct time_bins *bins;
	text_vec flaws; /* by column: see flaw_of() */
	struct map group_ids, tag_ids;
	share_vec tag_shares;
	double least_share;
};

/* The tables at one share and one width of the bins. */
struct cells {
	struct sums tables[CELL_KINDS]; /* the weights' columns are followed by their hits */
	vec_of(struct cell_track) tracks;
	struct map track_ids, pool_ids;
	struct numbering names;
};

static void cells_fini(struct cells *cells)
{
	for (size_t kind = 0; kind < CELL_KINDS; kind++)
		sums_fini(&cells->tables[kind]);
	vec_fini(&cells->tracks);
	map_fini(&cells->track_ids);
	map_fini(&cells->pool_ids);
	numbering_fini(&cells->names);
}

static bool is_time_column(const struct flame_view *view, size_t column)
{
	return view->flame.options.states && column == view->count - 1;
}

/* Why the bins cannot give a part of this column; or NULL. */
static const char *flaw_of(const struct flame_view *view, size_t column)
{
	const struct measure *measure = &view->measures.items[column];

	if (measure->counter == MEASURE_SAMPLES)
		return NULL;
	if (is_time_column(view, column) && measure->profile->catalog->counts_states)
		return "is divided by state";
	if (counter_is_tallied(measure->profile->catalog, measure->counter))
		return "is an emulator's tally";
	return profile_ledger(measure->profile, measure->counter).is_rotated ?
		       "took turns with other counters" :
		       NULL;
}

static int kind_of(const struct time_bins *bins, size_t entry)
{
	const struct entries *entries = &bins->entries;
	bool is_hit = entries->items[entry].samples;

	for (size_t i = 0; i < entries->stride; i++) {
		if (entries_weights(entries, entry)[i])
			return CELL_WEIGHTS;
		is_hit |= entries_tallies(entries, entry)[i].hits != 0;
	}
	return is_hit ? CELL_VALUES : CELL_COUNTS;
}

static double value_of(const struct narrower *narrower, size_t entry, int kind, size_t column)
{
	const struct measure *measure = &narrower->view->measures.items[column];
	const struct entries *entries = &narrower->bins->entries;
	const struct catalog *catalog = measure->profile->catalog;
	uint64_t value = time_bins_tally(narrower->bins, entry, measure->counter).value;

	if (measure->counter == MEASURE_SAMPLES)
		return (double)entries->items[entry].samples;
	if (kind == CELL_WEIGHTS)
		return (double)entries_weights(entries, entry)[BINNED_COUNTER(measure->counter)] /
		       WEIGHT_UNIT;
	if (!is_time_column(narrower->view, column))
		return (double)value;
	/* As measure_time() has it. */
	if (!catalog->counters.items[measure->counter].nanoseconds)
		value = entries_tallies(entries, entry)[BINNED_RUN_TIME].value;
	return (double)(value +
			time_bins_tally(narrower->bins, entry, measure->off_cpu_counter).value);
}

/* The entry's tags, as indices into ->tag_shares. A group is what no pool spans. */
static void find_tags(struct narrower *narrower, size_t entry, uint32_t out[TAG_KINDS])
{
	const struct owner *owner = &narrower->bins->entries.items[entry].owner;
	struct named_thread named = narrower->bins->threads.items[owner->thread];
	const struct thread *thread =
		&narrower->model->profile->catalog->threads.items[named.thread];
	struct owner group = { .domain = owner->domain,
			       .region = owner->region,
			       .run = owner->run,
			       .context = owner->context };
	const uint32_t values[TAG_KINDS] = {
		thread->pid, thread->tid,     named.thread,
		named.comm,  thread->program, map_number(&narrower->group_ids, owner_key(&group))
	};

	for (uint32_t tag = 0; tag < TAG_KINDS; tag++)
		out[tag] = map_number(&narrower->tag_ids, pair_key(tag, values[tag]));
}

static void find_tag_shares(struct narrower *narrower)
{
	for (size_t entry = 0; entry < narrower->bins->entries.count; entry++) {
		int kind = kind_of(narrower->bins, entry);
		uint32_t tags[TAG_KINDS];
		double share = 0;

		for (size_t i = 0; i < (kind == CELL_WEIGHTS ? 1 : narrower->view->count); i++) {
			double total = narrower->model->totals.items[i];

			share = fmax(share, total ? value_of(narrower, entry, kind, i) / total : 0);
		}
		find_tags(narrower, entry, tags);
		for (size_t tag = 0; tag < TAG_KINDS; tag++)
			*vec_slot(&narrower->tag_shares, tags[tag]) += share;
	}
}

static uint32_t find_track(struct narrower *narrower, struct cells *cells, size_t entry)
{
	const struct time_bins *bins = narrower->bins;
	struct named_thread named = bins->threads.items[bins->entries.items[entry].owner.thread];
	const struct thread *threads = narrower->model->profile->catalog->threads.items;
	const struct thread *thread = &threads[named.thread];
	uint32_t tags[TAG_KINDS], number;
	struct cell_track track;
	uint64_t key;

	find_tags(narrower, entry, tags);
	for (size_t tag = 0; tag < TAG_KINDS; tag++) {
		if (narrower->tag_shares.items[tags[tag]] < narrower->least_share)
			tags[tag] = 0;
	}
	track = (struct cell_track){
		tags[TAG_PID] ? thread->pid : PID_UNKNOWN,
		tags[TAG_TID] ? thread->tid : PID_UNKNOWN,
		numbering_add(&cells->names, tags[TAG_COMM] ? named.comm : 0),
		numbering_add(&cells->names, tags[TAG_PID] ? threads[thread->leader].comm : 0),
		tags[TAG_THREAD] ?
			map_number(&cells->pool_ids, pair_key(named.thread, tags[TAG_GROUP])) :
			0,
		map_number(&cells->pool_ids,
			   pair_key(THREAD_FOLDED | tags[TAG_PROGRAM], tags[TAG_GROUP])),
	};
	key = hash_mix(hash_mix(0, pair_key(track.pid, track.tid)),
		       pair_key(track.comm, track.process));
	number = map_number(&cells->track_ids,
			    hash_mix(key, pair_key(track.own_pool, track.shared_pool)));
	if (number > cells->tracks.count)
		vec_push(&cells->tracks, track);
	return number - 1;
}

static void add_cell(struct narrower *narrower, struct cells *cells, size_t entry)
{
	const struct flame_view *view = narrower->view;
	const struct time_bins *bins = narrower->bins;
	int kind = kind_of(bins, entry);
	uint32_t place = html_binned_place(narrower->model, bins, entry);
	uint32_t track = find_track(narrower, cells, entry);
	struct sums *table = &cells->tables[kind];
	double *sums = sums_of(table, sums_row(table, narrower->model->place_numbers.items[place],
					       track, bins->entries.items[entry].owner.cpu));

	for (size_t i = 0; i < view->count; i++) {
		const struct measure *measure = &view->measures.items[i];
		struct tally tally = time_bins_tally(bins, entry, measure->counter);

		if (narrower->flaws.items[i])
			continue;
		sums[i] += value_of(narrower, entry, kind, i);
		/* Hits are stored as how far they are from the samples, which is mostly 0. */
		if (kind == CELL_WEIGHTS && i && measure->counter != measure->off_cpu_counter)
			sums[view->count + i] +=
				(double)tally.hits - (double)bins->entries.items[entry].samples;
	}
}

static void write_tracks(struct json *json, const struct cells *cells,
			 const struct catalog *catalog)
{
	json_begin_array(json, "names");
	vec_for_each(name, &cells->names.ids)
		html_text(json, NULL, catalog_name(catalog, *name));
	json_end_array(json);
	json_begin_array(json, "tracks");
	vec_for_each(track, &cells->tracks) {
		json_begin_array(json, NULL);
		json_u64_if(json, NULL, track->pid >= 0, track->pid);
		json_u64_if(json, NULL, track->tid >= 0, track->tid);
		json_u64(json, NULL, track->comm);
		json_u64(json, NULL, track->process);
		json_u64(json, NULL, track->own_pool);
		json_u64(json, NULL, track->shared_pool);
		json_end_array(json);
	}
	json_end_array(json);
}

/* The first trigger's column, those of the riders, and why any has no parts. */
static void write_rules(struct json *json, const struct flame_view *view)
{
	const struct profile *profile = view->measures.items[0].profile;
	const struct run *first = profile->catalog->runs.items;

	json_u64(json, "own_pool_hits", profile->options.split.threads ? 0 : OWN_POOL_HITS);
	json_u64(json, "most_rider_growth", MOST_RIDER_GROWTH);
	json_begin_array(json, "columns");
	for (size_t i = 0; i < view->count; i++) {
		int index = view->measures.items[i].counter;
		const struct counter *counter =
			index >= 0 ? &profile->catalog->counters.items[index] : NULL;
		bool is_run_time = is_time_column(view, i) && counter && !counter->nanoseconds;

		json_begin_object(json, NULL);
		json_bool(json, "leads", counter && !run_slot(first, index));
		json_bool(json, "rides",
			  counter && !is_run_time && !counter->period && !counter->frequency_hz &&
				  run_slot(first, index));
		json_string(json, "flaw", flaw_of(view, i));
		json_end_object(json);
	}
	json_end_array(json);
}

/* Those that a report would add, once it tells threads apart. */
static void write_cautions(struct json *json, const struct profile *whole)
{
	scoped(warnings_fini) warning_vec cautions = { 0 };
	struct profile part = *whole;

	part.options.split.threads = true;
	profile_cautions(&part, &cautions);
	if (vec_any(run, &whole->catalog->runs, run->strobes))
		warnings_add(
			&cautions,
			"the rates that --strobe measured are for the whole export, so here a function's ratios are blends");
	html_texts(json, "cautions", &cautions);
}

/* False, having written nothing, if the cells are too many. */
static bool try_cells(struct json *json, struct narrower *narrower, size_t most_bytes)
{
	static const char *const names[CELL_KINDS] = { "counts", "weights", "values" };
	const struct time_bins *bins = narrower->bins;
	size_t width = narrower->view->count, least_bytes = 0;
	scoped(cells_fini) struct cells cells = {
		.tables = { { .width = width }, { .width = 2 * width }, { .width = width } }
	};
	scoped(html_draft_fini) struct html_draft draft;

	html_draft_init(&draft);
	for (size_t entry = 0; entry < bins->entries.count; entry++)
		add_cell(narrower, &cells, entry);
	for (size_t kind = CELL_WEIGHTS; narrower->least_share && kind < CELL_KINDS; kind++)
		cells_thin(&cells.tables[kind], narrower->model, narrower->least_share);
	for (size_t kind = 0; kind < CELL_KINDS; kind++)
		least_bytes += sums_least_bytes(&cells.tables[kind]);
	if (least_bytes + cells.tracks.count * LEAST_TRACK_BYTES > most_bytes)
		return false;
	json_real(&draft.json, "least_share", narrower->least_share);
	json_u64_if(&draft.json, "bin_ns", !bins->lacks_times, bins->bin_ns);
	json_u64(&draft.json, "bins", bins->bin_count);
	write_rules(&draft.json, narrower->view);
	write_cautions(&draft.json, narrower->model->profile);
	write_tracks(&draft.json, &cells, narrower->model->profile->catalog);
	for (size_t kind = 0; kind < CELL_KINDS; kind++)
		sums_write(&draft.json, names[kind], &cells.tables[kind],
			   (const char *const[]){ "place", "track", "bin" });
	if (html_draft_size(&draft) > most_bytes)
		return false;
	html_draft_keep(&draft, json, "narrowing");
	return true;
}

void html_narrowing(struct json *json, struct html_model *model, struct time_bins *bins,
		    size_t most_bytes)
{
	struct narrower narrower = { model, model->view, .bins = bins };

	for (size_t i = 0; i < model->view->count; i++)
		vec_push(&narrower.flaws, flaw_of(model->view, i));
	find_tag_shares(&narrower);
	while (narrower.least_share < 1 && !try_cells(json, &narrower, most_bytes)) {
		if (bins->bin_count >
		    (narrower.least_share < WIDE_SHARE ? ENOUGH_BINS : FEWEST_BINS))
			time_bins_widen(bins);
		else
			narrower.least_share =
				html_next_share(fmax(narrower.least_share, TINY_SHARE));
	}
	vec_fini(&narrower.flaws);
	map_fini(&narrower.group_ids);
	map_fini(&narrower.tag_ids);
	vec_fini(&narrower.tag_shares);
}
