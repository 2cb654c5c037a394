// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/same_folded.h"

#include "elf/symbols/folded.h"
#include "util/alloc.h"
#include "util/scope.h"

/* One name in one module. */
struct folded_name {
	uint32_t parent; /* towards the root of its group */
	uint32_t name;
	bool is_folded[SIDE_COUNT];
	struct strings group; /* in a root: the names of all its members */
	char *label; /* in a root */
};

struct groups {
	struct profile *const *profiles;
	struct strings texts;
	struct map module_sides; /* by a module's name: a bit for each side that has it */
	struct map ids; /* by module and name */
	vec_of(struct folded_name) members;
};

static uint32_t module_of(struct groups *groups, enum side side, uint32_t function)
{
	return strings_intern(&groups->texts,
			      function_module(groups->profiles[side]->functions, function) ?: "");
}

/* A module that only one side has may be the other's under a new name. */
static uint64_t key_of(struct groups *groups, enum side side, uint32_t function, const char *name)
{
	uint32_t module = module_of(groups, side, function);
	bool is_shared = map_get(&groups->module_sides, module) == (1 << SIDE_COUNT) - 1;

	return pair_key(is_shared ? module : 0, strings_intern(&groups->texts, name));
}

static uint32_t root_of(struct groups *groups, uint32_t id)
{
	struct folded_name *members = groups->members.items;

	while (members[id].parent != id)
		id = members[id].parent = members[members[id].parent].parent;
	return id;
}

/* Join the names of a folded @function. Returns one of their members, or 0 if it is not folded. */
static uint32_t add_function(struct groups *groups, enum side side, uint32_t function)
{
	scoped(strings_fini) struct strings names = { 0 };
	uint32_t first = 0;

	function_folded_names(groups->profiles[side]->functions, function, &names);
	vec_for_each(name, &names.texts) {
		uint64_t key = key_of(groups, side, function, *name);
		uint32_t id = map_number(&groups->ids, key);
		struct folded_name *member = vec_slot(&groups->members, id);

		member->parent = member->parent ?: id;
		member->name = (uint32_t)key;
		member->is_folded[side] = true;
		first = first ?: id;
		groups->members.items[root_of(groups, id)].parent = root_of(groups, first);
	}
	return first;
}

static void rename_function(struct groups *groups, enum side side, uint32_t id, uint32_t member)
{
	struct functions *functions = groups->profiles[side]->functions;
	struct folded_name *root;

	if (!member) {
		member = map_get(&groups->ids,
				 key_of(groups, side, id, function_name(functions, id)));
		/* If its own side folded that name, this is a namesake or an inlined copy. */
		if (!member || groups->members.items[member].is_folded[side])
			return;
	}
	root = &groups->members.items[root_of(groups, member)];
	root->label = root->label ?: folded_label(&root->group);
	functions->all.items[id].name = catalog_string(functions->catalog, root->label);
	functions->all.items[id].file = 0;
}

void folded_rename(struct profile *const profiles[SIDE_COUNT])
{
	struct groups groups = { .profiles = profiles };
	id_vec members[SIDE_COUNT] = { 0 }; /* by function */

	for (int side = 0; side < SIDE_COUNT; side++) {
		for (uint32_t id = 1; id < profiles[side]->functions->all.count; id++) {
			uint32_t module = module_of(&groups, side, id);

			map_set(&groups.module_sides, module,
				map_get(&groups.module_sides, module) | 1U << side);
		}
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		for (uint32_t id = 1; id < profiles[side]->functions->all.count; id++)
			*vec_slot(&members[side], id) = add_function(&groups, side, id);
	}
	for (uint32_t id = 1; id < groups.members.count; id++)
		strings_intern(&groups.members.items[root_of(&groups, id)].group,
			       strings_text(&groups.texts, groups.members.items[id].name));
	for (int side = 0; side < SIDE_COUNT; side++) {
		for (uint32_t id = 1; groups.members.count && id < members[side].count; id++)
			rename_function(&groups, side, id, members[side].items[id]);
		vec_fini(&members[side]);
	}
	vec_for_each(member, &groups.members) {
		strings_fini(&member->group);
		free(member->label);
	}
	vec_fini(&groups.members);
	map_fini(&groups.ids);
	map_fini(&groups.module_sides);
	strings_fini(&groups.texts);
}
