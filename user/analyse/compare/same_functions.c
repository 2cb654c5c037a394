// SPDX-License-Identifier: GPL-2.0-or-later
/* Matching two profiles' functions, though they were rebuilt, cloned or put in another binary. */
#include <ctype.h>

#include "analyse/compare/matching.h"
#include "elf/symbols/demangle.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

struct candidate {
	const char *name;
	const char *module;
	const char *file; /* "" when unknown */
	enum side side;
	uint32_t function;
	bool is_clone;
	bool is_taken; /* merged into another, or matched */
};

typedef vec_of(struct candidate) candidate_vec;

/* From the strictest to the loosest. */
enum likeness {
	SAME_PLACE,
	SAME_MODULE,
	SAME_FILE,
	SAME_NAME,
	LIKENESS_COUNT
};

/* True for what is left of "parse.isra.0.cold" from either dot on. */
static bool is_compiler_suffix(const char *text)
{
	static const char *const words[] = { ".isra", ".constprop", ".part",	   ".cold",
					     ".llvm", ".lto_priv",  ".localalias", ".__uniq" };

	while (*text) {
		size_t length = 1 + strcspn(text + 1, ".");
		bool known = false;

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			known |= strlen(words[i]) == length && !strncmp(text, words[i], length);
		if (!known)
			return false;
		text += length;
		if (*text == '.' && isxdigit((unsigned char)text[1]) &&
		    !islower((unsigned char)text[1]))
			text += 1 + strspn(text + 1, "0123456789ABCDEF");
	}
	return true;
}

/* The name of the function that @symbol is a clone or a part of, to be freed; or NULL. */
static char *original_name(const char *symbol)
{
	for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		if (dot > symbol && is_compiler_suffix(dot)) {
			auto_free char *stem = alloc_printf("%.*s", (int)(dot - symbol), symbol);
			char *readable = demangle(stem);

			return readable ? readable : take_pointer(&stem);
		}
	}
	return NULL;
}

static bool has_same_binary(const struct catalog *own, uint32_t binary, const struct catalog *other)
{
	const struct build_id *id = &own->code.binaries.items[binary].build_id;

	for (size_t i = 1; id->size && i < other->code.binaries.count; i++) {
		if (build_id_equal(id, &other->code.binaries.items[i].build_id) &&
		    !strcmp(code_module_name(&own->code, binary),
			    code_module_name(&other->code, i)))
			return true;
	}
	return false;
}

/* Gives the function the name that it is compared by. */
static struct candidate name_candidate(const struct matching *matching, enum side side, uint32_t id)
{
	struct catalog *catalog = matching->profiles[side]->catalog;
	struct function *function = &matching->profiles[side]->functions->all.items[id];
	struct symbol symbol = catalog->code.symbols.items[function->symbol];
	auto_free char *original = original_name(catalog_text(catalog, symbol.name));

	/* A stand-in is named after its offset, which means nothing in another build. */
	if (symbol.synthetic &&
	    !has_same_binary(catalog, symbol.binary, matching->profiles[!side]->catalog))
		function->name = catalog_string(catalog, NAME_UNKNOWN);
	else if (original)
		function->name = catalog_string(catalog, original);
	return (struct candidate){ .name = catalog_text(catalog, function->name),
				   .module = catalog_text(catalog, function->module),
				   .file = catalog_text(catalog, function->file),
				   .side = side,
				   .function = id,
				   .is_clone = original };
}

static void look_up_functions(const struct profile *profile)
{
	const struct code *code = &profile->catalog->code;
	auto_free bool *seen = alloc_zeroed(code->stacks.count, sizeof(*seen));
	const uint32_t *chain;

	vec_for_each(entry, &profile->entries) {
		for (uint32_t stack = entry->owner.stack; stack && !seen[stack];
		     stack = code->stacks.items[stack].parent) {
			seen[stack] = true;
			if (profile->options.stacks)
				functions_at(profile->functions, code_leaf(code, stack), &chain);
			else
				functions_of_frame(profile->functions, code_leaf(code, stack));
		}
	}
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = strcmp(a->name, b->name) ?: ORDER(a->side, b->side);

	order = order ?: strcmp(a->module, b->module);
	order = order ?: strcmp(a->file, b->file);
	return order ?: ORDER(a->is_clone, b->is_clone);
}

