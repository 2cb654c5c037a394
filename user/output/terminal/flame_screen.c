// SPDX-License-Identifier: GPL-2.0-or-later
/* The whole tree as a flame graph that hangs from the top, heaviest callees first. */
#include <math.h>

#include "output/call_tree.h"
#include "output/terminal/screens.h"
#include "util/alloc.h"
#include "util/scope.h"

struct flame_box {
	uint32_t node;
	uint64_t offset; /* the value of all that is to its left */
	size_t column, width;
};

typedef vec_of(struct flame_box) flame_box_vec;

struct flame_screen {
	struct screen screen; /* ->first is the depth of the top row */
	struct call_tree *tree; /* the snapshot's */
	uint32_t zoomed, selected;
	size_t width;
	bool *matches; /* by function; NULL without a search */
	uint64_t matched; /* the value of the stacks that have one */
};

#define flame_screen_of(pointer) container_of(pointer, struct flame_screen, screen)

static uint64_t value_of(const struct flame_screen *self, uint32_t node)
{
	return call_tree_value(self->tree, node, self->tree->sorted_by);
}

static bool is_match(const struct flame_screen *self, uint32_t node)
{
	return self->matches && self->matches[self->tree->nodes.items[node].function];
}

/* The match of @node in the next tree, or of the nearest node above that has one. */
static uint32_t carried(const struct flame_screen *self, const uint32_t *matches, uint32_t node)
{
	while (node && !matches[node])
		node = self->tree->nodes.items[node].parent;
	return matches[node];
}

static int update(struct screen *screen, struct error *err)
{
	struct flame_screen *self = flame_screen_of(screen);
	struct snapshot *snapshot = screen_next_snapshot(screen, &(uint32_t){ 0 }, false, err);
	struct call_tree *tree = snapshot ? snapshot_whole_tree(snapshot, err) : NULL;
	int counter;

	if (!tree)
		return error_result(err);
	if (self->selected && tree != self->tree) {
		auto_free uint32_t *matches = match_tree_nodes(self->tree, tree);

		self->zoomed = carried(self, matches, self->zoomed);
		self->selected = carried(self, matches, self->selected);
	}
	self->tree = tree;
	screen_take_snapshot(screen, snapshot);
	counter = browsing_counter(screen->browsing, snapshot);
	if (self->tree->sorted_by != counter)
		call_tree_sort(self->tree, counter);
	free(self->matches);
	self->matches = screen->pattern ? screen_matching_functions(screen) : NULL;
	self->matched = 0;
	if (self->matches) {
		auto_free bool *is_inside = alloc_zeroed(self->tree->nodes.count, sizeof(bool));

		for (uint32_t node = 1; node < self->tree->nodes.count; node++) {
			bool is_counted = is_inside[self->tree->nodes.items[node].parent];

			is_inside[node] = is_counted || is_match(self, node);
			self->matched += is_inside[node] && !is_counted ? value_of(self, node) : 0;
		}
	}
	return 0;
}

static size_t column_at(const struct flame_screen *self, uint64_t offset)
{
	return (size_t)lround((double)offset / (double)value_of(self, self->zoomed) *
			      (double)self->width);
}

/* Replace a row's boxes with those of the next row down. Narrower ones than a column are left out. */
static void descend(const struct flame_screen *self, flame_box_vec *row)
{
	const struct call_tree_node *nodes = self->tree->nodes.items;
	flame_box_vec next = { 0 };

	vec_for_each(box, row) {
		uint64_t offset = box->offset;

		for (uint32_t node = nodes[box->node].first_child;
		     node && (double)value_of(self, node) * (double)self->width >=
				     (double)MAX(value_of(self, self->zoomed), 1);
		     node = nodes[node].next_sibling) {
			size_t column = column_at(self, offset);
			size_t end = column_at(self, offset + value_of(self, node));

			vec_push(&next, (struct flame_box){ node, offset, column, end - column });
			offset += value_of(self, node);
		}
	}
	vec_fini(row);
	*row = next;
}

/* The boxes at @depth, which is not above the zoomed node. */
static flame_box_vec row_at(const struct flame_screen *self, size_t depth)
{
	flame_box_vec row = { 0 };

	vec_push(&row, (struct flame_box){ self->zoomed, .width = self->width });
	for (size_t at = self->tree->nodes.items[self->zoomed].depth; at < depth; at++)
		descend(self, &row);
	return row;
}

static bool is_visible(const struct flame_screen *self, uint32_t node)
{
	auto_vec flame_box_vec row = row_at(self, self->tree->nodes.items[node].depth);

	return vec_any(box, &row, box->node == node);
}

/* Zoom no more than it takes to see the selected node. */
static void reveal(struct flame_screen *self)
{
	if (is_visible(self, self->selected))
		return;
	self->zoomed = CALL_TREE_ROOT;
	if (!is_visible(self, self->selected))
		self->zoomed = self->tree->nodes.items[self->selected].parent;
	if (!is_visible(self, self->selected))
		self->zoomed = self->selected;
}

/* As "[name   ]", filled with stars if it matches the search. */
static void draw_box(const struct flame_screen *self, const struct flame_box *box,
		     const struct pane *pane)
{
	auto_printout struct printout out = { 0 };
	FILE *file = printout_begin(&out, 0)->file;
	bool matches = is_match(self, box->node);
	size_t used = 1;

	fputc(matches ? '*' : box->width > 1 ? '[' : '|', file);
	if (box->width > 3)
		used += text_write_within(file,
					  box->node ? call_tree_name(self->tree, box->node) : "all",
					  box->width - 2);
	for (; used + 1 < box->width; used++)
		fputc(matches ? '*' : ' ', file);
	fputc(']', file);
	printout_end(&out);
	display_put(pane->display,
		    (struct spot){ pane->row, box->column, box->width, 0,
				   box->node == self->selected ? EMPHASIS_REVERSE :
				   matches		       ? EMPHASIS_BOLD :
								 EMPHASIS_NONE },
		    out.lines.items[0]);
}

