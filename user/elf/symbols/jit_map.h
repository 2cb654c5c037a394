/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_JIT_MAP_H
#define ELF_SYMBOLS_JIT_MAP_H

/*
 * The perf-PID.map in which a JIT compiler lists its code: "START SIZE NAME". It uses addresses
 * again, and the lines have no times, so which of them holds for a sample is not always known.
 */

#include <time.h>

#include "util/ranges.h"

struct jit_map;

/*
 * The map at @path, which need not exist yet. NULL names no file, for jit_map_feed(). A file that
 * was last written before @not_before is ignored, as that of an earlier process with the same pid.
 */
struct jit_map *jit_map_new(const char *path, time_t not_before);

/*
 * The map of the running process @pid, under the pid and the /tmp that it sees. If that /tmp is
 * not ours and @may_hold_folder, it is kept open, so that the map outlives the process.
 */
struct jit_map *jit_map_of_process(int32_t pid, bool may_hold_folder);
bool jit_map_holds_folder(const struct jit_map *map);

/* Takes NULL. */
void jit_map_free(struct jit_map *map);

/*
 * Read what has been added to the file since the last call. A line without its newline waits
 * for the rest, unless the file @is_finished.
 */
void jit_map_refresh(struct jit_map *map, bool is_finished);

/* Take the next bytes of a map. Lines that make no sense are skipped. */
void jit_map_feed(struct jit_map *map, const uint8_t *data, size_t size);

/* The path that has been read from, or NULL. */
const char *jit_map_source(const struct jit_map *map);

/* The code at @address, unless the lines so far give it several names. Else NULL. */
const struct range *jit_map_find(const struct jit_map *map, uint64_t address);

/* Whether any line lies between @start and @end. */
bool jit_map_overlaps(const struct jit_map *map, uint64_t start, uint64_t end);

/*
 * For a running process's map: the code that was at @address at the monotonic @time_ns, or NULL if
 * that is not known. It refreshes the map as needed. Ask in the order of time.
 */
const struct range *jit_map_find_at(struct jit_map *map, uint64_t address, uint64_t time_ns);

/* After that: whether other code may have replaced that around @address since that time. */
bool jit_map_is_changing(const struct jit_map *map, uint64_t address);

#endif
