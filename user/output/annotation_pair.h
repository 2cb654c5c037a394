/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_ANNOTATION_PAIR_H
#define OUTPUT_ANNOTATION_PAIR_H

#include "analyse/compare/annotation_pair.h"
#include "output/table.h"

/* As annotation_write(), with counts in place of shares. */
void annotation_pair_write(const struct annotation_pair *pair, enum table_format format, bool all,
			   const struct terminal *terminal);

#endif
