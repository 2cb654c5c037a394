// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A treap: ordered by address, and balanced by giving each node a pseudo-random priority. Nodes are
 * counted references; a change copies those on its path that another tree shares.
 */
#include "model/address_space.h"

#include "util/alloc.h"
#include "util/map.h"
#include "util/vec.h"

struct area_node {
	struct area area;
	struct area_node *below;
	struct area_node *above;
	uint32_t priority;
	uint32_t references;
};

static struct area_node *node_new(const struct area *area)
{
	struct area_node *node = alloc_one(struct area_node);

	node->area = *area;
	node->priority = hash_mix(hash_mix(0, area->start), area->end);
	node->references = 1;
	return node;
}

static struct area_node *node_share(struct area_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void node_release(struct area_node *node)
{
	auto_vec vec_of(struct area_node *) pending = { 0 };

	for (;;) {
		while (node && !--node->references) {
			struct area_node *dead = node;

			if (dead->below)
				vec_push(&pending, dead->below);
			node = dead->above;
			free(dead);
		}
		if (!pending.count)
			return;
		node = pending.items[--pending.count];
	}
}

/* Trade a reference to @node for one to a node that may be changed. */
static struct area_node *node_own(struct area_node *node)
{
	struct area_node *copy;

	if (node->references == 1)
		return node;
	node->references--;
	copy = alloc_copy(node, sizeof(*node));
	copy->references = 1;
	node_share(copy->below);
	node_share(copy->above);
	return copy;
}

/* Consume two trees, all of @low below all of @high, and give one. */
static struct area_node *join(struct area_node *low, struct area_node *high)
{
	struct area_node *root;
	struct area_node **link = &root;

	while (low && high) {
		if (low->priority > high->priority) {
			*link = node_own(low);
			link = &(*link)->above;
			low = *link;
		} else {
			*link = node_own(high);
			link = &(*link)->below;
			high = *link;
		}
	}
	*link = low ? low : high;
	return root;
}

/* Consume @tree and give its parts on either side of @address, cutting an area that spans it. */
static void split(struct area_node *tree, uint64_t address, struct area_node **low,
		  struct area_node **high)
{
	struct area_node **high_link = high;
	struct area cut_off = { 0 };

	while (tree) {
		struct area_node *node = node_own(tree);

		if (node->area.start >= address) {
			*high_link = node;
			high_link = &node->below;
			tree = node->below;
			continue;
		}
		if (node->area.end > address) {
			cut_off = node->area;
			cut_off.start = address;
			node->area.end = address;
		}
		*low = node;
		low = &node->above;
		tree = node->above;
	}
	*low = NULL;
	*high_link = NULL;
	if (cut_off.end)
		*high = join(node_new(&cut_off), *high);
}

void address_space_map(struct address_space *space, const struct area *area)
{
	struct area_node *low, *rest, *covered, *high;

	split(space->root, area->start, &low, &rest);
	split(rest, area->end, &covered, &high);
	node_release(covered);
	space->root = join(join(low, node_new(area)), high);
}

const struct area *address_space_find(const struct address_space *space, uint64_t address)
{
	const struct area_node *node = space->root;

	while (node) {
		if (address < node->area.start)
			node = node->below;
		else if (address >= node->area.end)
			node = node->above;
		else
			return &node->area;
	}
	return NULL;
}

const struct area *address_space_before(const struct address_space *space, uint64_t address)
{
	const struct area *found = NULL;

	for (const struct area_node *node = space->root; node;) {
		if (address < node->area.start) {
			node = node->below;
		} else {
			found = &node->area;
			node = node->above;
		}
	}
	return found;
}

void address_space_copy(struct address_space *space, const struct address_space *from)
{
	struct area_node *root = node_share(from->root);

	node_release(space->root);
	space->root = root;
}

void address_space_clear(struct address_space *space)
{
	node_release(space->root);
	space->root = NULL;
}
