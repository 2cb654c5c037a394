/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_ANNOTATION_H
#define OUTPUT_ANNOTATION_H

#include "analyse/views/annotation.h"
#include "output/table.h"

/* For people, a long function is cut to the rows around its counts, unless @all. */
void annotation_write(const struct annotation *annotation, enum table_format format, bool all,
		      const struct terminal *terminal);

#define EVERY_COUNTER (-2)

/* Its parts. The heading has the total of counter @only. Neither table may be empty. */
void annotation_write_heading(const struct annotation *annotation, int only,
			      const struct terminal *terminal);
void annotation_lines_table(const struct annotation *annotation, bool all, struct table *table);
void annotation_instructions_table(const struct annotation *annotation, enum table_format format,
				   bool all, struct table *table);

#endif
