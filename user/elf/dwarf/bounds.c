// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/bounds.h"

#include <stdlib.h>

#include "elf/dwarf/eh_frame.h"
#include "elf/dwarf/sframe.h"
#include "util/alloc.h"

struct bounds {
	Elf *elf;
	struct eh_frame *eh_frame;
	struct sframe *sframe; /* read when .eh_frame first lacks an address */
};

struct bounds *bounds_new(const struct image *image)
{
	struct bounds bounds = { image->elf, .eh_frame = eh_frame_new(image->elf) };

	return alloc_copy(&bounds, sizeof(bounds));
}

void bounds_free(struct bounds *bounds)
{
	if (!bounds)
		return;
	eh_frame_free(bounds->eh_frame);
	sframe_free(bounds->sframe);
	free(bounds);
}

bool bounds_find(struct bounds *bounds, uint64_t address, uint64_t *start, uint64_t *end)
{
	struct eh_function function;

	if (!eh_frame_find(bounds->eh_frame, address, &function)) {
		bounds->sframe = bounds->sframe ?: sframe_of_elf(bounds->elf);
		return sframe_find_function(bounds->sframe, address, start, end);
	}
	*start = function.start;
	*end = function.end;
	return true;
}
