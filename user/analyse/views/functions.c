// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/functions.h"

#include <fnmatch.h>

#include "elf/symbols/folded.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define CANDIDATES_SHOWN 10

void functions_init(struct functions *functions, struct catalog *catalog,
		    struct symbolizer *symbolizer)
{
	*functions = (struct functions){ .catalog = catalog, .symbolizer = symbolizer };
	vec_extend(&functions->all, 1);
	vec_extend(&functions->chains, 1);
}

void functions_fini(struct functions *functions)
{
	vec_fini(&functions->all);
	map_fini(&functions->by_name);
	map_fini(&functions->by_file);
	vec_fini(&functions->of_symbol);
	vec_fini(&functions->of_frame);
	vec_fini(&functions->chain_of_frame);
	vec_fini(&functions->chains);
	vec_fini(&functions->wait_uses);
}

static uint32_t find_or_add(struct functions *functions, struct map *map, uint64_t key,
			    const struct function *function)
{
	uint32_t id = map_get(map, key);

	if (!id) {
		id = functions->all.count;
		vec_push(&functions->all, *function);
		map_set(map, key, id);
	}
	return id;
}

static uint32_t intern_function(struct functions *functions, uint32_t symbol_id)
{
	struct catalog *catalog = functions->catalog;
	struct symbol symbol = catalog->code.symbols.items[symbol_id];
	struct function function = {
		.name = functions->symbolizer ?
				symbolizer_display_name(functions->symbolizer, symbol_id) :
				symbol.name,
		.module = catalog_string(catalog, code_module_name(&catalog->code, symbol.binary)),
		.file = symbol.file,
		.symbol = symbol_id,
	};
	uint32_t id = find_or_add(functions, &functions->by_name,
				  pair_key(function.module, function.name), &function);
	struct function *first = &functions->all.items[id];

	/* An inlined call has no start, and joins the first function of its name. */
	if (symbol.start == SYMBOL_START_UNKNOWN)
		return id;
	if (catalog->code.symbols.items[first->symbol].start == SYMBOL_START_UNKNOWN)
		*first = function;
	if (first->file == function.file)
		return id;
	first->has_namesake = function.has_namesake = true;
	return find_or_add(functions, &functions->by_file, pair_key(id, function.file), &function);
}

uint32_t functions_of_symbol(struct functions *functions, uint32_t symbol)
{
	uint32_t *known = vec_slot(&functions->of_symbol, symbol);

	if (!*known)
		*known = intern_function(functions, symbol);
	return *known;
}

static out_of_line uint32_t look_up_frame(struct functions *functions, uint32_t frame)
{
	const struct code *code = &functions->catalog->code;
	uint32_t symbol = functions->symbolizer ? symbolizer_symbol(functions->symbolizer, frame) :
						  code->frames.items[frame].symbol;
	uint32_t function = functions_of_symbol(functions, symbol);

	/* A recording may name JIT code only at the end of its run. */
	if (!code_frame_awaits_name(code, frame))
		functions->of_frame.items[frame] = function;
	return function;
}

uint32_t functions_of_frame(struct functions *functions, uint32_t frame)
{
	uint32_t known = *vec_slot(&functions->of_frame, frame);

	return likely(known) ? known : look_up_frame(functions, frame);
}

/* A chain is its length, then its functions. */
static uint32_t add_chain(struct functions *functions, uint32_t frame)
{
	uint32_t holder = functions_of_frame(functions, frame), start = functions->chains.count;
	const struct location *locations = NULL;
	auto_vec id_vec symbols = { 0 };
	size_t count = symbolizer_locations(functions->symbolizer, frame, false, &locations);

	for (size_t i = 0; i + 1 < count; i++)
		vec_push(&symbols, locations[i].symbol);
	vec_push(&functions->chains, count);
	vec_for_each(symbol, &symbols) {
		uint32_t inlined = functions_of_symbol(functions, *symbol);

		vec_push(&functions->chains, inlined);
	}
	vec_push(&functions->chains, holder);
	return start;
}

