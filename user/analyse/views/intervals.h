/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_INTERVALS_H
#define ANALYSE_VIEWS_INTERVALS_H

/* The target's windows, summed for each stretch of time and each row of a grouping. */

#include "analyse/views/grouping.h"

struct interval_row {
	uint32_t run;
	uint64_t end_ns; /* since the start of the run */
	uint64_t length_ns;
	uint64_t busy_ns; /* the time that the target spent on CPUs; or TIME_UNKNOWN */
	bool is_short; /* records were lost in its interval */
	struct row_scope scope;
	u64_vec values; /* by slot of the run */
	double *meters; /* what each of the catalog's rose by; NULL if the rows have keys */
};

struct intervals {
	vec_of(struct interval_row) rows; /* of the intervals that have ended */

	/* Private. */
	struct row_keys keys;
	vec_of(struct interval_row) open;
	struct map open_ids; /* by scope */
	uint64_t last_end_ns;
	uint64_t last_busy_ns;
	double last_meters[MAX_METERS];
	uint32_t last_run;
	bool has_lost;
};

/* Both must outlive it. The grouping may not need samples. */
void intervals_init(struct intervals *intervals, const struct grouping *grouping,
		    struct functions *functions);
void intervals_fini(struct intervals *intervals);

/* Drop the rows, once they have been shown. */
void intervals_forget(struct intervals *intervals);

/* Add a window of the target's, or one that was lost. */
void intervals_add(struct intervals *intervals, const struct window *window);

/* End the present interval of the catalog's last run. Without keys, it always gives one row. */
void intervals_close(struct intervals *intervals, uint64_t time_ns);

#endif
