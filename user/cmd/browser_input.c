// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/browser_input.h"

#include "cmd/comparison.h"
#include "util/alloc.h"
#include "util/scope.h"

/* The user's options, and the lists that take the place of some of their filters. */
struct narrowed_options {
	struct diff_options diff;
	struct filter_options own;
	struct strings names;
};

struct read_snapshot {
	struct snapshot snapshot;
	struct narrowed_options options;
	struct reader reader; /* or else the next */
	struct comparison comparison;
};

int option_owned_text(void *field, const char *value, struct error *err maybe_unused)
{
	free(*(char **)field);
	*(char **)field = alloc_string(value);
	return 0;
}

#define AT(field) offsetof(struct browser_input, field)

const struct option_spec browser_specs[] = {
	{ "sort", 's', "KEY", option_owned_text, AT(browsing.measure),
	  "start with this event or metric, or samples" },
	{ "children", 0, NULL, option_true, AT(browsing.children),
	  "start with what each function calls added to it" },
	{ "no-children", 0, NULL, option_false, AT(browsing.children), NULL },
	{ "metric", 0, "NAME=EXPR", option_texts, AT(definitions),
	  "add a column, such as cpi=cycles/instructions" },
	{ 0 }
};

void browser_input_fini(struct browser_input *input)
{
	browsing_fini(&input->browsing);
	input_close(&input->input);
	reader_options_fini(&input->options);
	vec_fini(&input->definitions);
	vec_fini(&input->selected);
}

#define set_only(own, filter, list, value)                                                         \
	((own)->list.count = 0, vec_push(&(own)->list, value), (filter)->list = (own)->list)

/* Ids mean nothing in another recording, so a comparison goes @by_name. */
static void narrow(struct narrowed_options *options, const narrowing_vec *narrowings, bool by_name)
{
	struct filter_options *filter = &options->diff.reader.filter, *own = &options->own;

	vec_for_each(step, narrowings) {
		const char *name =
			strings_text(&options->names, strings_intern(&options->names, step->name));

		if (step->key == KEY_REGION)
			set_only(own, filter, regions, name);
		else if (step->key == KEY_CONTEXT)
			set_only(own, filter, contexts, name);
		else if (step->key == KEY_DOMAIN)
			set_only(own, filter, domains, name);
		else if (by_name)
			set_only(own, filter, comms, name);
		else if (step->key == KEY_THREAD)
			set_only(own, filter, tids, step->id);
		else
			set_only(own, filter, pids, step->id);
	}
}

static void free_snapshot(struct snapshot *snapshot)
{
	struct read_snapshot *self = container_of(snapshot, struct read_snapshot, snapshot);

	if (self->comparison.options) {
		comparison_fini(&self->comparison);
	} else {
		profile_free(snapshot->profile);
		reader_close(&self->reader);
	}
	filter_options_fini(&self->options.own);
	strings_fini(&self->options.names);
	free(self);
}

static struct read_snapshot *snapshot_new(const struct browser_input *input,
					  const narrowing_vec *narrowings, bool by_name)
{
	struct read_snapshot *self = alloc_one(struct read_snapshot);

	self->snapshot.free = free_snapshot;
	self->snapshot.lookup = &input->options.lookup;
	self->options.diff = DIFF_DEFAULTS;
	self->options.diff.reader = input->options;
	narrow(&self->options, narrowings, by_name);
	return self;
}

/* A stream that has failed seems to end, which is how a reading is broken off. */
static void follow_stream(void *argument, const struct stream *stream, uint64_t done)
{
	struct reading *reading = argument;

	reading->bytes = done;
	if (reading->is_cancelled)
		((struct stream *)stream)->read_errno = ECANCELED;
}

static void attach(struct reader *reader, const struct input *input, struct reading *reading)
{
	input_open_view(&reader->input, input);
	reader->is_quiet = true;
	reader->no_progress = reading->is_in_background;
	vec_for_each(stream, &reader->input.streams) {
		stream->progress = follow_stream;
		stream->progress_argument = reading;
	}
}

