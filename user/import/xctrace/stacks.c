// SPDX-License-Identifier: GPL-2.0-or-later
/* Binaries, frames and stacks, in each of the forms that Xcode has written. */
#include "import/xctrace/cells.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "util/parse.h"

#define MAX_LINE ((1U << 30) - 1)

/*
 * A reference of a few bytes can stand for a whole stack, so a small file could describe billions
 * of frames.
 */
#define FREE_FRAMES 1000000
#define FRAMES_PER_BYTE 4
#define BYTES_PER_STACK 8
#define FREE_ADDRESSES 200000
#define BYTES_PER_ADDRESS 64

static void parse_uuid(const char *text, struct build_id *out)
{
	for (; out->size < MAX_BUILD_ID; text += 2) {
		char digits[3] = "";

		text += *text == '-';
		if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
			return;
		memcpy(digits, text, 2);
		out->bytes[out->size++] = strtoul(digits, NULL, 16);
	}
}

uint32_t xc_binary(struct catalog *catalog, const char **attributes)
{
	const char *path = xc_attribute(attributes, "path");
	const char *uuid = xc_attribute(attributes, "UUID");
	const char *load = xc_attribute(attributes, "load-addr");
	const char *arch = xc_attribute(attributes, "arch");
	struct binary binary = { .kind = BINARY_FOREIGN };

	if (!path || !*path)
		path = xc_attribute(attributes, "name");
	binary.path = catalog_string(catalog, path && *path ? path : NAME_UNKNOWN);
	if (uuid)
		parse_uuid(uuid, &binary.build_id);
	/* Addresses are shown as Instruments shows them, so each load address needs an entry. */
	if (load && parse_hex(load, &binary.address_bias))
		binary.instance = (uint32_t)hash_mix(0, binary.address_bias);
	if (arch && catalog->code.arch == ARCH_UNKNOWN)
		catalog->code.arch = arch_from_name(arch);
	return code_binary(&catalog->code, &binary);
}

static bool is_kernel_address(uint64_t address)
{
	return address >> 48 == 0xffff;
}

/* Intern @frame at the run-time @address. Without a name, it goes by its address. */
static uint32_t place_frame(struct catalog *catalog, struct frame *frame, uint64_t address,
			    uint32_t name)
{
	struct symbol symbol = { .name = name, .start = SYMBOL_START_UNKNOWN };
	const char *given = catalog_text(catalog, name);
	char text[sizeof("0x") + 16];
	uint64_t number;

	if (is_kernel_address(address)) {
		struct binary kernel = { .kind = BINARY_KERNEL,
					 .path = catalog_string(catalog, NAME_KERNEL) };

		frame->binary = code_binary(&catalog->code, &kernel);
	}
	frame->offset = address - catalog->code.binaries.items[frame->binary].address_bias;
	frame->kind = FRAME_RETURN;
	if (!name || (!strncmp(given, "0x", 2) && parse_hex(given, &number))) {
		snprintf(text, sizeof(text), "0x%" PRIx64, address);
		symbol.name = name ? name : catalog_string(catalog, text);
		symbol.synthetic = true;
	}
	symbol.binary = frame->binary;
	frame->symbol = code_symbol(&catalog->code, &symbol);
	return code_frame(&catalog->code, frame);
}

uint32_t xc_address_frame(struct catalog *catalog, uint64_t address, uint32_t name)
{
	return place_frame(catalog, &(struct frame){ 0 }, address, name);
}

uint32_t xc_named_frame(struct catalog *catalog, const struct xc_element *element)
{
	const struct xc_value *source = &element->parts[XC_SOURCE];
	struct frame frame = { .binary = element->parts[XC_BINARY].id,
			       .file = source->id,
			       .line = source->number <= MAX_LINE ? source->number : 0 };

	if (element->has_address)
		return place_frame(catalog, &frame, element->address, element->label);
	if (!element->label)
		return code_named_frame(&catalog->code, 0, catalog_string(catalog, NAME_UNKNOWN));
	return code_named_frame(&catalog->code, frame.binary, element->label);
}

static int make_room(struct xc_cells *cells, const struct xc_element *element, uint64_t frames,
		     struct error *err)
{
	const struct code *code = &cells->export->catalog->code;
	size_t stacks = code->stacks.count - cells->stacks_before;
	size_t addresses = code->frames.count - cells->frames_before;