size_t functions_at(struct functions *functions, uint32_t frame, const uint32_t **out)
{
	uint32_t *start;

	if (!functions->symbolizer || !symbolizer_shows_inlined(functions->symbolizer)) {
		functions->lone_chain = functions_of_frame(functions, frame);
		*out = &functions->lone_chain;
		return 1;
	}
	start = vec_slot(&functions->chain_of_frame, frame);
	/* A chain ends in its frame's function, which changes if that is named late. */
	if (unlikely(!*start || functions->chains.items[*start + functions->chains.items[*start]] !=
					functions_of_frame(functions, frame)))
		*start = add_chain(functions, frame);
	*out = &functions->chains.items[*start + 1];
	return functions->chains.items[*start];
}

void functions_of_stack(struct functions *functions, uint32_t stack, id_vec *out)
{
	const struct code *code = &functions->catalog->code;

	for (out->count = 0; stack; stack = code->stacks.items[stack].parent) {
		const uint32_t *chain;
		size_t count = functions_at(functions, code_leaf(code, stack), &chain);

		for (size_t i = 0; i < count; i++)
			vec_push(out, chain[i]);
	}
}

void functions_merge(struct functions *functions, const uint32_t *into)
{
	uint32_t *chains = functions->chains.items;

	vec_for_each(id, &functions->of_symbol)
		*id = into[*id];
	vec_for_each(id, &functions->of_frame)
		*id = into[*id];
	for (size_t start = 1; start < functions->chains.count; start += chains[start] + 1) {
		for (size_t i = start + 1; i <= start + chains[start]; i++)
			chains[i] = into[chains[i]];
	}
}

void function_folded_names(const struct functions *functions, uint32_t function,
			   struct strings *out)
{
	const struct code *code = &functions->catalog->code;
	const char *name =
		code_text(code, code->symbols.items[functions->all.items[function].symbol].name);

	if (folded_is_name(name))
		folded_split(name, out);
}

/* From the strictest way of reading a typed name to the loosest. */
enum match {
	MATCH_IN_FULL, /* NAME@MODULE:FILE, or NAME@MODULE for a function that has no file */
	MATCH_NAME, /* its own, or that of any function folded into it */
	MATCH_STEM, /* without C++ parameters or a compiler's suffix */
	MATCH_GENERIC, /* without template arguments either */
	MATCH_PREFIX, /* without whatever follows a dot */
	MATCH_COUNT
};

/* MODULE:FILE, or as much of it as the function has; to be freed. */
static char *full_place(const struct functions *functions, uint32_t id)
{
	const struct function *function = &functions->all.items[id];

	return alloc_printf("%s%s%s", catalog_text(functions->catalog, function->module),
			    function->file ? ":" : "",
			    catalog_text(functions->catalog, function->file));
}

static const char *file_of(const struct functions *functions, uint32_t id)
{
	return catalog_text(functions->catalog, functions->all.items[id].file);
}

static bool is_in(const struct functions *functions, uint32_t id, const char *place,
		  enum match match)
{
	const char *module = function_module(functions, id), *file = file_of(functions, id);
	auto_free char *full = full_place(functions, id);

	if (!strcmp(place, full))
		return true;
	return match != MATCH_IN_FULL &&
	       ((module && !strcmp(place, module)) || !strcmp(place, file) ||
		!strcmp(place, file_base_name(file)));
}

/* Whether the template arguments that start @rest are a class's, as in "<int>::size()". */
static bool names_a_member(const char *rest)
{
	int depth = 0;

	for (rest = strchr(rest, '<'); *rest; rest++) {
		depth += (*rest == '<') - (*rest == '>' && rest[-1] != '-');
		if (!depth)
			return rest[1] == ':';
	}
	return false;
}

/* Whether a name can be typed without its end, @rest. */
static bool may_leave_off(const char *rest, enum match match)
{
	if (*rest == '<' || !strncmp(rest, "::<", 3))
		return match >= MATCH_GENERIC && !names_a_member(rest);
	if (match >= MATCH_STEM && match < MATCH_PREFIX && *rest == '.')
		return !fnmatch(
			".@(cold|part|isra|constprop|lto_priv|llvm|localalias|[0-9])?([.0-9]*)",
			rest, FNM_EXTMATCH);
	return !*rest || (match >= MATCH_STEM && strchr("(.", *rest));
}

