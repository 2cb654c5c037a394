// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xctrace/cells.h"

#include <ctype.h>

#include "util/parse.h"

#define MAX_LINE ((1U << 30) - 1)
#define ID_MASK 0x7fffffff /* macOS has 64-bit thread ids */

static const char *const tag_names[XC_TAG_COUNT] = {
	[XC_OTHER] = "",
	[XC_ROW] = "row",
	[XC_TIME] = "sample-time",
	[XC_TID] = "tid",
	[XC_PID] = "pid",
	[XC_CORE] = "core",
	[XC_TIME_WEIGHT] = "weight",
	[XC_CYCLE_WEIGHT] = "cycle-weight",
	[XC_EVENT_WEIGHT] = "pmc-event",
	[XC_ADDRESS] = "text-address",
	[XC_STATE] = "thread-state",
	[XC_PROCESS] = "process",
	[XC_THREAD] = "thread",
	[XC_PATH] = "path",
	[XC_SOURCE] = "source",
	[XC_BINARY] = "binary",
	[XC_FRAME] = "frame",
	[XC_ADDRESSES] = "text-addresses",
	[XC_COUNTS] = "pmc-events",
	[XC_BACKTRACE] = "backtrace",
	[XC_TAGGED_BACKTRACE] = "tagged-backtrace",
	[XC_KPERF_BACKTRACE] = "kperf-bt",
};

void xc_cells_init(struct xc_cells *cells, struct xc_tables *tables)
{
	*cells = (struct xc_cells){ .tables = tables, .stacks.catalog = tables->catalog };
	vec_extend(&cells->values, 1);
}

void xc_cells_fini(struct xc_cells *cells)
{
	vec_fini(&cells->values);
	vec_fini(&cells->fragments);
	map_fini(&cells->other_ids);
}

static enum xc_tag tag_named(const char *name)
{
	for (enum xc_tag tag = XC_ROW; tag < XC_TAG_COUNT; tag++) {
		if (*name == *tag_names[tag] && !strcmp(name, tag_names[tag]))
			return tag;
	}
	return XC_OTHER;
}

static size_t slot_of(const struct xc_cells *cells, uint64_t id)
{
	return id && id <= cells->sequential_ids ? id : map_get(&cells->other_ids, id);
}

static int define(struct xc_cells *cells, struct xc_element *element, const char *text,
		  struct error *err)
{
	uint64_t id;

	if (!parse_u64(text, &id))
		return fail(err, EBADMSG, "the id '%.40s' is not a number", text);
	element->slot = slot_of(cells, id);
	if (element->slot)
		return 0;
	element->slot = cells->values.count;
	vec_extend(&cells->values, element->slot + 1);
	if (id == element->slot && id == cells->sequential_ids + 1)
		cells->sequential_ids++;
	else
		map_set(&cells->other_ids, id, element->slot);
	return 0;
}

static int refer(struct xc_cells *cells, struct xc_element *element, const char *text,
		 struct error *err)
{
	uint64_t id;

	element->is_reference = true;
	if (element->tag == XC_OTHER)
		return 0;
	element->value = cells->values.items[parse_u64(text, &id) ? slot_of(cells, id) : 0];
	if (element->value.tag != element->tag)
		return fail(err, EBADMSG, "no earlier <%s> has the id '%.40s'",
			    tag_names[element->tag], text);
	return 0;
}

static const char *last_match(const char *text, const char *part)
{
	const char *last = NULL;

	while ((text = strstr(text, part)))
		last = text++;
	return last;
}

/* How much of a "fmt" attribute is a name. Some names are given nowhere else. */
static size_t label_length(enum xc_tag tag, const char *format)
{
	const char *end;

	if (tag == XC_PROCESS) { /* a.out (414) */
		end = last_match(format, " (");
	} else if (tag == XC_BACKTRACE) { /* main ← (8 other frames) */
		end = strstr(format, " ←");
	} else { /* worker 0x9db2dc (a.out, pid: 414), or with the tid in brackets */
		end = last_match(format, "0x");
		if (!end)
			return 0;
		while (end > format && (end[-1] == ' ' || end[-1] == '('))
			end--;
	}
	return end ? (size_t)(end - format) : strlen(format);
}

