/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_CODE_H
#define MODEL_CODE_H

/*
 * Where samples land: binaries, their symbols, frames, and the tree of stacks. Each is interned,
 * and known by its index. Index 0 of each table is a blank entry that means "none".
 */

#include "model/event.h"
#include "util/strings.h"

#define MAX_STACK_DEPTH 65536

/* Frames that stand for something other than code. */
#define NAME_TRUNCATED "[truncated]"
#define NAME_UNSAMPLED "[unsampled]"
#define NAME_DAMAGED "[damaged]"
#define NAME_GUEST "[guest]"
#define NAME_UNKNOWN "[unknown]"
#define NAME_KERNEL "[kernel]"

/* Recordings store the values of these enums: add new ones at the end. */
enum binary_kind {
	BINARY_FILE, /* offsets are file offsets */
	BINARY_KERNEL, /* with its modules and BPF programs; offsets are run-time addresses */
	BINARY_VDSO,
	BINARY_ANONYMOUS, /* JIT code; offsets are run-time addresses */
	BINARY_FOREIGN, /* from another system; offsets count from its load address */
	BINARY_ABC, /* ArkCompiler's bytecode; offsets are those of methods, and the id is a checksum */
	BINARY_KIND_COUNT
};

enum frame_kind {
	FRAME_PC, /* interrupted here */
	FRAME_RETURN, /* a return address: look it up one byte earlier */
	FRAME_NAME, /* only a symbol, with no address */
	FRAME_KIND_COUNT
};

struct binary {
	/* Its identity. */
	enum binary_kind kind;
	uint32_t path;
	struct build_id build_id;
	uint32_t instance; /* keeps apart binaries that are alike, such as by JIT code's pid */

	bool id_is_hash; /* the file has no build id, so this is a hash of its content */
	uint8_t runtimes; /* anonymous code: the mask of those (runtime.h) that its process has */
	uint64_t address_bias; /* offset + bias is the address shown: link-time, if known */
};

#define SYMBOL_START_UNKNOWN UINT64_MAX

struct symbol {
	uint32_t binary;
	uint32_t name; /* as the binary or the input has it: not demangled */
	uint32_t file; /* of a static function, where known: keeps namesakes apart */
	bool synthetic; /* a stand-in such as "libc.so.6+0x1234", to be replaced by a real name */
	uint64_t start; /* an offset, as in a frame */
};

struct frame {
	uint64_t offset; /* with no binary, the run-time address */
	uint32_t binary;
	uint32_t symbol; /* 0 until it is named */
	uint32_t file; /* with the line: only where the input itself gives them */
	uint32_t line : 30;
	uint32_t kind : 2;
};

/* A stack is its innermost frame and the stack of its callers. A parent's id is the smaller. */
struct stack_node {
	uint32_t parent;
	uint32_t frame;
	uint32_t depth : 31;
	uint32_t has_sibling : 1; /* private */
};

struct code {
	enum arch arch;
	struct strings *strings; /* borrowed: holds the names and paths */
	vec_of(struct binary) binaries;
	vec_of(struct symbol) symbols;
	vec_of(struct frame) frames;
	vec_of(struct stack_node) stacks;

	/* Private. */
	struct map binary_ids, symbol_ids, frame_ids, stack_ids;
	id_vec recent_children; /* by stack */
};

void code_init(struct code *code, struct strings *strings);
void code_fini(struct code *code);

static inline uint32_t code_string(struct code *code, const char *text)
{
	return strings_intern(code->strings, text);
}

static inline const char *code_text(const struct code *code, uint32_t string)
{
	return strings_text(code->strings, string);
}

/* Each returns the id of the entry with that identity, adding a copy if there is none. */
uint32_t code_binary(struct code *code, const struct binary *binary);
uint32_t code_symbol(struct code *code, const struct symbol *symbol);

/* A frame's identity is its binary, offset and kind, and also its symbol if one is given. */
uint32_t code_frame(struct code *code, const struct frame *frame);

/* The FRAME_NAME frame for the string @name, such as "[truncated]". @binary may be 0. */
uint32_t code_named_frame(struct code *code, uint32_t binary, uint32_t name);

/* The stack of one such frame, in no binary. */
uint32_t code_named_stack(struct code *code, const char *name);

/* What a report calls a binary: its base name, or "[kernel]". NULL for binary 0. */
const char *code_module_name(const struct code *code, uint32_t binary);

uint32_t code_stack_lookup(struct code *code, uint32_t parent, uint32_t frame);

/* The stack of @frame called from @parent, which is 0 for an outermost frame. */
static inline uint32_t code_stack_push(struct code *code, uint32_t parent, uint32_t frame)
{
	/* Successive samples share most of their callers, so the last answer is usually right. */
	uint32_t child = code->recent_children.items[parent];

	if (likely(child && code->stacks.items[child].frame == frame))
		return child;
	return code_stack_lookup(code, parent, frame);
}

/* Push @count @frames, which are innermost first. @stacks gets each result, outermost first. */
uint32_t code_stack_push_all(struct code *code, uint32_t parent, const uint32_t *frames,
			     size_t count, uint32_t *stacks);

/* code_stack_push() if there is one already; else 0. It changes nothing, so threads may share it. */
static inline uint32_t code_stack_find(const struct code *code, uint32_t parent, uint32_t frame)
{
	uint32_t child = code->recent_children.items[parent];

	if (!child || code->stacks.items[child].frame == frame)
		return child;
	return map_get(&code->stack_ids, pair_key(parent, frame));
}

static inline uint32_t code_leaf(const struct code *code, uint32_t stack)
{
	return code->stacks.items[stack].frame;
}

/* The address to show for a frame that has one. */
static inline uint64_t code_frame_address(const struct code *code, uint32_t frame)
{
	const struct frame *entry = &code->frames.items[frame];

	return entry->offset + code->binaries.items[entry->binary].address_bias;
}

static inline bool code_frame_in_kernel(const struct code *code, uint32_t frame)
{
	return code->binaries.items[code->frames.items[frame].binary].kind == BINARY_KERNEL;
}

/* Whether the frame @id is in generated code and has a stand-in name, which a late one may replace. */
static inline bool code_frame_awaits_name(const struct code *code, uint32_t id)
{
	const struct frame *frame = &code->frames.items[id];

	return code->binaries.items[frame->binary].kind == BINARY_ANONYMOUS &&
	       code->symbols.items[frame->symbol].synthetic;
}

#endif