static bool is_meant_as(const struct functions *functions, uint32_t id, const char *name,
			const char *typed, enum match match)
{
	const char *at = typed;

	/* A name may hold an @ too, and so may a path. */
	do {
		size_t length;

		at = strchrnul(at + !!*at, '@');
		length = at - typed;
		if (strncmp(name, typed, length) != 0)
			return false;
		if (may_leave_off(name + length, match) &&
		    (*at ? is_in(functions, id, at + 1, match) : match != MATCH_IN_FULL))
			return true;
	} while (*at);
	return false;
}

static bool is_meant(const struct functions *functions, uint32_t id, const char *typed,
		     enum match match)
{
	scoped(strings_fini) struct strings names = { 0 };

	if (match >= MATCH_NAME)
		function_folded_names(functions, id, &names);
	return is_meant_as(functions, id, function_name(functions, id), typed, match) ||
	       vec_any(name, &names.texts, is_meant_as(functions, id, *name, typed, match));
}

bool function_is_named(const struct functions *functions, uint32_t function, const char *typed)
{
	const struct code *code = &functions->catalog->code;
	uint32_t mangled = code->symbols.items[functions->all.items[function].symbol].name;

	return is_meant(functions, function, typed, MATCH_GENERIC) ||
	       !strcmp(typed, code_text(code, mangled)) ||
	       folded_has_symbol(code_text(code, mangled), typed);
}

static void find_all(const struct functions *functions, const char *typed, id_vec *found)
{
	for (enum match match = 0; match < MATCH_COUNT && !found->count; match++) {
		for (size_t id = 1; id < functions->all.count; id++) {
			if (is_meant(functions, id, typed, match))
				vec_push(found, id);
		}
	}
}

/* The shortest way to type @id and no other function; to be freed. */
static char *distinct_name(const struct functions *functions, uint32_t id)
{
	const char *places[] = { file_base_name(file_of(functions, id)),
				 function_module(functions, id), file_of(functions, id) };
	auto_free char *full = full_place(functions, id);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		auto_vec id_vec found = { 0 };
		auto_free char *typed = NULL;

		if (!places[i] || !*places[i])
			continue;
		typed = alloc_printf("%s@%s", function_name(functions, id), places[i]);
		find_all(functions, typed, &found);
		if (found.count == 1 && found.items[0] == id)
			return take_pointer(&typed);
	}
	return alloc_printf("%s@%s", function_name(functions, id), full);
}

static int refuse_missing(const struct functions *functions, const char *name, struct error *err)
{
	auto_vec text_vec names = { 0 };
	const char *nearest = NULL;

	for (size_t id = 1; id < functions->all.count; id++) {
		vec_push(&names, function_name(functions, id));
		if (!nearest && strstr(function_name(functions, id), name))
			nearest = function_name(functions, id);
	}
	if (!nearest)
		nearest = nearest_name(name, names.items, names.count);
	if (nearest)
		return fail(err, ENOENT, "no selected sample is in '%s'; did you mean '%s'?", name,
			    nearest);
	return fail(
		err, ENOENT,
		"no selected sample is in '%s'; 'pmccollect report --children --top 0' lists the functions",
		name);
}

int functions_find(const struct functions *functions, const char *name, struct error *err)
{
	auto_vec id_vec found = { 0 };

	find_all(functions, name, &found);
	if (found.count <= 1)
		return found.count ? (int)found.items[0] : refuse_missing(functions, name, err);
	error_set(err, EINVAL, "'%s' is ambiguous; name one of these %zu:", name, found.count);
	for (size_t i = 0; i < MIN(found.count, CANDIDATES_SHOWN); i++) {
		auto_free char *candidate = distinct_name(functions, found.items[i]);

		error_set(err, EINVAL, "%s\n%s", err->message, candidate);
	}
	return error_result(err);
}
