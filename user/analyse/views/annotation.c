// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/annotation.h"

#include "elf/locate/source_text.h"
#include "elf/symbols/disassembler.h"
#include "util/alloc.h"
#include "util/scope.h"
#include "util/sorted.h"

struct annotator {
	struct annotation *annotation;
	struct catalog *catalog;
	struct symbolizer *symbolizer;
	vec_of(struct annotated_instruction) hits; /* one for each frame, in order */
	size_t next_hit;
};

static uint64_t *values_of(struct annotation *annotation, struct annotated_counts *counts)
{
	if (!counts->values) {
		counts->values = annotation->values.count + 1;
		vec_extend(&annotation->values,
			   counts->values + annotation->profile->catalog->counters.count);
	}
	return &annotation->values.items[counts->values - 1];
}

static void add_counts(struct annotation *annotation, struct annotated_counts *sum,
		       const struct annotated_counts *part)
{
	uint64_t *values = part->values ? values_of(annotation, sum) : NULL;

	sum->samples += part->samples;
	for (size_t i = 0; values && i < annotation->profile->catalog->counters.count; i++)
		values[i] += annotation_value(annotation, part, i);
}

static uint32_t entry_frame(const struct profile *profile, size_t entry)
{
	return code_leaf(&profile->catalog->code,
			 profile_own_stack(profile, &profile->entries.items[entry].owner));
}

/* Inlined functions cost a read of every binary's DWARF, so look for them only if need be. */
int annotation_find(const struct profile *profile, const char *name, struct error *err)
{
	const uint32_t *chain;
	int function;

	free(profile_look_up_functions(profile));
	function = functions_find(profile->functions, name, err);
	if (function != -ENOENT)
		return function;
	for (size_t i = 0; i < profile->entries.count; i++)
		functions_at(profile->functions, entry_frame(profile, i), &chain);
	return functions_find(profile->functions, name, err);
}

static bool is_in_function(const struct annotation *annotation, uint32_t frame)
{
	struct functions *functions = annotation->profile->functions;
	const uint32_t *chain;

	if (!annotation->is_inlined)
		return functions_of_frame(functions, frame) == annotation->function;
	for (size_t i = functions_at(functions, frame, &chain); i--;) {
		if (chain[i] == annotation->function)
			return true;
	}
	return false;
}

static int compare_places(const void *first, const void *second)
{
	const struct annotated_instruction *a = first, *b = second;

	return ORDER(a->binary, b->binary) ?: ORDER(a->address, b->address);
}

static void gather_hits(struct annotator *annotator)
{
	struct annotation *annotation = annotator->annotation;
	const struct profile *profile = annotation->profile;
	const struct code *code = &annotator->catalog->code;
	auto_vec id_vec hit_of_frame = { 0 };

	for (size_t entry = 0; entry < profile->entries.count; entry++) {
		uint32_t frame = entry_frame(profile, entry),
			 *slot = vec_slot(&hit_of_frame, frame);
		struct annotated_instruction *hit;
		uint64_t *values;

		if (!is_in_function(annotation, frame))
			continue;
		if (!*slot) {
			hit = vec_add(&annotator->hits);
			hit->frame = frame;
			hit->binary = code->frames.items[frame].binary;
			hit->address = code_frame_address(code, frame);
			*slot = annotator->hits.count;
		}
		hit = &annotator->hits.items[*slot - 1];
		hit->counts.samples += profile->entries.items[entry].samples;
		values = values_of(annotation, &hit->counts);
		for (size_t i = 0; i < annotator->catalog->counters.count; i++)
			values[i] += profile_tally(profile, entry, i).value;
	}
	vec_sort(&annotator->hits, compare_places);
}

static uint32_t frame_at(struct annotator *annotator, uint32_t binary, uint64_t address)
{
	struct code *code = &annotator->catalog->code;
	struct frame frame = { .offset = address - code->binaries.items[binary].address_bias,
			       .binary = binary,
			       .kind = FRAME_PC };

	return code_frame(code, &frame);
}

