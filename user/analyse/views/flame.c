// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/flame.h"

#include "analyse/views/expansion.h"
#include "util/alloc.h"
#include "util/scope.h"

const struct flame_state flame_states[STATE_COUNT] = {
	[STATE_ON_CPU] = { "[on-cpu]", measure_on_cpu },
	[STATE_OFF_CPU] = { "[off-cpu]", measure_off_cpu },
	[STATE_UNKNOWN] = { "[unknown state]", measure_stateless },
};

static uint32_t intern_frame(struct flame *flame, struct flame_frame frame)
{
	bool by_name = flame->options.by_name;
	uint64_t key = frame.function ?
			       pair_key(0, 2 * frame.function + (frame.inlined && !by_name)) :
			       pair_key(frame.name, by_name ? 0 : 2 * frame.module + frame.inlined);
	uint32_t id = map_number(&flame->frame_ids, key);

	if (id == flame->frames.count)
		vec_push(&flame->frames, frame);
	flame->frames.items[id].inlined &= frame.inlined;
	return id;
}

static uint32_t intern_name(struct flame *flame, const char *name)
{
	return strings_intern(&flame->strings, *name ? name : NAME_UNKNOWN);
}

uint32_t flame_label(struct flame *flame, const char *label)
{
	return intern_frame(flame, (struct flame_frame){ .name = intern_name(flame, label) });
}

uint32_t flame_called_frame(struct flame *flame, uint32_t frame)
{
	struct flame_frame called = flame->frames.items[frame];

	if (!called.inlined || flame->options.by_name)
		return frame;
	called.inlined = false;
	return intern_frame(flame, called);
}

static uint32_t child_node(struct flame *flame, uint32_t parent, uint32_t frame)
{
	struct flame_node *above = &flame->nodes.items[parent];
	struct flame_node node = { .parent = parent, .frame = frame, .depth = above->depth + 1 };
	uint32_t first = above->first_child, id;

	if (first && flame->nodes.items[first].frame == frame)
		return first;
	id = first ? map_get(&flame->node_ids, pair_key(parent, frame)) : 0;
	if (id)
		return id;
	id = flame->nodes.count;
	if (first) {
		map_set(&flame->node_ids, pair_key(parent, frame), id);
		node.next_sibling = flame->nodes.items[first].next_sibling;
		flame->nodes.items[first].next_sibling = id;
	} else {
		above->first_child = id;
	}
	vec_push(&flame->nodes, node);
	vec_extend(&flame->values, flame->nodes.count * flame->column_count);
	return id;
}

static uint32_t labelled_child(struct flame *flame, uint32_t parent, const char *label)
{
	return child_node(flame, parent, flame_label(flame, label));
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

	if (options->threads == THREADS_SPLIT)
		return id ? alloc_printf("%d-%d", MAX(thread->pid, 0), thread->tid) :
			    alloc_string("unknown");
	if (options->differential || !id)
		return alloc_string(comm);
	return alloc_printf("%s-%d/%d", comm, thread->pid, thread->tid);
}

static uint32_t thread_node(struct flame_adder *adder, uint32_t thread)
{
	uint32_t *node = vec_slot(&adder->node_of_thread, thread);

	if (!*node && adder->flame->options.threads != THREADS_MERGE) {
		auto_free char *label =
			thread_label(&adder->flame->options, adder->functions->catalog, thread);

		*node = labelled_child(adder->flame, FLAME_ROOT, label);
	}
	return *node;
}

uint32_t flame_adder_frame(struct flame_adder *adder, uint32_t function, bool inlined)
{
	uint32_t *known = vec_slot(&adder->frame_of_function, 2 * function + inlined);
	struct flame *flame = adder->flame;
	struct flame_frame frame = { .inlined = inlined };

	if (*known)
		return *known;
	frame.name = intern_name(flame, function_name(adder->functions, function));
	frame.module =
		strings_intern(&flame->strings, function_module(adder->functions, function) ?: "");
	/* A function that was first met after the matching has no identity, and goes by its name. */
	if (flame->options.by_function && !adder->identities)
		frame.function = function;
	else if (flame->options.by_function && function < adder->identities->count)
		frame.function = adder->identities->items[function];
	return *known = intern_frame(flame, frame);
}

static uint32_t descend_frame(struct flame_adder *adder, uint32_t node, uint32_t code_frame,
			      bool outwards)
{
	struct functions *functions = adder->functions;
	const uint32_t *chain;
	size_t count = functions_at(functions, code_frame, &chain);

	for (size_t step = 0; step < count; step++) {
		size_t i = outwards ? step : count - 1 - step;

		node = child_node(adder->flame, node,
				  flame_adder_frame(adder, chain[i], i + 1 < count));
	}
	return node;
}

static uint32_t known_place(const struct flame_adder *adder, uint32_t top, uint32_t stack)
{
	const struct stack_place *first = &adder->first_places.items[stack];

	return first->top == top || !first->node ?
		       first->node :
		       map_get(&adder->other_places, pair_key(top, stack));
}

