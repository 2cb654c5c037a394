/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_FACTS_H
#define MODEL_FACTS_H

/* Pairs of texts that describe the command and the machine, in the order of their first setting. */

#include <time.h>

#include "util/strings.h"

/* Facts that more than one part reads. A machine setting's key starts with FACT_SETTING. */
#define FACT_COMMAND "command"
#define FACT_TARGET "target" /* absent where that is the command */
#define FACT_HOSTNAME "hostname"
#define FACT_KERNEL "kernel"
#define FACT_CPU_MODEL "cpu_model"
#define FACT_DATE "date"
#define FACT_MAX_STACK "max_stack"
#define FACT_TSC_HZ "tsc_hz" /* the rate by which a Xen trace was timed */
#define FACT_CLOCK "clock" /* "monotonic", in a perf.data whose times are by that clock */
#define FACT_CALL_GRAPH "call_graph" /* "fp" if frame pointers were trusted */
#define FACT_SETTING "setting."

struct fact {
	const char *key;
	const char *value;
};

/* A zeroed one is empty. Its texts last until facts_fini(). */
struct facts {
	vec_of(struct fact) all;
	struct strings texts; /* private */
};

void facts_set(struct facts *facts, const char *key, const char *format, ...) printf_like(3, 4);

/* The value of @key, or NULL. */
const char *facts_get(const struct facts *facts, const char *key);

/* What was profiled, for a title; or NULL. With another target, a command only sets the duration. */
const char *facts_subject(const struct facts *facts);

/* When it was recorded; 0 if that is unknown. */
time_t facts_date(const struct facts *facts);

void facts_fini(struct facts *facts);

#endif
