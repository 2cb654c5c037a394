// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/callgrind.h"

#include <ctype.h>
#include <inttypes.h>

#include "output/text.h"
#include "util/alloc.h"
#include "util/scope.h"

#define NAME_NONE "???"

enum name_kind {
	NAME_OF_OBJECT,
	NAME_OF_FILE,
	NAME_OF_FUNCTION,
	NAME_KIND_COUNT
};

struct callgrind_writer {
	FILE *out;
	const struct line_graph *graph;
	struct catalog *catalog;
	struct map numbers[NAME_KIND_COUNT]; /* of the names that have been written */
};

/* A function's names, as string ids. */
struct callgrind_names {
	uint32_t of[NAME_KIND_COUNT];
};

static struct callgrind_names names_of(const struct callgrind_writer *writer, uint32_t id)
{
	const struct source_frames *sources = &writer->graph->sources;
	struct catalog *catalog = writer->catalog;
	uint32_t none = catalog_string(catalog, NAME_NONE), binary, file;
	const struct function *function;

	/* Readers take a function's inclusive cost from its callers, so each must have one. */
	if (id == GRAPH_NOBODY)
		return (struct callgrind_names){ { none, none, catalog_string(catalog, "[all]") } };
	function = &sources->functions->all.items[sources->all.items[id].function];
	binary = catalog->code.symbols.items[function->symbol].binary;
	file = sources->all.items[id].file;
	/* callgrind_annotate would merge the namesakes of two binaries that have no lines. */
	if (!file && function->module) {
		auto_free char *stand_in =
			alloc_printf(NAME_NONE " (%s)", catalog_text(catalog, function->module));

		file = catalog_string(catalog, stand_in);
	}
	return (struct callgrind_names){
		{ catalog->code.binaries.items[binary].path ?: none, file ?: none,
		  function->name ?: catalog_string(catalog, NAME_UNKNOWN) }
	};
}

/* A name is written once, with a number that stands for it from then on. */
static void write_name(struct callgrind_writer *writer, const char *key, enum name_kind kind,
		       const struct callgrind_names *names)
{
	uint32_t known = writer->numbers[kind].count;
	uint32_t number = map_number(&writer->numbers[kind], names->of[kind]);

	fprintf(writer->out, "%s=(%u)", key, number);
	if (number > known) {
		putc(' ', writer->out);
		text_write(writer->out, catalog_text(writer->catalog, names->of[kind]));
	}
	putc('\n', writer->out);
}

static void write_values(const struct callgrind_writer *writer, const uint64_t *values)
{
	for (size_t i = 0; i < writer->graph->measures.count; i++)
		fprintf(writer->out, " %" PRIu64, values[i]);
	putc('\n', writer->out);
}

static void write_call(struct callgrind_writer *writer, const struct callgrind_names *caller,
		       uint32_t id)
{
	struct callgrind_names callee = names_of(writer, id);

	if (callee.of[NAME_OF_OBJECT] != caller->of[NAME_OF_OBJECT])
		write_name(writer, "cob", NAME_OF_OBJECT, &callee);
	if (callee.of[NAME_OF_FILE] != caller->of[NAME_OF_FILE])
		write_name(writer, "cfi", NAME_OF_FILE, &callee);
	write_name(writer, "cfn", NAME_OF_FUNCTION, &callee);
	fprintf(writer->out, "calls=1 %u\n", writer->graph->sources.all.items[id].start_line);
}

static void write_costs(struct callgrind_writer *writer)
{
	struct callgrind_names names = { 0 };

	vec_for_each(cost, &writer->graph->costs) {
		if (cost == writer->graph->costs.items || cost->function != cost[-1].function) {
			names = names_of(writer, cost->function);
			putc('\n', writer->out);
			write_name(writer, "ob", NAME_OF_OBJECT, &names);
			write_name(writer, "fl", NAME_OF_FILE, &names);
			write_name(writer, "fn", NAME_OF_FUNCTION, &names);
		}
		/* callgrind_annotate shows a line's calls only if it has a cost of its own. */
		if (cost->callee != GRAPH_NOBODY && cost->line)
			fprintf(writer->out, "%u 0\n", cost->line);
		if (cost->callee != GRAPH_NOBODY)
			write_call(writer, &names, cost->callee);
		fprintf(writer->out, "%u", cost->line);
		write_values(writer, line_graph_values(writer->graph, cost));
	}
}

static void write_header_line(FILE *out, const char *key, const char *text)
{
	fputs(key, out);
	text_write(out, text);
	putc('\n', out);
}

/* Spaces part them here, and commas and colons in callgrind_annotate's options. */
static void write_events(FILE *out, const struct line_graph *graph)
{
	scoped(strings_fini) struct strings used = { 0 };

	fputs("events:", out);
	vec_for_each(measure, &graph->measures) {
		auto_free char *name = alloc_string(*measure->name ? measure->name : "_");
		size_t known = used.texts.count;

		for (char *at = name; *at; at++)
			*at = isalnum((uint8_t)*at) || strchr("-.", *at) ? *at : '_';
		fprintf(out, " %s", name);
		if (strings_intern(&used, name) <= known)
			fprintf(out, "@%td", measure - graph->measures.items);
	}
	putc('\n', out);
}

void callgrind_write(FILE *out, const struct line_graph *graph, const warning_vec *cautions)
{
	struct callgrind_writer writer = { out, graph,
					   .catalog = graph->sources.functions->catalog };
	const char *command = facts_subject(&writer.catalog->facts);

	fputs("# callgrind format\nversion: 1\ncreator: pmccollect\n", out);
	if (command && *command)
		write_header_line(out, "cmd: ", command);
	write_header_line(out, "desc: Calls: ", CALLGRIND_CALL_COUNTS);
	vec_for_each(caution, cautions)
		write_header_line(out, "desc: Warning: ", *caution);
	fputs("positions: line\n", out);
	write_events(out, graph);
	fputs("summary:", out);
	write_values(&writer, graph->totals.items);
	write_costs(&writer);
	fputs("\ntotals:", out);
	write_values(&writer, graph->totals.items);
	for (size_t i = 0; i < NAME_KIND_COUNT; i++)
		map_fini(&writer.numbers[i]);
}
