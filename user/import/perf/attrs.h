/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_ATTRS_H
#define IMPORT_PERF_ATTRS_H

/* The events of a recording, and the ids by which its records refer to them. */

#include "import/perf/layout.h"
#include "model/catalog.h"
#include "util/bytes.h"

#define NO_COUNTER (-1)
#define MAX_EVENT_IDS 4000000

struct perf_attr {
	uint32_t type;
	uint64_t config;
	uint64_t period; /* or the frequency */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t flags;
	uint64_t branch_sample_type;
	uint64_t user_registers;
	uint32_t clock_id;
	uint64_t interrupt_registers;
	bool chain_only_extends_dump; /* nobody vouches for the frame pointers, so it is no stack */

	uint32_t name; /* a string; 0 while the file has given none */
	int counter; /* in the catalog, or NO_COUNTER */
};

/* A zeroed one is empty. */
struct perf_attrs {
	vec_of(struct perf_attr) list;
	struct map by_id; /* the index in the list, plus one */
	uint64_t listed_ids; /* with repeats */
	bool has_switch_records; /* some event asks for them */
};

void perf_attrs_fini(struct perf_attrs *attrs);

static inline bool perf_attr_has(const struct perf_attr *attr, enum perf_attr_flag flag)
{
	return attr->flags >> flag & 1;
}

/* Add the perf_event_attr that fills @attr, known by each u64 in @ids. Fails past a limit. */
int perf_attrs_add(struct perf_attrs *attrs, struct bytes attr, struct bytes ids,
		   struct error *err);

/* Does nothing for an @index that is out of range, or past the limit on ids. */
void perf_attrs_add_id(struct perf_attrs *attrs, uint64_t index, uint64_t id);

/* NULL for an unknown id. The pointer is valid until the next perf_attrs_add(). */
static inline struct perf_attr *perf_attrs_find(const struct perf_attrs *attrs, uint64_t id)
{
	uint32_t found = map_get(&attrs->by_id, id);

	return found ? &attrs->list.items[found - 1] : NULL;
}

/* The catalog's counter for @attr, which is added at the first call. */
int perf_attr_counter(struct perf_attr *attr, struct catalog *catalog, struct error *err);

#endif
