/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_CALLERS_H
#define OUTPUT_CALLERS_H

#include "analyse/views/callers.h"
#include "output/table.h"

/* The nodes of @order: for people as an indented tree, else as rows with a "depth". */
void callers_write(const struct callers *callers, const id_vec *order, const warning_vec *cautions,
		   enum table_format format, const struct terminal *terminal);

#endif
