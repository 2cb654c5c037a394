// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/annotation.h"
#include "elf/locate/source_text.h"

/* Lines without code are shown where at most this many lie between two that have some. */
#define MAX_LINES_BRIDGED 8

/* A line, and where its file comes in the order of first use. */
struct ranked_line {
	uint64_t rank;
	struct annotated_line line;
};

typedef vec_of(struct ranked_line) ranked_line_vec;

static int compare_ranks(const void *first, const void *second)
{
	const struct ranked_line *a = first, *b = second;

	return (a->rank > b->rank) - (a->rank < b->rank);
}

static void rank_lines(const struct annotation *annotation, ranked_line_vec *out)
{
	struct map file_ranks = { 0 };

	vec_for_each(instruction, &annotation->instructions) {
		struct annotated_line line = { instruction->file, instruction->line,
					       .counts = instruction->counts };

		if (!line.file)
			continue;
		if (!map_get(&file_ranks, line.file))
			map_set(&file_ranks, line.file, file_ranks.count + 1);
		vec_push(out, (struct ranked_line){
				      pair_key(map_get(&file_ranks, line.file), line.line), line });
	}
	map_fini(&file_ranks);
	vec_sort(out, compare_ranks);
}

static void add_line(struct annotation *annotation, const struct source_text *source, uint32_t file,
		     uint32_t number)
{
	struct annotated_line line = { file, number, .has_text = number <= source->lines.count };

	if (line.has_text)
		line.text = catalog_string(annotation->profile->catalog,
					   source->lines.items[number - 1]);
	vec_push(&annotation->lines, line);
}

/* Adds @file to @absent if it is not found. */
static void open_source(struct annotation *annotation, const struct lookup_options *lookup,
			uint32_t file, struct source_text *out, id_vec *absent)
{
	const char *path = catalog_text(annotation->profile->catalog, file);

	source_text_fini(out);
	if (!source_text_read(lookup, path, out))
		vec_push(absent, file);
	else if (annotation->built && out->modified > annotation->built)
		annotation_note(annotation,
				"%s is newer than the binary, so its lines may have moved", path);
}

static void note_absent(struct annotation *annotation, const id_vec *absent)
{
	const struct profile *profile = annotation->profile;
	const char *module = function_module(profile->functions, annotation->function);

	if (!annotation->lines.count && module && !strcmp(module, NAME_KERNEL))
		annotation_note(annotation,
				"no source lines: they take a --vmlinux with debug information");
	else if (!annotation->lines.count)
		annotation_note(
			annotation,
			"no source lines: no debug information was found for %s; build with -g, or give its debug file with --debug-dir",
			module ? module : "this code");
	else if (absent->count)
		annotation_note(
			annotation,
			"no source text: %s%s not found; say where with --substitute OLD=NEW",
			catalog_text(profile->catalog, absent->items[0]),
			absent->count > 1 ? " and other files were" : " was");
}

void annotation_gather_lines(struct annotation *annotation, const struct lookup_options *lookup)
{
	auto_vec id_vec absent = { 0 };
	auto_vec ranked_line_vec ranked = { 0 };
	struct source_text source = { 0 };
	struct annotated_line last = { 0 };

	rank_lines(annotation, &ranked);
	vec_for_each(entry, &ranked) {
		const struct annotated_line *line = &entry->line;

		if (line->file != last.file) {
			open_source(annotation, lookup, line->file, &source, &absent);
		} else if (line->line <= source.lines.count &&
			   line->line - last.line <= MAX_LINES_BRIDGED + 1) {
			for (uint32_t number = last.line + 1; number < line->line; number++)
				add_line(annotation, &source, line->file, number);
		}
		if (line->file != last.file || line->line != last.line)
			add_line(annotation, &source, line->file, line->line);
		annotation_add_counts(annotation, &vec_last(&annotation->lines)->counts,
				      &line->counts);
		last = *line;
	}
	source_text_fini(&source);
	note_absent(annotation, &absent);
}