/* The next hit, if it is in @binary and before @end. */
static const struct annotated_instruction *hit_before(const struct annotator *annotator,
						      uint32_t binary, uint64_t end)
{
	const struct annotated_instruction *hit;

	if (annotator->next_hit >= annotator->hits.count)
		return NULL;
	hit = &annotator->hits.items[annotator->next_hit];
	return hit->binary == binary && hit->address < end ? hit : NULL;
}

static struct annotated_instruction *add_instruction(struct annotator *annotator, uint32_t binary,
						     uint64_t address)
{
	struct annotation *annotation = annotator->annotation;
	struct annotated_instruction instruction = { .binary = binary, .address = address };
	const struct location *locations;

	for (const struct annotated_instruction *hit;
	     (hit = hit_before(annotator, binary, address + 1)); annotator->next_hit++) {
		add_counts(annotation, &instruction.counts, &hit->counts);
		instruction.frame = hit->frame;
	}
	if (!instruction.frame)
		instruction.frame = frame_at(annotator, binary, address);
	symbolizer_locations(annotator->symbolizer, instruction.frame, true, &locations);
	instruction.file = locations->line ? locations->file : 0;
	instruction.line = locations->line;
	vec_push(&annotation->instructions, instruction);
	return vec_last(&annotation->instructions);
}

/* With the name of the function that it calls or jumps to, if that is another. */
static uint32_t instruction_text(struct annotator *annotator, uint32_t binary,
				 const struct disassembled *decoded)
{
	struct functions *functions = annotator->annotation->profile->functions;
	uint32_t frame = decoded->target ? frame_at(annotator, binary, decoded->target) : 0;
	uint32_t symbol = frame ? symbolizer_symbol(annotator->symbolizer, frame) : 0;
	auto_free char *text = NULL;

	if (!symbol || annotator->catalog->code.symbols.items[symbol].synthetic ||
	    functions_of_symbol(functions, symbol) == annotator->annotation->function)
		return catalog_string(annotator->catalog, decoded->text);
	text = alloc_printf("%s <%s>", decoded->text,
			    function_name(functions, functions_of_symbol(functions, symbol)));
	return catalog_string(annotator->catalog, text);
}

static void add_code(struct annotator *annotator, struct disassembler *disassembler,
		     const struct machine_code *code)
{
	struct annotated_instruction first = annotator->hits.items[annotator->next_hit];
	bool whole = code->is_function && !annotator->annotation->is_inlined;
	uint64_t base = first.address - code->frame_at;

	for (size_t at = whole ? 0 : code->frame_at; at < code->size;) {
		struct annotated_instruction *instruction =
			add_instruction(annotator, first.binary, base + at);
		const struct annotated_instruction *hit =
			hit_before(annotator, first.binary, base + code->size);
		struct disassembled decoded;

		/* A sampled address starts an instruction, whatever came of the bytes before it. */
		disassemble(disassembler, code->bytes + at,
			    (hit ? hit->address - base : code->size) - at, base + at, &decoded);
		instruction->text = instruction_text(annotator, first.binary, &decoded);
		instruction->after_gap = !whole || !at;
		if (!whole)
			return;
		at += decoded.size;
	}
}

static void add_next_hit(struct annotator *annotator)
{
	struct annotation *annotation = annotator->annotation;
	struct annotated_instruction hit = annotator->hits.items[annotator->next_hit];
	struct disassembler *disassembler = NULL;
	struct machine_code code;
	struct error why;

	if (!symbolizer_code(annotator->symbolizer, hit.frame, &code, &why) ||
	    !(disassembler = disassembler_new(code.arch, &why))) {
		warnings_add(&annotation->missing, "no instructions: %s", why.message);
		add_instruction(annotator, hit.binary, hit.address)->after_gap = true;
	} else {
		add_code(annotator, disassembler, &code);
	}
	annotation->built = MAX(annotation->built, code.built);
	disassembler_free(disassembler);
}

/* Lines without code are shown where at most this many lie between two that have some. */
#define MAX_LINES_BRIDGED 8

/* A line, and where its file comes in the order of first use. */
struct ranked_line {
	uint64_t rank; /* first, for compare_starts() */
	struct annotated_line line;
};

typedef vec_of(struct ranked_line) ranked_line_vec;

