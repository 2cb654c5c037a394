/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_FLAME_H
#define ANALYSE_VIEWS_FLAME_H

/* The stacks of one or two profiles as a tree of names, outermost first, with inlined calls. */

#include "analyse/views/measure.h"

#define FLAME_ROOT 0

enum flame_threads {
	THREADS_MERGE,
	THREADS_LABEL, /* the root's children are "COMM-PID/TID" */
	THREADS_SPLIT /* they are "PID-TID", which is safe as a file's name */
};

struct flame_options {
	enum flame_threads threads;
	bool states; /* "[on-cpu]" and "[off-cpu]" come next */
	bool wakers; /* a wait's stack goes on with its waker's name, and that one's stack, innermost first */
	bool by_name; /* namesakes are one frame, whatever their module and inlining */
	bool by_function; /* namesakes are apart if they are two functions, as in a report */
	bool differential; /* leaves out ids, which two recordings do not share */
};

/* Texts are ids in the tree's own strings. */
struct flame_frame {
	uint32_t name;
	uint32_t module;
	bool inlined;
	uint32_t function; /* only if ->by_function; 0 for a label such as "[on-cpu]" */
};

struct flame_node {
	uint32_t parent;
	uint32_t frame;
	uint32_t depth;
	uint32_t first_child; /* by name; 0 for none, like the next */
	uint32_t next_sibling;
};

struct flame {
	struct flame_options options;
	size_t column_count;
	struct strings strings;
	vec_of(struct flame_frame) frames;
	vec_of(struct flame_node) nodes;

	/* Private. */
	u64_vec values;
	struct map frame_ids;
	struct map node_ids; /* by parent and frame; a first child need not be in it */
};

void flame_init(struct flame *flame, const struct flame_options *options, size_t column_count);
void flame_fini(struct flame *flame);

/* Add @count measures of one profile, to the columns from @first_column on. Fails past a cap. */
int flame_add(struct flame *flame, const struct measure *measures, size_t count,
	      size_t first_column, struct error *err);

/* A part of a measure, and its label under ->states. */
struct flame_state {
	const char *label;
	uint64_t (*value)(const struct measure *measure, size_t entry);
};

enum {
	STATE_ON_CPU,
	STATE_OFF_CPU,
	STATE_UNKNOWN,
	STATE_COUNT
};

extern const struct flame_state flame_states[STATE_COUNT];

/* Where a stack ends, when it hangs from the node @top. */
struct stack_place {
	uint32_t top;
	uint32_t node; /* the id plus one */
};

/* Adds one profile's stacks to a tree, for a caller that keeps the values itself. */
struct flame_adder {
	struct flame *flame;
	const struct profile *profile;
	const id_vec *identities; /* by function: what its frames call it; NULL for its own id */

	/* Private. */
	struct functions *functions;
	size_t first_node;
	id_vec frame_of_function; /* two places a function: called, and inlined */
	id_vec node_of_thread;
	vec_of(struct stack_place) first_places; /* by stack: most hang from only one node */
	struct map other_places; /* by that node and the stack; as ->node */
	size_t place_count;
	id_vec pending;
};

void flame_adder_init(struct flame_adder *adder, struct flame *flame,
		      const struct profile *profile);
void flame_adder_fini(struct flame_adder *adder);

/* The node where @owner's stack ends, and the frame of @function. Each is added if need be. */
uint32_t flame_adder_node(struct flame_adder *adder, const struct owner *owner, size_t state);
uint32_t flame_adder_frame(struct flame_adder *adder, uint32_t function, bool inlined);

/* Fails once it has added more than the cap. */
int flame_adder_check(const struct flame_adder *adder, struct error *err);

/* The frame that is like @frame, but not inlined. */
uint32_t flame_called_frame(struct flame *flame, uint32_t frame);

/* The frame of a name that is no function's. */
uint32_t flame_label(struct flame *flame, const char *label);

/* Call it once, after the last flame_add() and before what follows. */
void flame_finish(struct flame *flame);

/* With all that the node calls, and without. */
static inline uint64_t flame_value(const struct flame *flame, uint32_t node, size_t column)
{
	return flame->values.items[node * flame->column_count + column];
}

uint64_t flame_self_value(const struct flame *flame, uint32_t node, size_t column);

/* The node after @node in a preorder walk from @top, or 0. Without @descend it skips callees. */
uint32_t flame_next(const struct flame *flame, uint32_t top, uint32_t node, bool descend);

static inline const struct flame_frame *flame_frame(const struct flame *flame, uint32_t node)
{
	return &flame->frames.items[flame->nodes.items[node].frame];
}

static inline const char *flame_name(const struct flame *flame, uint32_t node)
{
	return strings_text(&flame->strings, flame_frame(flame, node)->name);
}

#endif
