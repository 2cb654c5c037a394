/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TESTS_BOOKS_H
#define TESTS_BOOKS_H

/* A profile with the stages before it, and sums over it. */

#include "analyse/views/profile.h"
#include "analyse/ledger/tagger.h"

struct books {
	struct filter filter;
	struct functions functions;
	struct profile *profile;
	struct tagger tagger; /* send events to its sink */
};

/* @filters may be NULL. */
void books_init(struct books *books, struct catalog *catalog, const struct filter_options *filters);
void books_init_with(struct books *books, struct catalog *catalog,
		     const struct filter_options *filters, struct profile_options options);
void books_fini(struct books *books);

/* A field left 0 matches anything. */
struct wanted {
	const char *function;
	int32_t tid;
	int32_t cpu_plus_one;
	const char *domain;
	const char *region;
	size_t counter;
};

uint64_t books_sum(struct books *books, struct wanted wanted);

#define CHARGED(books, ...) books_sum(books, (struct wanted){ __VA_ARGS__ })
#define ON_CPU(cpu) .cpu_plus_one = (cpu) + 1

#endif
