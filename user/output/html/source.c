// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/data.h"

#include <fnmatch.h>

#include "elf/locate/source_text.h"
#include "output/listing.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define MOST_HOT_LINES 4000
#define MOST_FILES 500
#define CONTEXT_LINES 3
#define SOURCE_NAMES                                                                               \
	"*.@(c|h|cc|hh|cp|[ch]pp|[ch]xx|[ch]++|in[cl]|[it]pp|tcc|def|s|asm|m|mm|cu|cuh|y|yy|l|ll|" \
	"rs|go|zig|swift|d|nim|f|for|f[0-9][0-9]|ad[abs]|pas|ml|hs|py|pyx|pxd|js|[cm]js|ts|java|"  \
	"kt|scala|cs|rb|lua|jl)"

struct hot_line {
	double share;
	uint32_t rank; /* of its file, by that one's hottest line */
	uint32_t file;
	uint32_t number;
	uint32_t frame;
};

typedef vec_of(struct hot_line) hot_line_vec;

struct source_writer {
	struct html_draft draft;
	struct html_model *model;
	const struct lookup_options *lookup;
	size_t most_bytes;
	struct html_embedded *embedded;
	bool is_cut;
};

static int compare_positions(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return ORDER(a->rank, b->rank) ?: ORDER(a->file, b->file) ?: ORDER(a->number, b->number);
}

static int compare_shares(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return ORDER(b->share, a->share) ?: compare_positions(a, b);
}

static void choose_lines(struct source_writer *writer, hot_line_vec *out)
{
	const struct html_model *model = writer->model;
	scoped(map_fini) struct map ranks = { 0 };

	vec_for_each(line, &model->kept_lines.ids) {
		const uint32_t *key = model->lines.keys.items[*line].parts;

		if (*line)
			vec_push(out, (struct hot_line){ model->line_shares.items[*line], 0,
							 key[LINE_FILE], key[LINE_NUMBER],
							 model->frame_of_line.items[*line] });
	}
	vec_sort(out, compare_shares);
	writer->is_cut = out->count > MOST_HOT_LINES;
	out->count = MIN(out->count, MOST_HOT_LINES);
	vec_for_each(line, out)
		line->rank = map_number(&ranks, line->file);
	vec_sort(out, compare_positions);
}

static bool has_room(struct source_writer *writer)
{
	bool fits = html_draft_size(&writer->draft) < writer->most_bytes;

	writer->is_cut |= !fits;
	return fits;
}

static void write_text(struct source_writer *writer, const struct source_text *source,
		       const struct hot_line *first, const struct hot_line *end)
{
	struct json *json = &writer->draft.json;
	size_t next = 1;

	json_begin_array(json, "text");
	for (const struct hot_line *hot = first; hot < end; hot++) {
		size_t last = MIN((size_t)hot->number + CONTEXT_LINES, source->lines.count);

		next = MAX(next, hot->number - MIN(hot->number, CONTEXT_LINES));
		for (; next <= last && has_room(writer); next++) {
			auto_free char *text = listing_expand_tabs(source->lines.items[next - 1]);

			json_begin_array(json, NULL);
			json_u64(json, NULL, next);
			html_text(json, NULL, text);
			json_end_array(json);
			writer->embedded->lines++;
		}
	}
	json_end_array(json);
}

/*
 * The page is made to be sent, and an input may name any file at all, such as a key. C++'s own
 * headers have no suffix.
 */
static bool is_named_as_source(const char *path)
{
	return !fnmatch(SOURCE_NAMES, file_base_name(path), FNM_EXTMATCH | FNM_CASEFOLD) ||
	       strstr(path, "/include/c++/");
}

/* A file that was not found, or is refused, has no "text". */
static void write_file(struct source_writer *writer, const struct hot_line *first,
		       const struct hot_line *end)
{
	const struct profile *profile = writer->model->profile;
	scoped(source_text_fini) struct source_text source = { 0 };
	struct json *json = &writer->draft.json;
	struct machine_code code;
	struct error unused;

	json_begin_object(json, NULL);
	json_u64(json, "file", numbering_add(&writer->model->files, first->file));
	source_text_read(writer->lookup, catalog_text(profile->catalog, first->file), &source);
	if (source.path && is_named_as_source(source.path)) {
		symbolizer_code(profile->functions->symbolizer, first->frame, &code, &unused);
		json_bool(json, "is_newer", code.built && source.modified > code.built);
		write_text(writer, &source, first, end);
		vec_push(&writer->embedded->paths, alloc_string(source.path));
	} else if (source.path) {
		json_bool(json, "is_refused", true);
	}
	json_end_object(json);
}

void html_source(struct json *json, struct html_model *model, const struct lookup_options *lookup,
		 size_t most_bytes, struct html_embedded *out)
{
	struct source_writer writer = {
		.model = model, .lookup = lookup, .most_bytes = most_bytes, .embedded = out
	};
	auto_vec hot_line_vec lines = { 0 };

	html_draft_init(&writer.draft);
	choose_lines(&writer, &lines);
	json_begin_array(&writer.draft.json, "files");
	for (size_t first = 0, end = 0; first < lines.count && has_room(&writer); first = end) {
		while (end < lines.count && lines.items[end].file == lines.items[first].file)
			end++;
		if (lines.items[first].rank <= MOST_FILES)
			write_file(&writer, &lines.items[first], lines.items + end);
		else
			writer.is_cut = true;
	}
	json_end_array(&writer.draft.json);
	json_bool(&writer.draft.json, "is_cut", writer.is_cut);
	html_draft_keep(&writer.draft, json, "source");
	html_draft_fini(&writer.draft);
}
