/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_ANNOTATION_H
#define ANALYSE_VIEWS_ANNOTATION_H

/* One function's own counts, split by instruction and by source line. */

#include "analyse/views/profile.h"

struct annotated_counts {
	uint64_t samples;
	uint32_t values; /* private: see annotation_value() */
};

/* Texts are string ids, and 0 is unknown. */
struct annotated_instruction {
	uint32_t frame;
	uint32_t binary;
	uint64_t address;
	uint32_t text;
	uint32_t file;
	uint32_t line;
	bool after_gap; /* it does not follow the one before */
	struct annotated_counts counts;
};

struct annotated_line {
	uint32_t file;
	uint32_t line;
	bool has_text;
	uint32_t text;
	struct annotated_counts counts;
};

struct annotation {
	const struct profile *profile;
	uint32_t function;
	bool is_inlined; /* it has no symbol that was hit, only copies in other functions */
	vec_of(struct annotated_instruction) instructions; /* by binary and address */
	vec_of(struct annotated_line) lines; /* by file, the function's own first, and line */
	struct annotated_counts total;
	warning_vec missing; /* what could not be shown, and the remedy */

	/* Private. */
	u64_vec values;
	time_t built; /* the binary; 0 if unknown */
};

/* The function that @name means. Fails if that is none, with -ENOENT, or several. */
int annotation_find(const struct profile *profile, const char *name, struct error *err);

/*
 * Fails if @function has no addresses. With no @lookup, lines have no text.
 * @profile must outlive @annotation, which needs annotation_fini() either way.
 */
int annotation_init(struct annotation *annotation, const struct profile *profile,
		    const struct lookup_options *lookup, uint32_t function, struct error *err);
void annotation_fini(struct annotation *annotation);

/* The instruction that has the counts of the profile's @entry; NULL if another function has. */
const struct annotated_instruction *annotation_of_entry(const struct annotation *annotation,
							size_t entry);

static inline uint64_t annotation_value(const struct annotation *annotation,
					const struct annotated_counts *counts, size_t counter)
{
	return counts->values ? annotation->values.items[counts->values - 1 + counter] : 0;
}

#endif