static void describe(const struct flame_screen *self, struct pane *pane)
{
	const struct call_tree *tree = self->tree;
	const struct profile *profile = tree->profile;
	int counter = tree->sorted_by;
	const char *module = call_tree_module(tree, self->selected);
	auto_table struct table cells = { 0 };

	call_tree_share_cell(profile, counter, value_of(self, self->selected), &cells);
	call_tree_share_cell(profile, counter, call_tree_self(tree, self->selected, counter),
			     &cells);
	call_tree_share_cell(profile, counter, self->matched, &cells);
	if (counter == MEASURE_SAMPLES)
		table_count(&cells, value_of(self, self->selected));
	else
		call_tree_amount_cell(profile, counter, value_of(self, self->selected), &cells);
	pane_print(pane, EMPHASIS_BOLD, "> %s%s%s", call_tree_name(tree, self->selected),
		   module ? " in " : "", module ?: "");
	pane_print(pane, EMPHASIS_NONE, "  %s of %s (%s), %s self%s%s", cells.cells.items[0].shown,
		   counter == MEASURE_SAMPLES ? "samples" :
						catalog_counter_name(profile->catalog, counter),
		   cells.cells.items[3].shown, cells.cells.items[1].shown,
		   self->matches ? "; matches have " : "",
		   self->matches ? cells.cells.items[2].shown : "");
}

static void draw(struct screen *screen, struct pane *pane)
{
	struct flame_screen *self = flame_screen_of(screen);
	const struct call_tree_node *nodes = self->tree->nodes.items;
	size_t depth = nodes[self->selected].depth, room;
	auto_vec flame_box_vec row = { 0 };

	self->width = pane->visible_width;
	reveal(self);
	describe(self, pane);
	room = MAX(pane_room(pane, 0), 1);
	/* Keep some callees in sight below the selected node. */
	screen->first = MAX(MIN(screen->first, depth) + room, depth + 1 + room / 3) - room;
	screen->first = MAX(screen->first, nodes[self->zoomed].depth);
	for (row = row_at(self, screen->first); pane_room(pane, 0); pane->row++) {
		vec_for_each(box, &row)
			draw_box(self, box, pane);
		descend(self, &row);
	}
}

static void move_sideways(struct flame_screen *self, bool leftwards)
{
	const struct call_tree_node *selected = &self->tree->nodes.items[self->selected];
	auto_vec flame_box_vec row = row_at(self, selected->depth);
	size_t at = 0;

	while (at < row.count && row.items[at].node != self->selected)
		at++;
	if (leftwards ? at && at < row.count : at + 1 < row.count)
		self->selected = row.items[leftwards ? at - 1 : at + 1].node;
}

static enum key_outcome take_key(struct screen *screen, int key)
{
	struct flame_screen *self = flame_screen_of(screen);
	const struct call_tree_node *selected = &self->tree->nodes.items[self->selected];

	if (key == PRESS_UP) {
		self->zoomed = self->zoomed == self->selected ? selected->parent : self->zoomed;
		self->selected = selected->parent;
	} else if (key == PRESS_DOWN) {
		self->selected = selected->first_child ?: self->selected;
	} else if (key == PRESS_LEFT || key == PRESS_RIGHT) {
		move_sideways(self, key == PRESS_LEFT);
	} else if (key == PRESS_ENTER && self->zoomed != self->selected) {
		self->zoomed = self->selected;
	} else if (key == PRESS_HOME || (key == PRESS_ESCAPE && self->zoomed && !screen->pattern)) {
		self->zoomed = CALL_TREE_ROOT;
		screen->first = 0;
		if (key == PRESS_HOME || !is_visible(self, self->selected))
			self->selected = CALL_TREE_ROOT;
	} else {
		return OUTCOME_IGNORED;
	}
	return OUTCOME_TAKEN;
}

static int compare_nodes(const struct flame_screen *self, uint32_t a, uint32_t b)
{
	return ORDER(value_of(self, b), value_of(self, a)) ?: ORDER(a, b);
}

/* Matches are visited from the heaviest to the lightest. */
static bool find(struct screen *screen, bool backwards)
{
	struct flame_screen *self = flame_screen_of(screen);
	int direction = backwards ? -1 : 1;
	uint32_t first = 0, next = 0;

	for (uint32_t node = 1; node < self->tree->nodes.count; node++) {
		if (!is_match(self, node))
			continue;
		if (!first || direction * compare_nodes(self, node, first) < 0)
			first = node;
		if (is_match(self, self->selected) &&
		    direction * compare_nodes(self, node, self->selected) > 0 &&
		    (!next || direction * compare_nodes(self, node, next) < 0))
			next = node;
	}
	self->selected = next ?: first ?: self->selected;
	return first;
}

static uint32_t selected_function(struct screen *screen)
{
	const struct flame_screen *self = flame_screen_of(screen);

	return self->tree->nodes.items[self->selected].function;
}

static void fini(struct screen *screen)
{
	free(flame_screen_of(screen)->matches);
}

struct screen *flame_screen_new(struct screen *parent)
{
	static const struct screen_kind kind = {
		"Arrows move  Enter zoom  Esc out  / search  n next  a annotate",
		.follows_source = true,
		.update = update,
		.draw = draw,
		.take_key = take_key,
		.find = find,
		.function = selected_function,
		.fini = fini,
	};

	return screen_new(sizeof(struct flame_screen), &kind, parent->browsing, parent->snapshot);
}
