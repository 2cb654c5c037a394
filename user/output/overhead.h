/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_OVERHEAD_H
#define OUTPUT_OVERHEAD_H

/* What the readings of --contexts counted themselves. Without contexts, these give nothing. */

#include "analyse/views/profile.h"
#include "output/json.h"
#include "output/text.h"

/* A sentence or two, to be freed; or NULL. */
char *overhead_text(const struct profile *profile);
void overhead_write(const struct profile *profile, const struct terminal *terminal);

/* The member "overhead". */
void overhead_write_json(const struct profile *profile, struct json *json);

#endif
