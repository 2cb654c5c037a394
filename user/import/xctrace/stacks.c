// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xctrace/stacks.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "import/xctrace/tables.h"
#include "util/parse.h"

#define KERNEL_TOP_BITS 0xffff
#define MAX_FRAMES 8192

/* A reference of a few bytes can stand for a whole stack, so a small file could hold billions. */
#define MAX_FRAMES_PER_BYTE 16

static void parse_uuid(const char *text, struct build_id *out)
{
	for (; out->size < MAX_BUILD_ID; text += 2) {
		text += *text == '-';
		if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
			return;
		out->bytes[out->size++] = strtoul((char[3]){ text[0], text[1] }, NULL, 16);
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

uint32_t xc_frame(struct catalog *catalog, struct frame frame, uint64_t address, uint32_t name)
{
	struct symbol symbol = { .name = name, .start = SYMBOL_START_UNKNOWN };
	const char *given = catalog_text(catalog, name);
	char text[sizeof("0x") + 16];
	uint64_t number;

	if (address >> 48 == KERNEL_TOP_BITS) {
		struct binary kernel = { .kind = BINARY_KERNEL,
					 .path = catalog_string(catalog, NAME_KERNEL) };

		frame.binary = code_binary(&catalog->code, &kernel);
	}
	frame.offset = address - catalog->code.binaries.items[frame.binary].address_bias;
	frame.kind = FRAME_RETURN;
	if (!name || (!strncmp(given, "0x", 2) && parse_hex(given, &number))) {
		snprintf(text, sizeof(text), "0x%" PRIx64, address);
		symbol.name = name ? name : catalog_string(catalog, text);
		symbol.synthetic = true;
	}
	symbol.binary = frame.binary;
	frame.symbol = code_symbol(&catalog->code, &symbol);
	return code_frame(&catalog->code, &frame);
}

static int count_frames(struct xc_stacks *stacks, const struct xc_stack *stack, uint64_t added,
			struct error *err)
{
	stacks->frames_expanded += added;
	if (stack->frames.count + added > MAX_FRAMES)
		return fail(err, E2BIG, "a stack is deeper than the limit of %d frames",
			    MAX_FRAMES);
	if (stacks->frames_expanded > MAX_FRAMES_PER_BYTE * stacks->offset)
		return fail(err, E2BIG, "references expand past the limit of %d frames a byte",
			    MAX_FRAMES_PER_BYTE);
	return 0;
}

int xc_stack_add_frames(struct xc_stacks *stacks, struct xc_stack *stack, const uint32_t *frames,
			size_t count, struct error *err)
{
	if (count_frames(stacks, stack, count, err) < 0)
		return error_result(err);
	vec_append(&stack->frames, frames, count);
	return 0;
}

/* A row may have two whole stacks, the kernel's and then the user's, which calls it. */
int xc_stack_add_callers(struct xc_stacks *stacks, struct xc_stack *stack, uint32_t callers,
			 struct error *err)
{
	const struct code *code = &stacks->catalog->code;
	uint32_t inner = stack->callers;

	if (!callers)
		return 0;
	if (count_frames(stacks, stack, code->stacks.items[inner].depth, err) < 0)
		return error_result(err);
	for (; inner; inner = code->stacks.items[inner].parent)
		vec_push(&stack->frames, code_leaf(code, inner));
	stack->callers = callers;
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

int xc_stack_finish(struct xc_stacks *stacks, const struct xc_stack *stack, uint64_t pc,
		    uint32_t leaf_name, uint32_t *out, struct error *err)
{
	struct code *code = &stacks->catalog->code;
	size_t count = stack->frames.count;
	uint32_t first = count ? stack->frames.items[0] : 0, leaf = first;
	bool leaf_is_listed;

	if (pc)
		leaf = xc_frame(stacks->catalog, (struct frame){ 0 }, pc, 0);
	else if (first && leaf_name)
		leaf = xc_frame(stacks->catalog, (struct frame){ 0 },
				code_frame_address(code, first), leaf_name);
	/* The list of callers may or may not start by repeating the PC. */
	leaf_is_listed = !pc || leaf == first;
	*out = stack->callers;
	if (!leaf)
		return 0;
	if (count_frames(stacks, stack, code->stacks.items[*out].depth + !leaf_is_listed, err) < 0)
		return error_result(err);
	while (count > leaf_is_listed)
		*out = code_stack_push(code, *out, stack->frames.items[--count]);
	*out = code_stack_push(code, *out, as_leaf(code, leaf));
	return 0;
}
