// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xctrace/rows.h"

#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

#define BATCH_ROWS 32768
#define CURSOR_ROWS 64

/* Reads one sorted batch. Positions count rows. */
struct xc_cursor {
	uint64_t at;
	uint64_t end;
	struct xc_row rows[CURSOR_ROWS];
};

int xc_compare_moments(const struct xc_row *a, const struct xc_row *b)
{
	return ORDER(a->time_ns, b->time_ns) ?: ORDER(a->thread, b->thread) ?: a->core - b->core;
}

static int compare_rows(const void *left, const void *right)
{
	const struct xc_row *a = left, *b = right;

	return xc_compare_moments(a, b) ?: a->table - b->table ?: ORDER(a->counts, b->counts);
}

static int fail_on_file(int code, struct error *err)
{
	return fail(err, code, "cannot sort the rows in a temporary file: %s; set TMPDIR",
		    strerror(code));
}

static int write_batch(struct xc_rows *rows, struct error *err)
{
	if (!rows->has_file && (rows->fd = file_open_temporary(err)) < 0)
		return error_result(err);
	rows->has_file = true;
	vec_sort(&rows->batch, compare_rows);
	if (file_write_all(rows->fd, rows->batch.items, rows->batch.count * sizeof(struct xc_row)))
		return fail_on_file(errno, err);
	rows->batch.count = 0;
	return 0;
}

int xc_rows_add(struct xc_rows *rows, const struct xc_row *row, struct error *err)
{
	if (rows->batch.count == BATCH_ROWS && write_batch(rows, err) < 0)
		return error_result(err);
	vec_push(&rows->batch, *row);
	rows->count++;
	return 0;
}

static const struct xc_row *row_at(const struct xc_cursor *cursor)
{
	return &cursor->rows[cursor->at % CURSOR_ROWS];
}

/* Enter the cursor's row, if it has one left, in the heap. */
static int queue(struct xc_rows *rows, struct xc_cursor *cursor, struct error *err)
{
	const struct xc_row *row = row_at(cursor);
	size_t size = MIN(cursor->end - cursor->at, CURSOR_ROWS) * sizeof(*row);
	uint64_t rank;

	if (!size)
		return 0;
	if (row == cursor->rows) {
		ssize_t got =
			pread(rows->fd, cursor->rows, size, (off_t)(cursor->at * sizeof(*row)));

		if (got != (ssize_t)size)
			return fail_on_file(got < 0 ? errno : EIO, err);
	}
	/* Order as xc_compare_moments() does, and then by batch, which keeps the tables' order. */
	rank = (uint64_t)row->thread << 32 | (uint64_t)(row->core + 1) << 18 |
	       (uint64_t)(cursor - rows->cursors);
	heap_push(&rows->heap, (struct heap_entry){ row->time_ns, rank, cursor });
	return 0;
}

int xc_rows_sort(struct xc_rows *rows, struct error *err)
{
	size_t batches = (rows->count + BATCH_ROWS - 1) / BATCH_ROWS;

	if (!rows->has_file) {
		vec_sort(&rows->batch, compare_rows);
		return 0;
	}
	if (write_batch(rows, err) < 0)
		return error_result(err);
	rows->cursors = alloc_zeroed(batches, sizeof(*rows->cursors));
	for (size_t i = 0; i < batches; i++) {
		rows->cursors[i].at = i * BATCH_ROWS;
		rows->cursors[i].end = MIN((i + 1) * BATCH_ROWS, rows->count);
		if (queue(rows, &rows->cursors[i], err) < 0)
			return error_result(err);
	}
	return 0;
}

const struct xc_row *xc_rows_first(const struct xc_rows *rows)
{
	const struct heap_entry *least = heap_least(&rows->heap);

	if (least)
		return row_at(least->item);
	return rows->taken < rows->batch.count ? &rows->batch.items[rows->taken] : NULL;
}

int xc_rows_drop_first(struct xc_rows *rows, struct error *err)
{
	const struct heap_entry *least = heap_least(&rows->heap);
	struct xc_cursor *cursor;

	if (!least) {
		rows->taken++;
		return 0;
	}
	cursor = least->item;
	heap_pop(&rows->heap);
	cursor->at++;
	return queue(rows, cursor, err);
}

void xc_rows_fini(struct xc_rows *rows)
{
	if (rows->has_file)
		close(rows->fd);
	vec_fini(&rows->batch);
	heap_fini(&rows->heap);
	free(rows->cursors);
}
