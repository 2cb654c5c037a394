/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_NUMBERING_H
#define UTIL_NUMBERING_H

/* Some ids, numbered from 0 as they come, for an output that lists only those it uses. */

#include "util/map.h"
#include "util/vec.h"

/* A zeroed one is empty. */
struct numbering {
	id_vec ids; /* by number */
	struct map numbers;
};

/* The number of @id, which may be new. */
static inline uint32_t numbering_add(struct numbering *numbering, uint32_t id)
{
	uint32_t number = map_number(&numbering->numbers, id);

	if (number > numbering->ids.count)
		vec_push(&numbering->ids, id);
	return number - 1;
}

/* Leaves it empty, and fit for use. */
static inline void numbering_fini(struct numbering *numbering)
{
	vec_fini(&numbering->ids);
	map_fini(&numbering->numbers);
}

#endif