static void rank_lines(const struct annotation *annotation, ranked_line_vec *out)
{
	struct map file_ranks = { 0 };

	vec_for_each(instruction, &annotation->instructions) {
		struct annotated_line line = { instruction->file, instruction->line,
					       .counts = instruction->counts };

		if (line.file)
			vec_push(out,
				 (struct ranked_line){
					 pair_key(map_number(&file_ranks, line.file), line.line),
					 line });
	}
	map_fini(&file_ranks);
	vec_sort(out, compare_starts);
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
	if (!lookup)
		return;
	if (!source_text_read(lookup, path, out))
		vec_push(absent, file);
	else if (annotation->built && out->modified > annotation->built)
		warnings_add(&annotation->missing,
			     "%s is newer than the binary, so its lines may have moved", path);
}

static void note_absent(struct annotation *annotation, const id_vec *absent)
{
	const struct profile *profile = annotation->profile;
	const char *module = function_module(profile->functions, annotation->function);
	const struct code *code = &profile->catalog->code;
	uint32_t symbol = profile->functions->all.items[annotation->function].symbol;

	if (code->binaries.items[code->symbols.items[symbol].binary].kind == BINARY_ABC)
		warnings_add(&annotation->missing,
			     "no source lines: those of .abc files are not read");
	else if (!annotation->lines.count && module && !strcmp(module, NAME_KERNEL))
		warnings_add(&annotation->missing,
			     "no source lines: they take a --vmlinux with debug information");
	else if (!annotation->lines.count)
		warnings_add(
			&annotation->missing,
			"no source lines: no debug information was found for %s; build with -g, or give its debug file with --debug-dir",
			module ? module : "this code");
	else if (absent->count)
		warnings_add(&annotation->missing,
			     "no source text: %s%s not found; say where with --substitute OLD=NEW",
			     catalog_text(profile->catalog, absent->items[0]),
			     absent->count > 1 ? " and other files were" : " was");
}

static void gather_lines(struct annotation *annotation, const struct lookup_options *lookup)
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
		add_counts(annotation, &vec_last(&annotation->lines)->counts, &line->counts);
		last = *line;
	}
	source_text_fini(&source);
	note_absent(annotation, &absent);
}

static bool has_own_symbol(const struct profile *profile, uint32_t function)
{
	for (size_t i = 0; i < profile->entries.count; i++) {
		if (functions_of_frame(profile->functions, entry_frame(profile, i)) == function)
			return true;
	}
	return false;
}

int annotation_init(struct annotation *annotation, const struct profile *profile,
		    const struct lookup_options *lookup, uint32_t function, struct error *err)
{
	struct annotator annotator = { .annotation = annotation,
				       .catalog = profile->catalog,
				       .symbolizer = profile->functions->symbolizer };

	*annotation = (struct annotation){ .profile = profile, .function = function };
	annotation->is_inlined = !has_own_symbol(profile, function);
	gather_hits(&annotator);
	vec_for_each(hit, &annotator.hits) {
		add_counts(annotation, &annotation->total, &hit->counts);
		if (profile->catalog->code.frames.items[hit->frame].kind == FRAME_NAME ||
		    hit->address == UINT64_MAX) {
			vec_fini(&annotator.hits);
			return fail(err, EINVAL,
				    "'%s' has no addresses to annotate; name a function",
				    function_name(profile->functions, function));
		}
	}
	while (annotator.next_hit < annotator.hits.count)
		add_next_hit(&annotator);
	vec_fini(&annotator.hits);
	gather_lines(annotation, lookup);
	return 0;
}

const struct annotated_instruction *annotation_of_entry(const struct annotation *annotation,
							size_t entry)
{
	const struct code *code = &annotation->profile->catalog->code;
	uint32_t frame = entry_frame(annotation->profile, entry);
	struct annotated_instruction key = { .binary = code->frames.items[frame].binary,
					     .address = code_frame_address(code, frame) };

	if (!annotation->instructions.count || !is_in_function(annotation, frame))
		return NULL;
	return bsearch(&key, annotation->instructions.items, annotation->instructions.count,
		       sizeof(key), compare_places);
}

void annotation_fini(struct annotation *annotation)
{
	vec_fini(&annotation->instructions);
	vec_fini(&annotation->lines);
	warnings_fini(&annotation->missing);
	vec_fini(&annotation->values);
}
