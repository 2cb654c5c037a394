/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_ANNOTATION_H
#define OUTPUT_ANNOTATION_H

#include "analyse/views/annotation.h"
#include "output/table.h"

/* For people, a long function is cut to the rows around its counts, unless @all. */
void annotation_write(const struct annotation *annotation, enum table_format format, bool all,
		      const struct terminal *terminal);

#endif
