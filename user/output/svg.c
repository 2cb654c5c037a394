// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/flame_view.h"

#include <math.h>

#include "output/text.h"
#include "util/alloc.h"
#include "util/scope.h"

/* In pixels. */
#define PAGE_WIDTH 1200
#define MARGIN 10
#define GRAPH_WIDTH (PAGE_WIDTH - 2 * MARGIN)
#define ROW_HEIGHT 17
#define HEADER_HEIGHT 56
#define CHARACTER_WIDTH 7.3
#define NARROWEST_BOX 0.1

struct box {
	uint32_t node;
	uint32_t level;
	double x;
	double width;
};

struct svg_drawing {
	FILE *out;
	const struct flame_view *view;
	const struct measure *measure;
	uint32_t top;
	vec_of(struct box) boxes;
	uint32_t levels;
	double largest_change;
};

static double new_value(const struct svg_drawing *drawing, uint32_t node)
{
	return flame_view_value(drawing->view, node, drawing->view->shown);
}

static double base_value(const struct svg_drawing *drawing, uint32_t node)
{
	return flame_view_value(drawing->view, node, drawing->view->count + drawing->view->shown);
}

static void lay_out(struct svg_drawing *drawing)
{
	const struct flame *flame = &drawing->view->flame;
	double total = new_value(drawing, drawing->top);
	auto_vec vec_of(double) next_x = { 0 }; /* by level */
	uint32_t node = drawing->top;
	bool is_drawn;

	vec_push(&next_x, MARGIN);
	do {
		uint32_t level =
			flame->nodes.items[node].depth - flame->nodes.items[drawing->top].depth;
		struct box box = { node, level, next_x.items[level],
				   total ? GRAPH_WIDTH * new_value(drawing, node) / total : 0 };

		next_x.items[level] += box.width;
		*vec_slot(&next_x, level + 1) = box.x;
		is_drawn = box.width >= NARROWEST_BOX;
		if (is_drawn) {
			vec_push(&drawing->boxes, box);
			drawing->levels = MAX(drawing->levels, level + 1);
		}
	} while ((node = flame_next(flame, drawing->top, node, is_drawn)));
}

/* Full colour is at least 1% of the total, so that mere noise stays pale. */
static double largest_change(const struct svg_drawing *drawing)
{
	double largest = new_value(drawing, drawing->top) / 100;

	vec_for_each(box, &drawing->boxes)
		largest = fmax(largest, fabs(new_value(drawing, box->node) -
					     base_value(drawing, box->node)));
	return largest;
}

static void write_colour(FILE *out, const unsigned char full[3], double strength)
{
	const double grey = 228;

	fputs("#", out);
	for (size_t i = 0; i < 3; i++)
		fprintf(out, "%02x", (unsigned int)(grey + (full[i] - grey) * strength));
}

static void write_fill(const struct svg_drawing *drawing, uint32_t node)
{
	static const unsigned char kernel[3] = { 245, 170, 100 }, more[3] = { 246, 105, 95 };
	static const unsigned char less[3] = { 100, 160, 246 };
	static const unsigned char binaries[][3] = {
		{ 125, 182, 240 }, { 120, 215, 165 }, { 185, 155, 240 },
		{ 115, 210, 220 }, { 175, 215, 115 }, { 240, 150, 190 },
	};
	const struct flame *flame = &drawing->view->flame;
	const struct flame_frame *frame = flame_frame(flame, node);
	const char *module = strings_text(&flame->strings, frame->module);
	uint64_t hash = 0;

	if (drawing->view->matching) {
		double change = new_value(drawing, node) - base_value(drawing, node);

		write_colour(drawing->out, change > 0 ? more : less,
			     sqrt(fabs(change) / drawing->largest_change));
		return;
	}
	for (const char *at = module; *at; at++)
		hash = hash_mix(hash, (unsigned char)*at);
	write_colour(drawing->out,
		     strcmp(module, NAME_KERNEL) ? binaries[hash % ARRAY_SIZE(binaries)] : kernel,
		     !*module	    ? 0 :
		     frame->inlined ? 0.6 :
				      1);
}