static void add_place(struct flame_adder *adder, uint32_t stack, struct stack_place place)
{
	if (adder->first_places.items[stack].node)
		map_set(&adder->other_places, pair_key(place.top, stack), place.node);
	else
		adder->first_places.items[stack] = place;
	adder->place_count++;
}

/* Stacks share their callers, so only the part that is new is walked. */
static uint32_t stack_node(struct flame_adder *adder, uint32_t top, uint32_t stack)
{
	const struct code *code = &adder->functions->catalog->code;
	uint32_t known = 0, node;

	vec_extend(&adder->first_places, code->stacks.count);
	while (stack && !(known = known_place(adder, top, stack))) {
		vec_push(&adder->pending, stack);
		stack = code->stacks.items[stack].parent;
	}
	node = known ? known - 1 : top;
	while (adder->pending.count) {
		stack = adder->pending.items[--adder->pending.count];
		node = descend_frame(adder, node, code_leaf(code, stack), false);
		add_place(adder, stack, (struct stack_place){ top, node + 1 });
	}
	return node != top ? node : labelled_child(adder->flame, top, NAME_UNKNOWN);
}

uint32_t flame_adder_node(struct flame_adder *adder, const struct owner *owner, size_t state)
{
	const struct code *code = &adder->functions->catalog->code;
	struct flame *flame = adder->flame;
	uint32_t node = thread_node(adder, owner->thread);

	if (flame->options.states)
		node = labelled_child(flame, node, flame_states[state].label);
	node = stack_node(adder, node, owner->stack);
	for (uint32_t stack = owner->waker;
	     stack && flame->nodes.items[node].depth < MAX_STACK_DEPTH;
	     stack = code->stacks.items[stack].parent)
		node = descend_frame(adder, node, code_leaf(code, stack), true);
	return node;
}

void flame_adder_init(struct flame_adder *adder, struct flame *flame, const struct profile *profile)
{
	*adder = (struct flame_adder){ flame, profile, .functions = profile->functions,
				       .first_node = flame->nodes.count };
}

void flame_adder_fini(struct flame_adder *adder)
{
	vec_fini(&adder->frame_of_function);
	vec_fini(&adder->node_of_thread);
	vec_fini(&adder->pending);
	vec_fini(&adder->first_places);
	map_fini(&adder->other_places);
}

int flame_adder_check(const struct flame_adder *adder, struct error *err)
{
	return expansion_check(
		adder->profile, EXPANSION_ROWS,
		MAX(adder->flame->nodes.count - adder->first_node, adder->place_count), err);
}

static void add_measure(struct flame_adder *adder, const struct measure *measure, size_t entry,
			size_t column)
{
	struct flame *flame = adder->flame;

	for (size_t state = 0; state < STATE_COUNT; state++) {
		uint64_t value = flame_states[state].value(measure, entry);
		uint32_t node;

		if (!value)
			continue;
		node = flame_adder_node(adder, &adder->profile->entries.items[entry].owner, state);
		flame->values.items[node * flame->column_count + column] += value;
	}
}

int flame_add(struct flame *flame, const struct measure *measures, size_t count,
	      size_t first_column, struct error *err)
{
	const struct profile *profile = measures[0].profile;
	scoped(flame_adder_fini) struct flame_adder adder;
	uint64_t bytes = 0;

	flame_adder_init(&adder, flame, profile);
	for (size_t entry = 0; entry < profile->entries.count; entry++) {
		for (size_t i = 0; i < count; i++)
			add_measure(&adder, &measures[i], entry, first_column + i);
		if (flame_adder_check(&adder, err) < 0)
			return error_result(err);
	}
	for (size_t node = adder.first_node; node < flame->nodes.count; node++) {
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

	return strcmp(flame_name(flame, a), flame_name(flame, b)) ?: ORDER(a, b);
}

static void sort_children(struct flame *flame, uint32_t parent, id_vec *children)
{
	struct flame_node *nodes = flame->nodes.items;
	uint32_t *link = &nodes[parent].first_child;

	children->count = 0;
	for (uint32_t child = *link; child; child = nodes[child].next_sibling)
		vec_push(children, child);
	if (children->count < 2)
		return;
	qsort_r(children->items, children->count, sizeof(uint32_t), compare_siblings, flame);
	/* Nodes may still be looked up, so one that stops being first goes into the map. */
	if (*link != children->items[0])
		map_set(&flame->node_ids, pair_key(parent, nodes[*link].frame), *link);
	vec_for_each(child, children) {
		*link = *child;
		link = &nodes[*child].next_sibling;
	}
	*link = 0;
}

void flame_finish(struct flame *flame)
{
	size_t columns = flame->column_count;
	const struct flame_node *nodes = flame->nodes.items;
	uint64_t *values = flame->values.items;
	auto_vec id_vec children = { 0 };

	/* A parent's id is the smaller, so going down the ids meets callees first. */
	for (size_t node = flame->nodes.count - 1; node; node--) {
		for (size_t i = 0; i < columns; i++)
			values[nodes[node].parent * columns + i] += values[node * columns + i];
	}
	for (uint32_t node = 0; node < flame->nodes.count; node++)
		sort_children(flame, node, &children);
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
