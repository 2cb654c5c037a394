// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/hit_binaries.h"

static int compare_paths(const void *first, const void *second, void *argument)
{
	const struct catalog *catalog = argument;
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
	int order = strcmp(catalog_text(catalog, catalog->code.binaries.items[a].path),
			   catalog_text(catalog, catalog->code.binaries.items[b].path));

	return order ? order : (a > b) - (a < b);
}

int read_hit_binaries(struct reader *reader, id_vec *out, struct error *err)
{
	const struct profile_options options = { .stacks = true };
	auto_profile struct profile *profile = reader_profile(reader, &options, err);
	const struct code *code = &reader->catalog.code;
	auto_vec byte_vec stack_seen = { 0 }, binary_seen = { 0 };

	if (!profile)
		return error_result(err);
	vec_extend(&stack_seen, code->stacks.count);
	vec_extend(&binary_seen, code->binaries.count);
	vec_for_each(entry, &profile->entries) {
		for (uint32_t stack = entry->owner.stack; stack && !stack_seen.items[stack];
		     stack = code->stacks.items[stack].parent) {
			uint32_t binary = code->frames.items[code_leaf(code, stack)].binary;

			if (binary && !binary_seen.items[binary])
				vec_push(out, binary);
			stack_seen.items[stack] = binary_seen.items[binary] = true;
		}
	}
	if (out->count)
		qsort_r(out->items, out->count, sizeof(*out->items), compare_paths,
			&reader->catalog);
	return 0;
}
