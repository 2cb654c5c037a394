/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_SCAN_H
#define LIVE_SCAN_H

/* The processes that /proc shows. */

#include "live/packet.h"
#include "util/vec.h"

/* The thread names and executable mappings of @pids, as a CHUNK_MAPPINGS of lane @cpu. */
struct chunk *proc_scan(const id_vec *pids, uint32_t cpu, uint64_t time_ns);

#endif