static void read_attributes(struct catalog *catalog, struct xc_element *element,
			    const char **attributes)
{
	const char *text;

	switch (element->tag) {
	case XC_PROCESS:
	case XC_THREAD:
	case XC_BACKTRACE:
		if ((text = xc_attribute(attributes, "fmt")))
			element->label = strings_intern_bytes(&catalog->strings, text,
							      label_length(element->tag, text));
		break;
	case XC_FRAME:
		if ((text = xc_attribute(attributes, "name")))
			element->label = catalog_string(catalog, text);
		text = xc_attribute(attributes, "addr");
		element->has_address = text && parse_hex(text, &element->address);
		break;
	case XC_SOURCE:
		text = xc_attribute(attributes, "line");
		if (!text || !parse_u64(text, &element->value.number))
			element->value.number = 0;
		break;
	case XC_BINARY:
		element->value.id = xc_binary(catalog, attributes);
		break;
	default:
		break;
	}
}

int xc_element_open(struct xc_cells *cells, struct xc_element *element, const char *name,
		    const char **attributes, struct error *err)
{
	const char *reference = xc_attribute(attributes, "ref");
	const char *id = xc_attribute(attributes, "id");
	id_vec frames = element->stack.frames;

	frames.count = 0;
	*element = (struct xc_element){ .tag = tag_named(name), .stack.frames = frames };
	if (reference)
		return refer(cells, element, reference, err);
	element->value.tag = element->tag;
	read_attributes(cells->tables->catalog, element, attributes);
	return id ? define(cells, element, id, err) : 0;
}

bool xc_element_wants_text(const struct xc_element *element)
{
	enum xc_tag tag = element->tag;

	return (tag >= XC_TIME && tag <= XC_STATE) || tag == XC_PATH || tag == XC_ADDRESSES ||
	       tag == XC_COUNTS;
}

static char *trimmed(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, XC_SPACE);
}

static void close_list(struct xc_cells *cells, struct xc_value *list, char *text)
{
	struct xc_tables *tables = cells->tables;
	size_t *count = list->tag == XC_COUNTS ? &tables->counts.count : &cells->fragments.count;
	char *rest;

	list->id = *count;
	for (char *word = strtok_r(text, XC_SPACE, &rest); word;
	     word = strtok_r(NULL, XC_SPACE, &rest)) {
		uint64_t number;

		if (!parse_u64(word, &number))
			list->malformed = true;
		else if (list->tag == XC_COUNTS)
			vec_push(&tables->counts, number);
		else if (number)
			vec_push(&cells->fragments,
				 xc_frame(tables->catalog, (struct frame){ 0 }, number, 0));
	}
	list->number = *count - list->id;
}

static int32_t id_in(const struct xc_value *value)
{
	return value->tag && !value->malformed ? (int32_t)(value->number & ID_MASK) : PID_UNKNOWN;
}

static uint32_t close_thread(struct xc_tables *tables, const struct xc_element *element)
{
	const struct xc_value *process = &element->parts[XC_PROCESS];

	return xc_tables_thread(tables, (struct xc_thread){ .pid = id_in(process),
							    .tid = id_in(&element->parts[XC_TID]),
							    .name = element->label,
							    .process_name = process->id });
}

static uint32_t close_frame(struct catalog *catalog, const struct xc_element *element)
{
	const struct xc_value *source = &element->parts[XC_SOURCE];
	struct frame frame = { .binary = element->parts[XC_BINARY].id,
			       .file = source->id,
			       .line = source->number <= MAX_LINE ? source->number : 0 };

	if (element->has_address)
		return xc_frame(catalog, frame, element->address, element->label);
	if (!element->label)
		return code_named_frame(&catalog->code, 0, catalog_string(catalog, NAME_UNKNOWN));
	return code_named_frame(&catalog->code, frame.binary, element->label);
}

static int close_stack(struct xc_cells *cells, struct xc_element *element, struct error *err)
{
	const struct xc_value *pc = &element->parts[XC_ADDRESS];

	element->value.malformed |= pc->malformed;
	/* Before Xcode 14.3 only the leaf has a name, and only in the backtrace's own label. */
	return xc_stack_finish(&cells->stacks, &element->stack,
			       element->tag == XC_KPERF_BACKTRACE ? pc->number : 0,
			       element->parts[XC_FRAME].tag ? 0 : element->label,
			       &element->value.id, err);
}

/* If @parent is a stack or a row, add to it the frames that @child stands for. */
static int collect_frames(struct xc_cells *cells, struct xc_element *parent,
			  const struct xc_value *child, struct error *err)
{
	bool is_stack = child->tag >= XC_BACKTRACE;

	if (parent->is_reference || (parent->tag != XC_ROW && parent->tag < XC_BACKTRACE) ||
	    (!is_stack && child->tag != XC_FRAME && child->tag != XC_ADDRESSES))
		return 0;
	parent->value.malformed |= child->malformed;
	if (is_stack)
		return xc_stack_add_callers(&cells->stacks, &parent->stack, child->id, err);
	if (child->tag == XC_FRAME)
		return xc_stack_add_frames(&cells->stacks, &parent->stack, &child->id, 1, err);
	if (!child->number)
		return 0;
	return xc_stack_add_frames(&cells->stacks, &parent->stack,
				   cells->fragments.items + child->id, child->number, err);
}

