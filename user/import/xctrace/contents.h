/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XCTRACE_CONTENTS_H
#define IMPORT_XCTRACE_CONTENTS_H

/* The table of contents, which alone has the names of the counters. Names are string ids. */

#include "import/xctrace/tables.h"

/* What it says of one table. */
struct xc_listing {
	struct xc_place place;
	uint32_t trigger; /* the event that caused the samples */
	id_vec labels; /* of the counters */
};

/* Set ->catalog, and zero the rest. */
struct xc_contents {
	struct catalog *catalog;
	vec_of(struct xc_listing) listings;
	id_vec legend; /* the labels of the MetricTable, for a listing that has none */
};

void xc_contents_fini(struct xc_contents *contents);

/* Take in one element. @place starts zeroed, and follows the elements of a document. */
void xc_contents_take(struct xc_contents *contents, struct xc_place *place, const char *name,
		      const char **attributes);

/* Add the counters of @table to the catalog. */
int xc_name_counters(const struct xc_contents *contents, struct xc_table *table, struct error *err);

#endif
