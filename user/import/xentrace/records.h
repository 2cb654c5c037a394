/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XENTRACE_RECORDS_H
#define IMPORT_XENTRACE_RECORDS_H

/*
 * Reads the file that xentrace writes. It is a series of blocks (Xen calls them windows), each a
 * stretch of one CPU's buffer. records.c merges the CPUs by time, xentrace.c turns the records into
 * events, and names.c gives their text for dump.
 */

#include "model/source.h"
#include "util/heap.h"

extern const struct source_format xentrace_format;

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

bool xen_starts_with_block(const uint8_t *head, size_t size);

/* Set ->stream, which must be seekable and outlive it, and zero the rest. */
struct xen_records {
	struct stream *stream;
	bool cut;
	uint64_t whole_to; /* after the last record: where the whole ones end */

	/* Private. */
	vec_of(struct xen_cpu) cpus;
	struct heap heap; /* the CPUs that have a record, by its time */
	uint64_t scanned_to;
};

/* Find each CPU's first record. Fails if a block's header is corrupt. */
int xen_records_start(struct xen_records *records, struct error *err);
void xen_records_fini(struct xen_records *records);

/* Returns 1, 0 at the end, or a failure that gives the offset. */
int xen_records_next(struct xen_records *records, struct xen_record *out, struct error *err);

#endif
