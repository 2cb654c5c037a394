// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/code.h"

#include <xxhash.h>

#include "util/file.h"

/* Entries whose hashes collide take the following keys, so each lookup below is a loop. */

void code_init(struct code *code, struct strings *strings)
{
	*code = (struct code){ .strings = strings };
	vec_extend(&code->binaries, 1);
	vec_extend(&code->symbols, 1);
	vec_push(&code->frames, (struct frame){ .kind = FRAME_NAME });
	vec_extend(&code->stacks, 1);
	vec_extend(&code->recent_children, 1);
}

void code_fini(struct code *code)
{
	vec_fini(&code->binaries);
	vec_fini(&code->symbols);
	vec_fini(&code->frames);
	vec_fini(&code->stacks);
	vec_fini(&code->recent_children);
	map_fini(&code->binary_ids);
	map_fini(&code->symbol_ids);
	map_fini(&code->frame_ids);
	map_fini(&code->stack_ids);
}

uint32_t code_binary(struct code *code, const struct binary *binary)
{
	uint64_t key = XXH3_64bits_withSeed(binary->build_id.bytes, binary->build_id.size,
					    pair_key(binary->path, binary->instance));
	uint32_t id;

	for (; (id = map_get(&code->binary_ids, key)); key++) {
		const struct binary *known = &code->binaries.items[id];

		if (known->kind == binary->kind && known->path == binary->path &&
		    known->instance == binary->instance &&
		    build_id_equal(&known->build_id, &binary->build_id))
			return id;
	}
	struct binary copy = *binary;

	map_set(&code->binary_ids, key, code->binaries.count);
	vec_push(&code->binaries, copy);
	return code->binaries.count - 1;
}

uint32_t code_symbol(struct code *code, const struct symbol *symbol)
{
	struct symbol copy = *symbol;
	uint64_t key = hash_mix(hash_mix(hash_mix(0, pair_key(copy.binary, copy.name)), copy.file),
				copy.start);
	uint32_t id;

	for (; (id = map_get(&code->symbol_ids, key)); key++) {
		const struct symbol *known = &code->symbols.items[id];

		if (known->binary == copy.binary && known->name == copy.name &&
		    known->file == copy.file && known->start == copy.start)
			return id;
	}
	map_set(&code->symbol_ids, key, code->symbols.count);
	vec_push(&code->symbols, copy);
	return code->symbols.count - 1;
}

uint32_t code_frame(struct code *code, const struct frame *frame)
{
	struct frame copy = *frame;
	uint64_t key = hash_mix(
		hash_mix(hash_mix(0, pair_key(copy.binary, copy.symbol)), copy.kind), copy.offset);
	uint32_t id;

	for (; (id = map_get(&code->frame_ids, key)); key++) {
		const struct frame *known = &code->frames.items[id];

		/* Naming changes a frame's symbol later; the key keeps the one that it came with. */
		if (known->binary == copy.binary && known->offset == copy.offset &&
		    known->kind == copy.kind)
			return id;
	}
	map_set(&code->frame_ids, key, code->frames.count);
	vec_push(&code->frames, copy);
	return code->frames.count - 1;
}

uint32_t code_named_frame(struct code *code, uint32_t binary, uint32_t name)
{
	struct symbol symbol = { .binary = binary, .name = name, .start = SYMBOL_START_UNKNOWN };
	struct frame frame = { .binary = binary, .kind = FRAME_NAME };

	frame.symbol = code_symbol(code, &symbol);
	frame.offset = frame.symbol;
	return code_frame(code, &frame);
}

uint32_t code_named_stack(struct code *code, const char *name)
{
	return code_stack_push(code, 0, code_named_frame(code, 0, code_string(code, name)));
}

const char *code_module_name(const struct code *code, uint32_t binary)
{
	const struct binary *entry = &code->binaries.items[binary];

	if (!binary)
		return NULL;
	if (entry->kind == BINARY_KERNEL)
		return NAME_KERNEL;
	if (entry->kind == BINARY_ABC && entry->instance)
		return code_text(code, entry->path);
	return file_base_name(code_text(code, entry->path));
}

uint32_t code_stack_lookup(struct code *code, uint32_t parent, uint32_t frame)
{
	uint32_t only_child = code->recent_children.items[parent];
	uint32_t id = only_child ? map_get(&code->stack_ids, pair_key(parent, frame)) : 0;

	/* Most stacks have one child, which needs no entry in the map until it has a sibling. */
	if (only_child && !id && !code->stacks.items[only_child].has_sibling) {
		code->stacks.items[only_child].has_sibling = true;
		map_set(&code->stack_ids, pair_key(parent, code_leaf(code, only_child)),
			only_child);
	}
	if (!id) {
		struct stack_node node = { .parent = parent,
					   .frame = frame,
					   .depth = code->stacks.items[parent].depth + 1,
					   .has_sibling = only_child != 0 };

		id = code->stacks.count;
		vec_push(&code->stacks, node);
		vec_push(&code->recent_children, 0);
		if (only_child)
			map_set(&code->stack_ids, pair_key(parent, frame), id);
	}
	code->recent_children.items[parent] = id;
	return id;
}

uint32_t code_stack_push_all(struct code *code, uint32_t parent, const uint32_t *frames,
			     size_t count, uint32_t *stacks)
{
	struct stack_node *nodes;
	uint32_t *children, depth, id;

	while (count && code->recent_children.items[parent])
		*stacks++ = parent = code_stack_push(code, parent, frames[--count]);
	if (!count)
		return parent;
	/* Below a stack with no child, all are new. */
	id = code->stacks.count;
	code->recent_children.count = code->stacks.count += count;
	nodes = vec_reserve(&code->stacks, code->stacks.count);
	children = vec_reserve(&code->recent_children, code->stacks.count);
	for (depth = nodes[parent].depth; count; parent = id++) {
		nodes[id] = (struct stack_node){ parent, frames[--count], .depth = ++depth };
		*stacks++ = children[parent] = id;
	}
	children[parent] = 0;
	return parent;
}
