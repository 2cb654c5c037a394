// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/call_tree.h"
#include "output/terminal/screens.h"
#include "util/alloc.h"
#include "util/scope.h"

#define FIRST_CALLERS 8 /* more would push the callees off a small screen */
#define ALL_CALLERS UINT32_MAX /* in place of a node: the item that shows the rest */

/* A screen has the callers and then the callees, or only the whole tree. */
struct branch {
	struct call_tree *tree;
	struct call_tree own;
	bool *is_open; /* by node */
};

struct tree_item {
	uint32_t node;
	uint16_t indent;
	uint16_t branch;
};

struct tree_screen {
	struct screen screen;
	uint32_t function;
	struct branch branches[2];
	size_t branch_count;
	size_t hidden_callers;
	bool shows_all_callers;
	vec_of(struct tree_item) items;
};

#define tree_screen_of(pointer) container_of(pointer, struct tree_screen, screen)

static int add_branch(struct tree_screen *self, enum call_tree_kind kind, struct error *err)
{
	struct branch *branch = &self->branches[self->branch_count++];
	int counter = browsing_counter(self->screen.browsing, self->screen.snapshot);
	const struct call_tree_options options = { kind, self->function, .sort_by = counter };

	if (kind == TREE_WHOLE)
		branch->tree = snapshot_whole_tree(self->screen.snapshot, err);
	else if (call_tree_init(&branch->own, self->screen.snapshot->profile, &options, err) == 0)
		branch->tree = &branch->own;
	if (!branch->tree)
		return error_result(err);
	branch->is_open = alloc_zeroed(branch->tree->nodes.count, sizeof(bool));
	branch->is_open[CALL_TREE_ROOT] = true;
	return 0;
}

static void list_branch(struct tree_screen *self, uint16_t index)
{
	const struct branch *branch = &self->branches[index];
	const struct call_tree_node *nodes = branch->tree->nodes.items;
	bool is_cut = branch->tree->kind == TREE_CALLERS && !self->shows_all_callers;
	auto_vec id_vec indents = { 0 }; /* by depth, on the way to the node */
	uint32_t node = CALL_TREE_ROOT, rank = 0;
	bool is_hidden;

	do {
		uint32_t depth = nodes[node].depth;
		/* Indent only where the tree branches, or deep stacks would run off the screen. */
		bool steps_in =
			depth == 1 || nodes[nodes[nodes[node].parent].first_child].next_sibling;
		uint32_t indent = depth ? *vec_slot(&indents, depth - 1) + steps_in : 0;

		*vec_slot(&indents, depth) = indent;
		is_hidden = is_cut && depth == 1 && ++rank > FIRST_CALLERS;
		self->hidden_callers += is_hidden;
		if (!is_hidden)
			vec_push(&self->items,
				 (struct tree_item){ node, MIN(indent, UINT16_MAX), index });
	} while ((node = call_tree_next(branch->tree, node, branch->is_open[node] && !is_hidden)));
	if (is_cut && self->hidden_callers)
		vec_push(&self->items, (struct tree_item){ ALL_CALLERS, 1, index });
}

/* The cursor stays with its node, if that is still shown. */
static void list_items(struct tree_screen *self)
{
	struct screen *screen = &self->screen;
	struct tree_item selected =
		screen->count ? self->items.items[screen->cursor] : (struct tree_item){ 0 };

	self->items.count = self->hidden_callers = 0;
	for (size_t i = 0; i < self->branch_count; i++)
		list_branch(self, i);
	screen->count = self->items.count;
	screen->cursor = MIN(screen->cursor, screen->count - 1);
	vec_for_each(item, &self->items) {
		if (item->node == selected.node && item->branch == selected.branch)
			screen->cursor = item - self->items.items;
	}
}

static void branches_fini(struct tree_screen *self)
{
	for (size_t i = 0; i < self->branch_count; i++) {
		call_tree_fini(&self->branches[i].own);
		free(self->branches[i].is_open);
	}
}

/* Keep open what was open in @old, and keep the cursor on its node or the nearest above. */
static void carry_over(struct tree_screen *self, const struct tree_screen *old, size_t index)
{
	const struct branch *from = &old->branches[index];
	const struct call_tree *tree = from->own.profile ? &from->own : from->tree;
	auto_free uint32_t *matches = match_tree_nodes(tree, self->branches[index].tree);
	struct tree_item *selected = &self->items.items[self->screen.cursor];

	for (size_t node = 1; node < tree->nodes.count; node++)
		self->branches[index].is_open[matches[node]] |= from->is_open[node];
	if (selected->branch != index || selected->node == ALL_CALLERS)
		return;
	while (selected->node && !matches[selected->node])
		selected->node = tree->nodes.items[selected->node].parent;
	selected->node = matches[selected->node];
}

