// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/code_filter.h"

#include "util/file.h"

#define PERF_KERNEL_MODULE "[kernel.kallsyms]"

enum code_verdict {
	CODE_FAILS = 1,
	CODE_PASSES
};

/* @list itself, which may be one name, and then its parts. C++ and Rust have ", " within a name. */
static void split_names(struct catalog *catalog, const char *list, id_vec *out)
{
	const char *start = list;

	vec_push(out, catalog_string(catalog, list));
	for (const char *at = list; *start; at++) {
		if (*at && (*at != ',' || at[1] == ' '))
			continue;
		if (at > start)
			vec_push(out, strings_intern_bytes(&catalog->strings, start, at - start));
		start = *at ? at + 1 : at;
	}
}

void code_filter_init(struct code_filter *filter, const struct filter *of,
		      struct functions *functions)
{
	*filter = (struct code_filter){ .options = of->options, .functions = functions };
	if (!of->options)
		return;
	filter->drops_kernel = of->options->no_kernel;
	filter->selects = filter_selects_code(of);
	vec_for_each(list, &of->options->modules)
		split_names(functions->catalog, *list, &filter->modules);
	vec_for_each(list, &of->options->functions)
		split_names(functions->catalog, *list, &filter->names);
}

void code_filter_fini(struct code_filter *filter)
{
	vec_fini(&filter->modules);
	vec_fini(&filter->names);
	vec_fini(&filter->function_verdicts);
	vec_fini(&filter->frame_verdicts);
	vec_fini(&filter->stack_verdicts);
	vec_fini(&filter->user_stacks);
	vec_fini(&filter->pending);
}

uint32_t code_filter_stack(struct code_filter *filter, uint32_t stack)
{
	struct code *code = &filter->functions->catalog->code;
	uint32_t user;

	if (!filter->drops_kernel || !stack)
		return stack;
	/* Stacks share their callers, so only the part that is new is walked. */
	for (; stack && !*vec_slot(&filter->user_stacks, stack);
	     stack = code->stacks.items[stack].parent)
		vec_push(&filter->pending, stack);
	user = stack ? filter->user_stacks.items[stack] - 1 : 0;
	while (filter->pending.count) {
		stack = filter->pending.items[--filter->pending.count];
		if (!code_frame_in_kernel(code, code_leaf(code, stack)))
			user = code_stack_push(code, user, code_leaf(code, stack));
		filter->user_stacks.items[stack] = user + 1;
	}
	return user ?: code_named_stack(code, NAME_KERNEL);
}

/* By the name that reports show, which needs neither ".so.6" nor brackets; or by path. */
static bool is_in_module(const struct functions *functions, uint32_t function, const char *typed)
{
	const struct code *code = &functions->catalog->code;
	uint32_t binary = code->symbols.items[functions->all.items[function].symbol].binary;
	const char *module = function_module(functions, function);
	size_t length = strlen(typed);

	if (!module)
		return false;
	module = file_base_name(module);
	if (!strcmp(typed, PERF_KERNEL_MODULE))
		return !strcmp(module, NAME_KERNEL);
	if (*module == '[' && !strncmp(module + 1, typed, length) && module[length + 1] == ']')
		return true;
	return (!strncmp(module, typed, length) &&
		(!module[length] || !strncmp(module + length, ".so", 3))) ||
	       !strcmp(typed, code_text(code, code->binaries.items[binary].path));
}

bool code_filter_has_function(struct code_filter *filter, uint32_t function)
{
	const struct functions *functions = filter->functions;
	const struct catalog *catalog = functions->catalog;
	uint8_t *verdict = vec_slot(&filter->function_verdicts, function);

	if (!*verdict) {
		bool in_module =
			!filter->modules.count ||
			vec_any(name, &filter->modules,
				is_in_module(functions, function, catalog_text(catalog, *name)));
		bool is_named = !filter->names.count ||
				vec_any(name, &filter->names,
					function_is_named(functions, function,
							  catalog_text(catalog, *name)));

		*verdict = in_module && is_named ? CODE_PASSES : CODE_FAILS;
	}
	return *verdict == CODE_PASSES;
}

bool code_filter_has_frame(struct code_filter *filter, uint32_t frame)
{
	uint8_t *verdict = vec_slot(&filter->frame_verdicts, frame);

	if (!*verdict) {
		uint32_t holder = functions_of_frame(filter->functions, frame);
		const uint32_t *chain = &holder;
		/* Inlined calls take debug information, and are in their holder's module anyway. */
		size_t count =
			filter->names.count ? functions_at(filter->functions, frame, &chain) : 1;

		while (count && !code_filter_has_function(filter, chain[count - 1]))
			count--;
		*verdict = count ? CODE_PASSES : CODE_FAILS;
	}
	return *verdict == CODE_PASSES;
}

static bool note_verdict(struct code_filter *filter, bool passes)
{
	filter->has_selected |= passes;
	filter->has_refused |= !passes;
	return passes;
}

bool code_filter_selects(struct code_filter *filter, uint32_t stack)
{
	const struct code *code = &filter->functions->catalog->code;

	return !filter->selects ||
	       note_verdict(filter, stack && code_filter_has_frame(filter, code_leaf(code, stack)));
}

bool code_filter_selects_within(struct code_filter *filter, uint32_t stack)
{
	const struct code *code = &filter->functions->catalog->code;
	bool passes;

	if (!filter->selects)
		return true;
	for (; stack && !*vec_slot(&filter->stack_verdicts, stack);
	     stack = code->stacks.items[stack].parent)
		vec_push(&filter->pending, stack);
	passes = stack && filter->stack_verdicts.items[stack] == CODE_PASSES;
	while (filter->pending.count) {
		stack = filter->pending.items[--filter->pending.count];
		passes |= code_filter_has_frame(filter, code_leaf(code, stack));
		filter->stack_verdicts.items[stack] = passes ? CODE_PASSES : CODE_FAILS;
	}
	return note_verdict(filter, passes);
}

typedef bool name_test(const struct functions *functions, uint32_t function, const char *typed);

static bool fits_any(const struct functions *functions, name_test *fits, const char *typed)
{
	for (uint32_t function = 1; function < functions->all.count; function++) {
		if (fits(functions, function, typed))
			return true;
	}
	return false;
}

static void caution_list(const struct functions *functions, const char *option, const char *list,
			 name_test *fits, warning_vec *out)
{
	auto_vec id_vec names = { 0 };

	if (fits_any(functions, fits, list))
		return;
	split_names(functions->catalog, list, &names);
	for (size_t i = 1; i < names.count; i++) {
		const char *name = catalog_text(functions->catalog, names.items[i]);

		if (!fits_any(functions, fits, name))
			warnings_add(out, "no selected sample is in %s %s", option, name);
	}
}

void code_filter_cautions(const struct code_filter *filter, warning_vec *out)
{
	if (!filter->has_selected)
		return;
	vec_for_each(list, &filter->options->modules)
		caution_list(filter->functions, "--module", *list, is_in_module, out);
	vec_for_each(list, &filter->options->functions)
		caution_list(filter->functions, "--function", *list, function_is_named, out);
}
