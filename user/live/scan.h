/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_SCAN_H
#define LIVE_SCAN_H

/* The processes that /proc shows. */

#include "live/packet.h"
#include "util/vec.h"

/* False when /proc is missing, or numbers processes as another pid namespace does. */
bool proc_is_ours(void);

/* Add the ids of all processes to @pids; none unless proc_is_ours(). */
void proc_list(id_vec *pids);

/* The thread names and executable mappings of @pids, as a CHUNK_MAPPINGS of lane @cpu. */
struct chunk *proc_scan(const id_vec *pids, uint32_t cpu, uint64_t time_ns);

struct descendant {
	uint32_t pid;
	uint32_t session;
	char comm[PMCSAMPLE_COMM_BYTES];
};

typedef vec_of(struct descendant) descendant_vec;

/* Add our living descendants to @out, but for those in @spared and theirs. */
void proc_descendants(const descendant_vec *spared, descendant_vec *out);

#endif