static int make_branches(struct tree_screen *self, struct snapshot *snapshot, struct error *err)
{
	struct tree_screen old = *self;
	int status;

	self->screen.snapshot = snapshot_hold(snapshot);
	self->branch_count = 0;
	memset(self->branches, 0, sizeof(self->branches));
	status = (self->function ? add_branch(self, TREE_CALLERS, err) : 0) ?:
			 add_branch(self, self->function ? TREE_CALLEES : TREE_WHOLE, err);
	for (size_t i = 0; !status && i < old.branch_count; i++)
		carry_over(self, &old, i);
	branches_fini(&old);
	snapshot_release(old.screen.snapshot);
	return status;
}

static int update(struct screen *screen, struct error *err)
{
	struct tree_screen *self = tree_screen_of(screen);
	struct snapshot *snapshot = screen_next_snapshot(screen, &self->function, false, err);
	int counter;

	if (!snapshot || ((!self->branch_count || snapshot != screen->snapshot) &&
			  make_branches(self, snapshot, err) < 0))
		return error_result(err);
	counter = browsing_counter(screen->browsing, snapshot);
	for (size_t i = 0; i < self->branch_count; i++) {
		if (self->branches[i].tree->sorted_by != counter)
			call_tree_sort(self->branches[i].tree, counter);
	}
	list_items(self);
	return 0;
}

static void add_row(const struct tree_screen *self, const struct tree_item *item, size_t width,
		    struct table *table)
{
	const struct branch *branch = &self->branches[item->branch];
	const struct call_tree *tree = branch->tree;
	uint32_t node = item->node;
	int counter = tree->sorted_by;

	if (node == ALL_CALLERS) {
		for (size_t i = 0; i < table->columns.count; i++)
			table_text(table, "");
		table_show_as(table, "  + (%zu more callers)", self->hidden_callers);
		return;
	}
	call_tree_share_cell(tree->profile, counter, call_tree_value(tree, node, counter), table);
	if (tree->kind == TREE_CALLERS)
		table_text(table, "");
	else
		call_tree_share_cell(tree->profile, counter, call_tree_self(tree, node, counter),
				     table);
	if (counter != MEASURE_SAMPLES)
		call_tree_amount_cell(tree->profile, counter, call_tree_value(tree, node, counter),
				      table);
	table_count(table, call_tree_value(tree, node, MEASURE_SAMPLES));
	table_text(table, call_tree_module(tree, node));
	table_text(table, "");
	if (!node && tree->kind != TREE_WHOLE) {
		table_show_as(table, "%s of %s", tree->kind == TREE_CALLERS ? "Callers" : "Callees",
			      call_tree_name(tree, node));
		table_style(table, STYLE_BOLD);
		return;
	}
	table_show_as(table, "%*s%c %s", (int)MIN(2 * (size_t)item->indent, width / 4), "",
		      !tree->nodes.items[node].first_child ? ' ' :
		      branch->is_open[node]		   ? '-' :
							     '+',
		      call_tree_name(tree, node));
}

static void draw(struct screen *screen, struct pane *pane)
{
	const struct tree_screen *self = tree_screen_of(screen);
	int counter = self->branches[0].tree->sorted_by;
	size_t shown = screen_scroll(screen, pane_room(pane, 1));
	auto_printout struct printout out = { 0 };
	auto_table struct table table = { 0 };

	table_column(&table, NULL,
		     counter == MEASURE_SAMPLES ?
			     "share" :
			     catalog_counter_name(screen->snapshot->profile->catalog, counter),
		     0);
	table_column(&table, NULL, "self", 0);
	if (counter != MEASURE_SAMPLES)
		table_column(&table, NULL, "count", COLUMN_LAST_TO_GO);
	table_column(&table, NULL, "samples", COLUMN_LAST_TO_GO);
	/* Indented names need more room than a table would leave them. */
	table_column(&table, NULL, pane->width >= 100 ? "module" : NULL, COLUMN_NAME);
	table_column(&table, NULL, "function", COLUMN_NAME);
	for (size_t i = 0; i < shown; i++)
		add_row(self, &self->items.items[screen->first + i], pane->width, &table);
	printout_of_table(&out, &table, pane->width);
	pane_add(pane, out.lines.items[0]);
	pane_add_items(pane, screen, out.lines.items + 1, shown);
}