/* The count of @node, with its share or its change; to be freed. */
static char *describe(const struct svg_drawing *drawing, uint32_t node)
{
	double value = new_value(drawing, node), total = new_value(drawing, drawing->top), base;
	struct short_text amount = value == floor(value) && value < 1e18 ?
					   text_count((uint64_t)value) :
					   text_real(value);
	const char *unit = drawing->measure->nanoseconds ? "ns of " : "";

	if (!drawing->view->matching && node == drawing->top)
		return alloc_printf("%s %s%s", amount.text, unit, drawing->measure->name);
	if (!drawing->view->matching)
		return alloc_printf("%s %s%s, %.2f%%", amount.text, unit, drawing->measure->name,
				    100 * value / total);
	base = base_value(drawing, node);
	return alloc_printf("%s %s%s, %s", amount.text, unit, drawing->measure->name,
			    base ? text_change(100 * (value - base) / base).text : "new");
}

static void write_box(const struct svg_drawing *drawing, const struct box *box, size_t bottom)
{
	const char *name = flame_name(&drawing->view->flame, box->node);
	auto_free char *description = describe(drawing, box->node);
	size_t y = bottom - ((size_t)box->level + 1) * ROW_HEIGHT;
	size_t room = (size_t)(fmax(box->width - 6, 0) / CHARACTER_WIDTH);
	FILE *out = drawing->out;

	fputs("<g><title>", out);
	text_write_xml(out, name, SIZE_MAX);
	fputs(" (", out);
	text_write_xml(out, description, SIZE_MAX);
	fprintf(out, ")</title><rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" fill=\"",
		box->x, y, box->width > 2 ? box->width - 0.7 : box->width, ROW_HEIGHT - 1);
	write_fill(drawing, box->node);
	fputs("\"/>", out);
	if (room >= 3) {
		fprintf(out, "<text x=\"%.1f\" y=\"%zu\">", box->x + 3, y + ROW_HEIGHT - 5);
		text_write_xml(out, name, room);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

static void write_line(FILE *out, size_t y, const char *style, const char *text)
{
	fprintf(out, "<text x=\"%d\" y=\"%zu\" %s>", MARGIN, y, style);
	text_write_xml(out, text, (size_t)(GRAPH_WIDTH / CHARACTER_WIDTH));
	fputs("</text>\n", out);
}

/* The percentage of the base that was in stacks which the new profile lacks, and so is not drawn. */
static double gone_percent(const struct svg_drawing *drawing)
{
	double gone = 0;

	for (uint32_t node = drawing->top; (node = flame_next(&drawing->view->flame, drawing->top,
							      node, new_value(drawing, node) > 0));)
		gone += new_value(drawing, node) ? 0 : base_value(drawing, node);
	return gone ? 100 * gone / base_value(drawing, drawing->top) : 0;
}

static char *subtitle(const struct svg_drawing *drawing)
{
	auto_free char *total = describe(drawing, drawing->top);

	if (!drawing->view->matching)
		return alloc_printf(
			"%s. Callees are above their callers; colours tell binaries apart, and the kernel is orange.",
			total);
	return alloc_printf(
		"%s since %s. Red costs more and blue less, callees included. %.1f%% of the base is in stacks that are gone.",
		total, drawing->view->matching->names[SIDE_BASE], gone_percent(drawing));
}

void svg_write(FILE *out, const struct flame_view *view, uint32_t top)
{
	struct svg_drawing drawing = { out, view, &view->measures.items[view->shown], .top = top };
	auto_free char *explanation = subtitle(&drawing);
	auto_free char *title = view->selection ?
					alloc_printf("Only %s: %s", view->selection, view->title) :
					alloc_string(view->title);
	size_t y = HEADER_HEIGHT - 14, bottom;

	lay_out(&drawing);
	if (view->matching)
		drawing.largest_change = largest_change(&drawing);
	bottom = HEADER_HEIGHT + (view->cautions->count + drawing.levels) * ROW_HEIGHT;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\""
		" font-family=\"'DejaVu Sans Mono', Menlo, monospace\" font-size=\"12\" fill=\"#1b2230\">\n"
		"<style>g:hover rect { stroke: #1b2230 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		PAGE_WIDTH, bottom + MARGIN, PAGE_WIDTH, bottom + MARGIN);
	write_line(out, y - 20, "font-weight=\"bold\"", title);
	write_line(out, y, "fill=\"#5b6577\"", explanation);
	vec_for_each(caution, view->cautions) {
		y += ROW_HEIGHT;
		write_line(out, y, "fill=\"#a35a00\"", *caution);
	}
	vec_for_each(box, &drawing.boxes)
		write_box(&drawing, box, bottom);
	fputs("</svg>\n", out);
	vec_fini(&drawing.boxes);
}
