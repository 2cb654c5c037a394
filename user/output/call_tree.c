// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/call_tree.h"

#include "output/report.h"
#include "output/row_identity.h"
#include "util/alloc.h"
#include "util/scope.h"

#define SLIVER_PERCENT 0.5 /* of the root */
#define MAX_INDENT 40
#define WIDE_NAMES 56 /* a terminal gets more numbers only while names keep this many columns */
#define MODULE_SHARE 6 /* a module gets at most this part of a terminal */
#define ELISION_WIDTH 14 /* " -> (123 more)" */

/* The part of a tree that is shown. */
struct pruned_tree {
	const struct call_tree *tree;
	bool *is_shown; /* by node */
	id_vec nodes; /* in preorder */
	size_t hidden_branches;
	uint64_t hidden_value; /* of the counter that the tree is sorted by */
};

static void pruned_fini(struct pruned_tree *pruned)
{
	free(pruned->is_shown);
	vec_fini(&pruned->nodes);
}

static void prune(struct pruned_tree *pruned, const struct call_tree *tree, size_t most)
{
	const struct call_tree_node *nodes = tree->nodes.items;
	double least = SLIVER_PERCENT / 100 *
		       (double)call_tree_value(tree, CALL_TREE_ROOT, tree->sorted_by);
	uint32_t node = CALL_TREE_ROOT;

	*pruned = (struct pruned_tree){ tree, .is_shown = alloc_zeroed(tree->nodes.count, 1) };
	pruned->is_shown[node] = true;
	do {
		size_t rank = 0;

		if (!pruned->is_shown[node])
			continue;
		vec_push(&pruned->nodes, node);
		for (uint32_t id = nodes[node].first_child; id; id = nodes[id].next_sibling) {
			uint64_t value = call_tree_value(tree, id, tree->sorted_by);

			pruned->is_shown[id] = !most || (rank++ < most && (double)value >= least);
			pruned->hidden_branches += !pruned->is_shown[id];
			pruned->hidden_value += pruned->is_shown[id] ? 0 : value;
		}
	} while ((node = call_tree_next(tree, node, pruned->is_shown[node])));
}

static void write_json_values(const struct call_tree *tree, uint32_t node, bool is_self,
			      struct json *json)
{
	const struct profile *profile = tree->profile;
	__auto_type value = is_self ? call_tree_self : call_tree_value;

	json_u64(json, is_self ? "self_samples" : "samples", value(tree, node, MEASURE_SAMPLES));
	json_begin_object(json, is_self ? "self" : "values");
	for (size_t i = 0; i < profile->catalog->counters.count; i++)
		json_u64_if(json, catalog_counter_name(profile->catalog, i),
			    !profile_ledger(profile, i).invalid, value(tree, node, (int)i));
	json_end_object(json);
}

