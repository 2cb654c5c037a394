/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_READING_H
#define OUTPUT_TERMINAL_READING_H

/*
 * The making of one snapshot, on a thread of its own, so that keys are answered meanwhile. Each has
 * its own catalog and binaries, so the two threads share only the input's descriptors.
 */

#include <pthread.h>
#include <stdatomic.h>

#include "output/terminal/snapshot.h"

/* One step towards less: a row of the table by @key, as a filter. */
struct narrowing {
	enum row_key key;
	int32_t id; /* of a thread or a process */
	char *name;
};

typedef vec_of(struct narrowing) narrowing_vec;

void narrowings_add(narrowing_vec *narrowings, const struct narrowing *step);
void narrowings_fini(narrowing_vec *narrowings);
bool narrowings_start_with(const narrowing_vec *narrowings, const narrowing_vec *start);

/* What a screen needs. */
struct question {
	enum row_key key; /* KEY_FUNCTION, KEY_THREAD or KEY_PROCESS */
	bool compares;
	bool needs_calls; /* inlined calls, the inclusive rows and the whole tree */
	uint64_t annotated; /* a function_identity(), or 0 */
};

struct reading;

/* NULL with @err set. */
typedef struct snapshot *snapshot_reader(void *source, struct reading *reading, struct error *err);

struct reading {
	struct question question;
	narrowing_vec narrowings;
	char *base, *measure; /* or NULL */
	snapshot_reader *read;
	void *source;

	bool is_in_background;
	atomic_bool is_cancelled; /* ->read may then fail */
	_Atomic uint64_t bytes; /* that it has read of a file */

	/* Valid once it has ended. */
	struct snapshot *snapshot; /* held; or NULL */
	struct error error;

	/* Private. */
	pthread_t thread;
	int end_fd;
};

void reading_free(struct reading *reading);

/* Whether @reading gives all that @other would. */
bool reading_covers(const struct reading *reading, const struct reading *other);

/* Do it on this thread. */
void reading_run(struct reading *reading);

/* Do it on another. Returns a descriptor that becomes readable at its end, or -1 if it has ended. */
int reading_start(struct reading *reading);

/* After that: whether it has ended. With @waits, it will have. */
bool reading_join(struct reading *reading, bool waits);

#endif