static bool is_same_module(const struct candidate *a, const struct candidate *b)
{
	return a->side == b->side && !strcmp(a->name, b->name) && !strcmp(a->module, b->module);
}

/*
 * Leaves one of the sorted @candidates for each function. A clone is always a local symbol and has
 * a file; if no function of that file claims it, it belongs to the global one, which has none.
 */
static void merge_clones(candidate_vec *candidates, uint32_t *into[SIDE_COUNT])
{
	const struct candidate *global = NULL, *last = NULL;
	size_t kept = 0;

	vec_for_each(candidate, candidates) {
		const struct candidate *owner = NULL;

		if (last && is_same_module(last, candidate) && !strcmp(last->file, candidate->file))
			owner = last;
		else if (global && is_same_module(global, candidate) && candidate->is_clone)
			owner = global;
		if (!owner) {
			candidates->items[kept] = *candidate;
			owner = last = &candidates->items[kept++];
			global = *last->file ? global : last;
		}
		into[candidate->side][candidate->function] = owner->function;
	}
	candidates->count = kept;
}

static bool are_alike(const struct candidate *a, const struct candidate *b, enum likeness likeness)
{
	bool same_module = !strcmp(a->module, b->module);
	bool same_file = !strcmp(file_base_name(a->file), file_base_name(b->file));

	if (a->side == b->side || a->is_taken || b->is_taken ||
	    !strcmp(a->module, NAME_KERNEL) != !strcmp(b->module, NAME_KERNEL))
		return false;
	if (likeness == SAME_PLACE)
		return same_module && !strcmp(a->file, b->file);
	if (likeness == SAME_MODULE)
		return same_module && (same_file || !*a->file || !*b->file);
	/* A program built from another source file usually has another name too. */
	return !same_module && (same_file || likeness == SAME_NAME);
}

static struct candidate *only_alike(struct candidate *group, size_t count,
				    const struct candidate *wanted, enum likeness likeness)
{
	struct candidate *found = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!are_alike(wanted, &group[i], likeness))
			continue;
		if (found)
			return NULL;
		found = &group[i];
	}
	return found;
}

/* Namesakes match only where there is no choice. */
static void match_namesakes(struct matching *matching, struct candidate *group, size_t count)
{
	for (int likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
		for (struct candidate *a = group; a < group + count && a->side == SIDE_BASE; a++) {
			struct candidate *b = only_alike(group, count, a, likeness);

			if (!b || only_alike(group, count, b, likeness) != a)
				continue;
			a->is_taken = b->is_taken = true;
			matching->function_ids[SIDE_NEW].items[b->function] =
				matching->function_ids[SIDE_BASE].items[a->function];
		}
	}
}

void matching_match_functions(struct matching *matching)
{
	auto_vec candidate_vec candidates = { 0 };
	uint32_t *into[SIDE_COUNT];

	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct functions *functions = matching->profiles[side]->functions;

		look_up_functions(matching->profiles[side]);
		into[side] = alloc_zeroed(functions->all.count, sizeof(*into[side]));
		vec_push(&matching->function_ids[side], 0);
		for (uint32_t id = 1; id < functions->all.count; id++) {
			vec_push(&candidates, name_candidate(matching, side, id));
			vec_push(&matching->function_ids[side], candidates.count);
		}
	}
	vec_sort(&candidates, compare_candidates);
	merge_clones(&candidates, into);
	for (int side = 0; side < SIDE_COUNT; side++) {
		functions_merge(matching->profiles[side]->functions, into[side]);
		free(into[side]);
	}
	for (size_t start = 0, end = 0; start < candidates.count; start = end) {
		while (end < candidates.count &&
		       !strcmp(candidates.items[end].name, candidates.items[start].name))
			end++;
		match_namesakes(matching, &candidates.items[start], end - start);
	}
}
