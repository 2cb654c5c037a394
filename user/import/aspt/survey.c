// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/aspt/survey.h"

#include <inttypes.h>

#include "util/scope.h"

/* Modules may come after their samples, so only the end of the file shows which are undeclared. */
struct module_uses {
	struct map numbers; /* by module id */
	vec_of(struct module_use {
		uint64_t frames;
		bool declared;
	}) uses;
};

static void module_uses_fini(struct module_uses *modules)
{
	map_fini(&modules->numbers);
	vec_fini(&modules->uses);
}

static struct module_use *use_of(struct module_uses *modules, uint64_t id)
{
	uint32_t number = map_number(&modules->numbers, id);

	return vec_slot(&modules->uses, number);
}

bool aspt_may_start(const uint8_t *head, size_t size)
{
	struct aspt_row row;

	for (size_t i = 0; i < ASPT_LAYOUT_COUNT; i++) {
		struct bytes bytes = bytes_over(head, size);

		while (aspt_row_parse(&bytes, &aspt_layouts[i], &row) && !row.path_length) {
			if (row.depth)
				return true;
		}
		if (row.path_length)
			return true;
	}
	return false;
}

static void count_sample(struct aspt_survey *survey, struct module_uses *modules,
			 const struct aspt_row *row)
{
	survey->samples++;
	survey->oddities += !row->depth || !row->status || row->thread > INT32_MAX;
	survey->frames += row->depth;
	survey->digest = hash_mix(survey->digest, pair_key(row->thread, row->status));
	for (const struct aspt_frame *frame = row->frames; frame < row->frames + row->depth;
	     frame++) {
		use_of(modules, frame->module)->frames++;
		survey->oddities += frame->module == ASPT_BRIDGE && frame->method != ASPT_BRIDGE;
		survey->digest = hash_mix(hash_mix(survey->digest, frame->module), frame->method);
	}
}

static struct aspt_survey survey_under(struct stream *stream, const struct aspt_layout *layout)
{
	scoped(module_uses_fini) struct module_uses modules = { 0 };
	struct aspt_survey survey = { .layout = layout };
	struct aspt_row row = { 0 };

	use_of(&modules, ASPT_BRIDGE)->declared = true;
	use_of(&modules, ASPT_OTHER_VM)->declared = true;
	stream_seek(stream, 0);
	while (aspt_row_read(stream, layout, &row)) {
		if (row.kind == ASPT_SAMPLE) {
			count_sample(&survey, &modules, &row);
			continue;
		}
		survey.modules++;
		use_of(&modules, row.module)->declared = true;
	}
	vec_for_each(use, &modules.uses)
		survey.undeclared_frames += use->declared ? 0 : use->frames;
	survey.is_clean_cut = row.kind == ASPT_CUT && !survey.undeclared_frames && !survey.oddities;
	for (size_t i = 0; i < row.depth; i++)
		survey.is_clean_cut &= use_of(&modules, row.frames[i].module)->declared;
	survey.ending = row.kind;
	survey.end_offset = stream_offset(stream);
	survey.fault = row.fault;
	return survey;
}

static bool is_consistent(const struct aspt_survey *survey)
{
	return survey->ending == ASPT_END && !survey->undeclared_frames &&
	       (survey->modules || survey->frames);
}

static bool is_flawless(const struct aspt_survey *survey)
{
	return is_consistent(survey) && !survey->oddities;
}

/* Whether it could be an .aspt file at all. */
static bool is_credible(const struct aspt_survey *survey)
{
	return survey->modules || is_consistent(survey);
}

/* How much of the file makes sense. Under a wrong layout, rows soon stop doing so. */
static int64_t score(const struct aspt_survey *survey)
{
	bool is_sound = survey->ending == ASPT_END && !survey->oddities;
	uint64_t good = survey->modules + survey->samples + survey->frames;
	uint64_t bad = survey->undeclared_frames + survey->oddities;

	/* Any frame size reads the first sample, and gets its first frame right. */
	if (survey->undeclared_frames && !is_sound && survey->samples == 1)
		return 0;
	/* By luck it may read another row or two, which must not decide a short file. */
	return (int64_t)(good - bad) - (survey->undeclared_frames && !is_sound ? 2 : 0);
}

/* Above 0 if @a fits better. Of two that explain as much, a whole file beats a cut or bad one. */
static int compare_fit(const struct aspt_survey *a, const struct aspt_survey *b)
{
	int order = ORDER(is_credible(a), is_credible(b));

	if (is_consistent(a) && is_consistent(b))
		return 0;
	order = order ?: ORDER(is_flawless(a), is_flawless(b));
	order = order ?: ORDER(score(a), score(b));
	order = order ?: ORDER(b->undeclared_frames, a->undeclared_frames);
	return order ?: ORDER(b->ending, a->ending);
}

static int choose_layout(struct stream *stream, struct aspt_survey *best, struct error *err)
{
	struct aspt_survey surveys[ASPT_LAYOUT_COUNT];

	for (size_t i = 0; i < ASPT_LAYOUT_COUNT; i++) {
		surveys[i] = survey_under(stream, &aspt_layouts[i]);
		if (!i || compare_fit(&surveys[i], best) > 0)
			*best = surveys[i];
	}
	if (!is_credible(best))
		return fail(
			err, EBADMSG,
			"%s is not a recording: no known header at offset 0. If it is an .aspt file that has lost its module rows, give --aspt-layout",
			stream->path);
	for (size_t i = 0; best->ending != ASPT_BAD && i < ASPT_LAYOUT_COUNT; i++) {
		bool differs = surveys[i].digest != best->digest;

		if (surveys[i].is_clean_cut && (differs || best->ending != ASPT_CUT))
			best->rival = best->rival ?: surveys[i].layout;
		if (differs && !compare_fit(&surveys[i], best))
			return fail(
				err, EBADMSG,
				"%s is ambiguous: it fits the .aspt layouts %s and %s (bytes in a word, and in a frame), with different samples; choose with --aspt-layout",
				stream->path, best->layout->name, surveys[i].layout->name);
	}
	return 0;
}

int aspt_survey(struct stream *stream, const struct aspt_layout *given, struct aspt_survey *out,
		struct error *err)
{
	if (given)
		*out = survey_under(stream, given);
	else if (choose_layout(stream, out, err) < 0)
		return error_result(err);
	if (out->ending != ASPT_BAD)
		return 0;
	return fail(err, EBADMSG,
		    "%s is %s: as an .aspt file of layout %s, its row at offset %" PRIu64
		    " has %s; %s'head -c %" PRIu64 "' keeps the rows before it",
		    stream->path, given ? "damaged, or of another layout" : "damaged",
		    out->layout->name, out->end_offset, out->fault,
		    given ? "leave out --aspt-layout, or else " : "", out->end_offset);
}
