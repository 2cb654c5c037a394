// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/code_filter.h"

#define PERF_KERNEL_MODULE "[kernel.kallsyms]"

enum code_verdict {
	CODE_FAILS = 1,
	CODE_PASSES
};

void code_filter_init(struct code_filter *filter, const struct filter *of,
		      struct functions *functions)
{
	*filter = (struct code_filter){ .drops_kernel = of->options && of->options->no_kernel,
					.selects = filter_selects_code(of),
					.functions = functions };
	if (!filter->selects)
		return;
	filter_intern_names(functions->catalog, &of->options->modules, &filter->modules);
	filter_intern_names(functions->catalog, &of->options->functions, &filter->names);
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

/* By the name that reports show, which needs no ".so.6"; or by path. */
static bool is_in_module(const struct functions *functions, uint32_t function, const char *typed)
{
	const struct code *code = &functions->catalog->code;
	uint32_t binary = code->symbols.items[functions->all.items[function].symbol].binary;
	const char *module = function_module(functions, function);
	size_t length = strlen(typed);

	if (!module)
		return false;
	if (!strcmp(typed, PERF_KERNEL_MODULE))
		return !strcmp(module, NAME_KERNEL);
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
		passes = passes || code_filter_has_frame(filter, code_leaf(code, stack));
		filter->stack_verdicts.items[stack] = passes ? CODE_PASSES : CODE_FAILS;
	}
	return note_verdict(filter, passes);
}
