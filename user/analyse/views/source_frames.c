// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/source_frames.h"

void source_frames_fini(struct source_frames *sources)
{
	vec_fini(&sources->all);
	vec_fini(&sources->frames);
	map_fini(&sources->function_ids);
	vec_fini(&sources->ranges);
}

static void add_frame(struct source_frames *sources, const struct location *location)
{
	struct source_function function = { functions_of_symbol(sources->functions,
								location->symbol),
					    location->file, location->start_line };
	uint32_t id =
		map_number(&sources->function_ids, pair_key(function.function, function.file));

	if (id > sources->all.count)
		vec_push(&sources->all, function);
	vec_push(&sources->frames, (struct source_frame){ id - 1, location->line });
}

size_t source_frames_of(struct source_frames *sources, uint32_t frame, uint32_t *first)
{
	uint64_t *range = vec_slot(&sources->ranges, frame);

	if (!*range) {
		auto_vec vec_of(struct location) copies = { 0 };
		const struct location *locations;
		size_t count = symbolizer_locations(sources->functions->symbolizer, frame, true,
						    &locations);

		*range = pair_key(sources->frames.count, count);
		vec_append(&copies, locations, count);
		while (count--)
			add_frame(sources, &copies.items[count]);
	}
	*first = *range >> 32;
	return (uint32_t)*range;
}
