/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_RUN_RECORD_H
#define STORE_RUN_RECORD_H

/* The records that describe a run and its machine. Each put adds a whole record. */

#include "store/format.h"

/* Where a chunk stands among the runs and the ids of its file. */
struct chunk_position {
	uint32_t run;
	uint32_t first_run; /* of the writer: ids start again with each */
	uint32_t table_sizes[TABLE_KIND_COUNT]; /* entries defined in its earlier chunks */
};

/* Each describes the catalog's last run. */
void run_record_put(const struct catalog *catalog, const struct chunk_position *position,
		    byte_vec *out);
void result_record_put(const struct catalog *catalog, byte_vec *out);
void machine_records_put(const struct catalog *catalog, byte_vec *out);

/* Each reads a record's body, and leaves @in overrun if it is malformed. A limit is a failure. */
int run_record_get(struct bytes *in, struct catalog *catalog, struct chunk_position *position,
		   struct run *run, struct error *err);
void result_record_get(struct bytes *in, struct run *run);
void facts_record_get(struct bytes *in, struct facts *facts);
void formulas_record_get(struct bytes *in, struct catalog *catalog);
void cpus_record_get(struct bytes *in, struct catalog *catalog);

/* Read only the start of a run's record. */
void chunk_position_get(struct bytes *in, struct chunk_position *position);

#endif
