/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XENTRACE_RECORDS_H
#define IMPORT_XENTRACE_RECORDS_H

/*
 * The records of a xentrace file, in time order. The file is a series of windows, each a stretch
 * of one CPU's buffer, so the order has to come from merging the CPUs.
 */

#include "model/source.h"

#define XEN_MAX_WORDS 7

#define XEN_LOST_RECORDS 0x1f001U
#define XEN_WRAP_BUFFER 0x1f002U
#define XEN_CPU_CHANGE 0x1f003U
#define XEN_RUNSTATE_CHANGE 0x21001U /* with the old state << 8 and the new one << 4 */
#define XEN_CONTINUE_RUNNING 0x21002U

#define XEN_IDLE_DOMAIN 0x7fffU

enum xen_runstate {
	XEN_RUNNING,
	XEN_RUNNABLE,
	XEN_BLOCKED,
	XEN_OFFLINE
};

struct xen_record {
	uint32_t code;
	int32_t cpu;
	bool has_tsc; /* false only before its CPU's first timestamp */
	uint64_t tsc;
	uint32_t word_count;
	uint32_t words[XEN_MAX_WORDS];
};

static inline bool xen_is_runstate_change(uint32_t code)
{
	return (code & ~0x330U) == XEN_RUNSTATE_CHANGE;
}

static inline enum xen_runstate xen_old_state(uint32_t code)
{
	return code >> 8 & 3;
}

static inline enum xen_runstate xen_new_state(uint32_t code)
{
	return code >> 4 & 3;
}

bool xen_starts_with_window(const uint8_t *head, size_t size);

struct xen_records;

/* @stream must be seekable, and outlive the result. NULL if a window's header is corrupt. */
struct xen_records *xen_records_new(struct stream *stream, struct error *err);
void xen_records_free(struct xen_records *records);

/* Returns 1, 0 at the end, or a failure that gives the offset. */
int xen_records_next(struct xen_records *records, struct xen_record *out, struct error *err);

/* After the last record: whether the file was cut, and where its whole records end. */
bool xen_records_cut(const struct xen_records *records, uint64_t *offset);

#endif
