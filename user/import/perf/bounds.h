/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_BOUNDS_H
#define IMPORT_PERF_BOUNDS_H

/* What a perf.data file may hold. docs/perf-data.md lists these. */

#define MEBIBYTE ((uint64_t)1 << 20)

#define MAX_EVENT_IDS 4000000
#define MAX_FEATURE_SIZE (64 * MEBIBYTE)
#define MAX_FOLDER_PARTS 1024
#define MAX_AUX_STREAMS 8192

/* Records held back to put them in time order. Past this, the oldest go out early. */
#define MAX_HELD_BYTES (256 * MEBIBYTE)

/*
 * What the compressed records of an input below SMALL_INPUT may expand to. A larger input may
 * have this much for each megabyte of its size, which no real recording comes near.
 */
#define SMALL_INPUT (10 * MEBIBYTE)
#define MAX_EXPANDED_BYTES (6144 * MEBIBYTE)
#define MAX_EXPANDED_LIVE_BYTES (512 * MEBIBYTE) /* without the unused part of stack dumps */
#define MAX_EXPANDED_RECORDS 3000000
#define MAX_EXPANDED_STACK_NODES 4000000

#endif
