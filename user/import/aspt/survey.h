/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_ASPT_SURVEY_H
#define IMPORT_ASPT_SURVEY_H

/* Finds a file's layout by reading all of it under each one, and seeing which makes sense. */

#include "import/aspt/rows.h"

/* What the file is under one layout. */
struct aspt_survey {
	const struct aspt_layout *layout;
	enum aspt_row_kind ending; /* END, CUT or BAD */
	uint64_t end_offset; /* where the whole rows end */
	const char *fault; /* BAD */
	uint64_t modules;
	uint64_t samples;
	uint64_t oddities; /* valid, but unlike a sampler's work, such as a sample with no status */
	uint64_t frames;
	uint64_t undeclared_frames; /* no row declares their module */
	uint64_t digest; /* of the samples */
	bool is_clean_cut; /* nothing is amiss but that the last row is cut */
	const struct aspt_layout *rival; /* one that lost the choice, but cannot be ruled out */
};

/* Whether a file that starts so is worth a survey. */
bool aspt_may_start(const uint8_t *head, size_t size);

/*
 * Survey the seekable @stream under @given, or if that is NULL under the layout that fits it.
 * Fails if the file is damaged, ambiguous or of another kind; a cut last row is no failure.
 */
int aspt_survey(struct stream *stream, const struct aspt_layout *given, struct aspt_survey *out,
		struct error *err);

#endif
