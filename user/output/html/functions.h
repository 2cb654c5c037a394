/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_FUNCTIONS_H
#define OUTPUT_HTML_FUNCTIONS_H

/*
 * What the page cannot work out from its places: a function's name, or why it has none; its purity
 * and recorded metrics; and, in a comparison, what moved and what is more than noise.
 */

#include "analyse/compare/diff_table.h"
#include "analyse/views/metric.h"
#include "output/html/data.h"

struct function_facts {
	const struct html_model *model;
	struct rows rows;
	struct diff_table changes;
	metric_vec metrics;

	/* By a frame's function. */
	id_vec row_of; /* of the rows or the changes, plus one */
	id_vec own_id; /* in the new profile; 0 if it is only in the base */

	id_vec unnamed_frames; /* by binary: one that has no name */
};

/* It needs function_facts_fini() even if it fails. */
int function_facts_init(struct function_facts *facts, const struct html_model *model,
			struct error *err);
void function_facts_fini(struct function_facts *facts);

/* Those of the model's numbered functions. It stops early once @draft has @most_bytes. */
void function_facts_write(struct function_facts *facts, struct html_draft *draft,
			  size_t most_bytes);

#endif
