/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_EVENT_NAMES_H
#define PMU_EVENT_NAMES_H

/* The names of events: perf's generic list, sysfs, the vendors' tables and libpfm4. */

#include "pmu/encoding.h"
#include "pmu/vendor_tables.h"

enum event_origin {
	ORIGIN_HARDWARE,
	ORIGIN_CACHE,
	ORIGIN_SOFTWARE,
	ORIGIN_SYSFS,
	ORIGIN_VENDOR,
	ORIGIN_LIBPFM,
	ORIGIN_COUNT
};

/* Valid only during the visit. */
struct event_name {
	enum event_origin origin;
	const char *name;
	const char *description; /* may be "" */
	/* Of ORIGIN_VENDOR only, where each type of core has its own entry for a name. */
	const struct vendor_event *vendor;
	size_t core_type;
};

typedef void event_visitor(void *argument, const struct event_name *name);

/* Visit every name that is known here, whether or not the machine counts it. */
void event_names_for_each(const struct pmus *pmus, event_visitor *visit, void *argument);

/* Up to three names near @name, as "a, b or c", to be freed; or NULL. */
char *event_names_near(const struct pmus *pmus, const char *name);

bool generic_event_encode(const char *name, struct event_encoding *event);
const char *generic_event_name(uint32_t type, uint64_t config); /* or NULL */
void generic_events_for_each(event_visitor *visit, void *argument);

/*
 * Returns 1, 0 when libpfm4 does not know @name, or a failure when it rejects the attributes.
 * The library has global state: use these three from one thread.
 */
int pfm_event_encode(const char *name, struct event_encoding *event, struct error *err);
void pfm_events_for_each(event_visitor *visit, void *argument);

/* "PMU::EVENT:MASK...:ATTRIBUTE=N...", with aliases and defaults resolved, to be freed; or NULL. */
char *pfm_event_full_name(const char *name);

#endif
