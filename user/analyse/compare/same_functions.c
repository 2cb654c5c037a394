// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/same_folded.h"

#include <ctype.h>

#include "analyse/views/expansion.h"
#include "elf/symbols/demangle.h"
#include "elf/symbols/folded.h"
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

/* Steps over suffixes such as ".isra.0" and ".cold" at the start of @text. */
static const char *skip_compiler_suffixes(const char *text)
{
	static const char *const words[] = { ".isra", ".constprop", ".part",	   ".cold",
					     ".llvm", ".lto_priv",  ".localalias", ".__uniq" };

	while (*text) {
		size_t length = 1 + strcspn(text + 1, ".");
		bool known = false;

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			known |= strlen(words[i]) == length && !strncmp(text, words[i], length);
		if (!known)
			break;
		text += length;
		if (*text == '.' && isxdigit((unsigned char)text[1]) &&
		    !islower((unsigned char)text[1]))
			text += 1 + strspn(text + 1, "0123456789ABCDEF");
	}
	return text;
}

/* The name of the function that @symbol is a clone or a part of, to be freed; or NULL. */
static char *original_name(const char *symbol)
{
	for (const char *dot, *at = symbol + !!*symbol; (dot = strchr(at, '.')); at += at == dot) {
		at = skip_compiler_suffixes(dot);
		if (!*at) {
			auto_free char *stem = alloc_printf("%.*s", (int)(dot - symbol), symbol);
			char *readable = demangle(stem);

			return readable ? readable : take_pointer(&stem);
		}
	}
	return NULL;
}

/* A number that binaries share if they have one build id and name; 0 without a build id. */
static uint32_t build_number(struct strings *builds, const struct code *code, uint32_t binary)
{
	char id[BUILD_ID_TEXT_SIZE];
	auto_free char *key = NULL;

	if (!*build_id_text(&code->binaries.items[binary].build_id, id))
		return 0;
	key = alloc_printf("%s %s", id, code_module_name(code, binary));
	return strings_intern(builds, key);
}

/* Add the functions of @side, giving each the name that it is compared by. */
static void add_candidates(struct profile *const *profiles, enum side side, candidate_vec *out)
{
	struct catalog *catalog = profiles[side]->catalog;
	const struct code *other = &profiles[!side]->catalog->code;
	scoped(strings_fini) struct strings builds = { 0 };
	uint32_t other_builds;

	for (uint32_t binary = 1; binary < other->binaries.count; binary++)
		build_number(&builds, other, binary);
	other_builds = builds.texts.count;
	for (uint32_t id = 1; id < profiles[side]->functions->all.count; id++) {
		struct function *function = &profiles[side]->functions->all.items[id];
		struct symbol symbol = catalog->code.symbols.items[function->symbol];
		auto_free char *original = original_name(catalog_text(catalog, symbol.name));
		uint32_t build =
			symbol.synthetic ? build_number(&builds, &catalog->code, symbol.binary) : 0;

		/* A name such as libc.so.6+0x1234 means nothing in another build. */
		if (symbol.synthetic && (!build || build > other_builds))
			function->name = catalog_string(catalog, NAME_UNKNOWN);
		else if (original && !folded_is_name(catalog_text(catalog, function->name)))
			function->name = catalog_string(catalog, original);
		vec_push(out, (struct candidate){ catalog_text(catalog, function->name),
						  catalog_text(catalog, function->module),
						  catalog_text(catalog, function->file), side, id,
						  .is_clone = original });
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

/* Two functions of one name match only if each is the only candidate for the other. */
static void match_namesakes(id_vec *ids, struct candidate *group, size_t count)
{
	for (int likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
		for (struct candidate *a = group; a < group + count && a->side == SIDE_BASE; a++) {
			struct candidate *b = only_alike(group, count, a, likeness);

			if (!b || only_alike(group, count, b, likeness) != a)
				continue;
			a->is_taken = b->is_taken = true;
			ids[SIDE_NEW].items[b->function] = ids[SIDE_BASE].items[a->function];
		}
	}
}

int matching_find_functions(struct matching *matching, struct error *err)
{
	struct profile *const *profiles = matching->profiles;
	id_vec *ids = matching->function_ids;
	auto_vec candidate_vec candidates = { 0 };
	uint32_t *into[SIDE_COUNT];
	uint64_t pairs = 0;

	for (int side = 0; side < SIDE_COUNT; side++)
		free(profile_look_up_functions(profiles[side]));
	folded_rename(profiles);
	for (int side = 0; side < SIDE_COUNT; side++) {
		size_t count = profiles[side]->functions->all.count;

		into[side] = alloc_zeroed(count, sizeof(*into[side]));
		for (uint32_t id = 0; id < count; id++)
			vec_push(&ids[side], id ? candidates.count + id : 0);
		add_candidates(profiles, side, &candidates);
	}
	vec_sort(&candidates, compare_candidates);
	merge_clones(&candidates, into);
	for (int side = 0; side < SIDE_COUNT; side++) {
		functions_merge(profiles[side]->functions, into[side]);
		free(into[side]);
	}
	for (size_t start = 0, end = 0; start < candidates.count; start = end) {
		while (end < candidates.count &&
		       !strcmp(candidates.items[end].name, candidates.items[start].name))
			end++;
		pairs += (end - start) * (end - start);
		if (expansion_check(profiles[SIDE_NEW], EXPANSION_NAMESAKES, pairs, err) < 0)
			return error_result(err);
		match_namesakes(ids, &candidates.items[start], end - start);
	}
	return 0;
}