static void write_json(const struct pruned_tree *pruned, const warning_vec *cautions, FILE *out)
{
	const struct call_tree *tree = pruned->tree;
	struct json json = json_begin_document(out);

	report_write_json_totals(tree->profile, cautions, &json);
	json_u64(&json, "hidden_branches", pruned->hidden_branches);
	json_begin_array(&json, "rows");
	vec_for_each(node, &pruned->nodes) {
		json_begin_object(&json, NULL);
		json_u64(&json, "depth", tree->nodes.items[*node].depth);
		json_string(&json, "function", call_tree_name(tree, *node));
		json_string(&json, "module", call_tree_module(tree, *node));
		folded_names_json(tree->profile->functions, tree->nodes.items[*node].function,
				  &json);
		write_json_values(tree, *node, false, &json);
		if (tree->kind != TREE_CALLERS)
			write_json_values(tree, *node, true, &json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

void call_tree_amount_cell(const struct profile *profile, size_t counter, uint64_t value,
			   struct table *table)
{
	struct ledger ledger = profile_ledger(profile, counter);

	if (ledger.invalid) {
		table_unknown(table);
		return;
	}
	table_amount(table, value, profile->catalog->counters.items[counter].nanoseconds,
		     ledger_is_short(&ledger));
	if (ledger.is_rotated && !ledger_is_short(&ledger))
		table_show_as(table, "~%s", text_count(value).text);
}

static void write_csv(const struct pruned_tree *pruned, const struct terminal *terminal)
{
	const struct call_tree *tree = pruned->tree;
	const struct catalog *catalog = tree->profile->catalog;
	size_t count = catalog->counters.count, selves = tree->kind == TREE_CALLERS ? 0 : count;
	auto_table struct table table = { 0 };

	table_column(&table, "depth", NULL, 0);
	for (size_t i = 0; i < count; i++)
		table_column(&table, catalog_counter_name(catalog, i), NULL, 0);
	table_column(&table, "samples", NULL, 0);
	table_column(&table, "function", NULL, COLUMN_NAME);
	table_column(&table, "module", NULL, COLUMN_NAME);
	for (size_t i = 0; i < selves; i++) {
		auto_free char *key = alloc_printf("self_%s", catalog_counter_name(catalog, i));

		table_column(&table, key, NULL, 0);
	}
	vec_for_each(node, &pruned->nodes) {
		table_count(&table, tree->nodes.items[*node].depth);
		for (size_t i = 0; i < count; i++)
			call_tree_amount_cell(tree->profile, i,
					      call_tree_value(tree, *node, (int)i), &table);
		table_count(&table, call_tree_value(tree, *node, MEASURE_SAMPLES));
		table_text(&table, call_tree_name(tree, *node));
		table_text(&table, call_tree_module(tree, *node));
		for (size_t i = 0; i < selves; i++)
			call_tree_amount_cell(tree->profile, i, call_tree_self(tree, *node, (int)i),
					      &table);
	}
	table_write(&table, FORMAT_CSV, terminal);
}

/* The table for people. */
struct drawing {
	const struct pruned_tree *pruned;
	struct table table;
	const char *arrow;
	int lead; /* the counter that comes first, and has a column of own costs */
	id_vec others; /* the counters that there is room for besides */
	bool has_samples, has_counts;
	size_t module_room;
	size_t room; /* for the names */
	bool has_elided;
};

static void drawing_fini(struct drawing *drawing)
{
	table_fini(&drawing->table);
	vec_fini(&drawing->others);
}

static const char *measure_title(const struct profile *profile, int counter)
{
	return counter == MEASURE_SAMPLES ? "share" :
					    catalog_counter_name(profile->catalog, counter);
}

/* Take the columns of @text, or at least @least, and a gap, if that leaves @keep for the names. */
static bool take_room(struct drawing *drawing, const char *text, size_t least, size_t keep)
{
	size_t width = MAX(text_width(text), least) + 2;

	if (drawing->room < keep + width)
		return false;
	drawing->room -= width;
	return true;
}

static bool take_room_for_count(struct drawing *drawing, size_t counter)
{
	uint64_t total = profile_total(drawing->pruned->tree->profile, counter).value;

	return take_room(drawing, "", MAX(strlen(text_count(total).text), 10) + 2, WIDE_NAMES);
}

static void add_counter_columns(struct drawing *drawing, int counter)
{
	const struct call_tree *tree = drawing->pruned->tree;

	table_column(&drawing->table, NULL, measure_title(tree->profile, counter), 0);
	if (counter == drawing->lead && tree->kind != TREE_CALLERS)
		table_column(&drawing->table, NULL, "self", 0);
	if (drawing->has_counts && counter != MEASURE_SAMPLES)
		table_column(&drawing->table, NULL, "count", COLUMN_OPTIONAL);
}

static void add_columns(struct drawing *drawing)
{
	const struct call_tree *tree = drawing->pruned->tree;
	const struct profile *profile = tree->profile;
	size_t module_width = 0;

	vec_for_each(node, &drawing->pruned->nodes)
		module_width = MAX(module_width, text_width(call_tree_module(tree, *node) ?: ""));
	take_room(drawing, "module", MIN(module_width, drawing->module_room), 0);
	take_room(drawing, measure_title(profile, drawing->lead), strlen("100.0%"), 0);
	if (tree->kind != TREE_CALLERS)
		take_room(drawing, "100.0%", 0, 0);
	drawing->has_samples = take_room(drawing, text_count(profile->samples).text,
					 strlen("samples"), WIDE_NAMES);
	drawing->has_counts = take_room_for_count(drawing, MAX(drawing->lead, 0));
	add_counter_columns(drawing, drawing->lead);
	for (int i = 0; drawing->has_counts && i < (int)profile->catalog->counters.count; i++) {
		if (i == drawing->lead)
			continue;
		if (!take_room(drawing, measure_title(profile, i), strlen("invalid"), WIDE_NAMES) ||
		    !take_room_for_count(drawing, i))
			break;
		vec_push(&drawing->others, i);
		add_counter_columns(drawing, i);
	}
	table_column(&drawing->table, NULL, drawing->has_samples ? "samples" : NULL,
		     COLUMN_OPTIONAL);
	table_column(&drawing->table, NULL, "module", COLUMN_NAME | COLUMN_LAST_TO_GO);
	table_column(&drawing->table, NULL,
		     tree->kind == TREE_CALLERS ? "function <- its callers" :
						  "function -> its callees",
		     COLUMN_NAME);
}

void call_tree_share_cell(const struct profile *profile, int counter, uint64_t value,
			  struct table *table)
{
	if (counter == MEASURE_SAMPLES)
		table_percent(table, value, profile->samples);
	else if (profile_ledger(profile, counter).invalid)
		table_text(table, "invalid");
	else
		table_percent(table, value, profile_total(profile, counter).value);
}

static void add_counter_cells(struct drawing *drawing, uint32_t node, int counter)
{
	const struct call_tree *tree = drawing->pruned->tree;

	call_tree_share_cell(tree->profile, counter, call_tree_value(tree, node, counter),
			     &drawing->table);
	if (counter == drawing->lead && tree->kind != TREE_CALLERS)
		call_tree_share_cell(tree->profile, counter, call_tree_self(tree, node, counter),
				     &drawing->table);
	if (drawing->has_counts && counter != MEASURE_SAMPLES)
		call_tree_amount_cell(tree->profile, counter, call_tree_value(tree, node, counter),
				      &drawing->table);
}

/* The length of the first @count characters of @text. */
static size_t prefix_length(const char *text, size_t count)
{
	const char *end = text;

	while (*end && count--)
		utf8_next(&end);
	return end - text;
}

/* A row with the numbers of @node, the last function in @names. */
static void add_row(struct drawing *drawing, uint32_t node, const char *names)
{
	const struct call_tree *tree = drawing->pruned->tree;
	const char *module = call_tree_module(tree, node);

	add_counter_cells(drawing, node, drawing->lead);
	vec_for_each(counter, &drawing->others)
		add_counter_cells(drawing, node, (int)*counter);
	table_count(&drawing->table, call_tree_value(tree, node, MEASURE_SAMPLES));
	table_text(&drawing->table, module);
	if (module && text_width(module) > drawing->module_room)
		table_show_as(&drawing->table, "%.*s..",
			      (int)prefix_length(module, drawing->module_room - 2), module);
	table_text(&drawing->table, names);
}

static void append(byte_vec *line, const char *first, const char *second)
{
	vec_append(line, first, strlen(first));
	vec_append(line, second, strlen(second) + 1);
	line->count--;
}

/*
 * Draw the @count nodes of @chain after @margin. If they do not fit on one line, the last gets its
 * own, since it is the one that has a cost of its own or branches.
 */
static void add_chain(struct drawing *drawing, const uint32_t *chain, size_t count,
		      const char *margin)
{
	const struct call_tree *tree = drawing->pruned->tree;
	size_t width = strlen(margin), fitting = 0, shown;
	auto_vec byte_vec line = { 0 };
	auto_free char *more = NULL;

	for (size_t i = 0; i < count; i++) {
		width += text_width(call_tree_name(tree, chain[i])) +
			 (i ? strlen(drawing->arrow) : 0);
		fitting += width + ELISION_WIDTH <= drawing->room;
	}
	shown = width <= drawing->room ? count : MAX(MIN(fitting, count - 1), 1);
	for (size_t i = 0; i < shown; i++)
		append(&line, i ? drawing->arrow : margin, call_tree_name(tree, chain[i]));
	if (shown + 1 < count)
		more = alloc_printf("(%zu more)", count - shown - 1);
	if (more && fitting)
		append(&line, drawing->arrow, more);
	drawing->has_elided |= more != NULL;
	add_row(drawing, chain[shown - 1], (char *)line.items);
	if (shown == count)
		return;
	add_row(drawing, chain[count - 1], "");
	table_show_as(&drawing->table, "%*s%s%s%s", (int)strlen(margin), drawing->arrow + 1,
		      more && !fitting ? more : "", more && !fitting ? " " : "",
		      call_tree_name(tree, chain[count - 1]));
}

/* A chain stops where the module changes, so that its line has one module. */
static size_t chain_length(const struct pruned_tree *pruned, size_t first)
{
	const struct call_tree *tree = pruned->tree;
	const uint32_t *nodes = pruned->nodes.items;
	size_t end = first + 1;

	while (first && end < pruned->nodes.count &&
	       call_tree_chained(tree, nodes[end - 1]) == nodes[end] &&
	       call_tree_module(tree, nodes[first]) == call_tree_module(tree, nodes[end]))
		end++;
	return end - first;
}

/* What goes before a row's names; to be freed. Where there is no room to indent, it has the level. */
static char *make_margin(const struct drawing *drawing, uint32_t level, bool branches)
{
	int widest = (int)MIN(drawing->room / 3, MAX_INDENT) & ~1;
	const char *mark = branches ? "+ " : "";

	if (2 * level <= (uint32_t)widest)
		return alloc_printf("%*s%s", 2 * (int)level, mark, drawing->arrow + 1);
	return alloc_printf("%*u%2s%s", widest, level, mark, drawing->arrow + 1);
}

static void add_rows(struct drawing *drawing, bool folds)
{
	const struct pruned_tree *pruned = drawing->pruned;
	const struct call_tree_node *nodes = pruned->tree->nodes.items;
	auto_free uint32_t *levels = alloc_zeroed(pruned->tree->nodes.count, sizeof(*levels));

	add_chain(drawing, pruned->nodes.items, 1, "");
	for (size_t at = 1, length; at < pruned->nodes.count; at += length) {
		const uint32_t *chain = &pruned->nodes.items[at];
		uint32_t parent = nodes[*chain].parent;
		uint32_t second = nodes[nodes[parent].first_child].next_sibling;
		/* Indent only where the tree branches, or deep stacks would run off the screen. */
		bool branches = second && pruned->is_shown[second];
		auto_free char *margin = make_margin(drawing, levels[parent] + branches, branches);

		length = folds ? chain_length(pruned, at) : 1;
		levels[chain[length - 1]] = levels[parent] + branches;
		add_chain(drawing, chain, length, margin);
	}
}

static void write_hidden(const struct drawing *drawing, size_t most,
			 const struct terminal *terminal)
{
	const struct pruned_tree *pruned = drawing->pruned;
	const struct call_tree *tree = pruned->tree;
	uint64_t root = call_tree_value(tree, CALL_TREE_ROOT, tree->sorted_by);

	if (!pruned->hidden_branches && !drawing->has_elided)
		return;
	putc('\n', terminal->file);
	if (pruned->hidden_branches)
		text_paragraph(
			terminal,
			"Hidden: %s branch%s, with %.2f%% of the first row: under %g%% of it each, or past a function's first %zu.",
			text_count(pruned->hidden_branches).text,
			pruned->hidden_branches == 1 ? "" : "es",
			100 * (double)pruned->hidden_value / (double)MAX(root, 1), SLIVER_PERCENT,
			most);
	text_paragraph(terminal, "--top 0 shows every function, on a line of its own.");
}

static void draw(const struct pruned_tree *pruned, size_t most, const struct terminal *terminal)
{
	const struct call_tree *tree = pruned->tree;
	scoped(drawing_fini) struct drawing drawing = {
		.pruned = pruned,
		.arrow = tree->kind == TREE_CALLERS ? " <- " : " -> ",
		.lead = tree->sorted_by,
		.module_room = terminal->width ? MAX(terminal->width / MODULE_SHARE, 8) : SIZE_MAX,
		.room = terminal->width ?: SIZE_MAX,
	};

	add_columns(&drawing);
	add_rows(&drawing, most);
	report_write_heading(tree->profile, terminal);
	table_write(&drawing.table, FORMAT_TABLE, terminal);
	write_hidden(&drawing, most, terminal);
}

size_t call_tree_write(const struct call_tree *tree, size_t most, const warning_vec *cautions,
		       enum table_format format, const struct terminal *terminal)
{
	scoped(pruned_fini) struct pruned_tree pruned;

	prune(&pruned, tree, most);
	if (format == FORMAT_JSON)
		write_json(&pruned, cautions, terminal->file);
	else if (format == FORMAT_CSV)
		write_csv(&pruned, terminal);
	else
		draw(&pruned, most, terminal);
	return pruned.hidden_branches;
}