static int evaluate(struct xc_cells *cells, struct xc_element *element, char *text,
		    struct error *err)
{
	struct catalog *catalog = cells->tables->catalog;
	struct xc_value *value = &element->value;

	switch (element->tag) {
	case XC_TIME ... XC_ADDRESS:
		value->malformed = !parse_u64(trimmed(text), &value->number);
		break;
	case XC_STATE:
		value->number = !strcmp(trimmed(text), "Blocked");
		break;
	case XC_PROCESS:
		value->id = element->label;
		value->number = element->parts[XC_PID].number;
		value->malformed = id_in(&element->parts[XC_PID]) == PID_UNKNOWN;
		break;
	case XC_THREAD:
		value->id = close_thread(cells->tables, element);
		break;
	case XC_PATH:
		value->id = catalog_string(catalog, trimmed(text));
		break;
	case XC_SOURCE:
		value->id = element->parts[XC_PATH].id;
		break;
	case XC_FRAME:
		value->id = close_frame(catalog, element);
		break;
	case XC_ADDRESSES:
	case XC_COUNTS:
		close_list(cells, value, text);
		break;
	case XC_ROW:
	case XC_BACKTRACE ... XC_KPERF_BACKTRACE:
		return close_stack(cells, element, err);
	default:
		break;
	}
	return 0;
}

int xc_element_close(struct xc_cells *cells, struct xc_element *element, char *text,
		     struct xc_element *parent, struct error *err)
{
	if (!element->is_reference && evaluate(cells, element, text, err) < 0)
		return error_result(err);
	if (element->slot)
		cells->values.items[element->slot] = element->value;
	if (collect_frames(cells, parent, &element->value, err) < 0)
		return error_result(err);
	if (!parent->parts[element->tag].tag)
		parent->parts[element->tag] = element->value;
	return 0;
}

static int check_row(const struct xc_element *row, struct error *err)
{
	const struct xc_value *parts = row->parts;

	for (enum xc_tag tag = XC_TIME; tag < XC_TAG_COUNT; tag++) {
		if (parts[tag].malformed && tag != XC_PROCESS)
			return fail(err, EBADMSG,
				    "the row's <%s> holds something other than whole numbers",
				    tag_names[tag]);
	}
	if (row->value.malformed)
		return fail(err, EBADMSG, "the row's stack has an address that is not a number");
	if (!parts[XC_TIME].tag || parts[XC_TIME].number == TIME_UNKNOWN)
		return fail(err, EBADMSG, "the row has no <sample-time>");
	if (parts[XC_CORE].number >= MAX_CPUS)
		return fail(err, E2BIG, "the core's number is past the limit of %d", MAX_CPUS - 1);
	if (parts[XC_COUNTS].number > XC_MAX_ROW_COUNTERS)
		return fail(err, E2BIG, "the row has more than %d counters, which is the limit",
			    XC_MAX_ROW_COUNTERS);
	return 0;
}

int xc_add_row(struct xc_cells *cells, const struct xc_element *row, struct error *err)
{
	struct xc_tables *tables = cells->tables;
	struct xc_table *table = vec_last(&tables->list);
	const struct xc_value *parts = row->parts, *counts = &parts[XC_COUNTS];
	struct xc_row entry = { .time_ns = parts[XC_TIME].number,
				.thread = parts[XC_THREAD].id,
				.stack = row->value.id,
				.counts = counts->number ? counts->id : 0,
				.table = tables->list.count - 1,
				.core = CPU_UNKNOWN };

	if (parts[XC_STATE].number)
		return 0;
	if (check_row(row, err) < 0)
		return error_result(err);
	if (counts->number && table->width && counts->number != table->width)
		return fail(err, EBADMSG, "the row has %u counters, where earlier ones have %u",
			    (uint32_t)counts->number, table->width);
	table->width = MAX(table->width, counts->number);
	if (parts[XC_CORE].tag)
		entry.core = (int16_t)parts[XC_CORE].number;
	for (enum xc_tag tag = XC_TIME_WEIGHT; tag <= XC_EVENT_WEIGHT; tag++) {
		if (parts[tag].tag) {
			table->weight = XC_WEIGHT_TIME + (tag - XC_TIME_WEIGHT);
			entry.weight = parts[tag].number;
		}
	}
	return xc_rows_add(&tables->rows, &entry, err);
}
