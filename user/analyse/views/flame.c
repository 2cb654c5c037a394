// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/flame.h"

#include "analyse/views/expansion.h"
#include "util/alloc.h"
#include "util/scope.h"

/* What flame_add() has worked out about one profile. */
struct adder {
	struct flame *flame;
	struct functions *functions;
	id_vec frame_of_function; /* two places a function: called, and inlined */
	id_vec node_of_thread;
	struct map node_of_stack; /* by the node that the stack hangs from; the id plus one */
	id_vec pending;
};

static uint32_t intern_frame(struct flame *flame, const char *name, const char *module,
			     bool inlined)
{
	struct flame_frame frame = { strings_intern(&flame->strings, *name ? name : NAME_UNKNOWN),
				     strings_intern(&flame->strings, module ? module : ""),
				     inlined };
	uint64_t key =
		pair_key(frame.name, flame->options.by_name ? 0 : 2 * frame.module + inlined);
	uint32_t id = map_number(&flame->frame_ids, key);

	if (id == flame->frames.count)
		vec_push(&flame->frames, frame);
	flame->frames.items[id].inlined &= inlined;
	return id;
}

static uint32_t child_node(struct flame *flame, uint32_t parent, uint32_t frame)
{
	uint32_t id = map_number(&flame->node_ids, pair_key(parent, frame));

	if (id == flame->nodes.count) {
		struct flame_node node = { .parent = parent,
					   .frame = frame,
					   .depth = flame->nodes.items[parent].depth + 1 };

		vec_push(&flame->nodes, node);
		vec_extend(&flame->values, flame->nodes.count * flame->column_count);
	}
	return id;
}

static uint32_t labelled_child(struct flame *flame, uint32_t parent, const char *label)
{
	return child_node(flame, parent, intern_frame(flame, label, NULL, false));
}

void flame_init(struct flame *flame, const struct flame_options *options, size_t column_count)
{
	*flame = (struct flame){ .options = *options, .column_count = column_count };
	vec_push(&flame->frames,
		 (struct flame_frame){ .name = strings_intern(&flame->strings, "all") });
	vec_extend(&flame->nodes, 1);
	vec_extend(&flame->values, column_count);
}

void flame_fini(struct flame *flame)
{
	strings_fini(&flame->strings);
	vec_fini(&flame->frames);
	vec_fini(&flame->nodes);
	vec_fini(&flame->values);
	map_fini(&flame->frame_ids);
	map_fini(&flame->node_ids);
}

static char *thread_label(const struct flame_options *options, const struct catalog *catalog,
			  uint32_t id)
{
	const struct thread *thread = &catalog->threads.items[id];
	const char *comm = thread_comm(catalog, id) ? thread_comm(catalog, id) : NAME_UNKNOWN;
	auto_free char *pid = thread->pid == PID_UNKNOWN ? NULL : alloc_printf("%d", thread->pid);

	if (options->threads == THREADS_SPLIT)
		return id ? alloc_printf("%s-%d", pid ?: "unknown", thread->tid) :
			    alloc_string("unknown");
	if (options->differential || !id)
		return alloc_string(comm);
	return alloc_printf("%s-%s/%d", comm, pid ?: "?", thread->tid);
}

static uint32_t thread_node(struct adder *adder, uint32_t thread)
{
	uint32_t *node = vec_slot(&adder->node_of_thread, thread);

	if (!*node && adder->flame->options.threads != THREADS_MERGE) {
		auto_free char *label =
			thread_label(&adder->flame->options, adder->functions->catalog, thread);

		*node = labelled_child(adder->flame, FLAME_ROOT, label);
	}
	return *node;
}

static uint32_t descend_frame(struct adder *adder, uint32_t node, uint32_t code_frame,
			      bool outwards)
{
	struct functions *functions = adder->functions;
	const uint32_t *chain;
	size_t count = functions_at(functions, code_frame, &chain);

	for (size_t step = 0; step < count; step++) {
		size_t i = outwards ? step : count - 1 - step;
		bool inlined = i + 1 < count;
		uint32_t *frame = vec_slot(&adder->frame_of_function, 2 * chain[i] + inlined);

		if (!*frame)
			*frame = intern_frame(adder->flame, function_name(functions, chain[i]),
					      function_module(functions, chain[i]), inlined);
		node = child_node(adder->flame, node, *frame);
	}
	return node;
}

