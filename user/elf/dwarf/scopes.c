// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/scopes.h"

#include <dwarf.h>

#include "util/sorted.h"

#define MAX_NESTING 1024

void scopes_add(scope_vec *scopes, Dwarf_Die *die, uint64_t unit_base, uint32_t depth,
		uint32_t item)
{
	struct scope scope = { .die = *die, .depth = depth, .item = item };
	Dwarf_Addr base = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &scope.start, &scope.end)) > 0;) {
		/* libdw counted the first range from 0. It takes the others' base from us. */
		if (unit_base && !base && dwarf_hasattr(die, DW_AT_ranges)) {
			base = unit_base;
			scope.start += base;
			scope.end += base;
		}
		if (scope.start > 1 && scope.start < scope.end)
			vec_push(scopes, scope);
	}
}

static bool may_hold_functions(int tag, bool thorough)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
		return thorough;
	default:
		return false;
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING. */
static void add_functions(struct unit_scopes *scopes, Dwarf_Die *parent, bool thorough, int nesting)
{
	Dwarf_Die die;

	if (nesting > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
			scopes_add(&scopes->functions, &die, scopes->base, 0, 0);
		if (may_hold_functions(tag, thorough))
			add_functions(scopes, &die, thorough, nesting + 1);
	} while (!dwarf_siblingof(&die, &die));
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING. */
static void add_calls(scope_vec *calls, Dwarf_Die *parent, uint64_t base, uint32_t depth,
		      int nesting)
{
	Dwarf_Die die;

	if (nesting > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine) {
			scopes_add(calls, &die, base, depth, 0);
			add_calls(calls, &die, base, depth + 1, nesting + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			add_calls(calls, &die, base, depth, nesting + 1);
		}
	} while (!dwarf_siblingof(&die, &die));
}

/* Methods of local classes, lambdas and nested functions take a second, slower pass to find. */
static struct scope *find_function(struct unit_scopes *scopes, Dwarf_Die *unit, uint64_t address)
{
	for (;;) {
		struct scope *function = last_starting_by(&scopes->functions, address);

		if (function && address < function->end)
			return function;
		if (scopes->passes == 2)
			return NULL;
		scopes->functions.count = 0;
		add_functions(scopes, unit, scopes->passes++, 0);
		vec_sort(&scopes->functions, compare_starts);
	}
}

void unit_scopes_find(struct unit_scopes *scopes, Dwarf_Die *unit, uint64_t address, die_vec *out)
{
	struct scope *function = find_function(scopes, unit, address);

	out->count = 0;
	if (!function)
		return;
	if (!function->item) {
		add_calls(vec_add(&scopes->calls), &function->die, scopes->base, 0, 0);
		function->item = scopes->calls.count;
	}
	vec_push(out, function->die);
	/* They are in the order of the tree, so each match is inside the one before it. */
	vec_for_each(call, &scopes->calls.items[function->item - 1]) {
		if (address - call->start < call->end - call->start &&
		    call->depth + 1 >= out->count)
			vec_push(out, call->die);
	}
}

void unit_scopes_fini(struct unit_scopes *scopes)
{
	vec_for_each(calls, &scopes->calls)
		vec_fini(calls);
	vec_fini(&scopes->calls);
	vec_fini(&scopes->functions);
}
