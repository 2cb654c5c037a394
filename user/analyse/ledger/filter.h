/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_FILTER_H
#define ANALYSE_LEDGER_FILTER_H

/* The readers' filters. They judge a window or a sample only after counters are subtracted. */

#include "model/catalog.h"

/* An empty list selects everything. */
struct filter_options {
	id_vec pids;
	id_vec tids;
	text_vec comms; /* each is a name, or several between commas; so are domains and regions */
	id_vec cpus;
	text_vec domains;
	text_vec regions;
	text_vec contexts; /* likewise, but each may also be a kind, or a glob */
	const char *time; /* as typed; NULL for none */
	uint64_t from_ns; /* since the start of each run */
	uint64_t to_ns;
	bool subtracts_overhead; /* leave out what the readings at contexts' borders counted */

	/* These look at stacks: see views/code_filter.h. */
	text_vec modules;
	text_vec functions;
	bool no_kernel;
};

enum filter_kind {
	FILTER_PID,
	FILTER_TID,
	FILTER_COMM,
	FILTER_CPU,
	FILTER_DOMAIN,
	FILTER_REGION,
	FILTER_TIME,
	FILTER_CONTEXT,
	FILTER_KIND_COUNT
};

#define ANY_CONTEXT UINT32_MAX /* for what spans several: it passes --context */

/* What a filter looks at. */
struct filter_subject {
	uint32_t thread;
	int32_t cpu;
	uint32_t domain;
	uint32_t region;
	uint64_t time_ns;
	uint32_t context; /* or ANY_CONTEXT */
};

/* Sets of filters have a bit for each enum filter_kind. */
struct filter_history {
	bool seen;
	bool selected;
	unsigned int passed;
	unsigned int judged; /* those that had something to look at */
};

struct filter {
	const struct filter_options *options;
	const struct catalog *catalog;
	unsigned int active;
	id_vec comms, domains, regions, contexts;
	struct map *context_verdicts; /* 1 or 2, for each name that has been matched */

	/* Kept by the tagger: for all events, and for those that add to a profile. */
	struct filter_history events, charges;
};

/* @options, which may be NULL, and @catalog must outlive the filter. */
void filter_init(struct filter *filter, const struct filter_options *options,
		 struct catalog *catalog);
void filter_fini(struct filter *filter);
void filter_options_fini(struct filter_options *options);

/* The set of active filters that @subject passes, in the catalog's last run. */
unsigned int filter_passed(const struct filter *filter, const struct filter_subject *subject);

static inline bool filter_selects(const struct filter *filter, const struct filter_subject *subject)
{
	return !filter->active || filter_passed(filter, subject) == filter->active;
}

static inline bool filter_subtracts_overhead(const struct filter *filter)
{
	return filter->options && filter->options->subtracts_overhead;
}

/* With --module or --function, even a total is a split by samples. */
static inline bool filter_selects_code(const struct filter *filter)
{
	return filter->options &&
	       (filter->options->modules.count || filter->options->functions.count);
}

/* The set of filters for which @subject has a value. */
unsigned int filter_judged(const struct filter *filter, const struct filter_subject *subject);

/* Fails if an active filter asks for something that the input never told. */
int filter_check(const struct filter *filter, const struct filter_history *history,
		 struct error *err);

/* How much of a span of time --time keeps. */
uint64_t filter_overlap_ns(const struct filter *filter, uint64_t start_ns, uint64_t end_ns);

/* The first moment of this run that is selected. */
uint64_t filter_start_ns(const struct filter *filter);

/* The active filters as options, such as "--pid 7 --cpu 0", to be freed; NULL if none is. */
char *filter_describe(const struct filter *filter);

/* Likewise, only --module and --function. */
char *filter_describe_code(const struct filter *filter);

/* Which filter emptied a selection, as a sentence to be freed; NULL if none did. */
char *filter_explain(const struct filter *filter, const struct filter_history *history);

#endif
