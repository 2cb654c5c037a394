/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_TRACEPOINTS_H
#define PMU_TRACEPOINTS_H

/* The kernel's tracepoints, as tracefs lists them. A name is SUBSYSTEM:EVENT. */

#include "util/error.h"
#include "util/vec.h"

typedef vec_of(char *) tracepoint_names;

/* Whether @name has that form. It may have wildcards. */
bool tracepoint_is_name(const char *name);

/* Whether it also begins with one of this kernel's subsystems, and so can be no other event. */
bool tracepoint_has_subsystem(const char *name);

/* The config of its perf event; 0 if there is none. */
uint64_t tracepoint_id(const char *name);

/* Add those that @pattern matches and that are safe, in order. Fails, saying why, if there is none. */
int tracepoints_match(const char *pattern, tracepoint_names *out, struct error *err);
void tracepoint_names_fini(tracepoint_names *names);

/* Fails, saying why, unless @name exists and is safe. */
int tracepoint_check(const char *name, struct error *err);

#endif