static int add_metrics(const struct browser_input *input, const char *measure,
		       struct snapshot *snapshot, struct error *err)
{
	struct ranking ranking;

	if (metrics_init(&snapshot->metrics, snapshot->profile->catalog, &input->definitions, err) <
		    0 ||
	    metrics_select(&snapshot->metrics, &input->selected, err) < 0)
		return error_result(err);
	/* top knows its counters only once it is running. */
	if (ranking_choose(snapshot->profile, &snapshot->metrics, measure, &ranking, err) < 0)
		warnings_add(&snapshot->warnings, "%s", err->message);
	return 0;
}

static int read_profile(struct browser_input *input, struct read_snapshot *self,
			struct reading *reading, struct error *err)
{
	enum row_key key = reading->question.key;
	const struct grouping grouping = { { key }, .key_count = 1 };
	struct profile_options wanted = grouping_profile_options(&grouping);
	struct snapshot *snapshot = &self->snapshot;
	struct reader *reader = &self->reader;
	auto_free char *why_empty = NULL;

	/* Every screen is reached from the table of functions. */
	wanted.stacks = key == KEY_FUNCTION;
	wanted.children = input->filters_callers;
	reader_options_copy(&self->options.diff.reader, input->input.streams.items[0].path,
			    &reader->options);
	attach(reader, &input->input, reading);
	if (reader_open(reader, err) < 0 ||
	    !(snapshot->profile = reader_profile(reader, &wanted, err)))
		return error_result(err);
	if (reading->question.needs_calls)
		progress_line_find_names(&reader->progress, snapshot->profile, false);
	why_empty = filter_explain(&reader->filter, &reader->filter.charges);
	if (why_empty)
		warnings_add(&snapshot->warnings, "%s", why_empty);
	profile_cautions(snapshot->profile, &snapshot->warnings);
	if (input->adjust)
		input->adjust(input, snapshot);
	return add_metrics(input, reading->measure, snapshot, err);
}

struct snapshot *browser_input_read(struct browser_input *input, struct reading *reading,
				    struct error *err)
{
	struct read_snapshot *self = snapshot_new(input, &reading->narrowings, false);

	if (read_profile(input, self, reading, err) == 0)
		return &self->snapshot;
	snapshot_release(&self->snapshot);
	return NULL;
}

struct snapshot *browser_input_compare(struct browser_input *input, struct reading *reading,
				       const struct input *base, struct error *err)
{
	const struct input *sides[SIDE_COUNT] = { base, &input->input };
	struct read_snapshot *self = snapshot_new(input, &reading->narrowings, true);
	struct comparison *pair = &self->comparison;
	struct snapshot *snapshot = &self->snapshot;
	char *paths[SIDE_COUNT];

	pair->options = &self->options.diff;
	self->options.diff.metrics = input->definitions;
	for (int side = 0; side < SIDE_COUNT; side++) {
		paths[side] = (char *)sides[side]->streams.items[0].path;
		attach(&pair->readers[side], sides[side], reading);
	}
	if (comparison_read(pair, paths, err) < 0 || comparison_judge(pair, err) < 0) {
		snapshot_release(snapshot);
		return NULL;
	}
	snapshot->profile = pair->matching.profiles[SIDE_NEW];
	snapshot->changes = &pair->changes;
	snapshot->view = &pair->view;
	snapshot->title =
		alloc_printf("Base: %s. New: %s.%s", paths[SIDE_BASE], paths[SIDE_NEW],
			     pair->matching.per_operation ? " Changes are for each operation." :
			     snapshot->profile->catalog->runs.count > 1 ? " Changes are of means." :
									  "");
	vec_for_each(caution, &pair->cautions)
		warnings_add(&snapshot->warnings, "%s", *caution);
	return snapshot;
}