	cells->frames_expanded += frames;
	if (element->frames.count + frames > XC_MAX_FRAMES)
		return fail(err, E2BIG, "a stack is deeper than the limit of %d frames",
			    XC_MAX_FRAMES);
	if (cells->frames_expanded > FREE_FRAMES + FRAMES_PER_BYTE * cells->bytes_read ||
	    stacks > FREE_FRAMES + cells->bytes_read / BYTES_PER_STACK)
		return fail(
			err, E2BIG,
			"references expand past the limit of %d frames a byte, or of one new stack for %d bytes",
			FRAMES_PER_BYTE, BYTES_PER_STACK);
	if (addresses > FREE_ADDRESSES + cells->bytes_read / BYTES_PER_ADDRESS)
		return fail(err, E2BIG,
			    "distinct addresses pass the limit of %d, and one more for %d bytes",
			    FREE_ADDRESSES, BYTES_PER_ADDRESS);
	return 0;
}

static int append_stack(struct xc_cells *cells, struct xc_element *element, uint32_t stack,
			struct error *err)
{
	const struct code *code = &cells->export->catalog->code;

	if (make_room(cells, element, code->stacks.items[stack].depth, err) < 0)
		return error_result(err);
	for (; stack; stack = code->stacks.items[stack].parent)
		vec_push(&element->frames, code_leaf(code, stack));
	return 0;
}

/* Of several whole stacks, as the kernel's and then the user's, the later are the callers. */
static int collect_stack(struct xc_cells *cells, struct xc_element *parent, uint32_t stack,
			 struct error *err)
{
	uint32_t inner = parent->value.id;

	if (!stack)
		return 0;
	parent->value.id = stack;
	return append_stack(cells, parent, inner, err);
}

int xc_collect_frames(struct xc_cells *cells, struct xc_element *parent,
		      const struct xc_value *child, struct error *err)
{
	bool is_stack = child->tag >= XC_BACKTRACE;

	if (parent->is_reference || (parent->tag != XC_ROW && parent->tag < XC_BACKTRACE))
		return 0;
	if (!is_stack && child->tag != XC_FRAME && child->tag != XC_ADDRESSES)
		return 0;
	parent->value.malformed |= child->malformed;
	if (is_stack)
		return collect_stack(cells, parent, child->id, err);
	if (make_room(cells, parent, child->tag == XC_FRAME ? 1 : child->number, err) < 0)
		return error_result(err);
	if (child->tag == XC_FRAME)
		vec_push(&parent->frames, child->id);
	else
		vec_append(&parent->frames, cells->fragments.items + child->id, child->number);
	return 0;
}

static uint32_t as_leaf(struct code *code, uint32_t id)
{
	struct frame frame = code->frames.items[id];

	if (frame.kind != FRAME_RETURN)
		return id;
	frame.kind = FRAME_PC;
	return code_frame(code, &frame);
}

/* The innermost frame, and how many of the element's frames it stands for. */
static uint32_t find_leaf(struct catalog *catalog, const struct xc_element *element, size_t *used)
{
	const id_vec *frames = &element->frames;
	uint64_t pc = element->parts[XC_ADDRESS].number;
	uint32_t leaf = frames->count ? frames->items[0] : 0;

	*used = leaf != 0;
	if (element->tag == XC_KPERF_BACKTRACE && pc) {
		uint32_t sampled = xc_address_frame(catalog, pc, 0);

		*used = sampled == leaf;
		return sampled;
	}
	/* Before Xcode 14.3 only the leaf has a name, and only in the backtrace's own label. */
	if (leaf && element->label && !element->parts[XC_FRAME].tag)
		return xc_address_frame(catalog, code_frame_address(&catalog->code, leaf),
					element->label);
	return leaf;
}

int xc_close_stack(struct xc_cells *cells, struct xc_element *element, struct error *err)
{
	struct code *code = &cells->export->catalog->code;
	size_t used, count = element->frames.count;
	uint32_t leaf = find_leaf(cells->export->catalog, element, &used);
	uint32_t stack = element->value.id;

	element->value.malformed |= element->parts[XC_ADDRESS].malformed;
	if (!leaf)
		return 0;
	if (make_room(cells, element, code->stacks.items[stack].depth + !used, err) < 0)
		return error_result(err);
	while (count > used)
		stack = code_stack_push(code, stack, element->frames.items[--count]);
	element->value.id = code_stack_push(code, stack, as_leaf(code, leaf));
	return 0;
}