/* A chain opens as one, since there is nothing to choose along it. */
static void open_node(const struct branch *branch, uint32_t node, bool with_all_below)
{
	const struct call_tree_node *nodes = branch->tree->nodes.items;
	uint32_t depth = nodes[node].depth;

	do {
		branch->is_open[node] = true;
		node = with_all_below ? call_tree_next(branch->tree, node, true) :
					call_tree_chained(branch->tree, node);
	} while (nodes[node].depth > depth);
}

static void open_all(struct tree_screen *self, bool opens)
{
	self->shows_all_callers = opens;
	for (size_t i = 0; i < self->branch_count; i++) {
		memset(self->branches[i].is_open, opens, self->branches[i].tree->nodes.count);
		self->branches[i].is_open[CALL_TREE_ROOT] = true;
	}
	if (!opens)
		self->screen.cursor = 0;
}

static enum key_outcome take_key(struct screen *screen, int key)
{
	struct tree_screen *self = tree_screen_of(screen);
	struct tree_item item = self->items.items[screen->cursor];
	const struct branch *branch = &self->branches[item.branch];
	bool opens = key == '+' || key == 'e' || key == PRESS_RIGHT;
	bool is_open = item.node != ALL_CALLERS && branch->is_open[item.node] &&
		       branch->tree->nodes.items[item.node].first_child;

	if (key == 'E' || key == 'C')
		open_all(self, key == 'E');
	else if (item.node == ALL_CALLERS && (opens || key == PRESS_ENTER))
		self->shows_all_callers = true;
	else if (is_open && (key == '+' || key == '-' || (key == PRESS_LEFT && item.node)))
		branch->is_open[item.node] = false;
	else if (opens)
		open_node(branch, item.node, key == 'e');
	else
		return OUTCOME_IGNORED;
	list_items(self);
	return OUTCOME_TAKEN;
}

static const char *item_name(const struct screen *screen, size_t index)
{
	const struct tree_screen *self = tree_screen_of(screen);
	struct tree_item item = self->items.items[index];

	return item.node == ALL_CALLERS ?
		       NULL :
		       call_tree_name(self->branches[item.branch].tree, item.node);
}

/* Open the way to each outermost match, so that a search finds what is folded too. */
static void open_to_matches(const struct screen *screen, const struct branch *branch)
{
	const struct call_tree *tree = branch->tree;
	auto_free bool *matches = screen_matching_functions(screen);
	auto_free bool *leads_to_one = alloc_zeroed(tree->nodes.count, sizeof(bool));

	for (size_t node = tree->nodes.count - 1; node; node--) {
		bool is_match = matches[tree->nodes.items[node].function];

		branch->is_open[node] |= leads_to_one[node] && !is_match;
		leads_to_one[tree->nodes.items[node].parent] |= leads_to_one[node] || is_match;
	}
}

static bool find(struct screen *screen, bool backwards)
{
	struct tree_screen *self = tree_screen_of(screen);

	self->shows_all_callers = true;
	for (size_t i = 0; i < self->branch_count; i++)
		open_to_matches(screen, &self->branches[i]);
	list_items(self);
	return screen_find_item(screen, backwards, item_name);
}

static uint32_t selected_function(struct screen *screen)
{
	const struct tree_screen *self = tree_screen_of(screen);
	struct tree_item item = self->items.items[screen->cursor];

	return item.node == ALL_CALLERS ?
		       0 :
		       self->branches[item.branch].tree->nodes.items[item.node].function;
}

static void fini(struct screen *screen)
{
	struct tree_screen *self = tree_screen_of(screen);

	branches_fini(self);
	vec_fini(&self->items);
}

struct screen *tree_screen_new(struct screen *parent, uint32_t function)
{
	static const struct screen_kind kind = {
		"+ open  E open all  C close all  Enter go there  a annotate",
		.follows_source = true,
		.update = update,
		.draw = draw,
		.take_key = take_key,
		.find = find,
		.function = selected_function,
		.fini = fini,
	};
	struct tree_screen *self =
		screen_new(sizeof(*self), &kind, parent->browsing, parent->snapshot);

	self->function = function;
	return &self->screen;
}