/* Stacks share their callers, so only the part that is new is walked. */
static uint32_t stack_node(struct adder *adder, uint32_t top, uint32_t stack)
{
	const struct code *code = &adder->functions->catalog->code;
	uint32_t known = 0, node;

	while (stack && !(known = map_get(&adder->node_of_stack, pair_key(top, stack)))) {
		vec_push(&adder->pending, stack);
		stack = code->stacks.items[stack].parent;
	}
	node = known ? known - 1 : top;
	while (adder->pending.count) {
		stack = adder->pending.items[--adder->pending.count];
		node = descend_frame(adder, node, code_leaf(code, stack), false);
		map_set(&adder->node_of_stack, pair_key(top, stack), node + 1);
	}
	return node != top ? node : labelled_child(adder->flame, top, NAME_UNKNOWN);
}

static void add_value(struct adder *adder, const struct owner *owner, const char *state,
		      size_t column, uint64_t value)
{
	const struct code *code = &adder->functions->catalog->code;
	struct flame *flame = adder->flame;
	uint32_t node;

	if (!value)
		return;
	node = thread_node(adder, owner->thread);
	if (flame->options.states)
		node = labelled_child(flame, node, state);
	node = stack_node(adder, node, owner->stack);
	for (uint32_t stack = owner->waker;
	     stack && flame->nodes.items[node].depth < MAX_STACK_DEPTH;
	     stack = code->stacks.items[stack].parent)
		node = descend_frame(adder, node, code_leaf(code, stack), true);
	flame->values.items[node * flame->column_count + column] += value;
}

static void adder_fini(struct adder *adder)
{
	vec_fini(&adder->frame_of_function);
	vec_fini(&adder->node_of_thread);
	vec_fini(&adder->pending);
	map_fini(&adder->node_of_stack);
}

int flame_add(struct flame *flame, const struct measure *measures, size_t count,
	      size_t first_column, struct error *err)
{
	const struct profile *profile = measures[0].profile;
	scoped(adder_fini) struct adder adder = { .flame = flame, .functions = profile->functions };
	size_t first_node = flame->nodes.count;
	uint64_t bytes = 0;

	for (size_t entry = 0; entry < profile->entries.count; entry++) {
		const struct owner *owner = &profile->entries.items[entry].owner;

		for (size_t i = 0; i < count; i++) {
			add_value(&adder, owner, "[on-cpu]", first_column + i,
				  measure_on_cpu(&measures[i], entry));
			add_value(&adder, owner, "[off-cpu]", first_column + i,
				  measure_off_cpu(&measures[i], entry));
			add_value(&adder, owner, "[unknown state]", first_column + i,
				  measure_stateless(&measures[i], entry));
		}
		if (expansion_check(profile, EXPANSION_ROWS,
				    MAX(flame->nodes.count - first_node, adder.node_of_stack.count),
				    err) < 0)
			return error_result(err);
	}
	for (size_t node = first_node; node < flame->nodes.count; node++) {
		bytes += strlen(flame_name(flame, node));
		if (expansion_check(profile, EXPANSION_NAME_BYTES, bytes, err) < 0)
			return error_result(err);
	}
	return 0;
}

static int compare_siblings(const void *left, const void *right, void *argument)
{
	const struct flame *flame = argument;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct flame_node *nodes = flame->nodes.items;
	int order = ORDER(nodes[a].parent, nodes[b].parent) ?:
			    strcmp(flame_name(flame, a), flame_name(flame, b));

	return order ?: ORDER(a, b);
}

void flame_finish(struct flame *flame)
{
	size_t count = flame->nodes.count, columns = flame->column_count;
	auto_free uint32_t *order = alloc_zeroed(count, sizeof(*order));
	struct flame_node *nodes = flame->nodes.items;
	uint64_t *values = flame->values.items;

	/* A parent's id is the smaller, so going down the ids meets callees first. */
	for (size_t node = count - 1; node; node--) {
		order[node] = node;
		for (size_t i = 0; i < columns; i++)
			values[nodes[node].parent * columns + i] += values[node * columns + i];
	}
	qsort_r(order + 1, count - 1, sizeof(*order), compare_siblings, flame);
	for (size_t i = count - 1; i; i--) {
		struct flame_node *parent = &nodes[nodes[order[i]].parent];

		nodes[order[i]].next_sibling = parent->first_child;
		parent->first_child = order[i];
	}
}

uint64_t flame_self_value(const struct flame *flame, uint32_t node, size_t column)
{
	uint64_t value = flame_value(flame, node, column);

	for (uint32_t child = flame->nodes.items[node].first_child; child;
	     child = flame->nodes.items[child].next_sibling)
		value -= flame_value(flame, child, column);
	return value;
}

uint32_t flame_next(const struct flame *flame, uint32_t top, uint32_t node, bool descend)
{
	const struct flame_node *nodes = flame->nodes.items;

	if (descend && nodes[node].first_child)
		return nodes[node].first_child;
	while (node != top && !nodes[node].next_sibling)
		node = nodes[node].parent;
	return node == top ? 0 : nodes[node].next_sibling;
}
