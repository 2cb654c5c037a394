/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XCTRACE_ROWS_H
#define IMPORT_XCTRACE_ROWS_H

/*
 * Puts the rows of all tables in time order, with those of one moment together. Each full batch is
 * sorted and moved to a temporary file, and the batches are merged as the rows are taken.
 */

#include "util/error.h"
#include "util/heap.h"

struct xc_row {
	uint64_t time_ns;
	uint64_t weight;
	uint32_t thread;
	uint32_t stack;
	uint32_t counts; /* where its list starts in the tables' counts; 0 for none */
	uint16_t table;
	int16_t core; /* or CPU_UNKNOWN */
};

/* A zeroed one is empty. */
struct xc_rows {
	uint64_t count;

	/* Private. */
	vec_of(struct xc_row) batch;
	size_t taken; /* from the batch, when there is no file */
	bool has_file;
	int fd;
	struct xc_cursor *cursors;
	struct heap heap;
};

int xc_rows_add(struct xc_rows *rows, const struct xc_row *row, struct error *err);

/* End the adding, and begin the taking. */
int xc_rows_sort(struct xc_rows *rows, struct error *err);

/* The earliest row that is left, valid until it is dropped; NULL after the last. */
const struct xc_row *xc_rows_first(const struct xc_rows *rows);
int xc_rows_drop_first(struct xc_rows *rows, struct error *err);

void xc_rows_fini(struct xc_rows *rows);

/* Orders by time, thread and core. Rows that compare equal describe one sample. */
int xc_compare_moments(const struct xc_row *a, const struct xc_row *b);

#endif
